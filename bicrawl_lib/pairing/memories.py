"""A memory says itself which text translates which. So each part of one is paired with itself, and only scored."""

from collections.abc import Sequence
from functools import partial

from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.alignment.segments import Segment
from bicrawl_lib.cleaning.judging import Judge
from bicrawl_lib.lang.languages.codes import Tag
from bicrawl_lib.lang.variants import page_variant
from bicrawl_lib.spare_cores import share_out
from bicrawl_lib.store import descriptions, page_pairs, pages, sources, verdicts
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.descriptions import StoredPage
from bicrawl_lib.store.page_pairs import PagePair, pack_alignment

EVIDENCE = "translation memory"
SAMPLE_UNITS = 100


def _paired(lexicon: Lexicon, db: Database, page_id: int) -> tuple[StoredPage, PagePair | None]:
    pair, [page] = lexicon.pair, descriptions.load(db, [page_id], memories=True)
    [(_, content)] = pages.contents(db, [page_id])
    units = list(zip(content["texts"][::2], content["texts"][1::2], strict=True))
    if not units:
        return page, None
    variants = {
        language: page_variant(language, " ".join(unit[side] for unit in units[:SAMPLE_UNITS]))
        for side, language in enumerate((pair.src, pair.tgt))
    }
    page.language = next(filter(variants.get, variants), pair.src)
    page.variant, page.holds = variants[page.language], sorted(variants)
    page.script, page.length, page.body_hash = Tag.of(page.language, page.variant).script, page.size, page.text_hash
    scored = zip(units, Judge.of_all(lexicon, units).verdicts(units), strict=True)
    segments = [Segment(*unit, its.score, number, number, "unit") for number, (unit, its) in enumerate(scored)]
    size = sum(segment.paired for segment in segments)
    return page, PagePair(page_id, page_id, 1, "one page", 2, 0, [EVIDENCE], size, pack_alignment(segments))


def pair(db: Database, site_id: int, lexicons: Sequence[Lexicon]) -> None:
    """Those that have changed; or all, for a pair whose lexicon has grown."""
    [so_far] = verdicts.of_sites(db, [site_id], [str(lexicon.pair) for lexicon in lexicons])
    for lexicon, verdict in zip(lexicons, so_far, strict=True):
        waiting = sources.memories(db, site_id, verdict.pair, every=verdict.stale)
        for page, found in share_out(db, partial(_paired, lexicon), waiting):
            with db.begin():
                descriptions.save(db, [page])
                if found:
                    page_pairs.save(db, site_id, verdict.pair, [found])
                else:
                    page_pairs.retire(db, verdict.pair, [(page.id, page.id)])
    sources.mark_memories_seen(db, site_id)

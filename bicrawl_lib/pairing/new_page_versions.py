"""A page's new version gives its sentence pairs at once, also while the old one is kept. They leave if that returns."""

from collections.abc import Collection, Sequence

from bicrawl_lib.batches import batches
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.pairing import recognition
from bicrawl_lib.pairing.main_text import Prose
from bicrawl_lib.pairing.recognition import Likeness, Trial
from bicrawl_lib.pairing.similarity import Sketcher
from bicrawl_lib.store import page_pairs, page_versions, pages, sites
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.sites import Site

PAGE_PAIRS_AT_ONCE = 50


def _trial(src: Prose, tgt: Prose, sketcher: Sketcher) -> Trial:
    pair = sketcher.lexicon.pair
    if src is tgt:
        return recognition.one_page(src, sketcher) or Trial("one page", (), ())
    likeness = Likeness(sketcher.cosine({pair.src: src.body, pair.tgt: tgt.body}))
    return recognition.two_pages(src, tgt, likeness, named=True)


def align(db: Database, scope: Scope, site: Site, sketchers: Sequence[Sketcher], page_ids: Collection[int]) -> None:
    """For the page pairs of these pages, align the newest texts."""
    for sketcher in sketchers if page_ids else ():
        pair, boilerplate = str(sketcher.lexicon.pair), sites.boilerplate(db, site.id)
        for batch in batches((found.ids for found in page_pairs.live(db, pair, page_ids)), PAGE_PAIRS_AT_ONCE):
            newest = {
                key: its[0]
                for key, its in page_versions.contents(db, {i for ids in batch for i in ids}, only_own=True).items()
            }
            changed = [ids for ids in batch if not newest.keys().isdisjoint(ids)]
            stored = {key: Content(**its) for key, its in pages.contents(db, {i for ids in changed for i in ids})}
            texts = {key: Prose(content, boilerplate, scope.wanted) for key, content in (stored | newest).items()}
            judged = recognition.judge(
                [_trial(texts[src], texts[tgt], sketcher) for src, tgt in changed], sketcher.lexicon
            )
            aligned = {ids: found.segments for ids, found in zip(changed, judged, strict=True) if not found.reason}
            page_pairs.save_additions(db, pair, {ids: aligned.get(ids) for ids in batch})

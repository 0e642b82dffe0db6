"""`export monolingual`: one language's clean text by page, each sentence once."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, get_type_hints

from bicrawl_lib.batches import batches
from bicrawl_lib.cleaning import filters
from bicrawl_lib.cleaning.masking import mask
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.formats import Table
from bicrawl_lib.export.job import Card, Job, Tally, asked_pair
from bicrawl_lib.export.rejected_text import Withdrawn
from bicrawl_lib.extract.blocks import CODE, TITLE
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.hashing import hash64
from bicrawl_lib.lang.identify import identifier_for
from bicrawl_lib.lang.languages import Pair, join
from bicrawl_lib.lang.languages.codes import Tag, from_spelling
from bicrawl_lib.lang.sentences import split_sentences
from bicrawl_lib.lang.words import comparison_key
from bicrawl_lib.message_wording import option
from bicrawl_lib.pairing.main_text import Prose
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import document_exports, pages, scans, sites, splits, streams
from bicrawl_lib.store.document_exports import LonePage
from bicrawl_lib.store.selection import of_language

BYTES_AT_ONCE = 2_000_000


class PageText(NamedTuple):
    url: str
    text: str
    site: str
    crawled_at: str
    licence: str
    variant: str


class _Sentence(NamedTuple):
    page: LonePage
    paragraph: int
    text: str


def choose(settings: Settings, language: str, typed_pair: str | None) -> tuple[Tag, Pair]:
    """The language that --language names, and a pair that has it."""
    code, *rest = language.replace("_", "-").split("-")
    tag = from_spelling(code)
    pairs = [asked_pair(settings, typed_pair)] if typed_pair else settings.pairs
    holding = [pair for pair in pairs if tag and tag.language in (pair.src, pair.tgt)]
    if not (tag and holding):
        known = dict.fromkeys(its for pair in pairs for its in (pair.src, pair.tgt))
        raise BicrawlError(f"{language} is no language of this corpus. Give {option('language')} {' or '.join(known)}.")
    pair = holding[0]
    other, variant = (pair.tgt, pair.src_variant) if tag.language == pair.src else (pair.src, pair.tgt_variant)
    return Tag.of(tag.language, Pair.parse(f"{language}-{other}").src_variant if rest else variant), pair


class _Pages:
    def __init__(self, job: Job, tag: Tag) -> None:
        self.job, self.tag, self.seen = job, tag, streams.Seen(job.db)
        self.conditions = of_language(job.db, job.selection, tag)
        self.withdrawn = Withdrawn(job.db, tag.language)
        self.boilerplate = lru_cache(1)(partial(sites.boilerplate, job.db))

    def _sentences(self, batch: Sequence[LonePage]) -> Iterator[_Sentence]:
        wanted, language = self.job.settings.wanted, self.tag.language
        identifier, contents = identifier_for(wanted), dict(pages.contents(self.job.db, [page.id for page in batch]))
        pdfs = {} if self.job.selection.all_ocr else scans.origins(self.job.db, contents)
        for page in batch:
            body = (
                Prose(Content(**contents[page.id]), self.boilerplate(page.site_id), wanted).body
                if page.id in contents
                else []
            )
            for number, passage in enumerate(body):
                if passage.kind != CODE and identifier.passes_for(passage.language, language):
                    for text in split_sentences(passage.text, language):
                        fit = self.job.selection.fits(text) and filters.is_clean(text, language, identifier)
                        fit = fit and not (page.id in pdfs and pdfs[page.id].is_doubtful(text))
                        if fit and not self.withdrawn.holds(page.id, text, title=passage.kind == TITLE):
                            yield _Sentence(page, number, text)

    def _new(self, sentences: Sequence[_Sentence], part: str | None) -> Iterator[_Sentence]:
        withheld = self.job.withheld(part, [sentence.text for sentence in sentences], self.tag.language)
        firsts: dict[int, _Sentence] = {}
        for sentence, out in zip(sentences, withheld, strict=True):
            if not out:
                text = mask(sentence.text, self.job.pair) if self.job.selection.mask else sentence.text
                firsts.setdefault(hash64(comparison_key(text)), sentence._replace(text=text))
        new = self.seen.add(list(firsts))
        return (sentence for key, sentence in firsts.items() if key in new)

    def rows(self, part: str | None) -> Iterator[list[PageText]]:
        job = self.job
        found = job.closing(
            document_exports.lone_pages(job.db, *self.conditions, part, shuffled=bool(job.selection.sample))
        )
        for batch in batches((page for some in found for page in some), BYTES_AT_ONCE, lambda page: page.size + 500):
            rows = []
            for page, its in groupby(self._new(list(self._sentences(batch)), part), attrgetter("page")):
                paragraphs = groupby(its, attrgetter("paragraph"))
                text = "\n".join(join((one.text for one in run), self.tag.language) for _, run in paragraphs)
                rows.append(PageText(page.url, text, page.site, page.crawled_at, page.licence, page.variant))
            rows = rows[: job.room(part)]
            job.tally.add(part, ((row.site, row.licence) for row in rows), len(rows))
            yield rows
            if job.room(part) == 0:
                return


def write(job: Job, tag: Tag, card: Card | None) -> Tally:
    job.tally.row, job.tally.language = "page", tag.language
    with job.running(
        card, [pair for pair in job.settings.pairs if pair != job.held and tag.language in (pair.src, pair.tgt)]
    ):
        found = _Pages(job, tag)
        if job.selection.split:
            splits.place_lone_pages(job.db, document_exports.pages_in(found.conditions[0]), found.conditions[1])
        for part in job.held_out_first:
            job.write(Table(get_type_hints(PageText), found.rows(part)), part)
    return job.tally

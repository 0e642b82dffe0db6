"""`export documents`: each page pair whole and in order, or its fully translated paragraphs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress
from typing import NamedTuple, TypedDict, get_type_hints

from bicrawl_lib.alignment.segments import NO_BLOCK
from bicrawl_lib.batches import batches
from bicrawl_lib.cleaning.exact_ids import exact_id
from bicrawl_lib.cleaning.masking import mask
from bicrawl_lib.export.formats import Table
from bicrawl_lib.export.job import Card, Job, Tally
from bicrawl_lib.export.rejected_text import Withdrawn
from bicrawl_lib.extract.blocks import TITLE
from bicrawl_lib.extract.pdf_origins import Origins
from bicrawl_lib.lang.languages import join
from bicrawl_lib.store import document_exports, scans, streams
from bicrawl_lib.store.document_exports import Alignment, Correction, Head

SEGMENTS_AT_ONCE = 4000


class Line(TypedDict):
    """A segment as it is written."""

    src: str
    tgt: str
    score: float
    kind: str
    src_paragraph: int
    tgt_paragraph: int


class Paragraph(NamedTuple):
    src: str
    tgt: str
    score: float  # its weakest sentence pair's
    src_url: str
    tgt_url: str
    site: str
    src_licence: str
    tgt_licence: str
    kind: str
    sentences: int


class _Document(NamedTuple):
    head: Head
    lines: list[Line]
    titles: list[Line]  # one for each side, so that they are screened as all other text is


_HEAD = {
    name: kind for name, kind in get_type_hints(Head).items() if name not in ("id", "sentences", "src_id", "tgt_id")
}


def _line(src: str, tgt: str, score: float = 0.0, kind: str = "", a: int = NO_BLOCK, b: int = NO_BLOCK) -> Line:
    return {"src": src, "tgt": tgt, "score": score, "kind": kind, "src_paragraph": a, "tgt_paragraph": b}


def _lines(
    alignment: Alignment, corrections: Mapping[int, Correction], least: float, fits: Callable[..., bool] | None
) -> list[Line]:
    """Two texts that an export of sentences would not give as a pair stay in place, unpaired."""
    lines, faults = [], alignment.faults
    for position, (src, tgt, score, a, b, kind) in enumerate(alignment.segments):
        if not (src and tgt):
            lines.append(_line(src, tgt, 0.0, kind, a, b))
            continue
        sound = score >= least and not (faults and str(position) in faults)
        if corrections and (correction := corrections.get(exact_id(src, tgt))):
            src, tgt, score = correction.src or "", correction.tgt or "", round(correction.score, 4)
            sound = score >= least and not correction.wrong
        if sound and (fits is None or fits(src, tgt)):
            lines.append(_line(src, tgt, score, kind, a, b))
        else:
            lines += _line(src, "", 0.0, kind, a), _line("", tgt, 0.0, kind, NO_BLOCK, b)
    return lines


def _withdraw(document: _Document, src: Withdrawn, tgt: Withdrawn) -> None:
    """Empty the titles and unpaired lines that hold such text. A pair goes by what people have said of the pair."""
    for lines in (document.lines, document.titles):
        for line in (line for line in lines if not (line["src"] and line["tgt"])):
            title = lines is document.titles or line["kind"] == TITLE
            if src.holds(document.head.src_id, line["src"], title=title) or tgt.holds(
                document.head.tgt_id, line["tgt"], title=title
            ):
                line["src"] = line["tgt"] = ""


def _hold_back(document: _Document, src: Origins | None, tgt: Origins | None) -> None:
    """Empty the text that OCR may have misread. Its translation stays, unpaired."""
    for line in (*document.lines, *document.titles) if src or tgt else ():
        if src and src.is_doubtful(line["src"]):
            line["src"], line["score"] = "", 0.0
        if tgt and tgt.is_doubtful(line["tgt"]):
            line["tgt"], line["score"] = "", 0.0


def _screen(job: Job, part: str | None, lines: Sequence[Line]) -> None:
    """Mask the lines, and empty those that may not be written."""
    for side, language in (("src", job.pair.src), ("tgt", job.pair.tgt)):
        texts = [line["src"] if side == "src" else line["tgt"] for line in lines]
        for line in compress(lines, job.withheld(part, texts, language)):
            line["src"] = line["tgt"] = ""
    for line in lines if job.selection.mask else ():
        line["src"], line["tgt"] = mask(line["src"], job.pair), mask(line["tgt"], job.pair)


def _documents(job: Job, part: str | None, fits: Callable[..., bool] | None) -> Iterator[list[_Document]]:
    db, selection = job.db, job.selection
    corrections: defaultdict[int, dict[int, Correction]] = defaultdict(dict)
    for page_pair_id, src, tgt, correction in document_exports.corrections(db, str(job.held)):
        corrections[page_pair_id][exact_id(src, tgt)] = correction
    withdrawn = Withdrawn(db, job.pair.src), Withdrawn(db, job.pair.tgt)
    heads = job.closing(document_exports.heads(db, job.conditions, part, shuffled=bool(selection.sample)))
    for batch in batches((head for some in heads for head in some), SEGMENTS_AT_ONCE, lambda head: head.sentences + 1):
        aligned = document_exports.alignments(db, [head.id for head in batch])
        found = [
            _Document(
                head,
                _lines(aligned[head.id], corrections.get(head.id, {}), job.least, fits),
                [_line(head.src_title, ""), _line("", head.tgt_title)],
            )
            for head in batch
        ]
        pdfs = {} if selection.all_ocr else scans.origins(db, [i for head in batch for i in (head.src_id, head.tgt_id)])
        for document in found:
            _withdraw(document, *withdrawn)
            _hold_back(document, pdfs.get(document.head.src_id), pdfs.get(document.head.tgt_id))
        if selection.mask or selection.exclude or selection.split:
            _screen(job, part, [line for document in found for line in document.lines])
            _screen(job, None, [line for document in found for line in document.titles])  # all may have the same
        yield found


def _whole(job: Job, part: str | None) -> Iterator[list[tuple[object, ...]]]:
    bounded = job.selection.min_length or job.selection.max_length
    for batch in _documents(job, part, job.selection.fits if bounded else None):
        rows = [
            (head._replace(src_title=titles[0]["src"], tgt_title=titles[1]["tgt"]), kept)
            for head, lines, titles in batch
            if (kept := [line for line in lines if line["src"] or line["tgt"]])
        ][: job.room(part)]
        job.tally.add(part, ((head.site, head.src_licence, head.tgt_licence) for head, _ in rows), len(rows))
        yield [(*head[: len(_HEAD)], lines) for head, lines in rows]
        if job.room(part) == 0:
            return


def _blocks(line: Line) -> set[tuple[int, int]]:
    return {block for block in enumerate((line["src_paragraph"], line["tgt_paragraph"])) if block[1] != NO_BLOCK}


def complete_paragraphs(lines: Sequence[Line]) -> Iterator[list[Line]]:
    """Runs of paired lines that hold all of their paragraphs, on both sides."""
    blocks = list(map(_blocks, lines))
    sizes = Counter(block for its in blocks for block in its)
    runs: list[list[int]] = []
    for at, its in enumerate(blocks):
        if at and its & blocks[at - 1]:
            runs[-1].append(at)
        elif its:
            runs.append([at])
    for run in runs:
        held = Counter(block for at in run for block in blocks[at])
        if all(lines[at]["src"] and lines[at]["tgt"] for at in run) and all(sizes[b] == n for b, n in held.items()):
            yield [lines[at] for at in run]


def _paragraphs(job: Job, part: str | None, seen: streams.Seen) -> Iterator[list[Paragraph]]:
    for batch in _documents(job, part, None):
        found: dict[int, Paragraph] = {}
        for head, lines, _ in batch:
            for run in complete_paragraphs(lines):
                src = join((line["src"] for line in run), job.pair.src)
                tgt = join((line["tgt"] for line in run), job.pair.tgt)
                origin = head.src_url, head.tgt_url, head.site, head.src_licence, head.tgt_licence
                if job.selection.fits(src, tgt):
                    score = min(line["score"] for line in run)
                    found.setdefault(exact_id(src, tgt), Paragraph(src, tgt, score, *origin, run[0]["kind"], len(run)))
        new = seen.add(list(found))
        rows = [row for key, row in found.items() if key in new][: job.room(part)]
        job.tally.add(part, ((row.site, row.src_licence, row.tgt_licence) for row in rows), len(rows))
        yield rows
        if job.room(part) == 0:
            return


def write(job: Job, card: Card | None, *, paragraphs: bool) -> Tally:
    job.tally.row = "paragraph" if paragraphs else "document"
    with job.running(card):
        job.count_held_back()
        job.tally.unaligned = document_exports.count_unaligned(job.db, str(job.held))
        seen = streams.Seen(job.db) if paragraphs else None
        for part in job.held_out_first:
            if seen:
                job.write(Table(get_type_hints(Paragraph), _paragraphs(job, part, seen), job.pair, "paragraph"), part)
            else:
                job.write(Table(_HEAD | {"segments": list[Line]}, _whole(job, part)), part)
    return job.tally

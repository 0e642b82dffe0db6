"""Cleaning a parallel corpus of any size: what `bicrawl clean` and `bicrawl_lib.clean` do."""

import gc
import multiprocessing
import os
import sqlite3
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from bicrawl_lib import process_memory
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.alignment.score_without_context import BATCH_PAIRS, Pairs
from bicrawl_lib.batches import batches
from bicrawl_lib.cleaning import masking
from bicrawl_lib.cleaning.filters import pair_id
from bicrawl_lib.cleaning.judging import SAMPLE_PAIRS, Judge, check_score
from bicrawl_lib.cleaning.reasons import Reason
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.exclusion import Exclusion
from bicrawl_lib.extract.bilingual_files import Bilingual, Row
from bicrawl_lib.lang.languages import Pair

# The score is fitted on corpora that are two fifths noise. See docs/clean.md for what other thresholds keep.
MIN_SCORE = 0.3
# A row weighs one more for each so many letters, which bounds a batch's memory.
ROW_LETTERS = 1000
SEEN_CACHE_MEGABYTES = 100

PathName = str | os.PathLike[str]


class CleanedRow(NamedTuple):
    src: str
    tgt: str
    score: float
    reason: str
    """Why it is dropped; empty if it is kept."""
    values: dict[str, Any]
    """All of its columns."""
    file: str
    line: int


class _Outcome(NamedTuple):
    score: float
    reason: str
    id: int = 0
    masked: tuple[str, str] | None = None


@dataclass(frozen=True)
class _Cleaner:
    """All that can be decided of a row without the others."""

    judge: Judge
    min_score: float
    exclusion: Exclusion | None
    mask: bool

    def __call__(self, pairs: Pairs) -> list[_Outcome]:
        verdicts = self.judge.verdicts(pairs)
        reasons = [
            reason or (None if score >= self.min_score else Reason.FIGURES if figures else Reason.WEAK)
            for score, reason, figures in verdicts
        ]
        if self.exclusion and (kept := [at for at, reason in enumerate(reasons) if not reason]):
            shared = self.exclusion.shares([pairs[at][0] for at in kept], [pairs[at][1] for at in kept])
            for at, out in zip(kept, shared, strict=True):
                reasons[at] = Reason.EXCLUDED if out else None
        outcomes, languages = [], self.judge.pair
        for pair, verdict, reason in zip(pairs, verdicts, reasons, strict=True):
            masked = (masking.mask(pair[0], languages), masking.mask(pair[1], languages)) if self.mask else pair
            key = 0 if reason else pair_id(*masked)
            outcomes.append(_Outcome(verdict.score, str(reason or ""), key, None if masked == pair else masked))
        return outcomes


_forked: dict[int, _Cleaner] = {}  # a worker finds its cleaner here, with all that it has loaded


def _work(key: int, pairs: Pairs) -> list[_Outcome]:
    return _forked[key](pairs)


@contextmanager
def _workers(cleaner: _Cleaner, count: int) -> Iterator[Callable[[Pairs], Future[list[_Outcome]]]]:
    from bicrawl_lib import spare_cores

    _forked[id(cleaner)] = cleaner
    gc.freeze()  # or the collector would copy the models' pages into each worker
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), spare_cores.serve_parent)
    try:
        yield lambda pairs: pool.submit(_work, id(cleaner), pairs)
    except BrokenExecutor:
        raise BicrawlError("A worker was killed, perhaps for lack of memory. Give fewer --processes.") from None
    finally:
        pool.shutdown(cancel_futures=True)
        gc.unfreeze()
        del _forked[id(cleaner)]


def _pairs(rows: Iterable[Row]) -> list[tuple[str, str]]:
    return [(row.src, row.tgt) for row in rows]


def _judged(
    cleaner: _Cleaner, waiting: Iterable[list[Row]], processes: int
) -> Generator[tuple[list[Row], list[_Outcome]], None, None]:
    """In order. Only a few batches are under way at a time."""
    if processes == 1:
        yield from ((batch, cleaner(_pairs(batch))) for batch in waiting)
        return
    under_way = deque[tuple[list[Row], Future[list[_Outcome]]]]()
    with _workers(cleaner, processes) as submit:
        for batch in chain(waiting, [[]]):
            under_way += [(batch, submit(_pairs(batch)))] if batch else []
            while len(under_way) > (2 * processes if batch else 0):
                done, outcomes = under_way.popleft()
                yield done, outcomes.result()


class _Seen:
    """The ids of the rows that were kept, in a temporary file."""

    def __init__(self) -> None:
        self.file = sqlite3.connect("", check_same_thread=False)
        self.file.executescript(
            f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -{SEEN_CACHE_MEGABYTES << 10};"
            "CREATE TABLE seen (id INTEGER PRIMARY KEY); BEGIN"
        )

    def add(self, ids: list[int]) -> set[int]:
        """Returns the new ones."""
        insert = "INSERT OR IGNORE INTO seen SELECT value FROM json_each(?) RETURNING id"
        try:
            return {key for (key,) in self.file.execute(insert, [str(sorted(ids))])}
        except sqlite3.OperationalError as error:
            raise BicrawlError(f"Can't note the repeats in a temporary file: {error}. Set TMPDIR.") from None


def _replaced(value: Any, texts: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(item, texts) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, texts) for item in value]
    return texts.get(value.strip(), value) if isinstance(value, str) else value


def cleaned(
    rows: Iterable[Row],
    pair: Pair,
    *,
    min_score: float = MIN_SCORE,
    exclude: Sequence[Path] = (),
    mask: bool = False,
    word_list: Path | None = None,
    processes: int = 1,
) -> Generator[list[CleanedRow], None, None]:
    """Every row with its outcome, in order, a batch at a time."""
    check_score(min_score)
    waiting = batches(rows, BATCH_PAIRS, lambda row: 1 + (len(row.src) + len(row.tgt)) // ROW_LETTERS)
    first = list(islice(waiting, SAMPLE_PAIRS // BATCH_PAIRS))
    if len(first) < SAMPLE_PAIRS // BATCH_PAIRS:
        processes = 1
    process_memory.keep_freed()
    judge = Judge(Lexicon.load(pair, word_list=word_list), _pairs(chain(*first)))
    with ExitStack() as stack:
        exclusion = stack.enter_context(Exclusion.of(exclude, pair)) if exclude else None
        stack.callback((seen := _Seen()).file.close)
        judged = _judged(_Cleaner(judge, min_score, exclusion, mask), chain(first, waiting), processes)
        for batch, outcomes in stack.enter_context(closing(judged)):
            new = seen.add(
                [its.id for row, its in zip(batch, outcomes, strict=True) if not (its.reason or row.malformed)]
            )
            found = []
            for (src, tgt, values, file, line, malformed), (score, reason, key, masked) in zip(
                batch, outcomes, strict=True
            ):
                if malformed:
                    score, reason = 0.0, Reason.MALFORMED.label
                elif not (src or tgt):
                    reason = Reason.EMPTY.label
                elif not reason:
                    reason = "" if key in new else Reason.REPEAT.label
                    new.discard(key)
                if masked:
                    values, (src, tgt) = _replaced(values, {src: masked[0], tgt: masked[1]}), masked
                found.append(CleanedRow(src, tgt, score, reason, values, file, line))
            yield found


def clean(
    corpus: PathName | Iterable[PathName] | Iterable[Sequence[str]],
    pair: str | None = None,
    *,
    annotate: bool = False,
    min_score: float = MIN_SCORE,
    exclude: PathName | Sequence[PathName] = (),
    mask: bool = False,
    word_list: PathName | None = None,
    processes: int = 1,
) -> Iterator[CleanedRow]:
    """The good rows of a file, of several, or of (src, tgt) pairs; with `annotate`, all of them. It streams.

    Raises `BicrawlError` for input that can't be used.
    """
    languages = Pair.parse(pair) if pair else None
    items: Iterator[Any] = iter([corpus] if isinstance(corpus, str | os.PathLike) else corpus)
    first = list(islice(items, 1))
    if first and isinstance(first[0], str | os.PathLike):
        files = Bilingual([Path(path) for path in chain(first, items)], languages)
        rows, languages = files.rows(), files.pair
    elif languages:
        rows = (_row(line, item) for line, item in enumerate(chain(first, items), 1))
    else:
        raise BicrawlError("Name the two languages of these pairs, like pair='km-en'.")
    found = cleaned(
        rows,
        languages,
        min_score=min_score,
        exclude=[Path(path) for path in ([exclude] if isinstance(exclude, str | os.PathLike) else exclude)],
        mask=mask,
        word_list=Path(word_list) if word_list else None,
        processes=processes,
    )
    return (row for batch in found for row in batch if annotate or not row.reason)


def _row(line: int, item: Sequence[object]) -> Row:
    src, tgt = (text if isinstance(text, str) else None for text in [*item, None, None][:2])
    values = {"src": src, "tgt": tgt} | {f"column_{number}": value for number, value in enumerate(item[2:], 3)}
    return Row((src or "").strip(), (tgt or "").strip(), values, "", line, src is None or tgt is None)

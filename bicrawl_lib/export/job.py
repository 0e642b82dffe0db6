"""What the exports of text share: the choice of a pair, the moment, the splits, and the files with their card."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import or_
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from bicrawl_lib.crawl.sites import site_names
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.formats import Table, turned
from bicrawl_lib.export.output import Drafts, Output
from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.message_wording import option
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import exports, held_back, streams
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.selection import Conditions, Selection, of_pairs

if TYPE_CHECKING:
    from bicrawl_lib.export.exclusion import Exclusion


class _Closable(Protocol):
    def close(self) -> None: ...


class Card(Protocol):
    """A description of the export, which is written with it."""

    @property
    def path(self) -> Path: ...

    def render(self, job: "Job") -> str: ...


C = TypeVar("C", bound=_Closable)


def asked_pair(settings: Settings, typed: str | None) -> Pair:
    """What --pair names: one of the home's pairs or a variant of one, in either direction."""
    asked = Pair.parse(typed) if typed is not None else None
    known = asked and (_is_held(settings, asked) or _is_held(settings, asked.turned))
    return asked if asked and known else settings.chosen_pair(typed)


def _is_held(settings: Settings, pair: Pair) -> bool:
    return pair in settings.pairs or pair.bare in settings.pairs


def held_pair(settings: Settings, asked: Pair) -> Pair:
    return asked if asked in settings.pairs else asked.bare


def site_names_of(db: Database, typed: Sequence[str] | None) -> list[str] | None:
    return [site_names.known(db, site).name for site in typed] if typed else None


def _check(selection: Selection, pair: Pair) -> None:
    if selection.sample and (selection.since is not None or selection.split):
        others = f"{option('since')} and {option('split')}"
        raise BicrawlError(f"{option('sample')} draws from the whole selection. Use it without {others}.")
    if selection.held_out and not selection.split:
        raise BicrawlError(f"{option('held_out')} is the size of dev and test. Use it with {option('split')}.")
    if selection.script and not any(selection.script in cldr.writings(code) for code in (pair.src, pair.tgt)):
        raise BicrawlError(
            f"Neither language of {pair} is written in {selection.script}. Leave out {option('script')}."
        )
    if selection.max_length is not None and (selection.min_length or 0) > selection.max_length:
        raise BicrawlError(f"{option('min_length')} is above {option('max_length')}, so no pair can pass. Swap them.")


@dataclass
class Tally:
    """What an export wrote."""

    pair: str
    files: dict[str | None, list[Path | None]] = field(default_factory=dict)  # by split; None is standard output
    last_round: int = 0  # the latest that had closed
    row: str = "pair"  # what each row is
    columns: Mapping[str, Any] = field(default_factory=dict)
    language: str | None = None  # if it holds only one
    parts: Counter[str | None] = field(default_factory=Counter)  # rows by split
    origins: Counter[tuple[str, ...]] = field(default_factory=Counter)  # rows by site and licences
    excluded: int = 0
    filler: int = 0
    retired: int = 0  # pairs that have left, which a memory can't tell of
    held_back: Mapping[str, int] = field(default_factory=dict)  # sentence pairs, by reason
    unaligned: int = 0  # page pairs of which only the sentence pairs were kept
    split_by: str | None = None

    @property
    def rows(self) -> int:
        return self.parts.total()

    def add(self, part: str | None, origins: Iterable[tuple[str, ...]], rows: int) -> None:
        self.parts[part] += rows
        self.origins.update(origins)


class Job:
    """One export. It writes the pair that was `asked` for, and reads that `pair` in the direction of the one `held`."""

    def __init__(self, db: Database, settings: Settings, pair: Pair, selection: Selection, output: Output) -> None:
        _check(selection, pair)
        self.db, self.settings, self.output = db, settings, output
        self.asked, self.pair = pair, pair if _is_held(settings, pair) else pair.turned
        self.held = held_pair(settings, self.pair)
        self.selection = replace(selection, site=site_names_of(db, selection.site))
        self.least = settings.min_score if selection.min_score is None else selection.min_score
        self.tally = Tally(str(pair))
        self.parts: Sequence[str | None] = [None]
        self.exclusion: Exclusion | None = None
        self._stack, self._drafts = ExitStack(), Drafts()

    @contextmanager
    def running(self, card: "Card | None" = None, others: Sequence[Pair] = ()) -> Iterator[None]:
        """Inside, the home stands still. The files take their names when it is left.

        The pages of `others`, which are further language pairs, are given their splits too.
        """
        self.output.check()
        with self._drafts, self._stack as stack:
            card_file = stack.enter_context(self._drafts.open(card.path)) if card else None
            if self.selection.exclude:
                from bicrawl_lib.export.exclusion import Exclusion

                self.exclusion = stack.enter_context(Exclusion.of(self.selection.exclude, self.held))
            if self.selection.split:
                stack.enter_context(self.db.lock("splits"))
            stack.enter_context(streams.snapshot(self.db))
            self.tally.last_round = exports.last_closed_round(self.db)
            if self.selection.split:
                from bicrawl_lib.corpus import splits

                for other in others:
                    splits.prepare(self.db, other)
                self.split()
            yield
            if card_file and card:
                card_file.write(card.render(self).encode())

    def split(self) -> None:
        from bicrawl_lib.corpus import splits

        size, with_filler = self.selection.held_out, self.selection.keep_filler or self.tally.row != "pair"
        self.tally.split_by = splits.prepare(self.db, self.held, size, with_filler=with_filler)
        self.parts = splits.SPLITS

    @cached_property
    def conditions(self) -> Conditions:
        return of_pairs(self.db, self.selection, self.held, self.pair, self.least)

    def count_held_back(self) -> None:
        self.tally.held_back = held_back.counts(self.db, self.selection, self.held, self.pair, self.least)

    def closing(self, rows: C) -> C:
        """Rows that are left half read must be dropped before the transaction around them ends."""
        self._stack.callback(rows.close)
        return rows

    def directed(self, table: Table) -> Table:
        return table if self.asked == self.pair else turned(table, self.asked)

    def write(self, table: Table, part: str | None) -> None:
        if part and not self.output.is_file:
            raise BicrawlError("--split writes train, dev and test files. Give their name, like -o corpus.jsonl.")
        self.tally.parts[part], self.tally.columns = 0, table.columns
        self.tally.files[part] = self.output.paths(self.asked, part)
        self.output.write(self.directed(table), self._drafts, part)

    @property
    def held_out_first(self) -> Sequence[str | None]:
        """The order in which `withheld` must meet the splits."""
        self.tally.parts.update(dict.fromkeys(self.parts, 0))
        return [*self.parts[1:], self.parts[0]]

    def withheld(self, part: str | None, texts: Sequence[str], language: str) -> list[bool]:
        """For the texts of whole pages: whether each has a sentence that is excluded, or that is another split's."""
        out = self.exclusion.holds(texts, language) if self.exclusion else [False] * len(texts)
        self.tally.excluded += sum(out)
        if not part:
            return out
        from bicrawl_lib.corpus import splits

        return list(map(or_, out, splits.foreign(self.db, part, texts, language)))

    def room(self, part: str | None) -> int | None:
        """How many more rows the sample takes."""
        return self.selection.sample and self.selection.sample - self.tally.parts[part]

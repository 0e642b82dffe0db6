"""What became of each imported file."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from bicrawl_lib.cleaning import figures
from bicrawl_lib.corpus.mine import KEPT
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import pages, sources
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.sources import Outcome, SourceFile


class Unit(NamedTuple):
    line: int
    src: str
    tgt: str


@dataclass(frozen=True)
class ImportedFile:
    name: str
    """Within its source."""
    status: Literal["paired", "unpaired", "unreadable"]
    read: bool
    """False if it has not changed since its last import."""
    reason: str = ""
    """Why it is unpaired or unreadable."""
    twins: list[str] = field(default_factory=list)
    """Its translations; none if it holds both languages."""
    pairs: int = 0
    """The sentence pairs that it gives, with any that the corpus had already."""
    dropped: dict[str, int] = field(default_factory=dict)
    """Its other sentences or units, by reason."""
    figures_disagree: list[Unit] = field(default_factory=list)
    malformed: list[int] = field(default_factory=list)
    """The lines of such units."""


def _disagreeing(db: Database, part: Outcome) -> Iterator[Unit]:
    [(_, content)], pair = pages.contents(db, [part.page_id]), Pair.parse(str(part.memory))
    units = map(Unit, content["targets"][::2], content["texts"][::2], content["texts"][1::2])
    return (unit for unit in units if figures.disagree(unit.src, unit.tgt, pair))


def _why_unpaired(page: Outcome, names: Mapping[int, str], settings: Settings) -> str:
    if page.language is None:
        return "It has no sentences."
    if page.language not in settings.wanted:
        return f"It is not in a language of {' or '.join(map(str, settings.pairs))}."
    if page.candidate == page.page_id:
        return f"It has both languages, but {page.rejection}."
    if page.candidate and page.candidate in names:
        return f"The likeliest translation is {names[page.candidate]}, but {page.rejection}."
    return "No file of this source looks like its translation."


def of_files(
    db: Database, settings: Settings, every: Sequence[SourceFile], wanted: Collection[str], read: Collection[str]
) -> Iterator[ImportedFile]:
    """For those of a source's files that are `wanted`."""
    names = {page_id: file.name for file in every for page_id in file.page_ids}
    by_file = defaultdict[str, list[Outcome]](list)
    for outcome in sources.outcomes(db, [page_id for page_id, name in names.items() if name in wanted]):
        by_file[names[outcome.page_id]].append(outcome)
    for file in (file for file in every if file.name in by_file):
        name, first = file.name, by_file[file.name][0]
        if paired := [outcome for outcome in by_file[name] if outcome.page_pair_id]:
            counts = sum((Counter(outcome.outcomes or {}) for outcome in paired), Counter[str]())
            yield ImportedFile(
                *(name, "paired", name in read),
                twins=sorted({names.get(outcome.twin_id or 0, name) for outcome in paired} - {name}),
                pairs=counts.pop(KEPT, 0),
                dropped=dict(counts.most_common()),
                figures_disagree=sorted(unit for part in paired if part.memory for unit in _disagreeing(db, part)),
                malformed=file.malformed,
            )
        elif first.unusable:
            yield ImportedFile(name, "unreadable", name in read, f"It has {first.unusable}.")
        else:
            yield ImportedFile(name, "unpaired", name in read, _why_unpaired(first, names, settings))

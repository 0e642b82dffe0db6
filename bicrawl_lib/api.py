"""`Corpus`: all that a user can do with a home. The commands and the UI call it.

Each method imports what it needs, so that opening a home to look at it loads no model.
"""

import getpass
import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from importlib import import_module
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, get_type_hints

from bicrawl_lib import home as homes
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.message_wording import option
from bicrawl_lib.settings import FILE_NAME, Settings, load, parse_duration, read_file

if TYPE_CHECKING:
    import pandas as pd

    from bicrawl_lib.corpus.search import Found
    from bicrawl_lib.crawl.seeds.adding import Answer
    from bicrawl_lib.crawl.seeds.lists import Seeds
    from bicrawl_lib.crawl.sites.forget import Takedown
    from bicrawl_lib.export.job import Tally
    from bicrawl_lib.imports.files import Imported, ImportProgress
    from bicrawl_lib.reports.preview import Preview
    from bicrawl_lib.reports.status import Status
    from bicrawl_lib.rounds.run import Run, Summary
    from bicrawl_lib.store.blacklist import Entry
    from bicrawl_lib.store.database import Database
    from bicrawl_lib.store.exports import Sentence
    from bicrawl_lib.store.language_pairs import PairSize
    from bicrawl_lib.store.releases import Release, SiteChanges
    from bicrawl_lib.store.reviews import ShownPair

File = str | os.PathLike[str]


def _duration(name: str, given: str | timedelta | None) -> timedelta | None:
    try:
        return None if given is None else parse_duration(given)
    except ValueError as error:
        raise BicrawlError(f"Bad {option(name)}: {error}.") from None


def _paths(given: File | Iterable[File]) -> list[Path]:
    return [Path(path).expanduser() for path in ([given] if isinstance(given, str | os.PathLike) else given)]


def _warm_up(settings: Settings) -> None:
    with suppress(BicrawlError):  # only the open home knows its pairs, and so whether a word list fits them
        import_module("bicrawl_lib.rounds.run").workers.warm_up(settings)


class Corpus:
    """A home, opened or made. Use it in a `with` block, or call `close`.

    `settings`, such as `pair`, `contact` or `database`, hold for this object only; `configure` stores them.
    With `warm`, the models for a run are loaded while the database starts.
    """

    settings: Settings

    def __init__(self, home: File | None = None, *, create: bool = True, warm: bool = False, **settings: Any) -> None:
        self._given, self._shared = settings, dict[str, Any]()
        first = load(home, **settings)
        with ExitStack() as stack:
            opening = homes.open_home(first, create=create, meanwhile=partial(_warm_up, first) if warm else tuple)
            self._db, self.settings = stack.enter_context(opening)
            from bicrawl_lib.rounds import upgrade

            self.reload()
            upgrade.finish(self._db, self.settings)
            self._stack = stack.pop_all()
        weakref.finalize(self, self._stack.close)

    @classmethod
    def on(cls, db: "Database", settings: Settings) -> Self:
        """Of a database that is open already, as in Airflow."""
        corpus = cls.__new__(cls)
        corpus._db, corpus.settings, corpus._stack, corpus._given, corpus._shared = db, settings, ExitStack(), {}, {}
        return corpus

    def through(self, db: "Database") -> Self:
        """The same corpus on another connection, as a thread needs."""
        corpus = self.on(db, self.settings)
        corpus._given, corpus._shared = self._given, self._shared
        return corpus

    @classmethod
    def from_backup(cls, file: File, home: File | None = None, **settings: Any) -> Self:
        """Load a backup into a new home, and open that."""
        from bicrawl_lib.export import backup

        backup.restore(load(home, **settings), Path(file))
        return cls(home, create=False, **settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        self._stack.__exit__(kind, error, at)

    def close(self) -> None:
        self._stack.close()

    def __repr__(self) -> str:
        return f"Corpus({str(self.settings.home)!r}, pair={homes.pair_setting(self.settings.pair)!r})"

    @property
    def db(self) -> "Database":
        if self._db.connection.closed:
            raise BicrawlError("This corpus is closed. Open it again with Corpus(home).")
        if self._db.driver.closed:
            self._reconnect()
        return self._db

    def _reconnect(self) -> None:
        self._db = self._stack.enter_context(type(self._db)(self._db.url))

    # Settings and language pairs

    def reload(self) -> None:
        """Read the settings again."""
        from bicrawl_lib import shared_settings
        from bicrawl_lib.crawl.sites import licences
        from bicrawl_lib.store import language_pairs, stored_settings

        db, file = self.db, (self.settings.home / FILE_NAME).resolve()
        own = read_file(file)
        tells = bool(self.settings.database) and file.exists() and stored_settings.writable(db)
        if tells:
            load(self.settings.home)  # a faulty file must not reach the others
            shared_settings.tell(db, str(file), own, file.parent)
        shared = shared_settings.from_others(db, str(file))
        self._shared = {name: value for name, value in shared.items() if tells or name not in own}
        self.settings = load(self.settings.home, self._shared, **self._given).holding(language_pairs.names(db))
        if stored_settings.writable(db):
            licences.state(db, self.settings)

    def configure(self, **settings: object) -> None:
        """Store settings, for every later command, script and DAG run. None gives one its default again."""
        from bicrawl_lib import shared_settings

        if "pair" in settings:
            raise BicrawlError("To change the language pairs, use add_pair and remove_pair.")
        if (self.settings.home / FILE_NAME).exists():
            homes.change_settings(self.settings.home, settings)
        else:
            load(self.settings.home, **settings)
            shared_settings.change(self.db, settings, self.settings.home)
        self._given = {name: value for name, value in self._given.items() if name not in settings}
        self.reload()

    def pairs(self) -> list["PairSize"]:
        """The language pairs, each with its size."""
        from bicrawl_lib.store import language_pairs

        return language_pairs.sizes(self.db)

    def add_pair(self, pair: str) -> bool:
        """The next round mines the stored pages for it. Returns whether it is new."""
        from bicrawl_lib.rounds import pairs

        new = pairs.add(self.db, Pair.parse(pair))
        self._note_pairs()
        return new

    def remove_pair(self, pair: str) -> None:
        """Delete a language pair with its sentence pairs and their edits. The pages stay."""
        from bicrawl_lib.rounds import pairs

        pairs.remove(self.db, self.settings.chosen_pair(pair))
        self._note_pairs()

    def _note_pairs(self) -> None:
        self.settings = self.settings.holding([size.pair for size in self.pairs()])
        homes.remember_pairs(self.settings.home, self.settings.pair)

    # Adding to the corpus

    def add_seeds(self, seeds: "File | Iterable[File | Seeds]") -> list["Answer"]:
        """URLs, or files that list them. Returns what became of each URL."""
        from bicrawl_lib.crawl.seeds import adding, lists
        from bicrawl_lib.crawl.sites.scope import Scope

        given, scope = lists.gather(seeds), Scope.of(self.db, self.settings)
        typed, found = ([url for its in given if its.discovered is kind for url in its.urls] for kind in (False, True))
        return adding.add(self.db, scope, typed) + adding.add(self.db, scope, found, trusted=False)

    def discover(self, sites: int | None = None) -> int:
        """Make seeds of the best new sites in an index of the web. Returns how many."""
        from contextlib import nullcontext
        from logging import getLogger

        from bicrawl_lib.discover.seeding import add_discovered

        return add_discovered(lambda: nullcontext((self.db, self.settings)), sites, getLogger("bicrawl").info)

    def run(
        self,
        seeds: "File | Iterable[File | Seeds]" = (),
        *,
        rounds: int | None = None,
        duration: str | timedelta | None = None,
        refresh: bool = False,
        progress: bool = True,
    ) -> "Summary":
        """Add seeds, then crawl and mine in rounds until nothing is due or the time is up."""
        from bicrawl_lib.rounds.run import Run

        limit = _duration("duration", duration)
        self.add_seeds(seeds)
        return self._complete(Run(self.settings, most_rounds=rounds, duration=limit, refresh=refresh), progress)

    def import_(self, paths: File | Iterable[File], *, sift: bool = False, progress: bool = True) -> "Summary":
        """Mine web archives as if their pages had been crawled. Nothing is fetched."""
        from bicrawl_lib.crawl.archives.warc import archives_in, need_a_page
        from bicrawl_lib.rounds.archives import importing

        need_a_page(files := archives_in(_paths(paths)))
        return self._complete(importing(self.db, self.settings, files, sift=sift), progress)

    def import_files(
        self,
        paths: File | Iterable[File],
        source: str,
        *,
        licence: str | None = None,
        prune: bool = False,
        progress: Callable[["ImportProgress"], object] = lambda _: None,
    ) -> "Imported":
        """Add documents and memories under the name `source`, and tell what became of each file."""
        from bicrawl_lib.imports.files import import_files

        given = _paths(paths)
        return import_files(self.db, self.settings, given, source, licence=licence, prune=prune, progress=progress)

    def remine(self, site: str | None = None, *, progress: bool = True) -> "Summary":
        """Read, pair and mine stored pages again. Nothing is fetched."""
        from bicrawl_lib.crawl.archives.remine import Remine
        from bicrawl_lib.rounds.run import Run

        return self._complete(Run(self.settings, instead_of_crawling=Remine(self.db, site)), progress)

    def _complete(self, run: "Run", progress: bool) -> "Summary":
        from bicrawl_lib.rounds.progress import Progress

        if progress:
            with closing(Progress(run)) as line:
                run.complete(self.db.url, line)
        else:
            run.complete(self.db.url)
        if run.outages:
            self._reconnect()
        return run.summary(self.db)

    # Looking at it

    def status(self, within: str | timedelta | None = "36h") -> "Status":
        """Where the crawl stands. Among its `problems` is that no round has ended `within` this time."""
        from bicrawl_lib.reports.status import gather

        return gather(self.db, self.settings, _duration("within", within))

    def explain(self, url_or_site: str) -> str:
        """Why a page or a site gave what it gave, and what can be done about it."""
        from bicrawl_lib.reports.explain import explain

        return explain(self.db, self.settings, url_or_site)

    def preview(self, url: str) -> "Preview":
        """Fetch one page, and tell what it would give. Nothing is stored."""
        from bicrawl_lib.reports.preview import preview

        return preview(self.settings, url, self.db)

    def sql(self, query: str, **parameters: object) -> "pd.DataFrame":
        """The rows of a query, such as `TABLE site_yield`. Parameters are written `%(name)s`."""
        import pandas as pd

        found = self.db.driver.execute(query.encode(), parameters or None)
        columns = [column.name for column in found.description or ()]
        return pd.DataFrame(found.fetchall() if columns else [], columns=columns)

    # Taking from it

    def _batches(self, pair: str | None, split: str | None, selection: dict[str, Any]) -> Iterator[list["Sentence"]]:
        from bicrawl_lib.corpus.splits import SPLITS
        from bicrawl_lib.export import options, sentences
        from bicrawl_lib.export.formats import Format
        from bicrawl_lib.export.job import Job, asked_pair
        from bicrawl_lib.export.output import Output
        from bicrawl_lib.store.selection import Selection

        if split not in (None, *SPLITS):
            raise BicrawlError(f"split is one of {', '.join(map(repr, SPLITS))}.")
        given = options.checked(selection, [name for name in options.KINDS["sentences"].options if name != "card"])
        chosen, asked = replace(Selection.of(given), split=bool(split)), asked_pair(self.settings, pair)

        def batches() -> Iterator[list["Sentence"]]:
            # On a connection of its own, so that the corpus can be used while its rows are read.
            with type(self.db)(self.db.url) as db:
                job = Job(db, self.settings, asked, chosen, Output(None, Format.JSONL))
                yield from sentences.read(job, split, given.get("since"))

        return batches()

    def sentences(self, pair: str | None = None, *, split: str | None = None, **selection: Any) -> Iterator["Sentence"]:
        """The rows of `export sentences`, in flat memory. `split` is "train", "dev" or "test"."""
        return (row for batch in self._batches(pair, split, selection) for row in batch)

    def dataframe(self, pair: str | None = None, *, split: str | None = None, **selection: Any) -> "pd.DataFrame":
        """The same rows, all at once."""
        import pandas as pd

        from bicrawl_lib.store.exports import Sentence

        types = get_type_hints(Sentence)
        frames = [pd.DataFrame(batch, columns=list(types)) for batch in self._batches(pair, split, selection)]
        frame = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=list(types)).astype(types)
        return frame if selection.get("since") is not None else frame.drop(columns="change")

    def export(
        self, kind: str, path: File | None, *, pair: str | Sequence[str] | None = None, **options: Any
    ) -> list["Tally"]:
        """Write what `bicrawl export KIND -o PATH` does, with its options. Returns what was written for each pair."""
        from bicrawl_lib.export.dispatch import export

        pairs = [pair] if isinstance(pair, str) else pair or ()
        return export(self.db, self.settings, kind, None if path is None else Path(path).expanduser(), pairs, options)

    def backup(self, file: File) -> None:
        """Save the whole home in one file, also while it crawls."""
        from bicrawl_lib.export.backup import backup

        backup(self.db, self.settings, Path(file), self._shared)

    # Releases

    def create_release(self, name: str, *, title: str = "", author: str = "", **selection: Any) -> "Release":
        """Fix the selected rows of all the pairs, with their splits. `title` and `author` are for its citation."""
        from bicrawl_lib.export import releases

        return releases.create(self.db, self.settings, name, title, author, selection)

    def releases(self) -> list["Release"]:
        from bicrawl_lib.store import releases

        return releases.listed(self.db)

    def export_release(self, name: str, folder: File, format: str = "jsonl") -> "Release":
        """Write a folder that `datasets.load_dataset` opens, the same each time."""
        from bicrawl_lib.export import releases

        return releases.export(self.db, name, Path(folder).expanduser(), format)

    def diff_releases(self, old: str, new: str) -> list["SiteChanges"]:
        """How many rows were added, changed and removed, by pair and site."""
        from bicrawl_lib.export.releases import named
        from bicrawl_lib.store import releases

        return releases.changes(self.db, named(self.db, old).id, named(self.db, new).id)

    def delete_release(self, name: str) -> None:
        from bicrawl_lib.export.releases import named
        from bicrawl_lib.store import releases

        releases.delete(self.db, named(self.db, name).id)

    # People's say

    def search(
        self, text: str, pair: str | None = None, *, site: str | None = None, offset: int = 0, limit: int = 50
    ) -> "Found":
        """The pairs that hold a text on either side, however it is spelt."""
        from bicrawl_lib.corpus.search import search
        from bicrawl_lib.crawl.sites import site_names

        within = site_names.known(self.db, site) if site else None
        return search(self.db, str(self.settings.chosen_pair(pair)), text, site=within, offset=offset, limit=limit)

    def _seen(self, row: "Sentence | ShownPair | str") -> "ShownPair":
        from bicrawl_lib.corpus import edits
        from bicrawl_lib.store.reviews import ShownPair

        if isinstance(row, ShownPair):
            return row
        return edits.exported(self.db, self.settings.pair, row if isinstance(row, str) else row.id)

    def correct(
        self, row: "Sentence | ShownPair | str", src: str | None = None, tgt: str | None = None, *, by: str = ""
    ) -> None:
        """Give a pair other text. `row` comes from `sentences` or `search`, or is an id."""
        from bicrawl_lib.corpus import edits

        seen = self._seen(row)
        texts = seen.src if src is None else src, seen.tgt if tgt is None else tgt
        edits.correct(self.db, seen.pair, seen, by or getpass.getuser(), *texts)

    def reject(self, row: "Sentence | ShownPair | str", *, by: str = "") -> None:
        """Keep a pair out of every export."""
        from bicrawl_lib.corpus import edits

        edits.reject(self.db, (seen := self._seen(row)).pair, seen, by or getpass.getuser())

    def restore(self, row: "Sentence | ShownPair | str", *, by: str = "") -> None:
        """Take back a pair's rejection; or, if it has none, its corrections."""
        from bicrawl_lib.corpus import edits

        edits.restore(self.db, (seen := self._seen(row)).pair, seen, by or getpass.getuser())

    def blacklist(self, site: str, reason: str = "blacklisted by a person") -> str:
        """Never crawl a site. Its pairs stay. This and the next two return the site's name."""
        from bicrawl_lib.crawl.sites import decisions

        return decisions.ban(self.db, self.settings, site, reason)

    def allow(self, site: str, reason: str = "allowed by a person") -> str:
        """Crawl a site in full, whatever the detector says."""
        from bicrawl_lib.crawl.sites import decisions

        return decisions.crawl_in_full(self.db, self.settings, site, reason)

    def reset(self, site: str) -> str:
        """Leave a site to the detector again."""
        from bicrawl_lib.crawl.sites import decisions

        return decisions.hand_back(self.db, self.settings, site)

    def blacklisted(self) -> list["Entry"]:
        from bicrawl_lib.store import blacklist

        return blacklist.entries(self.db)

    def forget(self, site: str, *, dry_run: bool = False) -> "Takedown":
        """Delete a site's pages and the pairs that only it gave, and blacklist it for good."""
        from bicrawl_lib.crawl.sites import forget

        if not dry_run:
            return forget.forget(self.db, self.settings, site)
        with self.db.driver.transaction(force_rollback=True):  # even naming a site would add it
            return forget.plan(self.db, self.settings, site)

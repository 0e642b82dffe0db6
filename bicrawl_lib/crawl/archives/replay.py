"""A stand-in for the crawl that fetches nothing: a bucket takes its sites' pages from surveyed web archives."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar

from bicrawl_lib.crawl.archives.language_filter import Sieve
from bicrawl_lib.crawl.archives.offline import take_page
from bicrawl_lib.crawl.archives.surveys import ArchiveFile
from bicrawl_lib.crawl.archives.warc import Archive, Capture, is_rules_file
from bicrawl_lib.crawl.ingest import host_opt_outs
from bicrawl_lib.crawl.ingest.harvest import Harvest
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.fetch.domains import bucket_of
from bicrawl_lib.fetch.opt_outs import SITE_OPT_OUT, TDMREP, SiteOptOuts
from bicrawl_lib.fetch.politeness import server_of
from bicrawl_lib.fetch.robots import Robots
from bicrawl_lib.fetch.urls import host_of, origin_of
from bicrawl_lib.settings import Settings
from bicrawl_lib.store import archives, hosts, rounds, sites
from bicrawl_lib.store.archives import Survey
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.rounds import Round
from bicrawl_lib.store.sites import Site

# The stage under which the records that give no page are counted.
STAGE = "archive"
SIFTED_OUT = "sifted out"
NOT_NEWER = "no newer than the stored page"

REMEMBERED_HOSTS = 10_000
T = TypeVar("T")


class Import:
    def __init__(self, files: Sequence[ArchiveFile], *, sift: bool) -> None:
        self.files, self.sift = files, sift

    def __call__(self, db: Database, settings: Settings, round_: Round, bucket: int) -> list[str]:
        shelf = _Shelf(db, Scope.of(db, settings), self.files, lambda site: bucket_of(site, round_.crawlers) == bucket)
        kept = _bilingual(shelf) if self.sift else None
        intake = _Intake(db, shelf.scope, round_.id, _opt_outs(db, shelf.scope, shelf.captures(None, rules=True)))
        for capture in shelf.captures(kept):
            intake.take(capture)
        intake.commit()
        counts = Counter[str]()
        for file, survey in shelf.surveys():
            if bucket == 0:
                counts.update(survey.passed_over)
                shelf.problems += [f"{file.path} {survey.damage}"] if survey.damage else []
            if kept is not None:
                counts[SIFTED_OUT] += sum(len(places) for site, places in shelf.own(survey.pages) if site not in kept)
        rounds.count(db, round_.id, STAGE, {(rounds.NO_SITE, reason): n for reason, n in counts.items()})
        return shelf.problems


class _Shelf:
    """The files as one bucket sees them. Only one file's survey is in memory at a time."""

    def __init__(self, db: Database, scope: Scope, files: Sequence[ArchiveFile], ours: Callable[[str], bool]) -> None:
        self._db, self.scope, self._files, self._ours = db, scope, files, ours
        self.problems: list[str] = []

    def surveys(self) -> Iterator[tuple[ArchiveFile, Survey]]:
        return ((file, archives.load(self._db, file.id)) for file in self._files)

    def own(self, by_domain: dict[str, list[T]], among: Collection[str] | None = None) -> Iterator[tuple[str, list[T]]]:
        """The entries of the bucket's sites, or of those given."""
        ours = self._ours if among is None else among.__contains__
        for domain, values in by_domain.items():
            if ours(site := self.scope.site_named(domain)):
                yield site, values

    def captures(self, among: Collection[str] | None, *, rules: bool = False) -> Iterator[Capture]:
        """The pages of these sites or, with `rules`, their robots.txt and the like. `among` may shrink meanwhile."""
        for file, survey in self.surveys() if among is None or among else ():
            found = dict.fromkeys(site for site, _ in self.own(survey.wishes if rules else survey.pages, among))
            listed = self.own(survey.wishes if rules else survey.pages, found)
            try:
                # A file that was zipped whole has all its records at one place.
                for capture in Archive(file.path).captures(sorted({place for _, some in listed for place in some})):
                    url = capture.response.url
                    if is_rules_file(url) == rules and self.scope.site_of(url) in found:
                        yield capture
            except BicrawlError as error:
                self.problems.append(str(error))


def _bilingual(shelf: _Shelf) -> set[str]:
    """The sites that show both languages of a pair. Surveys look only for the rare ones, so the common one is left."""
    scope = shelf.scope
    pairs, common = [{pair.src, pair.tgt} for pair in scope.settings.pairs], scope.wanted.common
    shown = defaultdict[str, set[str]](set)
    for _, survey in shelf.surveys():
        for site, languages in shelf.own(survey.languages):
            shown[site].update(languages)
    kept = {site for site, languages in shown.items() if any(pair <= languages for pair in pairs)}
    unsure = {site for site, some in shown.items() if any(pair <= some | {common} for pair in pairs)} - kept
    sieve = Sieve(scope)
    for response, _, _ in shelf.captures(unsure):
        if (site := scope.site_of(response.url)) in unsure and common in sieve.shown(response, [common]):
            unsure.remove(site)
            kept.add(site)
        if not unsure:
            break
    return kept


class _HostRules(NamedTuple):
    rules: SiteOptOuts
    date: datetime


def _opt_outs(db: Database, scope: Scope, captures: Iterable[Capture]) -> dict[str, _HostRules]:
    """For each host that reserves any of its text: what its newest robots.txt and tdmrep.json say.

    The home keeps them, and they reach the pages that it has from elsewhere.
    """
    newest = defaultdict[str, dict[bool, Capture]](dict)
    for capture in captures:
        files, is_tdmrep = newest[host_of(capture.response.url)], capture.response.url.endswith(TDMREP)
        if is_tdmrep not in files or capture.date > files[is_tdmrep].date:
            files[is_tdmrep] = capture
    found = {}
    for host, files in newest.items():
        robots, tdmrep = (files[kind].response.body if kind in files else b"" for kind in (False, True))
        if rules := SiteOptOuts(Robots(robots), tdmrep):
            found[host] = _HostRules(rules, max(capture.date for capture in files.values()))
        site = sites.named(db, scope.site_of(f"http://{host}/"))
        with db.begin():
            for is_tdmrep, (response, when, _) in files.items():
                origin, site_id = origin_of(response.url), site.id if site else rounds.NO_SITE
                hosts.save_archived(
                    db, site_id, origin, "tdmrep" if is_tdmrep else "robots", response.body, when, add=bool(rules)
                )
            if site and rules:
                host_opt_outs.enforce(db, [hosts.Server(site.id, server_of(origin))])
    return found


class _Intake:
    """Stores the newest capture of each page, whatever order they come in."""

    def __init__(self, db: Database, scope: Scope, round_id: int, host_rules: Mapping[str, _HostRules]) -> None:
        self._db, self._scope, self._host_rules = db, scope, host_rules
        self._harvest = Harvest(db, scope, round_id, "read", keep_links=False)
        self._known = lru_cache(REMEMBERED_HOSTS)(partial(host_opt_outs.known, db))
        self._sites: dict[str, Site] = {}
        self._last_seen: dict[int, datetime] = {}  # by page
        self._taken: dict[int, datetime] = {}  # since the last commit

    def take(self, capture: Capture) -> None:
        response, when, _ = capture
        host_rules = self._host_rules.get(host_of(response.url))
        if host_rules and (opt_out := host_rules.rules.opt_out(response.url)):
            response = replace(response, headers={**response.headers, SITE_OPT_OUT: opt_out})
            when = max(when, host_rules.date)
        elif opt_out := host_opt_outs.source(self._known(server_of(response.url)), response.url):
            response = replace(response, headers={**response.headers, SITE_OPT_OUT: opt_out})
        target = self._scope.target(response.url)
        if not (site := self._sites.get(target.site)):
            added = sites.add(self._db, [self._scope.new_site(response.url, None)])
            site = self._sites[target.site] = added.sites[target.site]
            if not added.new:
                self._last_seen |= archives.last_seen(self._db, site.id)
        if refusal := "blacklisted site" if site.banned else target.refusal:
            self._harvest.count(site.id, refusal)
        elif target.id in self._last_seen and when <= self._last_seen[target.id]:
            self._harvest.count(site.id, NOT_NEWER)
        elif take_page(self._harvest, site, response.url, response, when):
            self._last_seen[target.id] = self._taken[target.id] = when
        if self._harvest.full:
            self.commit()

    def commit(self) -> None:
        with self._db.begin():
            self._harvest.commit()
            archives.note_seen(self._db, self._taken)
        self._taken.clear()

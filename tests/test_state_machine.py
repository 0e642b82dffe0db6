"""Whatever befalls a home, in any order: nothing forbidden leaves it, and what it gave or was told holds.

A second home crawls the same web without its bad nights. After a calm week, both hold the same corpus.
"""

import json
import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from changing_web import LANGUAGES, OPT_OUTS, World
from conftest import LONG_MODE
from planted import command, rows

from bicrawl_lib.corpus import edits, review, search
from bicrawl_lib.crawl import session
from bicrawl_lib.crawl.archives.warc import write_warc
from bicrawl_lib.demo.web import page
from bicrawl_lib.fetch.responses import Response
from bicrawl_lib.store import reviews

PAIRS = ("zh-en", "fr-en")
SELECTIONS = {"all": (), "licensed": ("--licence", "CC-BY", "--keep-filler")}
SPLITS = ("train", "dev", "test")
STEPS = Counter(
    night=10, edit=4, write=1, delete=1, move=2, wall=5, outage=1, opt_out=2, close_host=1, license=2, archive=2,
    correct=3, reject=2, mark=1, forget=1, remine=1, split=3, release=2,
)  # fmt: skip
# What is seen first on the first calm night has lasted by the last.
CALM_NIGHTS = 9


class Machine:
    def __init__(self, seed, home, twin, web, folder):
        self.chance = random.Random(seed)
        self.world, self.home, self.twin, self.web, self.folder = World(self.chance), home, twin, web, folder
        web.fallback = self.world.answer
        self.copies = {(pair, name): {} for pair in PAIRS for name in SELECTIONS}
        self.split_of, self.edited, self.releases, self.once_opted_out = {}, {}, {}, set()
        for its in (home, twin):
            its.configure(pair=list(PAIRS), crawlers=1, max_distance=0)
            its.run(*(f"http://{site.name}/" for site in self.world.sites), rounds=0)

    def pick(self):
        site = self.chance.choice([site for site in self.world.sites if not site.forgotten])
        return site, self.chance.choice([article for article in site.articles if not article.deleted])

    def night(self, refresh=None):
        refresh = self.chance.random() < 0.6 if refresh is None else refresh
        self.home.wait(days=1).run(refresh=refresh)
        self.world.calm, self.web.proxy_status = True, None
        self.twin.wait(days=1).run(refresh=refresh)
        self.world.calm = False
        self.world.night += 1

    def outage(self):
        self.web.proxy_status = 407
        self.night()

    def wall(self):
        if self.world.night > (site := self.pick()[0]).until:  # or two walls might add up to a week
            self.world.raise_wall(site)
        self.night(refresh=True)

    def edit(self):
        self.world.edit(self.pick()[1])

    def write(self):
        self.pick()[0].articles.append(self.world.new_article())

    def delete(self):
        """Only what both homes hold in one form, since a vanished page's pairs stay."""
        site, article = self.pick()
        held = {(line[language], line["en"]) for line in article.lines for language in ("zh", "fr")}
        if article.lines == article.ever and not article.opt_out and held <= self.home.pairs & self.twin.pairs:
            article.deleted = sum(not one.deleted for one in site.articles) > 3

    def move(self):
        if not ((site := self.pick()[0]).folder or site.subdomain):
            site.folder, site.subdomain = self.chance.choice([("/new", ""), ("", "new.")])

    def opt_out(self):
        article = self.pick()[1]
        article.opt_out = article.opt_out or (self.chance.choice(LANGUAGES), self.chance.choice(list(OPT_OUTS)))

    def close_host(self):
        if not any(site.opt_out for site in self.world.sites):
            self.pick()[0].opt_out = self.chance.choice(["robots.txt", "tdmrep.json"])

    def license(self):
        article = self.pick()[1]
        article.licensed = not article.licensed

    def archive(self):
        """An article that the site no longer lists, as it was captured long ago."""
        site, article = self.chance.choice(self.world.sites), self.world.new_article()
        site.archived.append((article, site.host))
        path, then = self.folder / f"{article.number}.warc", datetime.now(UTC) - timedelta(days=900)
        with path.open("wb") as file:
            bodies = {site.url(article, x): page(article.texts(x)).encode() for x in LANGUAGES}
            write_warc(
                file, [(Response(u, 200, {"content-type": "text/html"}, b), then) for u, b in bodies.items()], False
            )
        for home in (self.home, self.twin):
            home.import_(path)

    def _shown(self):
        pair, db = self.chance.choice(PAIRS), self.home.db
        ids = db.column("SELECT id FROM corpus WHERE pair = %(pair)s AND NOT corrected ORDER BY id", pair=pair)
        return [(pair, one) for one in reviews.shown(db, pair, self.chance.sample(ids, min(1, len(ids))))]

    def correct(self):
        for pair, shown in self._shown():
            better = f"Corrigé 更正 {len(self.edited)}"
            edits.correct(self.home.db, pair, shown, "ann", better, shown.tgt)
            self.edited[pair, shown.id] = shown, better

    def reject(self):
        for pair, shown in self._shown():
            edits.reject(self.home.db, pair, shown, "bob")
            self.edited[pair, shown.id] = shown, None

    def mark(self):
        if drawn := review.next_pair(self.home.db, pair := self.chance.choice(PAIRS), "ann"):
            review.mark(self.home.db, pair, drawn.id, correct=self.chance.random() < 0.5, reviewer="ann")

    def forget(self):
        if not any(site.forgotten for site in self.world.sites) and self.world.night > 3:
            (site := self.pick()[0]).forgotten = True
            for home in (self.home, self.twin):
                command(home, "forget", site.name, "--yes")

    def remine(self):
        self.home.remine()

    def split(self):
        """Each kind of export in turn, in an order that no one would choose."""
        kinds = [("monolingual", "--language", language) for language in LANGUAGES]
        kinds += [(what, "--pair", pair) for what in ("sentences", "documents") for pair in PAIRS]
        for kind in self.chance.sample(kinds, 3):
            command(self.home, "export", *kind, "--split", "-o", self.folder / "c.jsonl")
            for name in SPLITS:
                for row in map(json.loads, (self.folder / f"c.{name}.jsonl").read_text().splitlines()):
                    texts = [
                        line[side] for line in row.get("segments", [row]) for side in ("src", "tgt") if side in line
                    ]
                    for text in filter(None, [*texts, *row.get("text", "").splitlines()]):
                        assert self.split_of.setdefault(text, name) == name, (kind, text)

    def _released(self, name):
        command(self.home, "release", "export", name, "-o", self.folder / name)
        files = (self.folder / name).glob("*/*.jsonl")
        return {(file.parent.name, file.stem): file.read_text().splitlines() for file in files}

    def release(self):
        if not self.home.db.value("SELECT EXISTS (TABLE corpus)"):
            return
        command(self.home, "release", "create", name := f"v{len(self.releases)}", "--keep-filler")
        self.releases[name] = self._released(name)
        for (_, split), lines in self.releases[name].items():
            for text in (json.loads(line)[side] for line in lines for side in ("src", "tgt")):
                assert self.split_of.setdefault(text, split) == split, text

    def check_releases(self, forbidden):
        """Each is as it was, less the rows that may have been withdrawn, and without any that must have been."""
        self.once_opted_out.update(self.home.db.column("SELECT url FROM pages WHERE opted_out"))
        open_urls = set(self.home.db.column("SELECT url FROM open_pages")) - self.once_opted_out
        for name, first in self.releases.items():
            now = self._released(name)
            assert not [text for text in forbidden if text in str(now)]
            for file, lines in first.items():
                assert now[file] == [line for line in lines if line in now[file]]
                for row in map(json.loads, set(lines) - set(now[file])):
                    assert not {row["src_url"], row["tgt_url"]} <= open_urls

    def outputs(self):
        """All that can leave the home, by the way in which it does."""
        home, found = self.home, {}
        for pair in PAIRS:
            for name, options in SELECTIONS.items():
                found[pair, name] = full = rows(home, "sentences", "--pair", pair, *options)
                found[pair, name, "since"] = changes = rows(
                    home, "sentences", "--pair", pair, *options, "--since", name
                )
                copy = self.copies[pair, name]
                for row in changes:
                    copy.pop(row["id"], None)
                    if row["change"] != "retired":
                        copy[row["id"]] = {key: value for key, value in row.items() if key != "change"}
                assert copy == {row["id"]: row for row in full}
            found[pair, "documents"] = rows(home, "documents", "--pair", pair)
            found[pair, "since 0"] = rows(home, "sentences", "--pair", pair, "--since", 0, "--keep-filler")
            found[pair, "search"] = [
                one[1:3] for one in search.search(home.db, pair, "", limit=1000).pairs if not one.rejected
            ]
        found["view"] = home.db.rows("SELECT src, tgt FROM scored_sources")
        found |= {language: rows(home, "monolingual", "--language", language) for language in LANGUAGES}
        return {way: str(its) for way, its in found.items()} | {"warc": command(home, "export", "warc").stdout}

    def check(self, *, in_the_end=False):
        outputs, gone = self.outputs(), self.world.forbidden(in_the_end=True)
        forbidden = self.world.forbidden(in_the_end=in_the_end)
        self.check_releases(forbidden)
        for (pair, key), (shown, better) in self.edited.items():
            forbidden.add(shown.src)
            if {shown.src, shown.tgt}.isdisjoint(gone):
                sql = "SELECT src FROM edits WHERE sentence_id = %(id)s AND pair = %(pair)s AND undone_at IS NULL"
                assert self.home.db.column(sql, id=key, pair=pair) == [better]
                if better and in_the_end and (shown.src, shown.tgt) in self.twin.pairs:
                    assert better in outputs["view"]
        for way, output in outputs.items():
            assert not [text for text in forbidden if text in output], way


@pytest.mark.parametrize("seed", range(16) if LONG_MODE else [0])
def test_no_order_of_events_loses_or_leaks_anything(seed, new_home, web, tmp_path, monkeypatch):
    monkeypatch.setattr(session, "RETRY_SECONDS", ())
    machine = Machine(seed, new_home(), new_home(), web, tmp_path)
    steps = list(STEPS.elements()) * (1 + LONG_MODE)
    machine.chance.shuffle(steps)
    for step in ["night", *steps]:
        print(step)
        getattr(machine, step)()
        machine.check()
    for site in machine.world.sites:
        site.until = 0
    for night in range(CALM_NIGHTS):
        machine.night(refresh=night == 0)
    machine.check(in_the_end=True)
    assert machine.home.pairs == machine.twin.pairs and len(machine.home.pairs) > 20
    assert machine.edited and machine.split_of and machine.releases

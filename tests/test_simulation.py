"""Four months of nights on a few sites that keep changing, with outages, walls, moves and kills."""

import random
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count, pairwise

from server import Reply
from stories import pairs, story
from test_bad_nights import TROUBLES

from bicrawl_lib.crawl import session
from bicrawl_lib.demo.web import page
from bicrawl_lib.store.database import Database

NIGHTS, CALM_NIGHTS = 120, 7
CRAWL_DELAY = 0.003
# An article is deleted only once any crawl has had the time to see it, since a vanished page's pairs stay.
SETTLED_NIGHTS = 21
KINDS = TROUBLES | {"overload": lambda _: Reply(status=503, headers={"Retry-After": "7200"})}


class Killed(BaseException):
    pass


@dataclass
class Site:
    name: str
    articles: dict = field(default_factory=dict)  # by id: its story, and the night of its last edit
    former_name: str | None = None
    trouble: str | None = None
    until: int = 0  # the first night without it; then some calm ones follow
    spared: int = 0  # requests that are answered before it strikes

    @property
    def pages(self):
        return {f"/{x}/{n}.html": (x, *its) for n, its in self.articles.items() for x in ("zh", "en")}


class World:
    def __init__(self, chance):
        self.chance, self.night, self.stories, self.vanished = chance, 0, count(), []
        self.sites = [Site(f"site{n}.test") for n in range(3)]
        for site in self.sites * 3:
            self.write(site, next(self.stories))

    def write(self, site, article):
        site.articles[article] = next(self.stories), self.night

    def turn(self):
        chance = self.chance
        self.night += 1
        for site in self.sites:
            article, dice = chance.choice(list(site.articles)), chance.random()
            if dice < 0.1:
                self.write(site, next(self.stories) if dice < 0.05 else article)
            elif dice < 0.13 and len(site.articles) > 3 and self.night - site.articles[article][1] > SETTLED_NIGHTS:
                self.vanished.append(site.articles.pop(article)[0])
            elif dice > 0.99 and not site.former_name:
                site.former_name, site.name = site.name, f"new-{site.name}"
            if self.night >= site.until:
                site.trouble = None
            if self.night > site.until + 2 and chance.random() < 0.2:
                site.trouble, site.spared = chance.choice(list(KINDS)), chance.choice([0, 0, 3, 5])
                site.until = self.night + (1 if site.trouble == "moved" else chance.randint(1, 4))

    def answer(self, request):
        host = request.url.split("/")[2]
        site = next((site for site in self.sites if host in (site.name, site.former_name)), None)
        if site is None:
            return Reply(status=502)
        if host != site.name:
            return Reply("", 301, {"Location": f"http://{site.name}{request.path}"})
        site.spared -= 1
        if site.trouble and site.spared < 0:
            return KINDS[site.trouble](request)
        return self.serve(site, request.path)

    def serve(self, site, path):
        urls = site.pages
        if path == "/robots.txt":
            return Reply(
                f"User-agent: *\nDisallow: /private\nCrawl-delay: {CRAWL_DELAY}", 200, {"Content-Type": "text/plain"}
            )
        if path == "/":
            return page([f"Front page of {site.name}"], dict.fromkeys([*urls, "/private"], "more"))
        if path == "/sitemap.xml":
            # The home's clock is turned by moving its past back, so the dates move too. Edits come before a night.
            dates = {url: datetime.now(UTC) - timedelta(days=self.night - its[2] + 0.25) for url, its in urls.items()}
            entries = (
                f"<url><loc>http://{site.name}{u}</loc><lastmod>{d.isoformat()}</lastmod></url>"
                for u, d in dates.items()
            )
            return f"<urlset>{''.join(entries)}</urlset>"
        return page(getattr(story(urls[path][1]), urls[path][0])) if path in urls else Reply(status=404)

    @property
    def pairs(self):
        """What a crawl without bad nights holds."""
        return pairs(*self.vanished, *(number for site in self.sites for number, _ in site.articles.values()))


def kill_after(statements, patch):
    execute, left = Database.execute, count(statements, -1)

    def dying(db, sql, **parameters):
        if "advisory" not in sql and next(left) == 0:
            raise Killed
        return execute(db, sql, **parameters)

    patch.setattr(Database, "execute", dying)


def test_after_a_calm_week_the_corpus_is_that_of_a_web_without_bad_nights(home, web, monkeypatch, seed=2):
    monkeypatch.setattr(session, "RETRY_SECONDS", ())
    world = World(chance := random.Random(seed))
    web.fallback = world.answer
    home.configure(crawlers=1, max_distance=0).run(*(f"http://{site.name}/" for site in world.sites), rounds=0)
    met = set()
    for night in range(NIGHTS + CALM_NIGHTS):
        if night < NIGHTS:
            world.turn()
            met |= {site.trouble for site in world.sites}
        else:
            world.night += 1
            for site in world.sites:
                site.trouble = None
        mishap = chance.choices([None, "proxy", "kill"], [16, 1, 3])[0] if night < NIGHTS else None
        web.proxy_status = 407 if mishap == "proxy" else None
        web.log.clear()
        home.wait(days=1)
        with monkeypatch.context() as patch, suppress(Killed):
            if mishap == "kill":
                kill_after(chance.randrange(40), patch)
            home.run()
        for site in world.sites:
            visits = [visit for visit in web.log if visit.url.startswith(f"http://{site.name}/")]
            without_rules = site.trouble in ("404", "410")  # RFC 9309: without the file, all is allowed
            assert without_rules or not [visit for visit in visits if "private" in visit.url], (night, site.trouble)
            if not site.trouble:  # a redirect may lead to its rules before they have named the delay
                gaps = [b.time - a.time for a, b in pairwise(visits) if not b.url.endswith((".txt", ".json"))]
                assert min(gaps, default=1) >= CRAWL_DELAY, night
            assert len(visits) < 60, night
    assert home.pairs == world.pairs
    assert all(home.verdicts[site.name] == "bilingual" for site in world.sites)
    # What only a wall linked to may still be on its way out.
    doubted = set(home.db.column("SELECT url FROM links WHERE doubt IS NOT NULL"))
    assert not doubted & {f"http://{site.name}{path}" for site in world.sites for path in ("/", *site.pages)}
    assert met >= set(KINDS) and world.vanished and any(site.former_name for site in world.sites)

"""A web in three languages that changes at random, and has bad nights. It notes what a crawl has been shown."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count

from server import Reply
from stories import in_three_languages

from bicrawl_lib.demo.web import page

LANGUAGES = ("zh", "en", "fr")
NOTICES = {
    "zh": ["请订阅后继续阅读。", "系统繁忙，请稍后再试。", "我们和合作伙伴使用饼干来保存和读取您设备上的信息。"],
    "en": [
        "Subscribe to read on.",
        "We are busy, so try later.",
        "We and our partners store information on your device.",
    ],
    "fr": ["Abonnez-vous pour lire la suite.", "Réessayez plus tard.", "Nos partenaires et nous stockons des données."],
}
WORDS = "cheap best loans hotel casino flights insurance deals offers credit online near top shop".split()  # noqa: SIM905
NOINDEX = '<meta name="robots" content="noindex">'
LICENCE = '<link rel="license" href="https://creativecommons.org/licenses/by/4.0/">'
OPT_OUTS = {"meta": (NOINDEX, {}), "header": ("", {"X-Robots-Tag": "noai"}), "tdm": ("", {"TDM-Reservation": "1"})}


def random_wall(chance):
    """Something that answers in a page's place: a function of that page's lines and language."""
    if (dice := chance.random()) < 0.2:
        status = chance.choice([403, 404, 410, 451, 500])
        return lambda *_: Reply(status=status)
    if dice < 0.27:
        return lambda *_: Reply("Database error", headers={"Content-Type": "text/plain"})
    if dice < 0.35:
        return lambda *_: Reply("", 302, {"Location": "/closed"})
    kept, notices, ads = chance.choice([0, 0, 1, 2, 4]), chance.randint(1, 3), chance.choice([0, 0, 2])
    head, translated = chance.choice(["", "", NOINDEX]), chance.random() < 0.3
    headers = chance.choice([{}, {"Last-Modified": "Fri, 01 Jan 2100 00:00:00 GMT", "ETag": None}])

    def wall(lines, language, opt_out=("", {})):
        """Where it shows some of the page, it has the page's opt-out too."""
        own_head, own_headers = opt_out if kept else ("", {})
        said = NOTICES[language if translated else "en"][:notices]
        changing = [" ".join(chance.sample(WORDS, 3)) for _ in range(ads)]
        return Reply(
            page([*(lines[:kept] or ["One moment"]), *said, *changing], head=head + own_head),
            headers=headers | own_headers,
        )

    return wall


@dataclass(eq=False)
class Article:
    number: int
    lines: list
    ever: list  # all the lines that it has had
    opt_out: tuple | None = None  # a language, and the form
    licensed: bool = False
    deleted: bool = False

    def texts(self, language):
        return [line[language] for line in self.ever]


@dataclass(eq=False)
class Site:
    name: str
    articles: list = field(default_factory=list)
    archived: list = field(default_factory=list)  # articles that only an archive has, each with its host
    subdomain: str = ""
    folder: str = ""
    opt_out: str | None = None  # the host's, by its file
    forgotten: bool = False
    wall: object = None
    reach: object = None
    until: int = 0  # the first night without the wall

    @property
    def host(self):
        return self.subdomain + self.name

    def url(self, article, language):
        return f"http://{self.host}{self.folder}/{language}/{article.number}.html"


class World:
    def __init__(self, chance, sites=3, articles=4):
        self.chance, self.night, self._numbers, self.calm = chance, 0, count(), False
        self.sites = [Site(f"site{n}.test") for n in range(sites)]
        for site in self.sites * articles:
            site.articles.append(self.new_article())
        # Of the requests that met the bad nights:
        self.holding = defaultdict(set)  # by article and language, the URLs that gave its text and nothing since
        self.opted_out = set()  # articles and languages
        self.closed_hosts = set()

    def new_article(self):
        lines = in_three_languages(number := next(self._numbers))
        return Article(number, lines, list(lines))

    def edit(self, article):
        fresh, at = self.new_article().lines, self.chance.randrange(1, len(article.lines))
        article.lines = self.chance.choice(
            [
                fresh,
                [*article.lines, fresh[1]],
                [*article.lines[:at], fresh[1], *article.lines[at + 1 :]],
                article.lines[: max(4, len(article.lines) - 2)],
            ]
        )
        article.ever += fresh

    def raise_wall(self, site):
        chance, share = self.chance, self.chance.random()
        site.wall, site.until = random_wall(chance), self.night + chance.randint(1, 4)
        site.reach = chance.choice([lambda _: True, lambda path: "/zh/" in path, lambda _: chance.random() < share])

    def answer(self, request):
        host, path = request.url.split("/")[2], request.path
        site = next((site for site in self.sites if host.endswith(site.name)), None)
        if site is None:
            return Reply(status=502)
        *_, language, file = ["", *path.split("/")]
        article = next((one for one in site.articles if file == f"{one.number}.html"), None)
        if not self.calm and self.night < site.until and site.reach(path):
            lines = [line[language] for line in article.lines] if article else []
            closed = article and article.opt_out and article.opt_out[0] == language
            opt_out = OPT_OUTS[article.opt_out[1]] if closed else ("", {})
            return site.wall(lines, language if article else "en", opt_out)
        if path == "/robots.txt":
            return self._rules(site, host, "robots.txt", "User-agent: *\nContent-Signal: ai-train=no")
        if path == "/.well-known/tdmrep.json":
            return self._rules(site, host, "tdmrep.json", '[{"location": "/", "tdm-reservation": 1}]')
        if article and not article.deleted:
            return self._article(site, article, language, request.url)
        if host != site.host:
            return Reply("", 301, {"Location": f"http://{site.host}{path}"})
        listed = [site.url(one, language) for one in site.articles if not one.deleted for language in LANGUAGES]
        return page([f"Front page of {site.name}"], dict.fromkeys(listed, "more")) if path == "/" else Reply(status=404)

    def _rules(self, site, host, file, text):
        if site.opt_out != file or host != site.host:
            return Reply(status=404)
        if not self.calm:
            self.closed_hosts.add(host)
        return Reply(text, 200, {"Content-Type": "text/plain"})

    def _article(self, site, article, language, url):
        holding = set() if self.calm else self.holding[article, language]
        if url != site.url(article, language):
            holding.discard(url)
            return Reply("", 301, {"Location": site.url(article, language)})
        head, headers = "", {}
        if article.opt_out and article.opt_out[0] == language:
            head, headers = OPT_OUTS[article.opt_out[1]]
            holding.discard(url)
            self.opted_out |= set() if self.calm else {(article, language)}
        else:
            holding.add(url)
        html = page([line[language] for line in article.lines], head=head + LICENCE * article.licensed)
        return Reply(html, headers=dict(headers))

    def forbidden(self, *, in_the_end=False):
        """The texts that the crawl has been told not to give out; or, `in_the_end`, all that are not to be."""
        found = set()
        for site in self.sites:
            for article in site.articles:
                for language in LANGUAGES:
                    holding = self.holding[article, language]
                    told = (article, language) in self.opted_out and not holding
                    told |= (
                        bool(holding)
                        and all(url.split("/")[2] in self.closed_hosts for url in holding)
                        and not site.subdomain
                    )
                    own = article.opt_out and article.opt_out[0] == language
                    if site.forgotten or told or (in_the_end and (own or site.opt_out)):
                        found.update(article.texts(language))
            for article, host in site.archived:
                if site.forgotten or host in self.closed_hosts or (in_the_end and site.opt_out):
                    found.update(text for language in LANGUAGES for text in article.texts(language))
        return found

"""Five made-up sites, one of each kind, served on loopback as an HTTP proxy."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

SEED = "http://directory.test/"
PAIR = "zh-en"
_BLOG = (
    "My bicycle had a flat tyre again, so I walked to work along the canal.",
    "I have been baking bread for a month, and the last loaf was almost edible.",
    "The chess club meets on Thursdays now. I lost both of my games in under an hour.",
)


class Story(NamedTuple):
    """The same lines in each language. The first is the title."""

    zh: list[str]
    en: list[str]


def stories() -> list[Story]:
    text = Path(__file__).with_name("stories.txt").read_text(encoding="utf-8")
    tables = ([line.split(" | ") for line in story.splitlines()] for story in text.split("\n\n"))
    return [Story([zh for zh, _ in table], [en for _, en in table]) for table in tables]


def page(lines: Sequence[str], links: Mapping[str, str] = {}, head: str = "") -> str:
    """A title and paragraphs, then links by URL with their texts."""
    title, *paragraphs = map(escape, lines)
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    menu = "".join(f'<li><a href="{escape(url)}">{escape(text)}</a></li>' for url, text in links.items())
    return f'<!DOCTYPE html><meta charset="utf-8">{head}<title>{title}</title><h1>{title}</h1>{body}<ul>{menu}</ul>'


def pages() -> dict[str, str]:
    """Each page by its URL."""
    museum, news, reader = (stories()[start : start + 4] for start in (0, 4, 8))
    web: dict[str, str] = {}

    def site(front: str, title: str, articles: Mapping[str, Sequence[str]], links: Mapping[str, str] = {}) -> None:
        web.update({url: page(lines, links) for url, lines in articles.items()})
        web[front] = page([title], {url: lines[0] for url, lines in articles.items()})

    # A folder for each language. Its articles lead to a site that the seed doesn't know.
    articles = {
        f"http://tea-museum.test/{x}/{n}.html": getattr(s, x) for n, s in enumerate(museum) for x in Story._fields
    }
    site("http://tea-museum.test/", "Tea Museum", articles, {"http://reader.test/": "reader.test"})
    # URLs that don't tell which article translates which.
    chinese = {f"http://city-news.test/show?id={310 + 7 * n}": story.zh for n, story in enumerate(news)}
    english = {f"http://city-news.test/node/{95 - 11 * n}": story.en for n, story in enumerate(news)}
    site("http://city-news.test/", "City News", chinese | english)
    # Both languages on one page.
    mixed = {f"http://reader.test/{n}": [x for two in zip(*s, strict=True) for x in two] for n, s in enumerate(reader)}
    site("http://reader.test/", "Reader", mixed)
    site("http://blog.test/", "A blog", {f"http://blog.test/{n}": [f"Week {n}", text] for n, text in enumerate(_BLOG)})
    web[SEED] = page(
        ["Sites"], {f"http://{name}/": name for name in ("tea-museum.test", "city-news.test", "blog.test")}
    )
    return web


@contextmanager
def serving() -> Iterator[str]:
    """Yield the proxy's URL."""
    web = pages()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = web.get(self.path, "").encode()
            self.send_response(200 if body else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object, **__: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()

"""The DAG and the corpus pages, through one real `bicrawl up`, which all these files share."""

import json
import re
from contextlib import contextmanager

from deployed import PATIENCE

SETTINGS = 'crawlers = 2\nschedule = "off"\ndelta = "deltas"\nkeep_deltas = "30d"\n'
# Seeded with these, the sample web takes one round.
BILINGUAL = ["tea-museum.test", "city-news.test", "reader.test"]
PROXY_PASSWORD = "proxy-password"
TABS = ("", "sites", "files", "pairs", "held-back", "review", "download", "releases", "settings")
OWN_PAGE = {"Sec-Fetch-Site": "same-origin"}


def log_in(page, up, user):
    page.fill("[name=username]", user)
    page.fill("[name=password]", json.loads((up.home / "airflow/passwords.json").read_text())[user])
    page.click("button[type=submit]")


@contextmanager
def logged_in(browser, up, user, width=1280):
    """By way of the redirect from a corpus page."""
    with browser.new_context(base_url=up.url, viewport={"width": width, "height": 800}) as context:
        context.set_default_timeout(PATIENCE * 1000 / 5)
        page, requested, errors = context.new_page(), [], []
        context.route(re.compile(f"^(?!{re.escape(up.url)})"), lambda route: route.fulfill(body="elsewhere"))
        page.on("request", lambda request: requested.append(request.url))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        page.goto("/bicrawl")
        log_in(page, up, user)
        page.wait_for_url("/bicrawl/")
        yield page
        assert not errors
        assert not [url for url in requested if url.startswith("http") and not url.startswith(up.url)]


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def states(items):
    return [item["state"] for item in items]

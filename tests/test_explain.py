"""`bicrawl explain`."""

import re
from contextvars import copy_context

from planted import command, refusal

from bicrawl_lib.demo import web as sample
from bicrawl_lib.message_wording import page_labels
from bicrawl_lib.reports import advice


def story(home, what):
    return " ".join(command(home, "explain", what).stdout.split())


def test_a_paired_page_and_a_blacklisted_site(crawled):
    told = story(crawled, "https://www.tea-museum.test/zh/1.html?utm_source=x")
    for fact in ("Found through http://tea-museum.test/", "Language zh", "Twin http://tea-museum.test/en/1.html"):
        assert fact in told
    assert re.search(r"Next due \S+ \S+ UTC \(in \d+ days\).* Pairs \d+ kept.* Verdict bilingual", told)
    assert "make it a seed" in story(crawled, "tea-museum.test/unlinked")

    told = story(crawled, "blog.test")
    for fact in ("blacklisted: no translations", f"on {sample.SEED}", "in 90 days", "blacklist remove blog.test"):
        assert fact in told
    command(crawled, "blacklist", "remove", "blog.test")
    told = story(crawled.run(), "blog.test")
    assert "Verdict no translations" in told and "Decision crawled in full" in told and "blacklist reset" in told
    command(crawled, "blacklist", "add", "blog.test", "tea-museum.test", "--reason", "they asked")
    assert re.search("Verdict bilingual.* blacklisted for good .*: they asked", story(crawled, "tea-museum.test"))
    assert "its site is blacklisted" in story(crawled, "blog.test/unlinked")
    assert "bicrawl run http://elsewhere.test/" in story(crawled, "elsewhere.test")
    assert "not a URL" in refusal(crawled, "explain", "tea")


def test_each_obstacle_is_named_with_what_to_do(home, sample_web):
    site, stories = "http://tea-museum.test", sample.stories()
    paths = ("/private/1", "/drafts/1", "/broken", "/shy", "/zh/odd.html", "/en/odd.html", "/moved", "/zh/9.html")
    sample_web.add(f"{site}/robots.txt", "User-agent: *\nDisallow: /priv*\n", headers={"Content-Type": "text/plain"})
    sample_web.add(f"{site}/more", sample.page(["More"], dict.fromkeys([*paths, "/en/9.html"], "more")))
    sample_web.add(f"{site}/broken", status=500)
    sample_web.add(f"{site}/shy", sample.page(stories[4].en, head='<meta name="robots" content="noindex">'))
    sample_web.add(f"{site}/moved", status=301, headers={"Location": "/zh/1.html"})
    sample_web.add(f"{site}/zh/odd.html", sample.page(stories[5].zh))
    sample_web.add(f"{site}/en/odd.html", sample.page(["Odd \x9b2J", *stories[10].en[1:]]))
    for language in ("zh", "en"):
        sample_web.add(f"{site}/{language}/9.html", sample.page(getattr(stories[7], language)))
    home.configure("skip = '/drafts/'", max_distance=0).run(f"{site}/", f"{site}/more", "http://down.invalid/")
    home.db.execute("""UPDATE page_pairs SET outcomes = '{"kept": 3, "weak": 2, "copy": 1}'""")
    for path, facts in {
        "/more": ["Found as a seed"],
        "/private/1": ["robots.txt, at the line `Disallow: /priv*`", "Only its owner"],
        "/drafts/1": ["skip rule: /drafts/", "bicrawl.toml"],
        "/broken": ["failed (HTTP 500)", "tried again"],
        "/shy": ["opted out (noindex)"],
        "/moved": [f"redirected to {site}/zh/1.html"],
        "/zh/odd.html": [f"the best candidate was {site}/en/odd.html, but", "`translation` rule"],
        "/zh/9.html": ["3 kept, 3 dropped (weak: 2; copy: 1)"],
    }.items():
        told = story(home, site + path)
        assert all(fact in told for fact in facts), told
    home.db.execute(f"UPDATE links SET barred = true, reason = 'too slow to read' WHERE url = '{site}/broken'")
    home.db.execute("UPDATE pages SET plug_in = 'WPML'")
    assert re.search("Next due never.* broke a limit", story(home, f"{site}/broken"))
    assert re.search(
        f"Skipped {site}/broken: too slow to read.* Plug-in WPML .* human or machine", story(home, site[7:])
    )
    assert re.search("Not prose blocks left out: boilerplate: .* Not prose", story(home, f"{site}/zh/1.html"))
    assert "\x9b" not in story(home, f"{site}/en/odd.html")
    assert "Verdict unreachable" in story(home, "down.invalid")


def test_no_advice_on_a_page_names_a_command_or_a_flag():
    def on_a_page():
        page_labels.set({})
        return [advice.for_reason(reason) for reason in advice._ADVICE]

    assert "`bicrawl remine`" in advice.for_reason("weak")
    assert not [text for text in copy_context().run(on_a_page) if re.search(r"`bicrawl | --\w|[{}]", text)]

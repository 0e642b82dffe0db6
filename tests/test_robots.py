import pytest

from bicrawl_lib.fetch.robots import MAX_ROBOTS_BYTES, Robots


def allowed(text, *paths):
    robots = Robots(text.encode())
    return [robots.allows(f"http://a.test{path}") for path in paths]


def test_longest_rule_wins_with_wildcards_after_a_bom():
    text = "\ufeffUser-agent: *\nDisallow: /a\nAllow: /a/open\nDisallow: /*.pdf$\nDisallow: /内部"
    paths = "/a/x", "/a/open/x", "/b.pdf", "/b.pdf?x", "/%e5%86%85%e9%83%a8/1"
    assert allowed(text, *paths) == [False, True, False, True, False]


@pytest.mark.parametrize("agent", ["bicrawl", "BiCrawl/1.0"])
def test_own_group_replaces_the_general_one(agent):
    text = f"User-agent: *\nDisallow: /a\nCrawl-delay: 9\n\nUser-agent: {agent}\nDisallow: /b\nCrawl-delay: 2.5"
    assert allowed(text, "/a", "/b") == [True, False]
    assert Robots(text.encode()).delay == 2.5


@pytest.mark.parametrize("agent", ["bi", "crawl", "bicrawler", "*bot"])
def test_group_for_a_similar_name_is_not_ours(agent):
    assert allowed(f"User-agent: {agent}\nAllow: /\nUser-agent: *\nDisallow: /", "/a") == [False]


def test_general_group_is_found_when_its_line_runs_on():
    assert allowed("User-agent: * (all of you)\nDisallow: /a", "/a") == [False]


@pytest.mark.parametrize("body", [b"", b"<html><body>Not found</body></html>", bytes(range(256))])
def test_file_without_rules_allows_everything(body):
    robots = Robots(body)
    assert (robots.allows("http://a.test/x"), robots.delay, robots.sitemaps) == (True, None, [])


def test_rules_past_the_size_limit_are_ignored_and_none_is_cut_in_half():
    head = "User-agent: *\nDisallow: /a\n#".ljust(MAX_ROBOTS_BYTES - len("\nDisallow: /"), "-")
    assert allowed(f"{head}\nDisallow: /b\n", "/a", "/b", "/c") == [False, True, True]


def test_forbidding_line_comes_from_our_own_group():
    robots = Robots(b"User-agent: x\nDisallow: /a/b/c\nUser-agent: *\nDisallow: /\nDisallow: /a/*\nAllow: /ok")
    assert [robots.rule_for(f"http://a.test{path}") for path in ("/a/b/c", "/ok")] == ["Disallow: /a/*", None]


def test_sitemaps_are_listed_once():
    assert Robots(b"Sitemap: http://a.test/s.xml\n" * 2).sitemaps == ["http://a.test/s.xml"]


def test_allowing_index_html_does_not_allow_its_folder():
    text = "User-agent: *\nDisallow: /\nAllow: /index.html"
    assert allowed(text, "/", "/index.html", "/robots.txt") == [False, True, True]


@pytest.mark.parametrize("line", ["Noindex: /x", "Crawl-delay: 3", "Sitemap: /s.xml", "stray words", ""])
def test_only_a_rule_ends_a_list_of_agents(line):
    assert allowed(f"User-agent: bicrawl\n{line}\nUser-agent: other\nDisallow: /a", "/a") == [False]
    assert allowed(f"User-agent: bicrawl\n{line}\nDisallow:\nUser-agent: other\nDisallow: /a", "/a") == [True]


def test_another_crawlers_delay_is_not_ours():
    assert Robots(b"User-agent: other\nCrawl-delay: 900\nUser-agent: *\nDisallow: /a").delay is None


@pytest.mark.parametrize(
    ("rule", "path", "matches"),
    [
        ("/%62az", "/baz", True),
        ("/baz", "/%62az", True),
        ("/a%2fb", "/a%2Fb", True),
        ("/a%2Fb", "/a/b", False),
        ("/file-%2A", "/file-*", True),
        ("/file-%2A", "/file-1", False),
        ("/a%24", "/a$", True),
        ("/a*ab$", "/ab", False),
        ("/a*b$", "/abab", True),
        ("/*?", "/a?b", True),
        ("/A", "/a", False),
        ("/" + "*a" * 50 + "b", "/" + "a" * 99, False),
    ],
)
def test_paths_are_matched_as_the_rfc_says(rule, path, matches):
    assert allowed(f"User-agent: *\nDisallow: {rule}", path) == [not matches]


def test_allow_wins_a_tie_and_groups_are_merged():
    text = "User-agent: bicrawl\nDisallow: /a\nDisallow: /b\nUser-agent: x\nAllow: /b\nUser-agent: bicrawl\nAllow: /a"
    assert allowed(text, "/a", "/b") == [True, False]

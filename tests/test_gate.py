"""What may leave the home: opt-outs reach every copy of a text, and people's word every export."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from planted import command, exported, notice, plant, refusal, rows, texts
from server import Reply
from stories import add_site, bilingual_site, english_site, mirrored, pairs, story
from test_bad_nights import FRONT, strike
from test_html import parse_html

from bicrawl_lib.corpus import edits, search
from bicrawl_lib.crawl.archives.warc import write_warc
from bicrawl_lib.demo.web import page
from bicrawl_lib.extract.licences import licence
from bicrawl_lib.fetch.responses import Response
from bicrawl_lib.store import pages

NO_TRAINING = "User-agent: *\nContent-Signal: ai-train=no"
CC_BY = "https://creativecommons.org/licenses/by/2.0/"
PROSE = "<p>The council has agreed on a new budget for the schools, the roads and the libraries of the town.</p>"


def stored_text(home):
    """All that the database holds of any page."""
    ids = home.db.column("SELECT id FROM pages")
    held = [raw.body.decode() for raw in pages.raw_of(home.db, ids)], list(pages.contents(home.db, ids))
    return str([held, home.db.rows("SELECT src, tgt FROM sentence_pairs")])


def archive(path, bodies, days_ago=30):
    with path.open("wb") as file:
        then = datetime.now(UTC) - timedelta(days=days_ago)
        kinds = {url: {"content-type": "text/plain" if url.endswith(".txt") else "text/html"} for url in bodies}
        write_warc(file, [(Response(url, 200, kinds[url], body.encode()), then) for url, body in bodies.items()], False)
    return path


def articles(numbers):
    return {url: page(lines) for url, lines in mirrored(FRONT[:-1], numbers).items()}


@pytest.mark.parametrize("new", ["http://two.test/new", "http://site.two.test"])
@pytest.mark.parametrize("form", ["header", "robots.txt"])
def test_an_opt_out_reaches_the_pages_that_a_site_left_behind(home, web, new, form):
    home.run(bilingual_site(web))
    moved, front = mirrored(new, range(4)), "/".join(new.split("/")[:3]) + "/"
    for old, url in [(FRONT, front), *zip(mirrored(FRONT[:-1], range(4)), moved, strict=True)]:
        web.add(old, status=301, headers={"Location": url})
    add_site(web, front, moved)
    assert home.run(refresh=True).wait(days=2).run().pairs == pairs(*range(4))
    for url, lines in moved.items() if form == "header" else ():
        web.add(url, page(lines), headers={"X-Robots-Tag": "noai"})
    web.add(front + "robots.txt", NO_TRAINING * (form == "robots.txt"))
    assert not exported(home.run(refresh=True))
    assert not [line for line in story(0).zh + story(0).en if line in stored_text(home)]


@pytest.mark.parametrize("then", ["stays", "goes missing", "gives way to the page"])
def test_an_opt_out_that_is_all_that_a_new_address_has_shown_hides_until_it_has_lasted(home, web, then):
    home.run(bilingual_site(web))
    old, new = FRONT + "zh/0.html", FRONT + "new/zh/0.html"
    web.add(old, status=301, headers={"Location": new})
    web.add(new, page(["One moment"], head='<meta name="robots" content="noindex">'))
    assert texts(exported(home.run(refresh=True).wait(days=2).run())) == pairs(1, 2, 3)
    assert story(0).zh[1] in stored_text(home)
    if then != "stays":
        web.add(new, page(story(0).zh), status=404 if then == "goes missing" else 200)
    for _ in range(8):
        home.wait(days=2).run()
    assert texts(exported(home)) == pairs(*range(then == "stays", 4))
    assert (story(0).zh[1] in stored_text(home)) == (then != "stays")


def test_pages_that_redirect_to_one_notice_do_not_follow_its_opt_out(home, web):
    home.run(bilingual_site(web))
    web.add(FRONT + "closed", page(["Closed"], head='<meta name="robots" content="noindex">'))
    strike(web, lambda _: Reply("", 301, {"Location": "/closed"}), lambda request: request.url.endswith(".html"))
    assert texts(exported(home.run(refresh=True).wait(days=2).run())) == pairs(*range(4))


@pytest.mark.parametrize(
    ("path", "rules"),
    [("robots.txt", NO_TRAINING), (".well-known/tdmrep.json", '[{"location": "/", "tdm-reservation": 1}]')],
)
def test_a_hosts_opt_out_holds_until_its_file_has_been_missing_for_a_week(home, web, path, rules):
    home.run(bilingual_site(web))
    for status in (200, 404, 200, 404, 404):
        web.add(FRONT + path, rules * (status == 200), status=status)
        assert not home.wait(days=4).run(refresh=True).pairs and story(0).en[1] not in stored_text(home)
    assert texts(exported(home.wait(days=4).run(refresh=True))) == pairs(*range(4))


def test_an_import_obeys_the_opt_out_that_the_home_knows(home, web, tmp_path):
    web.add(FRONT + "robots.txt", NO_TRAINING)
    home.run(bilingual_site(web)).import_(archive(tmp_path / "old.warc", articles(range(10, 14))))
    assert not home.pairs and story(10).en[1] not in stored_text(home)


@pytest.mark.parametrize("order", [1, -1])
def test_pages_and_their_rules_may_be_imported_apart_in_any_order(home, tmp_path, order):
    files = (
        archive(tmp_path / "a.warc", articles(range(4))),
        archive(tmp_path / "b.warc", {FRONT + "robots.txt": NO_TRAINING}),
    )
    for file in files[::order]:
        home.cli("import", file)
    assert not home.pairs and story(0).en[1] not in stored_text(home)


def test_the_upgrade_carries_out_the_opt_outs_that_were_missed(home, web):
    home.run(bilingual_site(web))
    home.db.execute("UPDATE hosts SET robots = %(rules)s", rules=NO_TRAINING.encode())
    home.db.execute("INSERT INTO upgrade_steps VALUES ('opt-outs')")
    assert not exported(home)


def test_withdrawn_text_is_in_no_export(home, web):
    zh, en = story(0)
    found = mirrored(FRONT[:-1], range(1, 4))
    for language, lines in (("zh", zh), ("en", en)):
        found[f"{FRONT}{language}/0.html"] = page(lines).replace("</title>", " | Two</title>")
    db = home.run(add_site(web, FRONT, found)).db
    for shown in search.search(db, "zh-en", en[0]).pairs:
        edits.reject(db, "zh-en", shown, "ann")
    edits.correct(db, "zh-en", search.search(db, "zh-en", en[1]).pairs[0], "ann", zh[1], "Someone did something.")
    kinds = [["sentences"], ["documents"], ["warc"], ["monolingual", "--language=zh"], ["monolingual", "--language=en"]]
    output = "".join(command(home, "export", *kind).stdout for kind in kinds)
    assert not [text for text in (zh[0], en[0], en[1]) if text in output]
    assert (
        zh[1] in str(rows(home, "monolingual", "--language=zh"))
        and story(1).en[1] in command(home, "export", "warc").stdout
    )


def rejected_line(home, web):
    db = home.run(bilingual_site(web)).db
    edits.reject(db, "zh-en", search.search(db, "zh-en", story(0).en[1]).pairs[0], "ann")
    return story(0).zh[1]


def whole_pages(home):
    return command(home, "export", "warc").stdout + command(home, "export", "monolingual", "--language=zh").stdout


@pytest.mark.parametrize("nights", [1, 9], ids=["newly", "for good"])
def test_withdrawn_text_stays_out_when_its_twin_opts_out(home, web, nights):
    line = rejected_line(home, web)
    web.add(f"{FRONT}en/0.html", page(story(0).en, head='<meta name="robots" content="noindex">'))
    for _ in range(nights):
        home.wait(days=1).run(refresh=True)
    assert line not in whole_pages(home) and story(0).zh[2] in whole_pages(home)
    command(home, "forget", "two.test", "--yes")
    assert not home.db.rows("TABLE withdrawn_remains")


def test_text_that_was_corrected_away_stays_out_when_its_page_has_moved(home, web):
    db, line = home.run(bilingual_site(web)).db, story(0).zh[-1]
    [shown] = search.search(db, "zh-en", story(0).en[-1]).pairs
    edits.correct(db, "zh-en", shown, "ann", "更好的句子。", shown.tgt)
    for language, lines in story(0)._asdict().items():
        new = web.add(f"{FRONT}new/{language}/0.html", page(lines[:-1]))
        web.add(f"{FRONT}{language}/0.html", status=301, headers={"Location": new})
    for _ in range(4):
        assert line not in whole_pages(home.wait(days=1).run(refresh=True))


def test_withdrawn_text_is_left_out_of_a_page_that_never_gave_it(home, web):
    line = rejected_line(home, web)
    home.run(web.add(f"{FRONT}zh/teaser.html", page([story(50).zh[0], line, story(50).zh[1]])))
    assert line not in whole_pages(home) and story(50).zh[1] in whole_pages(home)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (f'{PROSE}<footer>Our texts are under <a href="{CC_BY}deed.zh">CC BY</a>.</footer>', "CC-BY-2.0"),
        (f'{PROSE}<a href="{CC_BY}"><img src="by.png"></a>', "CC-BY-2.0"),
        (f'<link rel="license" href="{CC_BY}">{PROSE * 3}', "CC-BY-2.0"),
        (f'<p><a rel="license" href="{CC_BY}">CC BY</a></p>{PROSE * 3}', "CC-BY-2.0"),
        (f'{PROSE}<a rel="license" href="/terms">Terms</a>', "/terms"),
        (f'{PROSE}<p>By Ann, <a href="{CC_BY}">CC BY</a></p><footer>All rights reserved</footer>', None),
        (f'<figure><figcaption>Ann, <a rel="license" href="{CC_BY}">CC BY</a></figcaption></figure>{PROSE}', None),
        (f'{PROSE}<p>Photo by Ann (<a href="{CC_BY}">CC BY 2.0</a>)</p>', None),
        (f'<p>They chose <a href="{CC_BY}">an open licence</a>.</p>{PROSE * 3}', None),
    ],
)
def test_only_a_licence_of_the_page_counts(html, expected):
    assert licence(parse_html(html.encode())) == expected


def test_pairs_that_differ_in_a_sign_are_two_and_other_ids_stay(home):
    young, old = (
        ("年龄 < 18 岁的读者", "Readers of age < 18", 0.9),
        ("年龄 > 18 岁的读者", "Readers of age > 18", 0.9),
    )
    ratios = [(f"比例是{n}。", f"The ratio is {n}.", 0.9) for n in ("1:5", "1.5", "1：5")]
    [first] = exported(plant(home, "http://a.test/1", [young]).run())
    found = exported(plant(home, "http://b.test/1", [old, young, *ratios]).run())
    assert len(found) == 4 and {row["id"] for row in found if row["tgt"] == young[1]} == {first["id"]}
    command(home, "forget", "a.test", "--yes")
    again = exported(plant(home, "http://b.test/1", [old, *ratios[::-1]]).run())
    assert {row["id"] for row in again} == {row["id"] for row in found} - {first["id"]}


def test_a_night_of_redirects_does_not_join_two_domains_for_a_takedown(home, web):
    home.run(bilingual_site(web), parked := english_site(web, "parked.test"))
    strike(web, lambda _: Reply("", 301, {"Location": parked}), lambda request: "two.test" in request.url)
    command(home.wait(days=1).run(refresh=True), "forget", "parked.test", "--yes")
    assert home.pairs == pairs(*range(4)) and home.verdicts["two.test"] != "blacklisted"


def test_a_forgotten_site_is_not_previewed(home, web):
    command(home.run(bilingual_site(web)), "forget", "two.test", "--yes")
    web.log.clear()
    assert "blacklisted" in refusal(home, "preview", FRONT, "--proxy", web.proxy) and not web.log


def test_a_cursors_copy_follows_whatever_changes_the_selections_effect(home, tmp_path, monkeypatch):
    plant(home, "http://a.test/1", [notice(n, 0.6 + n / 100) for n in range(9)], licence="CC-BY-4.0").run()
    (benchmark := tmp_path / "test.txt").write_text("Nothing that the corpus has.\n")
    options, copy, sizes = ("--licence", "CC-BY", "--exclude", benchmark), {}, []
    changes = [
        lambda: None,
        lambda: benchmark.write_text(f"{notice(7)[1]}\n{notice(8)[1]}\n"),
        lambda: monkeypatch.setenv("BICRAWL_MIN_SCORE", "0.645"),
        lambda: monkeypatch.delenv("BICRAWL_MIN_SCORE"),
        lambda: home.db.execute("UPDATE pages SET licence = NULL"),
    ]
    for change in changes:
        change()
        for row in exported(home, *options, "--since", "copy"):
            copy.pop(row["id"], None)
            copy |= {} if row.pop("change") == "retired" else {row["id"]: row}
        assert copy == {row["id"]: row for row in exported(home, *options)}
        sizes.append(len(copy))
    assert sizes == [9, 7, 2, 7, 0]


def test_a_sentence_keeps_its_split_when_its_translation_arrives(home, web, tmp_path):
    def split(*kind):
        command(home, "export", *kind, "--split", "-o", tmp_path / "c.jsonl")
        return {name: (tmp_path / f"c.{name}.jsonl").read_text() for name in ("train", "dev", "test")}

    found = mirrored(FRONT[:-1], range(30))
    home.run(add_site(web, FRONT, {url: lines for url, lines in found.items() if "/en/" in url or url[-7:] < "/4"}))
    yesterday = split("monolingual", "--language=en")["train"]
    add_site(web, FRONT, found)
    home.wait(days=1).run()
    today = split("sentences", "--keep-filler")
    held_out = [json.loads(line)["tgt"] for name in ("dev", "test") for line in today[name].splitlines()]
    assert held_out and not [text for text in held_out if text in yesterday]
    assert story(20).zh[1] in today["train"]

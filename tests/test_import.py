import gzip
from itertools import count, permutations

import pytest
from conftest import bicrawl
from stories import mirrored, pairs, story
from test_warc import OK, PACKINGS, record

from bicrawl_lib.crawl.archives import language_filter
from bicrawl_lib.crawl.archives.replay import Import
from bicrawl_lib.crawl.archives.surveys import ArchiveFile, survey
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.demo.web import page
from bicrawl_lib.fetch.responses import Response
from bicrawl_lib.rounds import tasks
from bicrawl_lib.rounds.run import Run
from bicrawl_lib.settings import load

KHMER = "<p>សាលារៀនរបស់យើងបើកទ្វារនៅម៉ោងប្រាំពីរព្រឹក ហើយសិស្សទាំងអស់ត្រូវមកដល់ឱ្យទាន់ពេលវេលា។"
FRENCH = "<p>Notre école ouvre ses portes à sept heures du matin, et tous les élèves doivent arriver à l'heure."
ENGLISH = "<p>Our school opens its doors at seven in the morning, and all of the pupils have to arrive on time."
JAPANESE = "<p>私たちの学校は毎朝七時に開門しますので、生徒の皆さんは必ず時間通りに登校してください。"


def captures(articles, year=2024):
    return [
        record(OK + b"\r\n" + (text if isinstance(text, str) else page(text)).encode(), url, date=f"{year}-05")
        for url, text in articles.items()
    ]


def one_side(origin, numbers, language):
    return {url: lines for url, lines in mirrored(origin, numbers).items() if f"/{language}/" in url}


@pytest.fixture
def warc(tmp_path):
    numbers = count()

    def warc(records, packing="by record"):
        path = tmp_path / "archives" / f"{next(numbers)}.warc.gz"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(PACKINGS[packing](records))
        return path

    return warc


def imported(home, *paths, sift=False):
    db = home.db
    files = [ArchiveFile.of(path, home.settings, sift=sift) for path in paths]
    for file in files:
        assert not survey(home.settings, file, db, sift=sift)
    Run(home.settings, instead_of_crawling=Import(files, sift=sift)).complete_here(db)
    return home


def test_newest_capture_wins_in_any_order_and_over_several_imports(home, warc):
    opted_out = page(story(9).zh).replace("<title>", '<meta name="robots" content="noai"><title>')
    versions = {2021: (story(1).en, story(9).zh), 2022: (story(2).en, story(9).zh), 2023: (story(1).en, opted_out)}
    orders = list(permutations(versions))

    def files(turn, kind):
        urls = [(f"http://{kind}.test/{n}/edited", f"http://{kind}.test/{n}/private") for n in range(len(orders))]
        years = [order[turn] for order in orders]
        return warc(
            [
                r
                for both, y in zip(urls, years, strict=True)
                for r in captures(dict(zip(both, versions[y], strict=True)), y)
            ]
        )

    imported(home, *(files(turn, "together") for turn in range(3)))
    for turn in range(3):
        imported(home, files(turn, "apart"))
    kept = {(url.rpartition("/")[2], row.title, row.opted_out, row.crawled_at.year) for url, row in home.pages.items()}
    assert kept == {("edited", story(1).en[0], False, 2023), ("private", "", True, 2023)}
    assert len(home.pages) == 4 * len(orders)


def test_opt_out_in_an_archived_robots_txt_is_obeyed(home, warc):
    def robots(text, date):
        answer = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\nUser-agent: *\n" + text
        return record(answer, "http://two.test/robots.txt", date=date)

    site = warc(captures(mirrored("http://two.test", range(3))))
    assert imported(home, site).pairs == pairs(0, 1, 2)
    assert not imported(home, site, warc([robots(b"Content-Signal: ai-train=no", "2025"), robots(b"", "2023")])).pairs
    assert all(row.opted_out for row in home.pages.values()) and len(home.pages) == 6


def test_few_pages_are_no_verdict(home, warc):
    imported(home, warc(captures(one_side("http://two.test", range(3), "en"))))
    assert home.verdicts == {"two.test": "probing"} and not home.db.rows("TABLE blacklisted_sites")


def test_round_that_closes_as_the_import_starts_costs_nothing(home, warc, monkeypatch):
    def allocate_and_be_overtaken(db, settings, round_id):
        monkeypatch.undo()
        buckets = tasks.allocate(db, settings, round_id)
        tasks.close(db, settings, round_id)
        return buckets

    monkeypatch.setattr(tasks, "allocate", allocate_and_be_overtaken)
    assert imported(home, warc(captures(mirrored("http://two.test", range(3))))).pairs == pairs(0, 1, 2)


@pytest.mark.parametrize("packing", ["by record", "whole", "plain"])
def test_sifting_keeps_the_sites_that_show_both_languages_in_any_of_the_files(home, warc, packing):
    chinese = one_side("http://zh.two.test", range(3), "zh") | one_side("http://chinese.test", range(5, 8), "zh")
    english = one_side("http://en.two.test", range(3), "en") | one_side("http://english.test", range(5, 8), "en")
    english |= {"http://japanese.test/": JAPANESE, "http://japanese.test/en": ENGLISH}
    first, second = warc(captures(chinese), packing), warc(captures(english), packing)
    assert not imported(home, first, sift=True).verdicts
    imported(home, first, second, sift=True)
    assert (home.verdicts, home.pairs) == ({"two.test": "bilingual"}, pairs(0, 1, 2))
    assert home.counted("archive", "sifted out") == 6 + 8


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        (KHMER.encode(), {"km"}),
        (KHMER.encode("ascii", "xmlcharrefreplace"), {"km"}),
        (KHMER.encode("utf-16"), {"km"}),
        (b"<meta charset=utf-8>\xff" + KHMER.encode(), {"km"}),
        ((KHMER + ENGLISH).encode(), {"km", "en"}),
        (b"<meta charset=gbk>" + "".join(story(1).zh).encode("gbk"), {"zh"}),
        (b"<meta charset=latin1>" + FRENCH.encode("cp1252"), {"fr"}),
        (f"{ENGLISH}<li><a href=/km>ភាសាខ្មែរ</a><script>x = '{KHMER}'</script>".encode(), {"en"}),
        (JAPANESE.encode(), set()),
    ],
)
def test_sieve_sees_a_language_however_it_is_encoded(tmp_path, body, shown):
    scope = Scope(load(tmp_path, pair=["km-en", "zh-en", "fr-en"]), {})
    response = Response("http://a.test/", 200, {"content-type": "text/html"}, body)
    assert language_filter.Sieve(scope).shown(response, scope.wanted.languages) == shown


@pytest.mark.parametrize("pair", ["km-en", "fr-en"])
def test_sieve_does_not_parse_a_page_that_plainly_lacks_the_language(tmp_path, monkeypatch, pair):
    monkeypatch.setattr(language_filter, "read", lambda *_: pytest.fail("it was parsed"))
    response = Response("http://a.test/", 200, {"content-type": "text/html"}, f"{ENGLISH} ភាសាខ្មែរ".encode())
    assert not language_filter.Sieve(Scope(load(tmp_path, pair=pair), {})).shown(response, [pair[:2]])


def test_command_takes_a_folder_or_a_list_remembers_files_and_tells_what_it_passed_over(home, warc, tmp_path):
    records = captures(mirrored("http://two.test", range(3)) | one_side("http://one.test", [7], "en"))
    short = records[0].replace(b"</ul>", b"</")
    folder = warc([short, *records[:3], record(b"HTTP/1.1 404 Not Found\r\n\r\n")]).parent
    warc(records[3:])
    done = home.cli("import", "--sift", folder, check=False)
    assert (done.returncode, home.pairs) == (1, pairs(0, 1, 2))
    assert "0.warc.gz is damaged (wrong Content-Length) in record 1." in done.stderr
    assert all(told in done.stderr for told in ("sifted out (1)", "status 404 (1)", "damaged record (1)"))
    (tmp_path / "warc.paths.gz").write_bytes(gzip.compress(b"archives/1.warc.gz\n"))
    assert "1 of the 1 files were read before" in home.cli("import", "--sift", tmp_path / "warc.paths.gz").stderr


def test_files_without_a_page_are_refused_for_the_true_reason_and_leave_no_home(warc, tmp_path):
    text = warc([record(b"software: x", kind="warcinfo"), record(b"Plain words", kind="conversion")])
    done = bicrawl("import", text, "--home", tmp_path / "home", check=False)
    assert done.returncode == 1 and "holds no page, only extracted text (WET) (1)" in done.stderr
    assert not (tmp_path / "home").exists()

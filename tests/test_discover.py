import csv
import gzip
import io
import json
import os
import random
import socket
import subprocess
import sys
import time
import zlib
from contextlib import nullcontext
from itertools import count

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard
from conftest import bicrawl
from server import Reply
from stand_in import CRAWL, StandIn, parquet

from bicrawl_lib.crawl.sites import decisions
from bicrawl_lib.demo import web as sample
from bicrawl_lib.discover import find_sites, http_files, url_samples
from bicrawl_lib.discover.progress import Progress
from bicrawl_lib.discover.seeding import add_best, add_discovered
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.paths import DAGS
from bicrawl_lib.settings import load

MANY = "ara ben bul ces dan deu ell fas fin fra heb hin hun ita jpn kor nld pol por ron rus spa swe tur ukr vie"


def pages(pattern, languages, number, start=0):
    return [(pattern.format(n), languages) for n in range(start, start + number)]


def mirrored(host, number, code="km", label="khm"):
    return pages(f"https://{host}/{code}/{{}}", label, number) + pages(f"https://{host}/en/{{}}", "eng", number)


WEB = [
    *pages("https://www.ministry.gov.kh/km/news/{}", "khm,eng", 60),
    *pages("https://en.ministry.gov.kh/news/{}", "eng", 60),
    *mirrored("school.blogspot.com", 8),
    *pages("https://paper.test/story/{}", "khm", 20),
    *pages("https://paper.test/story/{}", "eng", 20, start=100),
    *pages("https://menus.test/{}", "khm,eng", 300),
    *pages("https://menus.test/tag/{}", "eng,khm", 40),
    *pages("https://stray.test/{}", "eng", 300),
    ("https://stray.test/odd", "khm"),
    *pages("https://khmer.test/{}", "khm", 50),
    *pages("https://other.blogspot.com/{}", "eng", 50),
    *[(url, label, 404) for url, label in mirrored("gone.test", 30)],
    *pages("https://unknown.test/{}", None, 5),
    *mirrored("vientiane.test", 12, "lo", "lao"),
    *mirrored("www.facebook.com", 70),
    *mirrored("km.wikipedia.org", 70),
    *mirrored("10.0.0.1", 70),
    *[page for n in range(201) for page in mirrored(f"user{n}.hosting.test", 1)],
    *mirrored("widget.test", 10),
    *[page for code in MANY.split() for page in pages(f"https://widget.test/{code}/{{}}", code, 10)],
]
RANKED = ["ministry.gov.kh", "school.blogspot.com", "paper.test", "menus.test", "stray.test"]


@pytest.fixture(autouse=True)
def _own_cache_and_little_patience(tmp_path, monkeypatch):
    monkeypatch.setattr(find_sites, "cache_folder", lambda: tmp_path / "cache")
    times = {"REQUEST_GAP": 0, "RETRY_GAP": 0.001, "RETRY_FOR": 0.5, "RETRY_UNREACHED_FOR": 0}
    for name, seconds in times.items():
        monkeypatch.setattr(http_files, f"{name}_SECONDS", seconds)


@pytest.fixture
def service(web):
    return StandIn(web)


@pytest.fixture
def find(tmp_path, service):
    def find(*index, pair=("km-en",), watcher=lambda _: None, **options):
        settings = load(tmp_path, pair=pair, discover_index=list(map(str, index)), common_crawl=service.url)
        return find_sites.find_sites(settings, Progress(watcher), **options)

    return find


@pytest.fixture
def saved(tmp_path):
    def saved(name, data):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return saved


def names(findings):
    return [candidate.site for candidate in findings.candidates]


def scattered(rows, files):
    rows = random.Random(1).sample(rows, len(rows))
    return [parquet(rows[at::files], 300) for at in range(files)]


def test_sites_are_ranked_with_their_evidence_wherever_their_rows_lie(service, find):
    service.publish(scattered(WEB, 3)).publish([parquet(mirrored("old.test", 5))], "CC-MAIN-2024-22")
    found = find()
    assert (names(found), found.crawls, found.pages) == (RANKED, [CRAWL], len(WEB))
    best = found.candidates[0]
    assert (best.src_pages, best.tgt_pages, best.mixed_pages, best.twin_urls) == (60, 60, 60, 60)
    assert best.entry_url[:-1] == "https://www.ministry.gov.kh/km/news/"
    assert {reason: sorted(sites) for reason, sites in found.left_out.items()} == {
        "social network": ["facebook.com"],
        "platform": ["hosting.test", "wikipedia.org"],
        "private address": ["10.0.0.1"],
        "many languages": ["widget.test"],
    }
    marked = {candidate.site: candidate.left_out for candidate in find(keep_all=True).candidates}
    assert (marked["widget.test"], marked["paper.test"], len(marked)) == ("many languages", "", 10)


def test_feeds_are_no_pages_and_the_entry_is_one_that_a_crawl_may_take(saved, find):
    rows = [(f"http://a.test/{path}", "khm") for path in ("km/feed", "km/login", "km/about-us", "x")]
    [site] = find(saved("a.parquet", parquet([*rows, ("http://a.test/", "eng")]))).candidates
    assert (site.src_pages, site.entry_url) == (3, "http://a.test/km/about-us")


def test_page_that_several_crawls_have_counts_once(service, find):
    service.publish([parquet(mirrored("a.test", 5))]).publish([parquet(mirrored("a.test", 7))], "CC-MAIN-2024-22")
    [site] = find(CRAWL, "cc-main-2024-22").candidates
    assert (site.src_pages, site.tgt_pages, site.twin_urls) == (7, 7, 7)


def test_large_site_is_judged_by_a_sample(saved, find, monkeypatch):
    monkeypatch.setattr(url_samples, "MOST_URLS", 500)
    unrelated = pages("https://b.test/km/a{}", "khm", 3000) + pages("https://b.test/en/b{}", "eng", 3000)
    twinned, other = find(saved("a.parquet", parquet(mirrored("a.test", 3000) + unrelated, 5000))).candidates
    assert (twinned.src_pages, other.src_pages, other.twin_urls) == (3000, 3000, 0)
    assert 1500 < twinned.twin_urls <= 3000


def test_only_what_is_needed_is_fetched_once_and_announced(service, find):
    chance = random.Random(1)
    noise = [(f"https://site{n // 100}.test/{chance.randbytes(60).hex()}", "eng") for n in range(20_000)]
    data = parquet(mirrored("a.test", 9) + mirrored("b.test", 9, "lo", "lao") + noise, 1000)
    service.publish([data])
    steps = {}
    found = find(pair=["km-en", "lo-en"], watcher=lambda at: steps.update({at.step: (at.done, at.total)}))
    assert [(site.site, site.pair) for site in found.candidates] == [("a.test", "km-en"), ("b.test", "lo-en")]
    assert service.sent < len(data) / 8
    assert all(done == total for done, total in steps.values() if total)
    assert 0 < service.sent - sum(total for _, total in steps.values()) < 70_000  # the footer and the lists
    service.sent = 0
    assert find(pair=["km-en", "lo-en"]).candidates == found.candidates
    assert service.sent < 70_000


def test_refusals_and_cut_off_answers_are_waited_out(service, find):
    [data], turns = scattered(WEB, 1), count()
    service.publish([data])
    head = b'HTTP/1.1 206 OK\r\nETag: "%d"\r\nContent-Range: bytes 0-998/%d\r\n' % (zlib.crc32(data), len(data))

    def trouble(request):
        turn = next(turns) % 5
        if turn == 2:
            return request.send(head + b"Content-Length: 999\r\n\r\nPA")
        return Reply(status=503) if turn == 0 else Reply(status=403) if turn == 1 else False

    service.trouble = trouble
    assert names(find()) == RANKED


@pytest.mark.parametrize("reply", [None, Reply(""), Reply(status=503)], ids=["hangs up", "empty", "503"])
@pytest.mark.parametrize("index", ["collinfo.json", "a.parquet"])
@pytest.mark.parametrize("proxied", [False, True])
def test_trouble_at_first_contact_is_waited_out(service, find, web, monkeypatch, reply, index, proxied):
    if proxied:
        monkeypatch.setenv("BICRAWL_PROXY", web.proxy)
    service.publish([parquet(WEB)]).serve("/a.parquet", parquet(WEB))
    turns = count()
    service.trouble = lambda request: next(turns) < 3 and reply
    assert names(find(f"{service.url}/{index}")) == RANKED


def test_all_threads_together_keep_to_the_pace_of_requests_and_of_retries(service, find, monkeypatch):
    monkeypatch.setattr(http_files, "REQUEST_GAP_SECONDS", 0.02)
    monkeypatch.setattr(http_files, "RETRY_GAP_SECONDS", 0.2)
    service.publish([parquet(mirrored(f"site{n}.test", 3)) for n in range(4)])
    waits, refused, retried = [], set(), []

    def trouble(request):
        waits.append(time.monotonic())
        if "part-" in request.url and request.headers["range"] == "bytes=0-0":
            if request.url not in refused:
                refused.add(request.url)
                return Reply(status=503)
            retried.append(waits[-1])
        return False

    service.trouble, began = trouble, time.monotonic()
    assert len(names(find())) == len(retried) == 4
    assert all(at - began >= 0.02 * n for n, at in enumerate(sorted(waits)))
    assert all(at - began >= 0.2 * n for n, at in enumerate(sorted(retried), 1))


def test_empty_shards_are_named_and_the_rest_is_read(service, find, saved, web):
    empty = [saved("a.jsonl", b""), saved("b.jsonl.gz", gzip.compress(b"")), saved("c.parquet", parquet([]))]
    empty += [saved("d.cdxj", b'a 1 {"url": "http://a.test/"}'), web.add("/e.jsonl", ""), web.add("/f.jsonl", "", 416)]
    service.publish([b"", parquet(WEB)])
    found = find(*empty, CRAWL)
    assert names(found) == RANKED and sum("has no page" in note for note in found.notes) == len(empty) + 1


@pytest.mark.parametrize(("language", "label"), [("ckb", "kur"), ("ps", "pbt_Arab"), ("qu", "quy_Latn"), ("nn", "nor")])
def test_index_may_name_a_language_more_coarsely_or_finely(saved, find, language, label):
    index = saved("a.parquet", parquet([*mirrored("a.test", 5, language, label), *mirrored("b.test", 5)]))
    found = find(index, pair=[f"{language}-en"])
    assert (names(found), found.candidates[0].twin_urls) == (["a.test"], 5) and f"as {language}." in found.notes[0]


@pytest.mark.parametrize(("language", "label", "other"), [("ckb", "ckb", "kur"), ("ms", "zsm", "ind")])
def test_related_language_does_not_count_for_one_that_the_index_names(saved, find, language, label, other):
    index = saved("a.parquet", parquet([*mirrored("a.test", 5, language, label), *mirrored("b.test", 5, "x", other)]))
    assert names(find(index, pair=[f"{language}-en"])) == ["a.test"]


def test_search_that_fails_goes_on_where_it_stopped(service, find, web):
    service.publish(scattered(WEB, 3))
    assert names(find(pair=["lo-en"])) == ["vientiane.test"]
    web.log.clear()

    def is_column(visit):
        return not visit.headers.get("range", "bytes=0-").startswith("bytes=0-")

    service.trouble = lambda request: "part-00002" in request.url and is_column(request) and Reply(status=503)
    with pytest.raises(BicrawlError, match=r"part-00002.*answers 503.*what was read is kept"):
        find()
    web.log.clear()
    service.trouble = lambda request: False
    assert names(find()) == RANKED
    assert {visit.url.split("part-")[1][:5] for visit in web.log if is_column(visit)} == {"00002"}


def lines(template):
    return "".join(template(page[0], page[1], page[2] if len(page) > 2 else 200) + "\n" for page in WEB).encode()


def cdxj(url, languages, status):
    return f"test,a)/{{x}} 20250301000000 {json.dumps({'url': url, 'status': str(status), 'languages': languages})}"


def hplt(url, languages, status):
    guesses = [f"{languages[:3]}_Xxxx", "khm_Khmr"] if languages and status == 200 else []
    return json.dumps({"u": url, "lang": guesses, "text": "See b.test"})


def test_every_kind_of_index_gives_the_same_sites(saved, find, service, web, tmp_path):
    fetched = [page for page in WEB if len(page) == 2]
    for name, column in (("language", lambda label: label), ("lang", lambda label: label and label.split(","))):
        table = pa.table({"text": ["…"] * len(fetched), "url": [page[0] for page in fetched]})
        pq.write_table(table.append_column(name, [[column(page[1]) for page in fetched]]), tmp_path / f"{name}.parquet")
    for number, data in enumerate(scattered(WEB, 2)):
        saved(f"folder/{number}.parquet", data)
    service.publish(scattered(WEB, 2))
    sources = [
        tmp_path / "language.parquet",
        tmp_path / "lang.parquet",
        tmp_path / "folder",
        saved("list.txt", b"folder/0.parquet\r\n# and\r\nfolder/1.parquet\r\n"),
        saved("cdx-00000.gz", gzip.compress(lines(cdxj))),
        service.serve("/1.jsonl.zst", zstandard.compress(lines(hplt)[:999]) + zstandard.compress(lines(hplt)[999:])),
        web.add("/no-ranges.parquet", parquet(WEB)),
        f"{service.url}/crawl-data/{CRAWL}/cc-index-table.paths.gz",
    ]
    for source in sources:
        found = find(source)
        assert (sorted(names(found)), found.notes) == (sorted(RANKED), []), source
        assert (found.candidates[0].site, found.candidates[0].twin_urls, names(found)[-1]) == (
            RANKED[0],
            60,
            RANKED[-1],
        )


def test_index_of_one_language_is_ranked_by_pages_and_marks_and_says_so(saved, find):
    rows = pages("http://big.test/{}", "khm", 200) + pages("http://small.test/{}", "khm", 9)
    rows += pages("http://Marked.test:8080/km/{}", "khm", 20)
    text = "".join(json.dumps({"metadata": {"url": url, "language": label}}) + "\n" for url, label in rows)
    found = find(saved("khmer.jsonl", f"{text}{{broken\n".encode()))
    assert names(found) == ["marked.test", "big.test", "small.test"]
    assert "1 lines without a URL" in found.notes[0] and "no page in en" in found.notes[1]


def test_wrong_source_is_refused_with_its_cause(saved, find, service, web, tmp_path):
    out = io.BytesIO()
    pq.write_table(pa.table({"url": ["http://a.test/"]}), out)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        wrong = {
            tmp_path / "none.parquet": "No such file",
            saved("empty/notes.md", b"").parent: "holds no Parquet",
            saved("a.parquet", out.getvalue()): "no column named language",
            saved("cut.parquet", parquet(WEB)[:-99]): "cut off or damaged",
            saved("cut.jsonl.zst", zstandard.compress(lines(hplt))[:-9]): "cut off or damaged",
            saved("a.cdxj", b'a 1 {"url": "http://a.test/"}'): "gives no page's language",
            saved("french.parquet", parquet(mirrored("a.test", 3, "fr", "fra"))): "no page in km",
            web.add("/page", "<html>"): "holds no URL",
            web.add("/collinfo.json", "<html>"): "not a list of crawls",
            f"{service.url}/none.parquet?signature=secret": r"none\.parquet: the server answers 404",
            "CC-MAIN-2001-01": "has no index of CC-MAIN-2001-01",
            f"http://127.0.0.1:{silent.getsockname()[1]}/a.parquet": "no connection",
        }
        for source, cause in wrong.items():
            with pytest.raises(BicrawlError, match=cause):
                find(source)


def test_only_new_sites_become_seeds(saved, find, home):
    candidates = find(saved("a.parquet", parquet(WEB))).candidates
    db, settings = home.configure(pair="km-en").db, home.settings
    decisions.ban(db, settings, RANKED[1], "asked to")
    assert [site.site for site in add_best(db, settings, candidates, 2)] == [RANKED[0], RANKED[2]]
    assert [site.site for site in add_best(db, settings, candidates, 9)] == RANKED[3:]
    assert candidates[0].entry_url in home.links


def test_two_commands_lead_from_a_pair_to_a_corpus(service, sample_web, new_database, tmp_path, monkeypatch):
    def label(html):
        return "eng" if sum(map(str.isascii, html)) > 0.95 * len(html) else "zho"

    service.publish([parquet([(url, label(html)) for url, html in sample.pages().items()])])
    database = new_database()
    variables = {"COMMON_CRAWL": service.url, "PROXY": sample_web.proxy, "DELAY": "0", "DATABASE": database}
    for name, value in variables.items():
        monkeypatch.setenv(f"BICRAWL_{name}", value)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    said = bicrawl("discover", "--pair", "zh-en", "-o", "sites.csv", cwd=tmp_path).stderr
    assert "Next: bicrawl run --seeds sites.csv --pair zh-en" in said and not (tmp_path / "bicrawl-home").exists()
    listed = [row["site"] for row in csv.DictReader((tmp_path / "sites.csv").read_text("utf-8-sig").splitlines())]
    assert "city-news.test" in listed and "blog.test" not in listed
    said = bicrawl("run", "--seeds", "sites.csv", "--pair", "zh-en", cwd=tmp_path).stderr
    assert int(said.split("The corpus holds ")[1].split()[0]) > 20 and "Skipped" not in said


def test_monthly_job_adds_as_many_sites_as_the_settings_say(service, home):
    service.publish([parquet(WEB)])
    db, said = home.configure(pair="km-en", common_crawl=service.url, discover_sites=2).db, []
    assert add_discovered(lambda: nullcontext((db, home.settings)), None, said.append) == 2
    assert set(db.column("SELECT name FROM sites")) == set(RANKED[:2]) and CRAWL in "".join(said)


def test_monthly_dag_is_paused_until_someone_turns_it_on(tmp_path):
    code = "import runpy, sys; print(runpy.run_path(sys.argv[1])['dag'].is_paused_upon_creation)"
    command = [sys.executable, "-c", code, DAGS / "bicrawl_discover.py"]
    done = subprocess.run(command, env=os.environ | {"AIRFLOW_HOME": str(tmp_path)}, capture_output=True, text=True)
    assert done.stdout.split()[-1:] == ["True"], done.stderr

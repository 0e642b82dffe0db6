import bz2
import gzip
import lzma
from urllib.parse import quote

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard

from bicrawl_lib.crawl.seeds.lists import Seeds, parse_seed, read_seeds
from bicrawl_lib.errors import BicrawlError

BOTH = ["http://a.example.org/", "https://b.test/%E4%B8%AD%E6%96%87"]


@pytest.fixture
def read(tmp_path):
    def read(text, name="seeds.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_seeds(tmp_path / name)

    return read


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" Example.ORG ", "http://example.org/"),
        ("example.org:8080/en?id=7", "http://example.org:8080/en?id=7"),
        ("<https://example.org/#top>,", "https://example.org/"),
        ("https：／／example．org", "https://example.org/"),
        ("localhost:8000", "http://localhost:8000/"),
        ("127.0.0.1:8000", "http://127.0.0.1:8000/"),
        ("例子.中国", "http://xn--fsqu00a.xn--fiqs8s/"),
        ("http://intranet/", "http://intranet/"),
    ],
)
def test_typed_seed_becomes_a_url(typed, url):
    assert parse_seed(typed) == url


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("ftp://me:hunter2@example.org", "Only http"),
        ("htp://example.org", "Only http"),
        ("http://example.org:99999", "host name or port"),
        ("two words", "host name"),
        ("", "host name"),
        ("seeds.txt", "not a URL or a domain"),
        ("3.14", "not a URL or a domain"),
        ("me@example.org", "not a URL or a domain"),
        ("http//example.org", "not a URL or a domain"),
    ],
)
def test_bad_seed_is_refused_with_its_cause(typed, cause):
    with pytest.raises(BicrawlError, match=cause) as caught:
        parse_seed(typed)
    assert "hunter2" not in str(caught.value)


def test_list_has_comments_notes_and_a_bad_line(read):
    seeds = read(
        "# Sites, by hand\n\na.example.org  # see c.test\nnonsense\n2. 外交部 https://b.test/中文\na.example.org\n"
    )
    assert seeds.urls == BOTH
    assert [problem[:18] for problem in seeds.problems] == ["line 4: 'nonsense'"]


def test_comma_in_a_query_is_no_separator(read):
    assert read("http://a.test/?ids=1,2\n").urls == ["http://a.test/?ids=1,2"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
def test_column_is_found_under_a_title(read, encoding, separator):
    rows = ["双语网站名单", "", "序号,名称,网址,联系人", "1,图书馆,a.example.org,me@example.org", "2,博物馆,待定,"]
    text = "\r\n".join([*rows, '3,"外交部, 新闻司",https://b.test/中文,', ",,,"]).replace(",", separator)
    seeds = read(text, "seeds.csv", encoding)
    assert seeds.urls == BOTH
    assert [problem[:7] for problem in seeds.problems] == ["line 5:"]


def test_each_column_of_addresses_is_used_but_not_a_stray_note(read):
    seeds = read("zh,en,note\na.test,en.a.test,c.test\nb.test,en.b.test,big\nd.test,,small\n", "seeds.csv")
    assert seeds.urls == [f"http://{host}.test/" for host in ("a", "en.a", "b", "en.b", "d")]


def test_stray_quote_loses_no_later_row(read):
    assert read('"Library,a.example.org\nMuseum,https://b.test/中文\n', "seeds.csv").urls == BOTH


def test_workbook_gives_cells_and_hyperlinks_of_every_sheet(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Sites"], ["No.", "Address"], [1, "a.example.org"], [2, 3.14]):
        book.active.append(row)
    book.create_sheet("More").cell(1, 1, "外交部").hyperlink = "https://b.test/中文"
    book.save(tmp_path / "seeds.xlsx")
    seeds = read_seeds(tmp_path / "seeds.xlsx")
    assert seeds.urls == BOTH
    assert [problem.partition(":")[0] for problem in seeds.problems] == ["sheet 'Sheet', line 4"]


@pytest.mark.parametrize(
    ("text", "cause"), [("", "no seed"), ("# later\nwords\n", "no seed .line 2"), ("PK\x03\x04...", "Excel")]
)
def test_list_without_a_seed_is_an_error(read, text, cause):
    with pytest.raises(BicrawlError, match=cause):
        read(text)


def test_missing_list_is_an_error(tmp_path):
    with pytest.raises(BicrawlError, match=r"none\.txt"):
        read_seeds(tmp_path / "none.txt")


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zstandard.compress])
def test_compressed_list_is_read_unless_it_is_cut_off(tmp_path, pack):
    packed, path = pack("site,note\na.example.org,x\nhttps://b.test/中文,y\n".encode()), tmp_path / "seeds.csv.z"
    path.write_bytes(packed)
    assert read_seeds(path) == Seeds(BOTH, [])
    path.write_bytes(packed[:-5])
    with pytest.raises(BicrawlError, match="cut off"):
        read_seeds(path)


def test_json_gives_its_address_field_and_never_its_text(read):
    lines = [
        '{"text": "As c.example.org says, see http://d.test/ now", "url": "a.example.org"}',
        '{"text": "e.example.org"}',
        '{"text": "f.example.org , cut',
        '{"id": "g.example.org", "metadata": {"URL": "https://b.test/中文"}}',
    ]
    seeds = read("\n".join(lines), "pages.jsonl")
    assert seeds == Seeds(BOTH, ["line 2: no field named url or site.", "line 3: not valid JSON."])
    assert read('[\n"a.example.org",\n{"site": "https://b.test/中文"}]', "seeds.json").urls == BOTH
    assert read(f"# Articles\n{lines[0]}\n", "pages.jsonl").urls == BOTH[:1]
    with pytest.raises(BicrawlError, match="no field named url"):
        read(lines[1], "pages.jsonl")


def test_discovered_sites_give_their_entry_urls_in_order(read, tmp_path):
    text = "site,score,entry_url\nz.test,9.5,https://www.z.test/km/\nadded.test,,\na.test,2.0,https://a.test/km\n"
    urls = ["https://www.z.test/km/", "http://added.test/", "https://a.test/km"]
    assert read(text, "sites.csv", "utf-8-sig") == Seeds(urls, [], discovered=True)
    assert read(f"Sites\n\n{text}".replace("entry_url", "Entry URL"), "sites.csv") == Seeds(urls, [], discovered=True)
    pq.write_table(pa.table({"site": ["z.test"], "entry_url": urls[:1]}), tmp_path / "sites.parquet")
    assert read_seeds(tmp_path / "sites.parquet") == Seeds(urls[:1], [], discovered=True)


@pytest.mark.parametrize("word", ["مكتبة", "новости", "ειδήσεις", "լուրեր"])
def test_valid_utf8_is_read_as_utf8(read, word):
    assert read(f"a.test/{word}\n").urls == [f"http://a.test/{quote(word)}"]

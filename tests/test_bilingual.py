"""Corpora, memories and tables in the forms that they come in."""

import gzip
import io
import json
import lzma
import tarfile
import zipfile

import pandas as pd
import pytest
from conftest import SHARED, needs
from hypothesis import given, settings
from hypothesis import strategies as st
from texts import STORY

from bicrawl_lib import align
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export.formats import Format, Table
from bicrawl_lib.export.output import Output
from bicrawl_lib.extract import memories
from bicrawl_lib.extract.bilingual_files import Bilingual
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.standalone.documents import memory_rows

PAIR = Pair("fr", "en")
PAIRS = [
    *zip(STORY["fr"], STORY["en"], strict=True),
    ('"Entrez", dit-elle; et il entre.', '"Come in", she says; and he comes in.'),
]
FR, EN = ("\n".join(side) + "\n" for side in zip(*PAIRS, strict=True))
FRAME = pd.DataFrame(PAIRS, columns=["Français", "English text"])


def each(pattern, escape=str):
    return "".join(pattern.format(n=n, fr=escape(fr), en=escape(en)) for n, (fr, en) in enumerate(PAIRS))


def archive(members, kind="zip"):
    with (
        zipfile.ZipFile(out := io.BytesIO(), "w")
        if kind == "zip"
        else tarfile.open(fileobj=(out := io.BytesIO()), mode="w")
    ) as file:
        for name, data in members.items():
            if kind == "zip":
                file.writestr(name, data)
            else:
                (entry := tarfile.TarInfo(name)).size = len(data)
                file.addfile(entry, io.BytesIO(data))
    return out.getvalue()


def sheet():
    FRAME.to_excel(out := io.BytesIO(), startrow=2)
    return out.getvalue()


def tmx(units):
    return f'<?xml version="1.0"?>\n<tmx version="1.4"><header/><body>\n{units}</body></tmx>\n'


UNITS = each(
    '<tu><tuv xml:lang="EN-US"><seg><bpt i="1">&lt;b></bpt>{en}<ept i="1">&lt;/b></ept></seg></tuv>'
    '<tuv lang="fr"><seg><hi>{fr}</hi>&#x1F;</seg></tuv></tu>\n'
)
XLIFF = '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="en" target-language="fr-FR"><body>'
FILES = {
    "plain.txt": each("{fr}\t{en}\r\n").encode("utf-16"),
    "swapped.tsv.xz": lzma.compress(each("http://a.test/en/{n}\thttp://a.test/fr/{n}\t{en}\t{fr}\t0.{n}\n").encode()),
    "quoted.tsv": FRAME.to_csv(sep="\t").encode(),
    "titled.csv": ("My memory;\r\r" + FRAME.to_csv(sep=";", index=False, lineterminator="\r")).encode("utf-8-sig"),
    "fast_align": each("{fr} ||| {en}\n").encode(),
    "rows.jsonl": each('{{"id": "a{n}", "translation": {{"en": {en}, "fr": {fr}}}}}\n', json.dumps).encode(),
    "array.json": json.dumps({"data": [{"source": en, "target": fr} for fr, en in PAIRS]}, indent=1).encode(),
    "rows.parquet": FRAME.to_parquet(),
    "sheet.xlsx": sheet(),
    "en-fr.txt.zip": archive(
        {"README": "Hello", "A.en-fr.en": EN, "A.en-fr.fr": FR, "A.en-fr.xml": '<?xml version="1.0"?><cesAlign/>'}
    ),
    "tatoeba.tar": archive(
        {"train.src.gz": gzip.compress(EN.encode()), "train.trg.gz": gzip.compress(FR.encode())}, "tar"
    ),
    "memory.tmx.gz": gzip.compress(tmx(f"<!-- <tu> -->{UNITS}").encode("utf-16")),
    "job.xlf": (
        XLIFF
        + each('<trans-unit id="{n}"><source><g id="1">{en}</g></source><target>{fr}<x id="2"/></target>').replace(
            "</target>", "</target><alt-trans><target>Autre</target></alt-trans></trans-unit>"
        )
        + "</body></file></xliff>"
    ).encode(),
    "job.sdlxliff": (
        f'{XLIFF}<trans-unit id="a" translate="no"><source>Logo</source></trans-unit>'
        '<trans-unit id="b"><source>All</source>'
        + "<seg-source>{}</seg-source><target>{}</target></trans-unit></body></file></xliff>".format(
            each('<mrk mtype="seg" mid="{n}">{en}</mrk> '),
            each('<mrk mtype="seg" mid="{n}"><mrk mtype="x-sdl-deleted">Non</mrk>{fr}</mrk> '),
        )
    ).encode(),
    "two.xliff": (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="fr" trgLang="en"><file id="f"><unit id="u">'
        + each('<segment><source><pc id="{n}">{fr}</pc></source><target>{en}</target></segment>')
        + "</unit></file></xliff>"
    ).encode(),
    "messages.po": (
        'msgid ""\nmsgstr ""\n"PO-Revision-Date: soon\\n"\n"Content-Type: text/plain; charset=CHARSET\\n"\n\n'
        + each('#: a.c:{n}\nmsgid ""\n{en}\nmsgstr {fr}\n\n', lambda text: json.dumps(text, ensure_ascii=False))
        + '#~ msgid "Old"\n#~ msgstr "Vieux"\n'
    ).encode(),
}


def read(*paths, pair=PAIR):
    return list(Bilingual(paths, pair).rows())


def write(path, data):
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


@pytest.mark.parametrize("name", FILES)
def test_each_form_gives_the_same_pairs_and_shows_its_languages(tmp_path, monkeypatch, name):
    monkeypatch.setattr(memories, "CHUNK", 7)
    path = write(tmp_path / name, FILES[name])
    assert [(row.src, row.tgt, row.malformed) for row in read(path)] == [(*pair, False) for pair in PAIRS]
    guessed = Bilingual([path]).pair
    assert {guessed.src, guessed.tgt} == {"fr", "en"}


@pytest.mark.parametrize("name", ["job.xlf", "messages.po", "array.json", "plain.txt", "en-fr.txt.zip"])
def test_align_reads_a_bilingual_file_as_its_units(tmp_path, name):
    assert [(pair.src, pair.tgt) for pair in align(write(tmp_path / name, FILES[name]), pair="fr-en")] == PAIRS


def test_a_stray_row_or_control_character_does_not_spoil_a_memory(tmp_path):
    stray = "<source>Non&#x1E;stop\x1b</source><target>这是别的语言写的一句很长的话</target>"
    whole = FILES["job.xlf"].decode().replace("</body>", f"<trans-unit>{stray}</trans-unit></body>")
    (tmp_path / "a.xlf").write_text(whole, encoding="utf-16")
    (tmp_path / "b.xlf").write_bytes(FILES["job.xlf"])
    spoilt, clean = ([row[:2] for row in memory_rows(tmp_path / name, Pair("fr", "en"))] for name in ("a.xlf", "b.xlf"))
    assert spoilt[:-1] == clean and spoilt[-1][1] == "Non stop"


def test_two_files_of_messages_are_paired_by_their_keys(tmp_path):
    french = {"app": {f"key{n}": fr for n, (fr, _) in reversed(list(enumerate(PAIRS)))} | {"same": "Sign in now"}}
    english = {"app": {"same": "Sign in now", "new": "Close"} | {f"key{n}": en for n, (_, en) in enumerate(PAIRS)}}
    found = align(
        write(tmp_path / "en.json", json.dumps(english)), write(tmp_path / "fr.json", json.dumps(french)), "fr-en"
    )
    assert [(pair.src, pair.tgt) for pair in found] == PAIRS[::-1]


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.tsv", each("{fr}\t{en}\n").encode() * 2 + b"one\ttwo\tthree\n", 19),
        ("a.tsv", b"caf\xe9\tcoffee\n" + each("{fr}\t{en}\n").encode() * 2, 1),
        ("a.tsv", each("{fr}\t{en}\n").encode() * 2 + b"a" * 3_000_000 + b"\tb\n", 19),
        ("a.csv", b'fr,en\n"Ouvert,Open\n' + FRAME.to_csv(index=False, header=False).encode() * 2, 2),
        ("a.jsonl", FILES["rows.jsonl"] + b'{"id": \n' + FILES["rows.jsonl"], 10),
        ("a.tmx", tmx(f"{UNITS}<tu><tuv><seg>R&D</seg></tuv></tu>\n{UNITS}").encode(), 12),
    ],
    ids=["cell", "byte", "length", "quote", "JSON", "XML"],
)
def test_a_malformed_row_has_its_line_and_costs_no_other(tmp_path, name, content, line):
    rows = read(write(tmp_path / name, content))
    assert [row.line for row in rows if row.malformed] == [line]
    assert [row[:2] for row in rows if not row.malformed] == PAIRS * 2


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", EN, "two texts to a row"),
        ("a.zip", archive({"a.en": EN + "More.\n", "a.fr": FR}), r"a\.fr ends before line 10"),
        ("a.tmx", tmx(UNITS)[:-40], "cut off"),
        ("a.tmx", tmx(UNITS).replace('"fr"', '"de"'), "holds EN-US and de"),
        ("a.tmx.gz", FILES["memory.tmx.gz"][:-9], "cut off"),
        ("a.xlf", FILES["job.xlf"][:-9], "not well-formed"),
        ("a.pdf", b"%PDF-1.4", "bicrawl align"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_an_unusable_file_is_refused_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(BicrawlError, match=cause):
        read(write(tmp_path / name, content))


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.text("ab é,;|\"'<>&\\{}[]#中", min_size=1).map(lambda text: " ".join(f"x{text}".split())),
        min_size=2,
        max_size=2,
    )
)
def test_what_is_written_in_any_format_is_read_back(tmp_path_factory, odd):
    folder, rows = tmp_path_factory.mktemp("formats"), [*PAIRS, tuple(odd)]
    for format in (Format.TSV, Format.CSV, Format.JSONL, Format.PARQUET, Format.MOSES, Format.TMX, Format.XLIFF):
        Output(path := folder / f"a.{format}".removesuffix(".moses"), format).save(
            Table({"src": str, "tgt": str}, [rows], PAIR)
        )
        assert [row[:2] for row in read(path)] == rows, format


def test_the_tmx_compliance_kit_is_read_in_the_variant_that_is_asked_for():
    needs(SHARED.is_dir(), "../shared")
    rows = read(SHARED / "conformance/tmx/ImportTest1C.tmx", pair=Pair.parse("ja-en-GB"))
    assert [row.tgt for row in rows] == [f"{nth} entry in UK English" for nth in ("First", "Second", "Third")]

import io
import zipfile

import pytest

from bicrawl_lib.errors import Unreadable
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.office import ooxml
from bicrawl_lib.extract.office.docx import read_docx

NAMESPACES = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:mc="urn:compatibility"'
STYLES = f"""<w:styles {NAMESPACES}><w:style w:styleId="2"><w:name w:val="heading 2"/></w:style>
    <w:style w:styleId="Secret"><w:basedOn w:val="Aside"/><w:rPr><w:vanish/></w:rPr></w:style>
    <w:style w:styleId="Aside"><w:basedOn w:val="Secret"/></w:style>
    <w:style w:styleId="Power"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style></w:styles>"""


def document(body, prologue="", parts=(), **more):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "word/document.xml", f"{prologue}<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>"
        )
        archive.writestr("word/styles.xml", STYLES)
        for name, xml in more.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {NAMESPACES}>{xml}</w:{name}>")
        for name in parts:
            archive.writestr(name, "")
    return out.getvalue()


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def texts(body, **parts):
    return [block.text for block in read_docx(document(body, **parts))]


def test_headings_paragraphs_items_and_cells_keep_their_order():
    body = f"""<w:p><w:pPr><w:pStyle w:val="2"/></w:pPr>{run("开放时间")}</w:p><w:p/>
        <w:tbl><w:tr><w:tc><w:p>{run("ថ្ងៃចន្ទ")}</w:p></w:tc><w:tc><w:p>{run("Monday")}</w:p></w:tc></w:tr></w:tbl>
        <w:p>{run("图书")}<w:hyperlink>{run("馆")}</w:hyperlink><w:r><w:br/></w:r>{run("The")}<w:r><w:tab/></w:r>
        {run("library")}</w:p><w:p><w:pPr><w:numPr/></w:pPr>{run("Bring a card")}</w:p>"""
    assert read_docx(document(body)) == [
        Block("开放时间", "h2"),
        Block("ថ្ងៃចន្ទ", "td"),
        Block("Monday", "td"),
        Block("图书馆"),
        Block("The library"),
        Block("Bring a card", "li"),
    ]


def test_only_what_a_reader_sees_is_read_and_only_once():
    box = f"<w:txbxContent><w:p>{run('In a box')}</w:p></w:txbxContent>"
    body = f"""<w:p><w:del>{run("旧")}</w:del><w:ins>{run("新")}</w:ins><w:r><w:instrText>PAGE</w:instrText></w:r>
        <w:ruby><w:rt>{run("shū")}</w:rt><w:rubyBase>{run("书")}</w:rubyBase></w:ruby>
        <mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:p>"""
    assert read_docx(document(body)) == [Block("新书"), Block("In a box")]


@pytest.mark.parametrize(
    ("properties", "shown"),
    [
        ("<w:vanish/>", "10"),
        ('<w:vanish w:val="false"/>', "103"),
        ('<w:rStyle w:val="Aside"/>', "10"),
        ('<w:rStyle w:val="Aside"/><w:vanish w:val="0"/>', "103"),
        ("<w:rPrChange><w:rPr><w:vanish/></w:rPr></w:rPrChange>", "103"),
        ('<w:vertAlign w:val="superscript"/>', "10³"),
        ('<w:vertAlign w:val="subscript"/>', "10₃"),
        ('<w:rStyle w:val="Power"/>', "10³"),
    ],
)
def test_a_run_is_hidden_or_raised_by_its_own_format_or_its_styles(properties, shown):
    assert texts(f"<w:p>{run('10')}{run('3', properties)}</w:p>") == [shown]


def test_a_paragraphs_style_hides_it_and_a_deleted_end_joins_it_to_the_next():
    body = f"""<w:p><w:pPr><w:pStyle w:val="Secret"/></w:pPr>{run("A hint")}</w:p>
        <w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run("One ")}</w:p><w:p>{run("sentence.")}</w:p>"""
    assert texts(body) == ["One sentence."]


def test_notes_follow_the_body_as_it_cites_them_and_margins_come_once():
    def cite(kind, number):
        return f'<w:r><w:{kind}Reference w:id="{number}"/></w:r>'

    def notes(kind, *texts):
        return "".join(f'<w:{kind} w:id="{n}"><w:p>{run(text)}</w:p></w:{kind}>' for n, text in enumerate(texts))

    body = f"""<w:p>{run("Tea")}{cite("footnote", 2)}<w:del>{cite("footnote", 1)}</w:del>{cite("endnote", 0)}
        {run(" is grown here.")}{cite("footnote", 0)}</w:p>"""
    header = f"<w:p>{run('Annual report')}<w:r><w:tab/></w:r>{run('7')}</w:p>"
    parts = {"footnotes": notes("footnote", "Second.", "Deleted.", "First."), "endnotes": notes("endnote", "Last.")}
    found = texts(body, header1=header, header2=header, footer1=f"{header}<w:p>{run('The ministry')}</w:p>", **parts)
    assert found == ["Annual report", "Tea is grown here.", "First.", "Second.", "Last.", "The ministry"]


def test_no_entity_is_resolved():
    assert read_docx(document(f"<w:p>{run('Plain&e;')}</w:p>", '<!DOCTYPE d [<!ENTITY e "x">]>')) == [Block("Plain")]


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: b"not a zip", "damaged"),
        (lambda: document("<w:p>"), "damaged"),
        (lambda: document("<w:p/>")[:-30], "damaged"),
        (lambda: document(" " * ooxml.MAX_PART_BYTES), "too large"),
        (lambda: document("<a/>" * ooxml.MAX_ELEMENTS), "too large"),
        (lambda: document("<w:p/>", parts=["word/media/1.png"]), "scanned"),
        (lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
    ],
)
def test_unreadable_document_says_why(make, reason):
    with pytest.raises(Unreadable) as caught:
        read_docx(make())
    assert caught.value.reason == reason

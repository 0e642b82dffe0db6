import io
import zipfile

import pytest

from bicrawl_lib.errors import Unreadable
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.office import docx
from bicrawl_lib.extract.office.docx import read_docx

NAMESPACES = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:mc="urn:compatibility"'
STYLES = f'<w:styles {NAMESPACES}><w:style w:styleId="2"><w:name w:val="heading 2"/></w:style></w:styles>'


def document(body, prologue="", parts=()):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "word/document.xml", f"{prologue}<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>"
        )
        archive.writestr("word/styles.xml", STYLES)
        for name in parts:
            archive.writestr(name, "")
    return out.getvalue()


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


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


def test_no_entity_is_resolved():
    assert read_docx(document(f"<w:p>{run('Plain&e;')}</w:p>", '<!DOCTYPE d [<!ENTITY e "x">]>')) == [Block("Plain")]


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: b"not a zip", "damaged"),
        (lambda: document("<w:p>"), "damaged"),
        (lambda: document("<w:p/>")[:-30], "damaged"),
        (lambda: document(" " * docx.MAX_PART_BYTES), "too large"),
        (lambda: document("<a/>" * docx.MAX_ELEMENTS), "too large"),
        (lambda: document("<w:p/>", parts=["word/media/1.png"]), "scanned"),
        (lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
    ],
)
def test_unreadable_document_says_why(make, reason):
    with pytest.raises(Unreadable) as caught:
        read_docx(make())
    assert caught.value.reason == reason

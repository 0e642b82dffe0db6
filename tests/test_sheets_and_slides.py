import io
import zipfile

import pytest
import xlsxwriter
from openpyxl import Workbook
from pptx import Presentation

from bicrawl_lib.errors import Unreadable
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.office.pptx import read_pptx
from bicrawl_lib.extract.office.xlsx import read_sheets, read_xlsx

DIAGRAM = 'xmlns:d="http://schemas.openxmlformats.org/drawingml/2006/diagram"'


def saved(file):
    file.save(out := io.BytesIO())
    return out.getvalue()


def test_a_cells_escaped_line_breaks_and_raised_digits_are_read_as_shown():
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["One.\r\nTwo.\rThree.\a", "file_x1234_name"])
        sheet.write_rich_string(0, 2, "10", book.add_format({"font_script": 1}), "3", " litres")
    assert read_sheets(out.getvalue()) == [[["One.\nTwo.\nThree.", "file_x1234_name", "10³ litres"]]]
    assert [block.text for block in read_xlsx(out.getvalue())][:3] == ["One.", "Two.", "Three."]


def test_slides_come_in_the_order_shown_with_their_tables_groups_and_notes():
    deck = Presentation()
    second, first = (deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(2))
    deck.slides.element.append(deck.slides.element[0])
    first.shapes.title.text, first.notes_slide.notes_text_frame.text = "Tea\vtoday", "Smile."
    second.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = "Price"
    paragraph = second.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text_frame.paragraphs[0]
    paragraph.text = "5 m"
    power = paragraph.add_run()
    power.text = "2"
    power.font._element.set("baseline", "30000")
    assert read_pptx(saved(deck)) == [Block("Tea today", "h2"), Block("Smile."), Block("Price", "td"), Block("5 m²")]


def test_smartart_is_read_once_in_the_order_of_its_outline():
    deck = Presentation()
    deck.slides.add_slide(deck.slide_layouts[6])
    points = "".join(
        f'<d:pt modelId="{x}"><d:t><p><r><t>{x}</t></r></p></d:t></d:pt>' for x in ("Dry", "Pick", "By hand")
    )
    outline = [("top", "Dry", 1), ("top", "Pick", 0), ("Pick", "By hand", 0)]
    links = "".join(f'<d:cxn srcId="{a}" destId="{b}" srcOrd="{n}"/>' for a, b, n in outline)
    frame = f'<p:graphicFrame><d:relIds {DIAGRAM} r:dm="art"/></p:graphicFrame></p:spTree>'
    link = '<Relationship Id="art" Target="../diagrams/data1.xml"/></Relationships>'
    with zipfile.ZipFile(io.BytesIO(saved(deck))) as plain, zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for name in plain.namelist():
            part = plain.read(name)
            if name.startswith("ppt/slides/"):
                part = part.decode().replace("</p:spTree>", frame).replace("</Relationships>", link)
            archive.writestr(name, part)
        archive.writestr("ppt/diagrams/data1.xml", f'<d:model {DIAGRAM}>{points}<d:pt modelId="top"/>{links}</d:model>')
    assert [block.text for block in read_pptx(out.getvalue())] == ["Pick", "By hand", "Dry"]


@pytest.mark.parametrize(("read", "file"), [(read_xlsx, Workbook), (read_pptx, Presentation)])
def test_a_file_that_is_cut_off_is_called_damaged(read, file):
    with pytest.raises(Unreadable, match="damaged"):
        read(saved(file())[:-40])

"""Reads a PowerPoint file (PPTX): each slide's text, tables, SmartArt and chart titles, and then its notes."""

from collections import defaultdict
from collections.abc import Iterator

from bicrawl_lib.errors import Unreadable
from bicrawl_lib.extract.blocks import Block
from bicrawl_lib.extract.office import ooxml
from bicrawl_lib.extract.office.ooxml import Element, Package, attribute, local_name
from bicrawl_lib.extract.office.runs import SUBSCRIPT, SUPERSCRIPT, Run, blocks_of, text_of

_MAIN = "ppt/presentation.xml"
_TITLES = ("title", "ctrTitle")
_MARGINS = ("dt", "ftr", "hdr", "sldNum")


def read_pptx(body: bytes) -> list[Block]:
    blocks: list[Block] = []
    with ooxml.opened(body) as package:
        if _MAIN not in package.names:
            raise Unreadable("damaged")
        slides = package.related(_MAIN)
        for listed in package.part(_MAIN).iterfind("{*}sldIdLst/{*}sldId"):
            related = package.related(slide := slides[attribute(listed, "id")])
            for name in (slide, *(name for name in related.values() if "/notesSlides/" in name)):
                blocks += _blocks(package.part(name), "p", package, related if name == slide else {})
    return blocks


def _blocks(element: Element, kind: str, package: Package, related: dict[str, str]) -> Iterator[Block]:
    name, role = local_name(element), attribute(element.find("{*}nvSpPr/{*}nvPr/{*}ph"), "type")
    if role in _MARGINS or attribute(element.find("*/{*}cNvPr"), "hidden") in ("1", "true"):
        return
    children = list(element.iterchildren("{*}*"))
    if name == "p":
        yield from blocks_of(text_of(map(_run, children)), kind)
        return
    if name == "relIds":
        children = _nodes(package.part(related.get(attribute(element, "dm"), "")))
    elif name == "chart" and (chart := related.get(attribute(element, "id"))):
        children, related = [package.part(chart)], {}
    for child in children:
        yield from _blocks(child, "h2" if role in _TITLES else "td" if name == "tc" else kind, package, related)


def _run(element: Element) -> Run:
    if local_name(element) == "br":
        return Run(" ")
    raised = float(attribute(element.find("{*}rPr"), "baseline").rstrip("%") or 0)
    return Run(element.findtext("{*}t") or "", SUPERSCRIPT if raised > 0 else SUBSCRIPT if raised < 0 else None)


def _nodes(diagram: Element) -> list[Element]:
    """The texts of SmartArt in the order of its outline. The file has them in the order in which they were typed."""
    texts = {attribute(point, "modelId"): point.findall("{*}t") for point in diagram.iter("{*}pt")}
    children: defaultdict[str, list[str]] = defaultdict(list)
    for link in sorted(diagram.iter("{*}cxn"), key=lambda link: int(attribute(link, "srcOrd") or 0)):
        if attribute(link, "type") in ("", "parOf"):
            children[attribute(link, "srcId")].append(attribute(link, "destId"))
    inner = {child for some in children.values() for child in some}
    found, waiting = [], sorted(texts, key=inner.__contains__)[::-1]
    while waiting:
        found += texts.pop(point := waiting.pop(), [])
        waiting += reversed(children.pop(point, []))
    return found

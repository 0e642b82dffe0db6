"""The units of translators' files: TMX, XLIFF 1.2 and 2 with SDLXLIFF, and gettext's PO."""

import io
import re
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any, NamedTuple, TextIO

from lxml import etree

from bicrawl_lib.errors import BicrawlError

CHUNK = 250_000
LONGEST_UNIT = 4_000_000
# The names of the two sides where a file doesn't give their languages.
SOURCE, TARGET = "source", "target"

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
# What these hold is the original's formatting, and no text.
_CODES = frozenset(("bpt", "ept", "ph", "it", "ut", "x", "bx", "ex", "sc", "ec"))
_CODE_BETWEEN_WORDS = re.compile(r"(?<=[A-Za-z.,:;!?])\0+(?=[A-Za-z])")
_UNIT_OR_COMMENT = re.compile(r"<tu[\s>]|<!--")
_UNIT_END = re.compile(r"</tu\s*>|(?=<tu[\s>])")
# XML forbids control characters, and some tools write them all the same.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#(?:x0*(?:1[\da-fA-F]|[0-8bBcCeEfF])|0*(?:[1-2]?\d|3[01]));")
_UNTRANSLATED = ("new", "needs-translation")


class Unit(NamedTuple):
    line: int
    texts: dict[str, str]
    """By language tag, the source first. Empty if the unit is malformed."""
    about: dict[str, str]
    """Its id, dates and properties."""


def _name(element: etree._Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _pieces(element: etree._Element) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if (name := _name(child)) in _CODES:
            yield "\0" * (name in ("ph", "x"))
        elif name and child.get("mtype") != "x-sdl-deleted":
            yield from _pieces(child)
        yield child.tail or ""


def _text(element: etree._Element | None) -> str:
    if element is None:
        return ""
    text = "".join(_pieces(element))
    # A lone code between two words was a line break or a tab.
    return " ".join((_CODE_BETWEEN_WORDS.sub(" ", text).replace("\0", "") if len(element) else text).split())


def _tmx_markup(text: TextIO, name: str) -> Iterator[tuple[int, str]]:
    """Each unit's line and its XML. They are parsed one by one, so that a malformed one costs only itself."""
    rest, line, ended = "", 1, False
    while new := text.read(CHUNK):
        rest, done, counted = rest + new, 0, 0
        ended = "</tmx" in rest or (ended and "<tu" not in rest)
        while opening := _UNIT_OR_COMMENT.search(rest, done):
            if not (end := (re.compile("-->") if opening[0] == "<!--" else _UNIT_END).search(rest, opening.end())):
                break
            line, counted, done = line + rest.count("\n", counted, opening.start()), opening.start(), end.end()
            if opening[0] != "<!--":
                yield line, rest[counted:done]
        kept = opening.start() if opening else max(done, len(rest) - len("</tmx"))
        line, rest = line + rest.count("\n", counted, kept), rest[kept:]
        if len(rest) > LONGEST_UNIT:
            raise BicrawlError(f"The unit in line {line:,} of {name} has no end. Mend it.")
    if not ended:
        raise BicrawlError(f"{name} is cut off: it doesn't end with </tmx>. Get a whole copy.")
    if _UNIT_OR_COMMENT.match(rest):
        yield line, rest


def tmx(text: TextIO, name: str) -> Iterator[Unit]:
    parser = etree.XMLParser(resolve_entities=False)
    for line, markup in _tmx_markup(text, name):
        try:
            unit = etree.fromstring(_CONTROL.sub(" ", markup), parser)
        except etree.XMLSyntaxError:
            yield Unit(line, {}, {})
            continue
        about = {str(key): str(value) for key, value in unit.items() if key not in ("srclang", "datatype", "segtype")}
        texts: dict[str, str] = {}
        for child in unit:
            if child.tag == "tuv":
                texts.setdefault(child.get(_LANGUAGE) or child.get("lang") or "", _text(next(child.iter("seg"), None)))
            elif child.tag in ("prop", "note"):
                about[child.get("type", child.tag).removeprefix("x-")] = child.text or ""
        yield Unit(line, texts, about)


def _segments(unit: etree._Element) -> Iterator[tuple[str, etree._Element | None, etree._Element | None]]:
    """The id, source and target of each."""
    key = unit.get("resname") or unit.get("id", "")
    if _name(unit) == "unit":
        for number, segment in enumerate(unit.findall("{*}segment")):
            yield f"{key}/{number}" if number else key, segment.find("{*}source"), segment.find("{*}target")
        return
    target = unit.find("{*}target")
    target = None if target is None or target.get("state") in _UNTRANSLATED else target
    sources, targets = (
        {} if side is None else {mark.get("mid"): mark for mark in side.iter("{*}mrk") if mark.get("mtype") == "seg"}
        for side in (unit.find("{*}seg-source"), target)
    )
    if targets:
        yield from ((f"{key}/{number}", source, targets.get(number)) for number, source in sources.items())
    if not (sources and targets):
        yield key, unit.find("{*}source"), target


def _events(text: TextIO, names: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    # Trados puts the whole original document in one text node.
    parser = etree.XMLPullParser(("start", "end"), tag=names, resolve_entities=False, huge_tree=True, encoding="utf-8")
    new = (text.read(CHUNK) + text.readline(CHUNK)).lstrip("\ufeff")
    while new:
        parser.feed(_CONTROL.sub(" ", new).encode())
        yield from parser.read_events()
        new = text.read(CHUNK) + text.readline(CHUNK)
    parser.close()


def xliff(text: TextIO, name: str) -> Iterator[Unit]:
    tags = SOURCE, TARGET
    try:
        for event, element in _events(text, ("{*}xliff", "{*}file", "{*}trans-unit", "{*}unit")):
            if _name(element) in ("xliff", "file"):
                source = element.get("source-language") or element.get("srcLang") or tags[0]
                target = element.get("target-language") or element.get("trgLang") or tags[1]
                tags = source, TARGET if target == source else target
            elif event == "end":
                for key, *sides in _segments(element) if element.get("translate") != "no" else ():
                    if any(texts := list(map(_text, sides))):
                        yield Unit(element.sourceline, dict(zip(tags, texts, strict=True)), {"id": key})
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
    except etree.XMLSyntaxError as error:
        raise BicrawlError(f"{name} is not well-formed XML ({' '.join(error.msg.split())}). Mend it.") from None


def po(text: TextIO, name: str) -> Iterator[Unit]:
    """A fuzzy translation is a machine's guess, and counts as none."""
    from babel.messages.pofile import PoFileError, read_po

    # The library fails on a header that isn't just so, and decodes again by it. Its line breaks stay.
    whole = text.read().lstrip("\ufeff")
    whole = re.sub(
        r'(?m)^\s*msgid\s+""\s*\nmsgstr(?:\s*".*"[ \t\r]*\n?)+', lambda m: "\n" * m[0].count("\n"), whole, count=1
    )
    try:
        with redirect_stdout(io.StringIO()):
            catalog = read_po(io.StringIO(whole), ignore_obsolete=True, abort_invalid=True)
    except (PoFileError, ValueError, IndexError) as error:
        raise BicrawlError(f"{name} is not a PO file ({error}). Mend it.") from None
    for message in catalog:
        sides = ([side or ""] if not isinstance(side, tuple | list) else side for side in (message.id, message.string))
        for number, (source, target) in enumerate(zip(*sides, strict=False)):
            if source and (target or not number):
                texts = {SOURCE: " ".join(source.split()), TARGET: "" if message.fuzzy else " ".join(target.split())}
                yield Unit(message.lineno or 0, texts, {"context": message.context} if message.context else {})

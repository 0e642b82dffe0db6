"""The strings that JSON, a script or a page's attributes hold, each with the names that lead to it. Nothing is run."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import orjson
import tree_sitter_javascript
from lxml import etree
from tree_sitter import Language, Node, Parser

from bicrawl_lib.hashing import hash64

# A large application's dictionary has some thousand texts in each language.
MOST_LITERALS = 200_000
DEEPEST = 40
# An element with more text than this holds a section, and not one text of a dictionary.
LONGEST_ELEMENT = 2000

_KEY_ATTRIBUTE = re.compile(r"i18n|l10n|transl|lang|local|key|^data-t(?:r|ext)?$|^id$")
_LANGUAGE_FIELDS = ("lang", "language", "locale", "languageCode", "lang_code")
_ESCAPED = {"n": "\n", "r": "\n", "t": " ", "\n": "", "\r": ""}
_CONTAINERS = ("object", "array", "call_expression")
_NAMING = {"variable_declarator": ("name", "value"), "assignment_expression": ("left", "right")}

Path = tuple[str, ...]


class Literal(NamedTuple):
    path: Path
    text: str
    shown: bool = False  # it is an element's own text, and its path is the key that the element names


def _leaves(value: Any, path: Path) -> Iterator[Literal]:
    if isinstance(value, str):
        yield Literal(path, value)
    elif len(path) < DEEPEST and isinstance(value, dict):
        for name, inner in value.items():
            if name not in _LANGUAGE_FIELDS or not isinstance(inner, str) or path[-1:] != (inner,):
                yield from _leaves(inner, (*path, name))
    elif len(path) < DEEPEST and isinstance(value, list):
        # In [{"lang": "en", …}, {"lang": "km", …}] the language tells the items apart.
        names = [next(filter(None, map(x.get, _LANGUAGE_FIELDS)), None) if isinstance(x, dict) else None for x in value]
        named = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
        for at, inner in enumerate(value):
            yield from _leaves(inner, (*path, str(names[at] if named else at)))


def _json(text: str | bytes) -> Any:
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text)
    return None


def _unflattened(table: list[Any]) -> Any:
    """Nuxt writes its state as one list, in which a container holds the places of its values."""

    @cache
    def at(place: int, depth: int) -> Any:
        value = table[place] if 0 <= place < len(table) and depth < DEEPEST else None
        if isinstance(value, dict):
            return {name: at(inner, depth + 1) for name, inner in value.items() if isinstance(inner, int)}
        if isinstance(value, list):
            items = [at(inner, depth + 1) for inner in value if isinstance(inner, int)]
            return items[0] if len(items) == 1 and isinstance(value[0], str) else items  # ["Reactive", 1]
        return value

    return at(0, 0)


def _source(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _string(node: Node) -> str:
    parts = []
    for part in node.named_children:
        text = _source(part)
        if part.type == "escape_sequence" and text[1] in "ux" and len(text) > 2:
            text = chr(min(int(text[2:].strip("{}"), 16), 0x10FFFF))
        elif part.type == "escape_sequence":
            text = _ESCAPED.get(text[1], text[1])
        parts.append(text)
    return "".join(parts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Script:
    """Evaluates literals only. A name stands for the last literal that it was given, as in `{en: a, km: b}`."""

    def __init__(self, code: str) -> None:
        self._values: dict[str, tuple[int, Any]] = {}
        self._roots: list[tuple[Path, Any]] = []
        self._used: set[int] = set()
        self._nodes = [Parser(Language(tree_sitter_javascript.language())).parse(code.encode()).root_node]
        while self._nodes:
            self._visit(self._nodes.pop())

    def _visit(self, node: Node) -> None:
        if node.type in _NAMING:
            name, given = map(node.child_by_field_name, _NAMING[node.type])
            if given and given.type in _CONTAINERS and isinstance(value := self._value(given), dict | list):
                self._values[_source(name)] = len(self._roots), value
                self._roots.append((tuple(re.findall(r"[\w$-]+", _source(name))), value))
                return
        elif node.type in _CONTAINERS and isinstance(value := self._value(node), dict | list):
            self._roots.append((self._arguments_before(node), value))
            return
        self._nodes += reversed(node.named_children)

    @staticmethod
    def _arguments_before(node: Node) -> Path:
        """As in `addResources("km", {…})`."""
        others = node.parent.named_children[:3] if node.parent and node.parent.type == "arguments" else []
        return tuple(_string(one) for one in others if one.type == "string" and one.start_byte < node.start_byte)

    def _value(self, node: Node, depth: int = 0) -> Any:
        kind, parts = node.type, [part for part in node.named_children if part.type != "comment"]
        if kind in ("string", "template_string"):
            return _string(node)
        if kind in ("identifier", "shorthand_property_identifier") and _source(node) in self._values:
            root, value = self._values[_source(node)]
            self._used.add(root)
            return value
        if depth > DEEPEST:
            return None
        if kind == "object":
            return {name: value for part in parts for name, value in self._members(part, depth + 1)}
        if kind == "array":
            return [self._value(part, depth + 1) for part in parts]
        if kind == "binary_expression" and _source(node.child_by_field_name("operator")) == "+":
            sides = [self._value(part, depth + 1) for part in parts]
            return "".join(sides) if all(isinstance(side, str) for side in sides) else None
        if kind == "call_expression" and parts[-1].named_children and _source(parts[0]) == "JSON.parse":
            text = self._value(parts[-1].named_children[0], depth + 1)
            return _json(text) if isinstance(text, str) else None
        if depth and parts:  # a function among the values may hold a dictionary too
            self._nodes.append(node)
        return None

    def _members(self, node: Node, depth: int) -> Iterator[tuple[str, Any]]:
        key, value = node.child_by_field_name("key"), node.child_by_field_name("value")
        if node.type == "shorthand_property_identifier":
            key = value = node
        if key and value:
            yield _string(key) if key.type == "string" else _source(key), self._value(value, depth)
        else:
            self._nodes.append(node)

    def literals(self) -> Iterator[Literal]:
        for at, (path, value) in enumerate(self._roots):
            if at not in self._used:
                yield from _leaves(value, path)


def _of_code(code: str, *, flattened: bool = False) -> Iterator[Literal]:
    value = _json(code.lstrip("\ufeff"))
    if value is None:
        return _Script(code).literals()
    return _leaves(_unflattened(value) if flattened and isinstance(value, list) else value, ())


def _of_element(element: etree._Element) -> Iterator[Literal]:
    attributes = {str(name): str(value) for name, value in element.attrib.items()}
    data = {name[5:]: value for name, value in attributes.items() if name.startswith("data-")}
    keys = [value for name, value in attributes.items() if value and _KEY_ATTRIBUTE.search(name)]
    if data:
        keys.append(own := f"{hash64(repr(data)) % 2**64:x}")
        yield from (Literal((name, own), value) for name, value in data.items())
    if keys and len(element) < DEEPEST:
        inner = (etree.tostring(child, encoding="unicode", method="html") for child in element)
        if len(markup := (element.text or "").replace("<", "&lt;") + "".join(inner)) <= LONGEST_ELEMENT:
            yield from (Literal((key,), markup, shown=True) for key in keys)


def _of_page(html: str) -> Iterator[Literal]:
    root = etree.fromstring(html.encode() + b"<p>", etree.HTMLParser(encoding="utf-8", huge_tree=True))
    for element in root.iter(etree.Element):
        if element.tag == "script":
            yield from _of_code(element.text or "", flattened=element.get("id") == "__NUXT_DATA__")
        elif element.attrib and element.tag != "style":
            yield from _of_element(element)


def literals(text: str, page: bool) -> list[Literal]:
    """Of a page, or else of JSON or a script."""
    found = _of_page(text) if page else _of_code(text)
    return [literal for literal in islice(found, MOST_LITERALS) if literal.text.strip()]

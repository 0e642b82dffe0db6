"""Where a page may keep another language, when no plain link leads there: what its controls and scripts give away.

Nothing is run. A switch is a control with a language's name or code, and the URL is in its attributes, or is put
together from that code by a script.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape
from itertools import islice
from urllib.parse import quote

from lxml import etree

from bicrawl_lib.fetch.language_markers import LanguageMarkers, markers_for
from bicrawl_lib.fetch.render import Switch
from bicrawl_lib.lang.identify import identifier_for
from bicrawl_lib.lang.wanted import Wanted

# Markup of this size is parsed in a moment, whatever it holds. A switch is near the top or the bottom.
MOST_CHARACTERS = 200_000
MOST_STRINGS = 20_000
LONGEST_LABEL = 40
_STRING = re.compile(r""""((?:[^"\\\n]|\\.){0,3000})"|'((?:[^'\\\n]|\\.){0,3000})'|`([^`]{0,3000})`""")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))")
_URL = re.compile(
    r"(?:https?://|\.{0,2}/|\?\w+=)[^\s<>\"'{}\\*^$|]*|[\w./%-]+(?:/|\.(?:s?html?|php|aspx?|jsp|json|xml|inc|js))(?:\?\S*)?"
)
_CODE = re.compile(r"[\w-]{1,12}")
_NUMBER = re.compile(r"[(,]\s*(\d{1,4})\s*(?=[,)])")
_GOES_TO = re.compile(r"(?:location(?:\.href)?\s*=|\b(?:location\.(?:assign|replace)|window\.open)\s*\()\s*$")
_LOADS = re.compile(
    r"(?i)(?:load|fetch|get|getjson|getscript|ajax|include\w*|import)\s*\(\s*$|(?:url|src)\s*[:=]\s*$|['\"]get['\"]\s*,\s*$"
)
_PART = re.compile(r"(?i)(?:head|nav|menu|foot)[\w-]*\.(?:html?|inc|php)$")  # of a page, however it is loaded
_ADDS_VARIABLE = re.compile(r"\s*\+\s*([\w$.\[\]()]{1,60})\s*(\+\s*)?")
_PLACEHOLDER = re.compile(r"\$\{([^}]{0,60})\}")
_ABOUT_LANGUAGE = re.compile(r"(?i)lang|lng|locale|i18n")
# A control that changes the language without naming one.
_TOGGLE = re.compile(
    r"(?i)(?:lang(?:uage)?|locale)[-_ ]?(?:switch|toggle|select|btn|button)"
    r"|(?:switch|toggle|change|set)[-_ ]?(?:lang|locale)"
)
_FILE = re.compile(r"[\w./:%-]+\.(?:json|m?js)(?:\?[\w=&.-]*)?")
_WRITES = re.compile(r"document\.write|innerHTML|insertAdjacentHTML|createElement|\.(?:html|append|prepend|load)\(")
_LINKING = re.compile(r"""<a\b|\bhref\b|['"]a['"]|fetch\(|XMLHttpRequest|\.(?:load|ajax)\(""")
_CONTROLS = frozenset(("a", "button", "option", "select", "label", "input", "li", "span", "div", "img", "b"))
_HANDLERS = ("on", "@", "v-on", "x-on", "ng-")
_INCLUDING = re.compile(r"include|src|load|hx-get")


@dataclass
class Hints:
    """Each is an href as the page has it, and each dict an ordered set."""

    switches: dict[str, None] = field(default_factory=dict)  # they say that they lead to the language
    pages: dict[str, None] = field(default_factory=dict)  # other pages that only a script leads to
    resources: dict[str, None] = field(default_factory=dict)  # scripts, and what they load
    read: set[str] = field(default_factory=set)  # those of them that have had their turn: they may load each other
    codes: dict[str, None] = field(default_factory=dict)  # what the page calls the language
    patterns: dict[tuple[str, str], bool] = field(default_factory=dict)  # around a code; and whether it is a language's
    files: dict[str, None] = field(default_factory=dict)  # any JSON or script that is named
    writes_links: bool = False
    has_switch: bool = False  # a control that names the language, or that changes languages, and needs a script

    def built(self) -> list[str]:
        """The URLs that the scripts would put together from the codes."""
        patterns = sorted(self.patterns, key=lambda pattern: not self.patterns[pattern])
        return [f"{start}{code}{end}" for start, end in patterns[:3] for code in islice(self.codes, 2)]


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda m: m[3] or chr(int(m[1] or m[2], 16)), text).encode(errors="replace").decode()


def _is_plain_link(control: etree._Element) -> bool:
    """Whether it only leads to another page. A request shows that page, so it is no reason to start a browser."""
    link = control if control.tag == "a" else next(control.iterancestors("a"), control)
    href = link.get("href", "").strip()
    scripted = any(str(name).startswith((*_HANDLERS, "data-")) for name in (*link.attrib, *control.attrib))
    return bool(href.partition("#")[0].strip("./")) and not (scripted or "?" in href or href.startswith("javascript:"))


class SwitchFinder:
    def __init__(self, markers: LanguageMarkers, language: str) -> None:
        self._markers, self._language = markers, language
        self._spellings = set(markers.spellings_of(language))
        self.hints = Hints()

    def _is_code(self, text: str) -> bool:
        return text.lower() in self._spellings or re.split("[-_]", text.lower())[0] == self._language

    def _names(self, text: str) -> bool:
        return 0 < len(text) <= LONGEST_LABEL and self._markers.switch(text) == self._language

    def rank(self, labels: list[str], markup: str) -> int:
        """How surely a control with these labels, its text first, leads to the language."""
        text, *others = (label.strip() for label in labels)
        if self._names(text):
            return 3
        if any(map(self._names, (*others, *re.split(r"\s*[/|]\s*", text)))):
            return 2
        return bool(_TOGGLE.search(markup))

    def _labels(self, element: etree._Element) -> Iterator[str]:
        parts = list(islice(element.iter(etree.Element), 7))
        if len(parts) < 7:
            yield " ".join("".join(map(str, element.itertext())).split())
            for part in parts:
                yield from (part.get(name, "") for name in ("title", "alt", "aria-label", "label"))
                if part.tag == "input":
                    yield part.get("value", "")

    def _is_switch(self, element: etree._Element) -> bool:
        """By its name, or by a flag's file name."""
        flags = (
            re.split(r"[^a-z]+", image.get("src", "").lower().rpartition("/")[2])
            for image in islice(element.iter("img"), 2)
        )
        return any(map(self._names, self._labels(element))) or any(
            len(f) <= 4 and self._spellings.intersection(f) for f in flags
        )

    def _offer(self, href: str, *, named: bool, page: bool) -> None:
        if named or self._markers.read(href if "://" in href else f"http://-/{href}").language == self._language:
            self.hints.switches[href] = None
        elif page:
            self.hints.pages[href] = None

    def read_html(self, html: str, *, written: bool = False) -> None:
        """If a script has `written` it, its plain links are news too."""
        html = html if len(html) <= MOST_CHARACTERS else html[: MOST_CHARACTERS // 2] + html[-MOST_CHARACTERS // 2 :]
        root = etree.fromstring(html.encode(errors="replace") + b"<p>", etree.HTMLParser(encoding="utf-8"))
        for element in root.iter(etree.Element) if root is not None else ():
            if element.tag == "script":
                if source := element.get("src"):
                    self.hints.resources[source] = self.hints.files[source] = None
                self.read_code(element.text or "", markup=not written)
                continue
            labels = [element.text or "", *map(str, element.attrib.values())]
            self.hints.has_switch = self.hints.has_switch or (
                element.tag in _CONTROLS and self.rank(labels, " ".join(labels[1:])) > 0 and not _is_plain_link(element)
            )
            if element.attrib or element.tag == "option":
                self._read_element(element, written)

    def _read_element(self, element: etree._Element, written: bool) -> None:
        attributes = {str(name): str(value).strip() for name, value in element.attrib.items()}
        href = attributes.get("href", "") if element.tag in ("a", "area") else ""
        code = [value for name, value in attributes.items() if name.startswith(_HANDLERS)]
        code += [href] * href.startswith("javascript:")
        data = {
            n: v
            for n, v in attributes.items()
            if n.startswith("data-") or n in ("value", "formaction") or _INCLUDING.search(n)
        }
        if element.tag == "option" and "value" not in data:
            data["value"] = (element.text or "").strip()
        if element.tag in ("img", "source", "iframe", "link", "meta", "video", "audio"):
            data = {name: value for name, value in data.items() if "src" not in name}
        if not (href or code or data):
            return
        named = self._is_switch(element)
        if href and not href.startswith(("#", "javascript:")):
            self._offer(href, named=named, page=written)
        for text in code:
            self.read_code(text, named=named, markup=False)
        for name, value in data.items():
            if _URL.fullmatch(value) and _INCLUDING.search(name):
                self.hints.resources[value] = None
            elif _URL.fullmatch(value):
                self._offer(value, named=named, page=element.tag != "input")
            elif self._is_code(value) or (
                named and _CODE.fullmatch(value) and (name == "value" or _ABOUT_LANGUAGE.search(name))
            ):
                self.hints.codes[value] = None
                if name == "value":
                    self._submit(element, value)

    def _submit(self, control: etree._Element, value: str) -> None:
        """The URL that its form would ask for."""
        field_ = next(control.iterancestors("select"), control)
        form = next(control.iterancestors("form"), None)
        if form is not None and (name := field_.get("name")):
            self.hints.switches[f"{form.get('action', '').partition('?')[0]}?{quote(name)}={quote(value)}"] = None

    def read_code(self, code: str, *, named: bool = False, markup: bool = True) -> None:
        """A script, a handler or JSON. It is `named` if it belongs to a control with the language's name."""
        hints, code = self.hints, code[: 5 * MOST_CHARACTERS]
        hints.writes_links |= bool(_WRITES.search(code) and _LINKING.search(code))
        found = list(islice(_STRING.finditer(code), MOST_STRINGS))
        strings = [_unescaped(match[1] or match[2] or match[3] or "") for match in found]
        naming = {at for at, text in enumerate(strings) if self._is_code(text) or (len(text) > 2 and self._names(text))}
        if named:
            hints.codes |= dict.fromkeys(_NUMBER.findall(code))
        for at, (match, text) in enumerate(zip(found, strings, strict=True)):
            before = code[max(match.start() - 40, 0) : match.start()]
            if self._pattern(code, found, strings, at) or "<" in text:
                continue
            if _FILE.fullmatch(text):
                hints.files[text] = None
            if _URL.fullmatch(text) and (_LOADS.search(before) or _PART.search(text)) and not _in_menu(at, naming):
                hints.resources[text] = None
            elif _URL.fullmatch(text) and (len(text) > 1 or named):
                self._offer(text, named=named or _in_menu(at, naming), page=bool(_GOES_TO.search(before)))
            elif self._is_code(text) or (named and _CODE.fullmatch(text)):
                hints.codes[text] = None
        if markup and (html := "".join(text for text in strings if "<" in text)):
            self.read_html(html, written=True)

    def _pattern(self, code: str, found: list[re.Match[str]], strings: list[str], at: int) -> bool:
        """Whether the string starts a URL that a variable goes into, as in '/' + lang + '/' or `?lang=${code}`."""
        text = unescape(strings[at]) if "&amp;" in strings[at] else strings[at]
        text = text.replace("{{lng}}", "${lng}").replace("{{ns}}", "translation")  # i18next's, and its default
        if placeholders := list(_PLACEHOLDER.finditer(text)):
            chosen = next((one for one in placeholders if _ABOUT_LANGUAGE.search(one[1])), placeholders[0])
            start, variable = text[: chosen.start()].rpartition("}")[2], chosen[1]
            end = text[chosen.end() :].partition("${")[0]
            start = start or "./" * end.startswith(".js")
        elif adding := _ADDS_VARIABLE.match(code, found[at].end()):
            follows = adding[2] and at + 1 < len(found) and found[at + 1].start() == adding.end()
            start, variable, end = text, adding[1], strings[at + 1] if follows else ""
        else:
            return False
        if start.endswith(("/", "=", "_", "-", ".")) and _URL.fullmatch(f"{start}xx{end}"):
            self.hints.patterns[start, end] = bool(_ABOUT_LANGUAGE.search(start + variable))
        return True


def switch_to(language: str, wanted: Wanted) -> Switch:
    """For the browser. A page is in the language once its text would pass for a page of it."""
    identifier = identifier_for(wanted)

    def is_done(text: str) -> bool:
        lines = [line for line in text.splitlines() if line.strip()][:MOST_STRINGS]
        letters = identifier.letters(zip(lines, identifier.languages(lines), strict=True))
        return identifier.page_language(letters, None) == language

    return Switch(SwitchFinder(markers_for(wanted), language).rank, is_done)


def _in_menu(at: int, naming: set[int]) -> bool:
    """Whether a string stands beside a language's name, as in {"label": "ខ្មែរ", "url": "/site2/"}."""
    return not naming.isdisjoint(range(at - 2, at + 3))

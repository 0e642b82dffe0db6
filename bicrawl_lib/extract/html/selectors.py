"""CSS and XPath selectors, as site templates give them."""

from collections.abc import Sequence
from functools import cache

from cssselect import SelectorError
from lxml import etree
from lxml.cssselect import CSSSelector


@cache
def compiled(selector: str) -> etree.XPath:
    """A selector that starts with a slash or a bracket is XPath; any other is CSS."""
    try:
        xpath = selector.startswith(("/", "./", "("))
        path = etree.XPath(selector) if xpath else CSSSelector(selector, translator="html")
        if not isinstance(path(etree.Element("html")), list):
            raise ValueError(f"{selector!r} does not select elements")
    except (SelectorError, etree.XPathError) as error:
        raise ValueError(f"{selector!r} is neither CSS nor XPath: {error}") from None
    return path


class SelectedPage:
    """A page to select from."""

    def __init__(self, html: bytes, leave_out: Sequence[str]) -> None:
        # The tree builder would drop what follows </html>.
        html = html.replace(b"</html>", b"").replace(b"</body>", b"") + b"<br>"
        self.root = etree.fromstring(html, etree.HTMLParser(encoding="utf-8", huge_tree=True))
        for selector in leave_out:
            for found in self._find(selector):
                if not isinstance(found, str):
                    found.clear(keep_tail=True)  # type: ignore[call-arg]

    def _find(self, selector: str) -> list[etree._Element | str]:
        found = compiled(selector)(self.root)
        return [item for item in found if isinstance(item, str | etree._Element)] if isinstance(found, list) else []

    def text(self, selector: str) -> str:
        """The text of the first match. A <meta> or <time> element gives its value."""
        for found in self._find(selector):
            if not isinstance(found, str):
                found = found.get("content") or found.get("datetime") or "".join(map(str, found.itertext()))
            return " ".join(found.split())
        return ""

    def html(self, selector: str) -> bytes:
        """All matches, each once, as a page of their own."""
        found = [item for item in self._find(selector) if not isinstance(item, str)]
        chosen = set(found)
        outermost = [item for item in found if chosen.isdisjoint(item.iterancestors())]
        return b"<hr>".join(etree.tostring(e, encoding="utf-8", method="html", with_tail=False) for e in outermost)

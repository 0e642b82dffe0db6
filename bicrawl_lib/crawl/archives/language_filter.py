"""Which wanted languages a page shows. Most pages of a broad crawl are ruled out without being parsed."""

import html
import re
from collections import Counter
from collections.abc import Collection

from bicrawl_lib.crawl.ingest.reading import read
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.extract.blocks import CODE, LINK
from bicrawl_lib.extract.html.parser import decode_html
from bicrawl_lib.fetch.responses import Response
from bicrawl_lib.lang.identify import identifier_for
from bicrawl_lib.lang.languages import classifiers
from bicrawl_lib.lang.languages.neighbours import neighbours
from bicrawl_lib.lang.scripts import LATIN, runs_of

# A language switch, a name or an untranslated footer falls short of one of these; half a bilingual page passes both.
FEWEST_LETTERS = 40
SMALLEST_SHARE = 0.2
# The quick identifier sees this many stretches of a page's text, each so long.
STRETCHES, STRETCH_BYTES = 8, 400

_ASCII = bytes(range(128))
_ESCAPED_LETTER = re.compile(rb"&#(?:\d{3,6}|[xX][0-9a-fA-F]{3,5});?")
_SEVEN_BIT_ESCAPE = b"\x1b"  # of ISO 2022
_MARKUP = re.compile(rb"<(?:(script|style)\b[^<]*+(?:<(?!/\1)[^<]*+)*+|[^<>]*+>)", re.IGNORECASE)


class Sieve:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._identifier = scope, identifier_for(scope.wanted)
        self._scripts = scripts = self._identifier.scripts
        self._own_letters = {code: runs_of(own) for code, its in scripts.items() if (own := its.codes - {LATIN})}

    def shown(self, response: Response, sought: Collection[str]) -> set[str]:
        """Empty if the page has none of those sought. Otherwise all the wanted ones that it has."""
        try:
            if not sought or (response.format == "html" and not self._may_show(response, sought)):
                return set()
            scope, identifier = self._scope, self._identifier
            reading = read(response, scope.template(scope.site_of(response.url)), scope.wanted)
            texts = [block.text for block in reading.document.blocks if block.kind not in (LINK, CODE)]
            letters = identifier.letters(zip(texts, identifier.languages(texts), strict=True))
        except Exception:  # a bug: its site is kept, and importing the page records it
            return set(sought)
        enough = max(FEWEST_LETTERS, SMALLEST_SHARE * letters.total())
        return {language for language in scope.wanted.languages if self._letters_of(language, letters) >= enough}

    def _letters_of(self, language: str, letters: Counter[str]) -> int:
        """With those that were taken for a neighbour of it, unless that one is wanted itself."""
        others = (found for found in letters if found not in self._scope.wanted)
        return letters[language] + sum(
            letters[found] for found in others if self._identifier.passes_for(found, language)
        )

    def _may_show(self, response: Response, sought: Collection[str]) -> bool:
        body = response.body
        try:
            beyond_ascii = "" if body.isascii() else body.translate(None, _ASCII).decode()
            recoded = _SEVEN_BIT_ESCAPE in body
        except UnicodeDecodeError:
            recoded = True
        if recoded:
            body, _ = decode_html(body, response.content_type, response.url)
            beyond_ascii = body.translate(None, _ASCII).decode()
        if b"&#" in body:
            beyond_ascii += html.unescape(b"".join(_ESCAPED_LETTER.findall(body)).decode())
        for language in self._own_letters.keys() & sought:
            letters = "".join(self._own_letters[language].findall(beyond_ascii))
            if self._scripts[language].length(letters) >= FEWEST_LETTERS:
                return True
        latin = [language for language in sought if self._scripts[language].latin]
        return bool(latin) and _may_have(body, latin)


def _may_have(page: bytes, languages: Collection[str]) -> bool:
    """For languages that their letters don't give away."""
    if not all(classifiers.cld2_knows(language, LATIN) for language in languages):
        return True
    text = b" ".join(_MARKUP.sub(b" ", page).split())
    step = max(len(text) // STRETCHES, STRETCH_BYTES)
    sample = b"".join(text[at : at + STRETCH_BYTES] for at in range(0, len(text), step))
    found = classifiers.shares(html.unescape(sample.decode(errors="ignore")), guess=True)
    return any(not neighbours(language).isdisjoint(found) for language in languages)

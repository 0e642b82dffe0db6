"""Which wanted languages a page shows. Most pages of a broad crawl are ruled out without being parsed."""

import html
import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from bicrawl_lib.crawl.ingest.reading import read
from bicrawl_lib.crawl.sites.scope import Scope
from bicrawl_lib.extract.blocks import CODE, LINK
from bicrawl_lib.extract.html.parser import decode_html
from bicrawl_lib.fetch.responses import Response
from bicrawl_lib.lang.identify import identifier_for
from bicrawl_lib.lang.languages import classifiers
from bicrawl_lib.lang.languages.close_languages import neighbours
from bicrawl_lib.lang.scripts import LATIN, runs_of

# A language switch, a name or an untranslated footer falls short of one of these; half a bilingual page passes both.
FEWEST_LETTERS = 40
SMALLEST_SHARE = 0.2
# The quick identifier sees the start of a page's longest runs of text.
RUNS, RUN_BYTES = 8, 120

_ASCII = bytes(range(128))
_ESCAPED_LETTER = re.compile(rb"&#(?:\d{3,6}|[xX][0-9a-fA-F]{3,5});?")
_SEVEN_BIT_ESCAPE = b"\x1b"  # of ISO 2022
_CODE = (b"<script", b"<style", b"<!--")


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
        body, latin = response.body, [language for language in sought if self._scripts[language].latin]
        if self._own_letters.keys().isdisjoint(sought) and b"\0" not in body[:4]:  # any encoding but UTF-16 will do
            return _may_have(body, latin)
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
        return bool(latin) and _may_have(body, latin)


def _longest_runs(page: bytes) -> bytes:
    """Reading all of a page's markup would take longer than unpacking it. The widest gaps between tags hold prose."""
    starts = np.flatnonzero(np.frombuffer(page + b"<", np.uint8) == ord("<"))
    if len(starts) < 2:
        return page[: RUNS * RUN_BYTES]
    widths, runs = starts[1:] - starts[:-1], list[bytes]()
    widest = widths.argpartition(-4 * RUNS)[-4 * RUNS :] if len(widths) > 4 * RUNS else np.arange(len(widths))
    for width, start in sorted(zip(widths[widest].tolist(), starts[widest].tolist(), strict=True), reverse=True):
        if not page.startswith(_CODE, start) and (text := page.find(b">", start, start + width) + 1):
            run = page[text : start + width].lstrip()[: RUN_BYTES if len(widths) > RUNS else RUNS * RUN_BYTES]
            if len(run) > 1 and b"{" not in run:
                runs.append(run)
                if len(runs) == RUNS:
                    break
    return b" ".join(runs)


def _may_have(page: bytes, languages: Collection[str]) -> bool:
    """For languages that their letters don't give away."""
    if not all(classifiers.cld2_knows(language, LATIN) for language in languages):
        return True
    found = classifiers.shares(html.unescape(_longest_runs(page).decode(errors="ignore")))
    return any(found.get(code, 0) >= SMALLEST_SHARE / 2 for language in languages for code in neighbours(language))

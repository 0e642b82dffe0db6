"""Takes apart a page that holds both languages, so that its halves can be aligned like two pages."""

import re
from collections.abc import Sequence

from bicrawl_lib.lang.characters import CLOSERS, COLONS, SEMICOLONS, SPACES, STOPS, one_of
from bicrawl_lib.lang.identify import Identifier
from bicrawl_lib.pairing.main_text import Passage

# A page may hold sentence pairs of its own when it has this many letters, and this share, in each language.
MIXED_LETTERS = 30
MIXED_SHARE = 0.1
# Both languages share a line only where each has this share of it; less is a term or a name.
INLINE_SHARE = 0.22
# Lines are cut where no sentence ends only on a page where this share of the lines is cut anyway.
INLINE_PAGE_SHARE = 0.4
# Passages, spread over a page, that show whether it is worth taking apart.
SAMPLE = 60

_STOPS = "".join(stop for stop in STOPS if not stop.isascii())
_CLOSERS = one_of(CLOSERS + '"') + "*+"
# Up to any mark after which the language may change. An ASCII one needs a space after it, or another script.
_SENTENCE = re.compile(
    rf".(?:[^{_STOPS}.!?:\s]++|.)*?"  # any text, taken a word at a time
    rf"(?:[{_STOPS}]+{_CLOSERS}\s*|(?<![.!?:])[.!?:]++{_CLOSERS}(?:\s+|(?=[^\x00-\u036f]))|\s[/|]\s|$)",
    re.DOTALL,
)
_ENDING = rf"(?:\d|{one_of(STOPS + COLONS + SEMICOLONS + CLOSERS + SPACES)}|[…\"])*"
_LATIN_WORDS = re.compile(r"[A-Za-z][A-Za-z]\S{0,20}+\s++\S{0,20}[a-z]")


def _runs(text: str, identifier: Identifier) -> list[tuple[str, str | None]]:
    """The text cut where one language's sentences end and the other's begin."""
    runs: list[tuple[str, str | None]] = []
    for sentence in _SENTENCE.findall(text):
        language = identifier.language(sentence)
        if runs and (language in (None, runs[-1][1]) or runs[-1][1] is None):
            runs[-1] = runs[-1][0] + sentence, runs[-1][1] or language
        else:
            runs.append((sentence, language))
    return runs


def _at_script_change(text: str, identifier: Identifier) -> list[tuple[str, str | None]]:
    """The text cut before its first or after its last letter of the rarer script, whichever leaves more."""
    rare, common = identifier.rare, identifier.common
    found = list(rare.runs.finditer(text))
    start = max(text.rfind(" ", 0, found[0].start()), 0)
    end = found[-1].end()
    ending = re.match(_ENDING, text[end:])
    end += ending.end() if ending else 0
    if start > len(text) - end:
        return [(text[:start], common.language), (text[start:], rare.language)]
    return [(text[:end], rare.language), (text[end:], common.language)]


def _balanced(runs: list[tuple[str, str | None]], identifier: Identifier) -> bool:
    lengths = [
        sum(script.length(text) for text, language in runs if language == script.language)
        for script in (identifier.rare, identifier.common)
    ]
    return min(lengths) > INLINE_SHARE * sum(lengths)


def halves(passages: Sequence[Passage], identifier: Identifier) -> dict[str, list[Passage]] | None:
    """The page's passages in each language, if it has enough of both."""
    rare, common = identifier.rare, identifier.common
    if identifier.passes_for(rare.language, common.language):  # no sentence tells such neighbours apart
        return None
    cuts: dict[int, list[tuple[str, str | None]]] = {}
    uncut: list[int] = []
    for at, (text, _, _, language) in enumerate(passages):
        both = language == rare.language and (not common.latin or _LATIN_WORDS.search(text))
        if (both or not identifier.by_script) and _balanced(runs := _runs(text, identifier), identifier):
            cuts[at] = runs
        elif identifier.by_script and language == rare.language and rare.runs.search(text):
            uncut.append(at)
    if len(cuts) >= INLINE_PAGE_SHARE * (len(cuts) + len(uncut)) or len(passages) == len(cuts) + len(uncut):
        for at in uncut:
            if _balanced(runs := _at_script_change(passages[at].text, identifier), identifier):
                cuts[at] = runs
    sides: dict[str, list[Passage]] = {rare.language: [], common.language: []}
    for at, passage in enumerate(passages):
        if at in cuts:
            for name, side in sides.items():
                if text := " ".join(text.strip(" /|") for text, its in cuts[at] if its == name):
                    side.append(passage._replace(text=text, language=name))
        elif passage.language in sides:
            sides[passage.language].append(passage)
    lengths = [sum(identifier.scripts[name].length(p.text) for p in side) for name, side in sides.items()]
    return sides if min(lengths) >= max(MIXED_LETTERS, MIXED_SHARE * sum(lengths)) else None


def is_mixed(passages: Sequence[Passage], identifier: Identifier) -> bool:
    """Whether `halves` is likely to find two. Neighbours are sampled together, since the languages often alternate."""
    step = max(2, 2 * len(passages) // SAMPLE)
    return halves([p for at in range(0, len(passages), step) for p in passages[at : at + 2]], identifier) is not None

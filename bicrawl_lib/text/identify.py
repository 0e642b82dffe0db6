"""Which language a block is in. The script decides where it can; langid tells apart languages that share one."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import regex

from bicrawl_lib.text import cldr
from bicrawl_lib.text.languages import Pair, particulars

OTHER = "other"
# Chinese and Khmer prose about software can be mostly Latin letters; English quotes another script far less.
NATIVE_SHARE = 0.08
# langid is a guess on fewer letters than these, and no better on more than those.
FEWEST_LETTERS = 24
SAMPLE_LETTERS = 600
# A text is foreign when langid finds the expected language this much less likely than its favourite.
FOREIGN_ODDS = 30
# Japanese prose is at least half kana; a Chinese page only quotes some.
JAPANESE_KANA_SHARE = 0.15
_ONE_LANGUAGE_SCRIPTS = frozenset(("Khmr", "Thai", "Laoo", "Hang", "Geor", "Armn", "Sinh", "Taml", "Telu"))
# Most pages are in English, and these words spare them the call to langid. In English prose they are a sixth.
_PLAINLY_ENGLISH = re.compile(r" (?:[Tt]he|and|of|that|with|you|this|from|are|it)(?= )")
ENGLISH_SHARE = 0.08
_KANA = regex.compile(r"[\p{Hira}\p{Kana}]")
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")
_ASCII_LETTER = regex.compile("[A-Za-z]")


@cache
def model() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


class Script:
    """How one language is written."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.codes = cldr.scripts(language)
        self.latin = "Latn" in self.codes
        self.dense = particulars(language).wide_letter > 2
        self.runs = regex.compile("[" + "".join(rf"\p{{sc={code}}}" for code in sorted(self.codes)) + "]+")

    def length(self, text: str) -> int:
        """About how long the text would be in English: a Chinese character says as much as its three bytes."""
        return len(text.encode()) if self.dense else len(text)

    def letters(self, text: str) -> int:
        return self.length("".join(self.runs.findall(text)))

    def foreign(self, text: str) -> bool:
        """Whether a text in this script is clearly in another language."""
        if self.language == "zh":  # langid calls some Chinese Wu, Cantonese or Japanese
            return len(_KANA.findall(text)) > JAPANESE_KANA_SHARE * len(text)
        if len(text) < FEWEST_LETTERS or self.codes <= _ONE_LANGUAGE_SCRIPTS:
            return False
        sample = text[:SAMPLE_LETTERS]
        if self.language == "en" and len(_PLAINLY_ENGLISH.findall(sample)) > ENGLISH_SHARE * sample.count(" "):
            return False
        ranking = model().rank(sample)
        favourite, likelihood = ranking[0]
        expected = next((p for language, p in ranking if language == self.language), 0.0)
        return bool(favourite != "zxx" and likelihood > FOREIGN_ODDS * expected)  # zxx: code and the like


class Identifier:
    def __init__(self, pair: Pair) -> None:
        # The language that is rarer on the web comes first: the other one turns up inside its sentences.
        ordered = sorted(map(Script, (pair.src, pair.tgt)), key=lambda script: (script.language == "en", script.latin))
        self.rare, self.common = ordered
        self.scripts = {script.language: script for script in ordered}
        self.by_script = self.rare.codes.isdisjoint(self.common.codes)

    def language(self, text: str) -> str | None:
        """One of the pair, OTHER, or None for a text too short to tell. A third language may pass as one of ours."""
        if not self.by_script:
            return self._by_langid(text)
        if text.isascii():
            return self.common.language if self.common.latin and _ASCII_LETTER.search(text) else None
        # Its bytes show that a text is mostly not Latin, at a tenth of the cost of counting letters.
        if self.common.latin and len(text.encode()) > 2 * len(text) and self.rare.runs.search(text, len(text) // 2):
            return self.rare.language
        rare, common = self.rare.letters(text), self.common.letters(text)
        if rare and rare >= (NATIVE_SHARE if self.common.latin else 1) * common:
            return self.rare.language
        total = sum(map(len, _LETTERS.findall(text)))
        return None if not total else self.common.language if 2 * common >= total else OTHER

    def guess(self, text: str) -> str | None:
        """`language`, with the rarer one told from its neighbours, such as Chinese from Japanese."""
        language = self.language(text)
        return OTHER if language == self.rare.language and self.by_script and self.rare.foreign(text) else language

    def _by_langid(self, text: str) -> str | None:
        if len(text.encode()) < FEWEST_LETTERS:
            return None
        ranking = model().rank(text[:SAMPLE_LETTERS])
        language, likelihood = next(entry for entry in ranking if entry[0] in self.scripts)
        if ranking[0][1] > FOREIGN_ODDS * likelihood:
            return None if ranking[0][0] == "zxx" else OTHER
        return str(language)

    def languages(self, texts: Sequence[str]) -> list[str | None]:
        """The language of each block of a page. Blocks in one script are checked together for a third language."""
        found = [self.language(text) for text in texts]
        for language, script in self.scripts.items() if self.by_script else ():
            longest = sorted((text for text, its in zip(texts, found, strict=True) if its == language), key=len)[-6:]
            if longest and script.foreign(" ".join(text[: SAMPLE_LETTERS // 4] for text in reversed(longest))):
                found = [OTHER if its == language else its for its in found]
        return found


@cache
def identifier(pair: Pair) -> Identifier:
    return Identifier(pair)

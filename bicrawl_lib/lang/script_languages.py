"""Tells apart the languages of one script, with the wanted ones among them as the prior."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from bicrawl_lib.lang.languages import particulars
from bicrawl_lib.lang.languages.classifiers import (
    CROWDED_SCRIPTS,
    cld2_knows,
    favourite,
    is_confirmed,
    langid_knows,
    likelihoods,
    shares,
)
from bicrawl_lib.lang.languages.close_languages import by_spelling, neighbours
from bicrawl_lib.lang.languages.english import PIVOT
from bicrawl_lib.lang.languages.japanese import is_the_other, japanese_or_chinese
from bicrawl_lib.lang.scripts import HAN, LATIN

UNDETERMINED = "und"  # a language without a name, and none of the wanted ones
# Classifiers guess on fewer bytes than these.
FEWEST_BYTES = 24
# A guess that names a wanted language is worth having from this length on.
GUESS_LETTERS = 10
# Fewer than these are too little to overrule the wanted languages.
THIRD_LANGUAGE_BYTES = 60
# A text with less than this share left without its names is a list of them. German keeps about half.
PROSE_SHARE = 0.2
# A page is first judged by the start of its longest blocks.
SAMPLE_BLOCKS = 6
BLOCK_LETTERS = 200
# A text is foreign when langid finds the expected language this much less likely than its favourite.
FOREIGN_ODDS = 30
# CLD2 names any language that it knows, given so many letters.
STRANGE_LETTERS = 300
# Between neighbours, CLD2's choice counts for this much of langid's odds.
SECOND_OPINION = 2
# A sample with this share in one language has no second one.
PURE_SHARE = 0.9
# From this share on, a page's language is the prior for each of its blocks.
PREVAILING_SHARE = 0.7
# A language's plainest words are a sixth of its prose.
PLAIN_SHARE = 0.08

_LATIN_WORDS = re.compile("[A-Za-z][A-Za-z ]*")
_ENGLISH_TITLE = re.compile(r"\b(?i:the|and|with|our|your|us)\b|^[A-Z]\w+ (?:[A-Z]\w+ )*(?:of|for|on|in|to) [A-Z]")
_UNUSUAL_LETTER = re.compile("[ß-öø-\u1fff]")


def _without_names(text: str) -> str:
    """Names and addresses are in no language. The first word has its capital either way."""
    first, *rest = text.lower().split() if text.isupper() else text.split()
    return " ".join([first, *(word for word in rest if word[:1].isalpha() and not word[:1].isupper())])


def _is_prose(text: str) -> bool:
    """Rather than commands, paths or the names in a program."""
    words = text.split()
    return sum(word.rstrip(".,?!").isalpha() for word in words) > PURE_SHARE * len(words)


def _sample(texts: Sequence[str]) -> str:
    return " ".join([text[:BLOCK_LETTERS] for text in sorted(texts, key=len, reverse=True)[:SAMPLE_BLOCKS]])


def outweighed_by(text: str, languages: Collection[str]) -> str | None:
    """The language that langid finds far likelier than all of these, if there is one."""
    ranking = likelihoods(text)
    best = next(iter(ranking), None)
    return best if best and ranking[best] > FOREIGN_ODDS * sum(ranking.get(code, 0) for code in languages) else None


class ScriptLanguages:
    """Judges texts that are known to be in one script."""

    def __init__(self, script: str, wanted: Sequence[str]) -> None:
        self.script, self.wanted = script, wanted
        strange = [language for language in wanted if not cld2_knows(language, script)]
        self.unheard = [language for language in strange if not langid_knows(language, script)]
        """The wanted languages that neither classifier knows."""
        self._needs_langid = len(strange) > len(self.unheard) and script != HAN
        self._plain = {code: re.compile(words) for code in wanted if (words := particulars(code).plain_words)}

    def one(self, text: str) -> str | None:
        """For a sentence or a block on its own. A third language may pass as the only wanted one."""
        if len(self.wanted) == 1:
            return self.wanted[0]
        found = self._block(text) or self._guess(text)
        if not self.wanted:
            return found or UNDETERMINED
        return found and self._among_neighbours(found, text)

    def whole(self, text: str) -> str | None:
        """For the sample of a page. A wanted language stands for it, even beside more of a third."""
        if len(self.wanted) == 1 and self._is_plainly(self.wanted[0], text):
            return self.wanted[0]
        found = self._block(text)
        if found and found not in self.wanted and self.script != HAN:
            present = (language for language, share in shares(text).items() if share > 1 - PURE_SHARE)
            found = next((language for language in present if language in self.wanted), found)
        return self._among_neighbours(found, text) if found else self._by_default()

    def each(self, texts: Sequence[str]) -> list[str | None]:
        """For the blocks of one page, which settles what a block alone leaves in doubt."""
        if len(self.wanted) < 2 and (only := self._only_language(_sample(texts))):
            return [only] * len(texts)
        found = [self._block(text[: 2 * BLOCK_LETTERS]) for text in texts]
        found = self._merged(texts, found)
        letters = Counter[str]()
        for text, language in zip(texts, found, strict=True):
            if language:
                letters[language] += len(text)
        main, most = letters.most_common(1)[0] if letters else (None, 0)
        if main:
            prevails = most >= PREVAILING_SHARE * letters.total()
            found = [
                self._against(main, its, text) if prevails and its and its != main else its
                for text, its in zip(texts, found, strict=True)
            ]
            second = sum(len(t) for t, its in zip(texts, found, strict=True) if its != main and its in self.wanted)
            if not prevails or (main in self.wanted and second > (1 - PURE_SHARE) * letters.total()):
                return [language or self.one(text) for text, language in zip(texts, found, strict=True)]
        rest = self._together([text for text, its in zip(texts, found, strict=True) if not its], main, most)
        return [language or rest for language in found]

    def excludes(self, language: str, text: str) -> bool:
        """Whether a sentence is clearly in another language than this wanted one, and than its neighbours."""
        near = neighbours(language)
        if self.script == HAN:
            return len(text.encode()) >= FEWEST_BYTES and is_the_other(text, near)
        if (self.script not in CROWDED_SCRIPTS and len(self.wanted) == 1) or self._is_plainly(language, text):
            return False
        # English is left untranslated on sites in any language, most of all in titles, which CLD2 finds too short.
        english = PIVOT not in near and text.isascii() and _ENGLISH_TITLE.search(text)
        if english and langid_knows(language, self.script) and outweighed_by(text.lower(), near) == PIVOT:
            return True
        # Accents make even a few words worth the question. One word may belong to any language.
        found = favourite(text, guess=bool(_UNUSUAL_LETTER.search(text))) if " " in text else None
        if found is None or found in near:
            return False
        prose = _without_names(text)
        if 2 * len(prose) < len(text):  # names, or a heading that gives each word a capital
            if found not in self.wanted:
                return False
            prose = text.lower()
        if langid_knows(language, self.script):
            return outweighed_by(prose, near) is not None
        suspect = found in self.wanted or language not in self.unheard
        return suspect and is_confirmed(found, prose) and found == favourite(text, expected=language)

    def _own(self, text: str) -> str:
        """Without the Latin words that any script quotes, which a classifier would name instead."""
        return text if self.script == LATIN else _LATIN_WORDS.sub("", text)

    def _is_plainly(self, language: str, text: str) -> bool:
        plain = self._plain.get(language)
        return plain is not None and len(plain.findall(text)) > PLAIN_SHARE * text.count(" ")

    def _by_default(self) -> str | None:
        return None if len(self.wanted) > 1 else self.wanted[0] if self.wanted else UNDETERMINED

    def _only_language(self, sample: str) -> str | None:
        """The language of a page's sample, unless it may have two."""
        if self.script == HAN or self._needs_langid or self.unheard:
            return self.whole(sample)
        if self.wanted and self._is_plainly(self.wanted[0], sample):
            return self.wanted[0]
        found = shares(self._own(sample))
        main = next(iter(found), None)
        if main and found[main] < PURE_SHARE * sum(found.values()):
            return None
        return main if main in self.wanted else self.whole(sample)

    def _block(self, text: str, expected: str | None = None) -> str | None:
        """The language, or one of its neighbours. None where nothing shows it."""
        if self.script == HAN:
            return japanese_or_chinese(text)
        text = self._own(text)
        if len(text.encode()) < FEWEST_BYTES and (self.wanted or self.script in CROWDED_SCRIPTS):
            return None
        if self._needs_langid:
            return self._by_langid(text)
        found = favourite(text, expected=expected)
        if found and not neighbours(found).isdisjoint(self.wanted):
            return found
        if self.unheard:
            sure = found and self.script in CROWDED_SCRIPTS and is_confirmed(found, text)
            return found if sure else self.unheard[0]
        if not self.wanted:
            return found
        if found is None:
            # Much prose that CLD2 can't name is in none of the languages that it knows.
            prose = _without_names(text) if len(text) > STRANGE_LETTERS else ""
            return self._by_langid(prose) if len(prose) > STRANGE_LETTERS and _is_prose(prose) else None
        prose = _without_names(text)
        if len(text.encode()) < THIRD_LANGUAGE_BYTES or len(prose) < PROSE_SHARE * len(text) or not favourite(prose):
            return None
        doubtful = any(favourite(text, expected=language) == language for language in self.wanted)
        return self._by_langid(text) if doubtful else found

    def _guess(self, text: str) -> str | None:
        found = favourite(text, guess=True) if len(text) >= GUESS_LETTERS and self.script != HAN else None
        return found if found in self.wanted else None

    def _by_langid(self, text: str) -> str | None:
        ranking = likelihoods(text)
        if (found := favourite(text)) in self.wanted and found not in ranking:
            return found
        best, ours = next(iter(ranking), None), next((code for code in ranking if code in self.wanted), None)
        return best if best and ranking[best] > FOREIGN_ODDS * ranking.get(ours or "", 0) else ours

    def _against(self, main: str, found: str, text: str) -> str:
        """A block's language, on a page that is mostly in another."""
        return main if self._block(text[: 2 * BLOCK_LETTERS], main) in neighbours(main) else found

    def _together(self, texts: Sequence[str], main: str | None, letters: int) -> str | None:
        """The language of the blocks that show none alone, on a page that has so many `letters` in its main one."""
        joined = " ".join(texts)
        sample = joined[: SAMPLE_BLOCKS * BLOCK_LETTERS]
        found = self._block(sample, main) if len(joined) >= (1 - PREVAILING_SHARE) * letters else None
        if found and main not in neighbours(found):
            return self._among_neighbours(found, sample)
        return main or self._by_default() or self._guess(sample)

    def _merged(self, texts: Sequence[str], found: list[str | None]) -> list[str | None]:
        """Blocks in neighbouring languages are in one, which only all of them together can show."""
        settled: dict[str | None, str] = {}
        for language in dict.fromkeys(filter(None, found)):
            if language not in settled and len(near := neighbours(language)) > 1:
                theirs = [(text, its) for text, its in zip(texts, found, strict=True) if its in near]
                commonest = Counter(its for _, its in theirs).most_common(1)[0][0] or language
                settled |= dict.fromkeys(near, self._among_neighbours(commonest, _sample([t for t, _ in theirs])))
        return [settled.get(language, language) for language in found]

    def _among_neighbours(self, found: str, text: str) -> str:
        rivals = [language for language in self.wanted if language in neighbours(found)]
        if rivals in ([], [found]):
            return found
        if spelled := by_spelling(text, found):
            return spelled
        if not all(langid_knows(language, self.script) for language in rivals):
            return found if found in rivals else rivals[0]
        ranking = likelihoods(text)
        ours = max(rivals, key=lambda language: ranking.get(language, 0) * (SECOND_OPINION if language == found else 1))
        return found if ranking.get(found, 0) > FOREIGN_ODDS * ranking.get(ours, 0) else ours

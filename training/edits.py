"""Changing a sentence, so that it says only partly what its translation does."""

import random
import re

from bicrawl_lib.alignment.lexicon.shipped import PIVOT
from bicrawl_lib.lang.characters import PAUSES, STOPS, WIDE, one_of
from bicrawl_lib.lang.languages import join, particulars

NUMBER = re.compile(r"\d+")
_NAME = re.compile("[A-Z][A-Za-z]{2,}")
_VERB = re.compile(r"\b(is|are|was|were|can|could|will|would|should|may|must|do|does|did|has|have)( not|n't)?\b")
_CLAUSE = re.compile(rf"(?<={one_of(PAUSES)})(?: |(?<={WIDE}))")


def invented_name(chance: random.Random) -> str:
    return "".join(chance.choices("ABCDEFGHIKLMNOPRSTUW", k=chance.randint(3, 6)))


class Editor:
    """Edits sentences of one language."""

    def __init__(self, language: str, chance: random.Random) -> None:
        self._language, self._random = language, chance
        self._places = re.compile("(?<=.)(?=.)" if particulars(language).segment else " ")

    def edited(self, text: str, translation: str, other: str, details: float) -> str:
        """One edit, which may borrow from an `other` sentence. Figures and negations are `details` times as likely."""
        chance, language = self._random, self._language
        names = [name for name in _NAME.findall(text) if name in translation]
        figure, verb = NUMBER.search(text), language == PIVOT and _VERB.search(text)
        edits = {
            lambda: self._half(text): 3,
            lambda: join(chance.sample([text, self._half(other)], 2), language): 2,
            lambda: join([text, other], language): 1,
            lambda: join([self._half(text, 0), self._half(other, 1)], language): 2,
            lambda: self._rewritten(text, ""): 1.5,
            lambda: self._rewritten(text, self._half(other)): 1.5,
            lambda: text.replace(chance.choice(names), invented_name(chance), 1): 3 * bool(names),
            lambda: NUMBER.sub(self._other_figure, text, count=1): 3 * details * bool(figure),
            lambda: _VERB.sub(_contrary, text, count=1): 2.5 * details * bool(verb),
        }
        return chance.choices(list(edits), list(edits.values()))[0]() or text

    def _other_figure(self, number: re.Match[str]) -> str:
        value = int(number[0])
        return str(self._random.choice((value + 1, value + 3, 2 * value + 5, value * 10 + 10, value + 17)))

    def _rewritten(self, text: str, middle: str) -> str:
        """A text with something else in place of about a third of it, somewhere inside."""
        places = [place.end() for place in self._places.finditer(text)]
        if len(places) < 5:
            return text
        size = round(len(places) * self._random.uniform(0.3, 0.45))
        start = self._random.randrange(len(places) - size)
        return join([text[: places[start]] + middle.rstrip(STOPS), text[places[start + size] :]], self._language)

    def _half(self, text: str, end: int | None = None) -> str:
        """About half of a text, from its start or its end: whole clauses where it has any."""
        end = self._random.randrange(2) if end is None else end
        for places in (_CLAUSE, self._places):
            cuts = [place.end() for place in places.finditer(text) if 0.25 < place.end() / len(text) < 0.75]
            if cuts:
                cut = self._random.choice(cuts)
                stop = "" if text[-1].isalnum() else text[-1]
                return text[cut].upper() + text[cut + 1 :] if end else text[:cut].rstrip(PAUSES + " ") + stop
        return text


def _contrary(verb: re.Match[str]) -> str:
    return verb[1] if verb[2] else f"{verb[1]} not"

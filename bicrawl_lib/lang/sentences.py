"""Splitting a block into sentences, where a reader would."""

import re
from functools import cache, cached_property
from itertools import pairwise

import regex

from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.abbreviations import Abbreviations, abbreviations
from bicrawl_lib.lang.characters import PAUSES, STOPS, one_of
from bicrawl_lib.lang.languages import english, particulars

# Khmer's "etc." (។ល។) is matched whole, so that neither of its marks ends anything.
_END = r"""(?V1)។[\u200b ]?ល[\u200b ]?។
    | (?P<marks>(?:%s)++)
      (?P<closers>(?:[\ \xa0\u202f]?[”’」』）)】》〉»›\]]|["'“](?=\s|$))*+)
      (?:\[\d{1,3}\]|[⁰¹²³⁴-⁹]++(?:[,˒⁻–][⁰¹²³⁴-⁹]++)*+(?=\s)|[*†‡]{1,3}(?=\s))*+
      (?P<space>[\s\u200b\u200e\u200f]*+)"""
# In ASCII a sentence ends only before a space, so a block without this is one sentence.
_ASCII_BREAK = re.compile(r"[.!?][^\s.!?]*+\s")
_CASED = r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Armenian}\p{Georgian}\d.]"
_LAST_WORD = regex.compile(rf"(?r){_CASED}{{1,20}}|[\p{{Lo}}\p{{M}}.]{{0,30}}")
_NEXT_WORD = regex.compile(r"""[\p{Ps}\p{Pi}"'¿¡]*(\w*)""")
_LETTER = regex.compile(r"\p{L}")
_CASELESS = regex.compile(r"[\p{Lo}\p{Lm}\p{M}]")
_HAN_OR_KANA = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
# Georgian's letters count as lower case, but its sentences begin with them.
_LOWER = regex.compile(r"(?V1)[\p{Ll}--\p{Georgian}]\P{Lu}*")
_INITIALS = regex.compile(r"(?:\p{L}\.)*\p{Lu}|(?:\p{L}\.)+\p{L}")
# Without capitals, an initial is a letter with its vowel signs, or a Latin letter's name: ए. पी., எம்., ស.រ.អា.
_SYLLABLE = r"\p{Lo}\p{M}*"
_CASELESS_INITIALS = regex.compile(rf"(?:{_SYLLABLE}){{1,3}}(?:\.(?:{_SYLLABLE}){{1,2}})+|\p{{Georgian}}")
_CASELESS_INITIAL = regex.compile(rf"{_SYLLABLE}|[एआஎஆ]\p{{Lo}}\p{{M}}?")
_NEXT_INITIAL = regex.compile(rf"(?:{_CASELESS_INITIAL.pattern})\.")
_WHOLE_SYLLABLES = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
_IN_WORD = regex.compile(r"""\w|(?<=\w)["'׳״]""")
_LIST_NUMBER = regex.compile(r"\W{0,4}(?:[ivx]{1,5}|[IVX]{1,5}|\p{L})")
_ORDINAL = regex.compile(r"\d{1,2}(?:\.\d{1,2})?|[IVX]{1,5}")
# In Cyrillic a letter or two are a town or a street before its name, but a year or a unit after its number.
_CONSONANT = re.compile("[бвгджзйклмнпрстфхцчшщ]")
_UNIT = regex.compile(r"(?r)(?:\d\s?|[IVX]\s|\d-)[а-я]{1,2}")
_BRACKETS = (("（", "）"), ("(", ")"), ("【", "】"), ("《", "》"))
# How far to look for the brackets around a mark; an aside is rarely longer.
_ASIDE = 80
# The same for the quotation marks of a paragraph.
_SPEECH = 2000
# A gap without a mark also parts clauses. The aligner can join such pieces again but can't cut one, so they are short.
_SHORTEST_UNMARKED = 12


def split_sentences(text: str, language: str) -> list[str]:
    """Split one block. Only the space around the sentences is lost."""
    return _splitter(language).split(text)


class _Splitter:
    def __init__(self, language: str) -> None:
        self.language = language
        self.rules = rules = particulars(language)
        stops = filter(None, (rules.stops, f"[{STOPS}…]"))
        self.ends = regex.compile(_END % "|".join(stops).replace(" ", "[ ]"), regex.VERBOSE)
        self.goes_on = regex.compile("|".join(filter(None, (one_of(PAUSES), rules.after_quotation))))

    @cached_property
    def abbreviations(self) -> Abbreviations:
        return abbreviations(self.language)

    @cached_property
    def dots_ordinals(self) -> bool:
        return cldr.dots_ordinals(self.language)

    def split(self, text: str) -> list[str]:
        if self.rules.stops or not text.isascii() or _ASCII_BREAK.search(text):
            sentences = self._split_at_marks(text)
        else:
            sentences = [whole] if (whole := text.strip()) else []
        if gap := self.rules.sentence_gap:
            return [piece for sentence in sentences for piece in _split_at_gaps(sentence, gap)]
        return sentences

    def _split_at_marks(self, text: str) -> list[str]:
        sentences = []
        start = 0
        letter = _LETTER.search(text)
        for end in self.ends.finditer(text):
            if letter is None:
                break
            # Marks before the first letter belong to a number or a bullet.
            if end.end() < len(text) and end["marks"] and letter.start() < end.start():
                stop = end.end() + _closes_quotation(text, end)
                if self._ends_sentence(text, start, stop, end):
                    sentences.append(text[start:stop].strip())
                    start, letter = stop, _LETTER.search(text, stop)
        if rest := text[start:].strip():
            sentences.append(rest)
        return sentences

    def _ends_sentence(self, text: str, start: int, after: int, end: regex.Match[str]) -> bool:
        marks = end["marks"]
        if after == len(text) or self.goes_on.match(text, after) or _in_brackets(text, start, after):
            return False
        # A title, or a question in brackets, is part of the sentence around it.
        if marks[-1] in "？！" and end["closers"].endswith(("》", "）")) and text[start] not in "《（":
            return False
        if marks[-1] not in ".!?…．:;" or marks == "::":
            return True
        if not end["space"]:
            # Chinese is often typed with ASCII marks and no space after them.
            if self.rules.joiner or text[after].isascii():
                return False
            return marks[-1] in "!?" or (marks in ".．" and _between_clauses(text, start, end.start(), after))
        following = _NEXT_WORD.match(text, after)
        word = following[1] if following else ""
        if _LOWER.fullmatch(word):
            return False
        if marks[-1] == "…" or marks.endswith(".."):
            return word[:1].isupper()
        return marks != "." or bool(end["closers"]) or self._is_full_stop(text, start, end.start(), after, word)

    def _is_full_stop(self, text: str, start: int, dot: int, after: int, following: str) -> bool:
        last = _LAST_WORD.match(text, start, dot)
        word = last[0] if last else ""
        known = self.abbreviations
        if not word.isascii() and _UNIT.match(text, start, dot):
            return not following[:1].isdigit()
        if known.never_ends(word) or _LIST_NUMBER.fullmatch(text, start, dot):
            return False
        if self.rules.pause_dot and regex.search(self.rules.pause_dot, text, pos=dot, endpos=dot + _SPEECH):
            return False
        if following[:1].isdigit() and (english.BEFORE_NUMBER.fullmatch(word) or word in known.listed):
            return False
        ordinal = _ORDINAL.fullmatch(word) and text[dot - len(word) - 1] != ":"
        if ordinal and (self.rules.capitals_after_ordinals or (following[:1].isdigit() and self.dots_ordinals)):
            return False
        if _CONSONANT.fullmatch(word):
            return False
        if _INITIALS.fullmatch(word) and not _WHOLE_SYLLABLES.match(word):
            return bool(english.OPENER.fullmatch(following))
        if english.MAY_END.fullmatch(word) or known.may_end(word):
            return bool(english.OPENER.fullmatch(following))
        return word.isascii() or not _is_caseless_initial(text, start, dot - len(word), word, after)


_splitter = cache(_Splitter)


def _is_caseless_initial(text: str, start: int, at: int, word: str, after: int) -> bool:
    if _WHOLE_SYLLABLES.match(word) or (at > start and _IN_WORD.match(text, at - 1)):
        return False
    if _CASELESS_INITIALS.fullmatch(word):
        return True
    # One syllable with a vowel sign is as often a verb, so it needs another initial beside it.
    beside = at == start or text[max(at - 2, 0) : at] == ". " or _NEXT_INITIAL.match(text, after)
    return bool(_CASELESS_INITIAL.fullmatch(word) and (len(word) == 1 or beside))


def _between_clauses(text: str, start: int, dot: int, after: int) -> bool:
    """Whether a dot without a space stands between Chinese characters, and after more than a list's number."""
    return dot - start > 2 and bool(_HAN_OR_KANA.match(text, dot - 1) and _HAN_OR_KANA.match(text, after))


def _closes_quotation(text: str, end: regex.Match[str]) -> bool:
    """With spaces on both sides or on neither, a straight quotation mark may as well open the next sentence."""
    at = end.end()
    if text[at] != '"' or (end["space"] and text[at + 1 : at + 2].strip()):
        return False
    return text.count('"', max(at - _SPEECH, 0), at) % 2 == 1


def _in_brackets(text: str, start: int, at: int) -> bool:
    before = text[max(start, at - _ASIDE) : at]
    for opening, closing in _BRACKETS:
        if opening in before and before.rfind(opening) > before.rfind(closing) and closing in text[at : at + _ASIDE]:
            return True
    return False


def _split_at_gaps(text: str, gap: str) -> list[str]:
    cuts = [0]
    for space in regex.finditer(gap, text):
        if len(text) - space.end() < _SHORTEST_UNMARKED:
            break
        if _in_brackets(text, 0, space.start()):
            continue
        if space.start() - cuts[-1] >= _SHORTEST_UNMARKED:
            cuts.append(space.start())
        elif cuts[-1] and not _CASELESS.match(text, cuts[-1] - 1):
            # The few words after a number, a name or a quotation are the end of its sentence: "18 months", "he said".
            cuts[-1] = space.start()
    return [text[start:end].strip() for start, end in pairwise([*cuts, len(text)])]

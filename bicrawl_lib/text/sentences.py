"""Splitting a block into sentences, where a reader would."""

import regex

from bicrawl_lib.text.languages import particulars
from bicrawl_lib.text.languages.english import ENGLISH
from bicrawl_lib.text.languages.language import Language

# Khmer's "etc." (។ល។) is matched whole, so that neither of its marks ends anything.
_END = regex.compile(
    r"""។\u200b?ល\u200b?។
    | (?P<marks>[\p{Sentence_Terminal}។៕…]++)
      (?P<closers>(?:\ ?[”’」』）)】》〉»›\]]|["'“](?=\s|$))*+)
      (?:\[\d{1,3}\])*+
      (?P<space>[\s\u200b]*+)""",
    regex.VERBOSE,
)
_LAST_WORD = regex.compile(r"(?r)(?:\p{Lo}\.){1,5}\p{Lo}|[\p{Latin}\p{Cyrillic}\p{Greek}\d.]{0,20}")
_NEXT_WORD = regex.compile(r"""[\p{Ps}\p{Pi}"'¿¡]*(\w*)""")
_LETTER = regex.compile(r"\p{L}")
_INITIALS = regex.compile(r"(?:\p{L}\.)*\p{Lu}|(?:\p{L}\.)+\p{L}")
_LIST_NUMBER = regex.compile(r"\W{0,4}(?:[ivx]{1,5}|[IVX]{1,5}|\p{L})")
# Abbreviations before a number: "No. 5", "Jan. 12".
_BEFORE_NUMBER = regex.compile(r"(?i)nos?|p|art|sec|ch|ca?|ext|tel|al|jan|feb|mar|apr|ju[nl]|aug|sept?|oct|nov|dec")
# Abbreviations that may end a sentence, as initials may. They do when a word that usually opens one follows.
_MAY_END = regex.compile(r"(?i)inc|ltd|co|corp|jr|sr|dept|univ|ave|bros|al")
_OPENER = regex.compile(r"The|This|That|These|Those|There|It|In|He|She|They|We|You|But|However|If|When|For|As|An?")
# What follows a quotation inside a sentence. 的 also begins the word 的确, "indeed".
_GOES_ON = regex.compile(r"[,，、;；:：]|的(?![确確])|[这這]句|と|って")
_BRACKETS = (("（", "）"), ("(", ")"), ("【", "】"), ("《", "》"))
# How far to look for the brackets around a mark; an aside is rarely longer.
_ASIDE = 80
# The same for the quotation marks of a paragraph.
_SPEECH = 2000
# A gap without a mark also parts clauses, so it ends only a piece of about a short sentence's length.
_SHORTEST_UNMARKED = 50


def split_sentences(text: str, language: str) -> list[str]:
    """Split one block. Only the space around the sentences is lost."""
    rules = particulars(language)
    sentences = []
    start = 0
    letter = _LETTER.search(text)
    for end in _END.finditer(text):
        if letter is None:
            break
        # Marks before the first letter belong to a number or a bullet.
        if end["marks"] and letter.start() < end.start() and end.end() < len(text):
            stop = end.end() + _closes_quotation(text, end)
            if _ends_sentence(text, start, stop, end, rules):
                sentences.append(text[start:stop].strip())
                start, letter = stop, _LETTER.search(text, stop)
    if rest := text[start:].strip():
        sentences.append(rest)
    if rules.sentence_gap:
        return [piece for sentence in sentences for piece in _split_at_gaps(sentence, rules.sentence_gap)]
    return sentences


def _closes_quotation(text: str, end: regex.Match[str]) -> bool:
    """Without spaces, a straight quotation mark after a sentence may as well open the next one."""
    at = end.end()
    return text[at] == '"' and not end["space"] and text.count('"', max(at - _SPEECH, 0), at) % 2 == 1


def _ends_sentence(text: str, start: int, after: int, end: regex.Match[str], rules: Language) -> bool:
    marks = end["marks"]
    if after == len(text) or _GOES_ON.match(text, after) or _in_brackets(text, start, after):
        return False
    # A title, or a question in brackets, is part of the sentence around it.
    if marks[-1] in "？！" and end["closers"].endswith(("》", "）")) and text[start] not in "《（":
        return False
    if marks[-1] not in ".!?…．":
        return True
    if not end["space"]:
        # Chinese is often typed with ASCII marks and no space after them.
        return not rules.joiner and marks[-1] in "!?" and not text[after].isascii()
    following = _NEXT_WORD.match(text, after)
    word = following[1] if following else ""
    if word[:1].islower() and word.islower():
        return False
    if marks[-1] == "…" or marks.endswith(".."):
        return word[:1].isupper()
    return marks != "." or bool(end["closers"]) or _is_full_stop(text, start, end.start(), word, rules)


def _is_full_stop(text: str, start: int, dot: int, following: str, rules: Language) -> bool:
    last = _LAST_WORD.match(text, start, dot)
    word = last[0] if last else ""
    if word.lower() in rules.titles or word.lower() in ENGLISH.titles or _LIST_NUMBER.fullmatch(text, start, dot):
        return False
    if following[:1].isdigit() and _BEFORE_NUMBER.fullmatch(word):
        return False
    if rules.dotted_ordinals and word.isdigit() and len(word) <= 2:
        return False
    if _INITIALS.fullmatch(word) or _MAY_END.fullmatch(word):
        return bool(_OPENER.fullmatch(following))
    return True


def _in_brackets(text: str, start: int, at: int) -> bool:
    before = text[max(start, at - _ASIDE) : at]
    return any(
        opening in before and before.rfind(opening) > before.rfind(closing) and closing in text[at : at + _ASIDE]
        for opening, closing in _BRACKETS
    )


def _split_at_gaps(text: str, gap: str) -> list[str]:
    pieces = []
    start = 0
    for space in regex.finditer(gap, text):
        if min(space.start() - start, len(text) - space.end()) >= _SHORTEST_UNMARKED:
            pieces.append(text[start : space.start()])
            start = space.end()
    return [*pieces, text[start:]]

"""Splitting a block into sentences, where a reader would."""

import regex

from bicrawl_lib.text.languages import particulars
from bicrawl_lib.text.languages.english import ENGLISH
from bicrawl_lib.text.languages.language import Language

_CLOSERS = "”’」』）)】》〉»›\\]"
# Khmer's "etc." (។ល។) is matched whole, so that its first mark ends nothing. A straight quote closes a
# sentence only where no word follows it.
_END = regex.compile(
    rf"""(?P<marks>។\u200b?ល\u200b?។|[\p{{Sentence_Terminal}}។៕…]++)
    (?P<closers>(?:\ ?[{_CLOSERS}]|["'“](?!\w)(?<!\P{{Latin}}[。！？]“))*+)
    (?P<notes>(?:\[\d{{1,3}}\])*+)
    (?P<space>[\s\u200b]*+)""",
    regex.VERBOSE,
)
_LAST_WORD = regex.compile(r"(?r)[\p{Latin}\p{Cyrillic}\p{Greek}\d.]*")
_NEXT_WORD = regex.compile(r"""[\p{Ps}\p{Pi}"'¿¡]*(\w*)""")
_LETTER = regex.compile(r"\p{L}")
_INITIALS = regex.compile(r"(?:\p{L}\.)*\p{Lu}|(?:\p{L}\.)+\p{L}")
_LIST_NUMBER = regex.compile(r"\W*(?:[\d.]+|[ivx]+|[IVX]+|\p{L})")
# Abbreviations before a number: "No. 5", "Jan. 12".
_BEFORE_NUMBER = regex.compile(r"(?i)nos?|p|art|sec|ch|ca?|ext|tel|al|jan|feb|mar|apr|ju[nl]|aug|sept?|oct|nov|dec")
# Abbreviations that may end a sentence, as initials may. They do when a word that usually opens one follows.
_MAY_END = regex.compile(r"(?i)inc|ltd|co|corp|jr|sr|dept|univ|ave|bros|al")
_OPENER = regex.compile(r"The|This|That|These|Those|There|It|In|He|She|They|We|You|But|However|If|When|For|As|An?")
_QUOTE_GOES_ON = regex.compile(r"[,，、;；:：]|的|[这這]句|と|って")
_BRACKETS = ("（）", "《》", "()", "【】")
# How far to look for the brackets around a mark; an aside is rarely longer.
_ASIDE = 80
# A gap without a mark also parts clauses, so it ends only a piece of about a short sentence's length.
_SHORTEST_UNMARKED = 50


def split_sentences(text: str, language: str) -> list[str]:
    """Split one block. Only the space around the sentences is lost."""
    rules = particulars(language)
    sentences = []
    start = 0
    for end in _END.finditer(text):
        if end.end() < len(text) and _ends_sentence(text, start, end, rules):
            sentences.append(text[start : end.end()].strip())
            start = end.end()
    if rest := text[start:].strip():
        sentences.append(rest)
    if rules.sentence_gap:
        return [piece for sentence in sentences for piece in _split_at_gaps(sentence, rules.sentence_gap)]
    return sentences


def _ends_sentence(text: str, start: int, end: regex.Match[str], rules: Language) -> bool:
    marks, after = end["marks"], end.end()
    if not _LETTER.search(text, start, end.start()) or _QUOTE_GOES_ON.match(text, after, after + 2):
        # 的 also begins the word 的确, "indeed".
        return text.startswith(("的确", "的確"), after)
    if _in_brackets(text, start, after):
        return False
    if marks[-1] not in ".!?…．":
        return "ល" not in marks or bool(end["space"])
    if not end["space"]:
        # Chinese is often typed with ASCII marks and no space after them.
        return not rules.joiner and marks[-1] in "!?" and not text[after].isascii()
    following = _NEXT_WORD.match(text, after)
    word = following[1] if following else ""
    if word[:1].islower():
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

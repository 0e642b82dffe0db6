"""Text that aligns well and is no translated prose."""

import re
import unicodedata
from difflib import SequenceMatcher
from functools import cache
from itertools import pairwise

from bicrawl_lib.lang.characters import STOPS

# Filler has this share of its longer words from the usual generators' few. A real Latin text has far less.
FILLER_SHARE = 0.6
# A pseudo-translation accents over a third of its letters, and without the accents has this share of the original's.
PSEUDO_LIKENESS = 0.75
# Beside a number or an e-mail address, a label has this many words at most. More is a sentence that gives one.
LABEL_WORDS = 4
# An address is names and numbers, but for an "of" or a "c/o".
ADDRESS_NAMES_SHARE = 0.75
LONGEST_CONTACT = 250
LONGEST_CRUMB = 80

_FILLER_WORDS = """lorem ipsum dolor amet consectetur consectetuer adipiscing adipisicing elit eiusmod tempor incididunt
labore dolore magna aliqua enim minim veniam quis nostrud exercitation ullamco laboris nisi aliquip commodo consequat
duis aute irure reprehenderit voluptate velit esse cillum fugiat nulla pariatur excepteur sint occaecat cupidatat
proident sunt culpa officia deserunt mollit anim laborum accumsan aenean aliquam aliquet ante arcu auctor augue bibendum
blandit condimentum congue convallis cras curabitur cursus dapibus diam dictum dignissim donec efficitur egestas eget
eleifend elementum erat eros etiam euismod facilisis facilisi fames faucibus felis fermentum feugiat finibus fringilla
fusce gravida habitant hendrerit iaculis imperdiet integer interdum justo lacinia lacus laoreet lectus libero ligula
lobortis luctus maecenas malesuada massa mattis mauris maximus metus molestie mollis morbi neque netus nibh nisl nullam
nunc odio orci ornare pellentesque pharetra phasellus placerat porta porttitor posuere potenti praesent pretium proin
pulvinar purus quam quisque rhoncus risus rutrum sagittis sapien scelerisque semper senectus sodales sollicitudin
suscipit suspendisse tellus tempus tincidunt tortor tristique turpis ullamcorper ultrices ultricies urna varius vehicula
venenatis vestibulum vitae vivamus viverra volutpat vulputate nonummy nonumy sadipscing consetetur elitr eirmod invidunt
aliquyam voluptua perspiciatis unde omnis iste natus voluptatem accusantium doloremque laudantium totam aperiam eaque
ipsa quae inventore veritatis architecto beatae dicta explicabo nemo ipsam quia voluptas aspernatur odit fugit"""
_FILLER = frozenset(_FILLER_WORDS.split())
_LONGER_WORD = re.compile(r"[^\W\d]{4,}")
# What page builders and translation tools put where text is still to come.
_STAND_IN = re.compile(
    r"(?i)\W*(?:(?:\w+ )?translation (?:needed|missing|pending|required|goes here|to come)(?::.*)?"
    r"|(?:needs|missing) translation"
    r"|(?:todo|fixme)\b.{0,30}translat.*|to be translated|(?:sample|dummy|placeholder) text"
    r"|(?:(?:add|enter|insert|type) your|your) (?:\w+ ){0,2}(?:text|title|heading|content) (?:goes )?here"
    r"|i['’]m a (?:paragraph|title)|click here to (?:add your own text and )?edit me"
    r"|click edit button to change this text)\W*"
)
_MESSAGE_KEY = re.compile(r"(?=.*_)[A-Za-z_]+(?:\.\w+)+|\{\{ ?[\w.]+ ?\}\}|\?\?\?[\w.]+\?\?\?", re.ASCII)
_TAG = re.compile(
    r"(?i)[\W\dx_]*(?:[\[(<][a-z]{2,3}(?:[-_][a-z]{2,4})?[\])>]|[a-z]{2}(?:[-_][a-z]{2})?:)[\W\dx_]*|\W*(?:xx+|!!+)[\Wx]*"
)
_ASCII_LETTER = re.compile("[A-Za-z]")
_ACCENTED = re.compile("[\xc0-\u02af\u1e00-\u1eff]")
_BASE_LETTER = re.compile(r"LATIN \w+ LETTER (?:\w+ )??([A-Z])\b")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")

_DETAIL = re.compile(
    r"(?a:[\w.+-]{1,64}@[\w.-]{3,99})|\[EMAIL\]|(?:https?://|www\.)[!-~]+|[+(（]?\d[\d ().\-–/（）]{5,30}\d"
)
_NO_PHONE = re.compile(
    r"\(?(?:(?:1[5-9]|20)\d\d\W{0,3}){2}|\d{1,3}(?:[ .]\d{3})+|(?:\d\d?\W{1,3}){2,3}\d{1,4}|\d{4}(?:\W\d\d?){2}"
)
_CODE_ALONE = re.compile(r"\D{2,20}[:：] ?\d{5,6}")
_POSTCODE = re.compile(
    r"(?:[^\W\d],? (?:\d{3}-\d{4}|\d{5,6}(?:-\d{4})?)|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z][A-Z\d])"
    r"(?:\W{1,3}[^\W\d]+){0,3}\W*$"
    r"|, (?:[A-Z]{1,2}-)?\d{5} [^\W\d]+(?:,[^,]{2,20}){0,2}$"
)
_STREET = re.compile(
    r"(?i)\b(?:street|st|road|rd|avenue|ave|av|boulevard|blvd|lane|drive|floor|suite|room|building|bldg|tower"
    r"|district|township|box|rue|calle|carrer|via|rua|jalan|jl|soi|ul|\w{0,20}stra(?:ss|ß)e)\b"
)
_DIGIT = re.compile(r"\d")
_CRUMB_SIGN = re.compile(r" [>»›] |＞")

_LOOP = re.compile(r"(?i)\b([^\W\d]{2,20}+(?: [^\W\d]{1,20}+){0,4})(?:,? \1\b){3}")
_UNSPACED_LOOP = re.compile(r"([\u0e00-\u17ff\u3040-\u9fff]{2,12}?)\1{3}")
_MACHINE_WORDS = re.compile(
    r"<unk>|▁|\w@@ |MYMEMORY WARNING|QUERY LENGTH LIMIT|As an AI language model"
    r"|^(?:Sure|Certainly)\W+here.{0,30}translat"
    r"|^Here(?: is|['’]s) the (?:\w+ )?translation(?: of (?:the|your) text)?(?: in(?:to)? \w+)?:"
    r"|(?:text|statement|sentence) (?:you provided )?is already .{0,40}(?:translated|in English)"
    r"|[Pp]lease provide the (?:\w+ )?text (?:that )?you .{0,30}translate"
)
_MACHINE_HINTS = ("ranslat", "<unk>", "▁", "@@", "MYMEM", "QUERY L", "AI lang", "in English")
_SHORTCODE = re.compile(r"\[/?(?:vc|et_pb|fusion|av|cs|mk)_\w+")

_ALPHABET = re.compile("[\u0400-\u1cff]")
_DIGITS_OF_TWO = re.compile(r"[0-9](?:[^\D0-9０-９]|(?<=[^\D0-9０-９].))")
# A Latin word may run into an unspaced script, or take another's prefix or ending; it is never inside a spaced word.
_LATIN_INSIDE = re.compile(
    r"[\u0531-\u0587\u0900-\u0963\u0980-\u0dff\u10d0-\u10ff\u1200-\u135a][a-z]|[א-תء-ي]{2}[a-z]+[א-תء-ي]"
)
# Typists reach for a Latin letter that looks like a Cyrillic one, so this is no sign of a machine.
_LOOKALIKE = re.compile(r"[\u0430-\u045f][a-z]{1,2}(?![A-Za-z])|(?<![A-Za-z\\%])[a-z][\u0430-\u045f]{2}")


def is_placeholder(text: str, _: str) -> bool:
    """What stands where text is still to come, or a page builder's shortcode."""
    if len(text) < 70 and (_STAND_IN.fullmatch(text) or _MESSAGE_KEY.fullmatch(text)):
        return True
    return is_lorem_ipsum(text) or ("[" in text and bool(_SHORTCODE.search(text)))


def is_lorem_ipsum(text: str) -> bool:
    if _FILLER.isdisjoint(text[:60].split()):
        return False
    words = _LONGER_WORD.findall(text.lower())
    known = sum(word in _FILLER for word in words)
    return known >= max(3, FILLER_SHARE * len(words)) or words == ["lorem", "ipsum"]


@cache
def _unaccented(letter: str) -> str:
    found = _BASE_LETTER.match(unicodedata.name(letter, ""))
    return found[1] if found else letter


def is_pseudo_translation(text: str, original: str) -> bool:
    """The original with a tag around it, as in "[fr] Welcome", or with accents on most of its letters."""
    if len(original) < len(text) < len(original) + 20 and original in text:
        return bool(_TAG.fullmatch(text.replace(original, "")))
    accented = 0 if text.isascii() else len(_ACCENTED.findall(text))
    if accented < 3:
        return False
    # The names and values that a template fills in stay as they are.
    same = set(text.split()) & set(original.split())
    text, original = (" ".join(word for word in side.split() if word not in same) for side in (text, original))
    if not original.isascii() or 2 * len(_ACCENTED.findall(text)) <= max(len(_ASCII_LETTER.findall(text)), 4):
        return False
    plain = _ACCENTED.sub(lambda letter: _unaccented(letter[0]), text[:300]).lower()
    matches = SequenceMatcher(None, plain, original[:300].lower(), autojunk=False).get_matching_blocks()
    return sum(match.size for match in matches) >= max(1, PSEUDO_LIKENESS * len(original[:300]))


def _loops(text: str) -> bool:
    words = text.split()
    if len(words) > 3 and len(set(words)) + 3 <= len(words) and len(set(pairwise(words))) + 3 <= len(words):
        return bool(_LOOP.search(text))
    return (
        len(text) > 7
        and not text.isascii()
        and 10 * len(set(text)) < 7 * len(text)
        and bool(_UNSPACED_LOOP.search(text))
    )


def is_broken_output(text: str, other: str) -> bool:
    """A model's loop or its own remarks. What both sides have, an author wrote."""
    for hint in _MACHINE_HINTS:
        if hint in text and _MACHINE_WORDS.search(text):
            return not _MACHINE_WORDS.search(other)
    return _loops(text) and not _loops(other) and not re.search(r"(?i)\b(\w+)\W+\1\W+\1\b|(\w{1,4})\2\2", other)


def are_breadcrumbs(src: str, tgt: str) -> bool:
    return _is_trail(src) and _is_trail(tgt)


def _is_trail(text: str) -> bool:
    if text[-1] in STOPS or not _CRUMB_SIGN.search(text):
        return False
    crumbs = _CRUMB_SIGN.split(text)
    return (
        len(crumbs) > 2
        and len(crumbs[0].split()) <= 2
        and not re.search("[:：]", crumbs[0])
        and max(map(len, crumbs)) <= LONGEST_CRUMB
    )


def are_contact_details(src: str, tgt: str) -> bool:
    sides = [
        text
        for text in (src, tgt)
        if _DIGIT.search(text) or "@" in text or "ww" in text or "[E" in text or "://" in text
    ]
    if not sides or max(len(src), len(tgt)) > LONGEST_CONTACT:
        return False
    return any(map(_is_address, sides)) or (len(sides) == 2 and all(map(_is_labelled_detail, sides)))


def _is_labelled_detail(text: str) -> bool:
    """A phone number, a postcode, an e-mail or a web address, with no more than a label for each."""
    details = [detail for detail in _DETAIL.findall(text) if not _NO_PHONE.fullmatch(detail)]
    if not any(not detail[-1].isdigit() or len(_DIGIT.findall(detail)) > 6 for detail in details):
        return bool(_CODE_ALONE.fullmatch(text))
    if text[-1] in STOPS and not re.search("[:：]", _DETAIL.sub("", text)):
        return False
    labels = (_NOT_ALPHANUMERIC.sub(" ", label) if label.isascii() else label for label in _DETAIL.split(text))
    *before, after = labels
    if len(after.split()) > 2 and not _DIGIT.search(after):  # the sentence goes on
        return False
    return all(len(label.split()) <= LABEL_WORDS and len(label) <= 8 * LABEL_WORDS for label in (*before, after))


def _is_address(text: str) -> bool:
    """It is told on a side that has capitals."""
    commas = text.count(",")
    if not commas or not _DIGIT.search(text):
        return False
    words = [word for word in _NOT_ALPHANUMERIC.split(text) if word]
    names = sum(word[0].isupper() or word[0].isdigit() for word in words)
    if names < ADDRESS_NAMES_SHARE * len(words) or sum(len(word) > 6 and word.islower() for word in words) > 1:
        return False
    numbered = any(_STREET.search(part) and (commas > 1 or _DIGIT.search(part)) for part in text.split(","))
    return numbered or bool(_POSTCODE.search(text)) or bool(commas > 1 and re.search(r"(?:\d[ -]?){8}", text))


@cache
def _script(character: str) -> str:
    """The script of a letter or a vowel sign of the alphabets that _ALPHABET spans."""
    lettered = _ALPHABET.match(character) and unicodedata.category(character)[0] in "LM"
    return unicodedata.name(character, " ").partition(" ")[0] if lettered else ""


def mixes_scripts(text: str, _: str) -> bool:
    """Whether it has a word or a number in two scripts."""
    if text.isascii() or not _ALPHABET.search(text):
        return False
    if _DIGITS_OF_TWO.search(text):
        return True
    if _ASCII_LETTER.search(text) and (_LATIN_INSIDE.search(text) or _LOOKALIKE.search(text)):
        return True
    if len(set(map(_script, set(text))) - {"", "COMBINING"}) < 2:
        return False
    neighbours = pairwise(map(_script, text))
    return any(a and b and a != b and "COMBINING" not in (a, b) for a, b in neighbours)

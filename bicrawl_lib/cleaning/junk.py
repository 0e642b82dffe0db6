"""Text that aligns well and is no translated prose."""

import re
from itertools import pairwise

from bicrawl_lib.lang.characters import STOPS

# Filler has this share of its longer words from the usual generators' few. A real Latin text has far less.
FILLER_SHARE = 0.6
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
# A part of an address between commas: a street, a room with its number, or a house's number alone.
_STREET = re.compile(
    r"(?i)\b(?:street|st|road|rd|avenue|ave|boulevard|blvd|lane|drive|floor|building|bldg|tower)\W*$"
    r"|(?:\b(?:floor|suite|room|building|bldg|tower|box|street|st|road|rd|soi)|stra(?:ss|ß)e)\W{0,2}\d"
    r"|\b(?:rue|av|calle|carrer|via|rua|jalan|jl|ul)\b.*\d|\d.*\b(?:rue|av)\b|^\W*(?:no\W*)?\d{1,4}-\d{1,3}\s*$"
)
_DIGIT = re.compile(r"\d")
_CRUMB_SIGN = re.compile(r" [>»›|] |[＞｜]")

# A model's unknown word or piece of a word, or a phrase that it repeats.
_BROKEN = re.compile(r"<unk>|▁|\w@@ |\b([^\W\d]{2,20}+(?: [^\W\d]{1,20}+){0,4})(?:,? \1\b){3}")
_REPEATS = re.compile(r"(?i)(\w{1,20})\W*\1\W*\1")
_SHORTCODE = re.compile(r"\[/?(?:vc|et_pb|fusion|av|cs|mk)_\w+")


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


def is_broken_output(text: str, other: str) -> bool:
    """What both sides have, an author wrote."""
    words = text.split()
    repeats = len(set(words)) + 2 <= len(words) and len(set(pairwise(words))) + 3 <= len(words)
    suspect = repeats or "<unk>" in text or "▁" in text or "@@" in text
    return suspect and bool(_BROKEN.search(text)) and not (_BROKEN.search(other) or _REPEATS.search(other))


def are_breadcrumbs(src: str, tgt: str) -> bool:
    """A path through the site, as a line of links or a page's title gives it."""
    return _is_trail(src) and _is_trail(tgt)


def _is_trail(text: str) -> bool:
    if text[-1] in STOPS or not _CRUMB_SIGN.search(text):
        return False
    crumbs = _CRUMB_SIGN.split(text)
    return (
        len(crumbs) > 2
        and (len(crumbs[0].split()) <= 2 or "|" in text or "｜" in text)
        and not re.search("[:：]", crumbs[0])
        and max(map(len, crumbs)) <= LONGEST_CRUMB
    )


def are_contact_details(src: str, tgt: str) -> bool:
    if max(len(src), len(tgt)) > LONGEST_CONTACT:
        return False
    sides = [
        text
        for text in (src, tgt)
        if _DIGIT.search(text) or "@" in text or "ww" in text or "[E" in text or "://" in text
    ]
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
    words = list(filter(None, _NOT_ALPHANUMERIC.split(text)))
    initials = [word[0] for word in words]
    names = sum(map(str.isupper, initials)) + sum(map(str.isdigit, initials))
    if names < ADDRESS_NAMES_SHARE * len(words) or sum(len(word) > 6 and word.islower() for word in words) > 1:
        return False
    numbered = any(_STREET.search(part) and (commas > 1 or _DIGIT.search(part)) for part in text.split(","))
    return numbered or bool(_POSTCODE.search(text)) or bool(commas > 1 and re.search(r"(?:\d[ -]?){8}", text))

"""Scores a site by the page pairs that it is likely to give, and says which sites to leave out."""

import math
import re
from typing import NamedTuple

from bicrawl_lib.fetch.addresses import is_private

# What a page on the smaller side is worth without a twin. An index holds only part of a site, so a page under a
# language's marker often has a twin that it missed. Judged, not fitted: there is no labelled index to fit them on.
MARKED_PAGE = 0.5
UNMARKED_PAGE = 0.25
# A page that has the rarer language beside the other is most often the rarer one's, outweighed by its menus.
MIXED_PAGE = 0.1
# Nor can an index tell those menus from a translation on the same page, so all such pages earn less than one twin.
MIXED_BONUS, MIXED_PAGES_FOR_HALF = 0.5, 100
LONE_PAGE = 0.05

# The European Union translates into 24.
MOST_LANGUAGES = 24
# A language counts from this share of the pair's smaller side on. Less is an identifier's noise.
LANGUAGE_SHARE = 0.1
MOST_HOSTS = 200

# Anyone may publish on these, so that two languages are seldom two versions of one text.
_PLATFORM_NAMES = """airbnb alibaba aliexpress amazon archive baidu bilibili blogger blogspot booking csdn dailymotion
douban ebay etsy fandom flickr github gitlab glosbe google issuu lazada linguee medium quora reverso scribd shopee
slideshare soundcloud spotify stackexchange stackoverflow taobao tripadvisor tumblr vimeo wikibooks wikidata wikihow
wikimedia wikinews wikipedia wikiquote wikisource wikivoyage wikiwand wiktionary wordpress zhihu"""
_PLATFORMS = frozenset(_PLATFORM_NAMES.split())
_SOCIAL_NAMES = """facebook.com fb.com twitter.com x.com instagram.com threads.net linkedin.com youtube.com tiktok.com
douyin.com weibo.com weibo.cn pinterest.com reddit.com t.me telegram.me vk.com ok.ru bsky.app snapchat.com twitch.tv"""
_SOCIAL = frozenset(_SOCIAL_NAMES.split())
_COMMERCIAL = re.compile(r"([^.]+)\.(?:com|org|net|(?:com?\.)?[a-z]{2})")
# Universities and governments have hundreds of hosts, all their own.
_INSTITUTION = re.compile(r"(?:^|\.)(?:edu|ac|gov|go|gob|gouv|gc|int|mil|europa)(?:\.[a-z]{2})?$")


class Side(NamedTuple):
    """A site's pages in one language."""

    pages: int
    marked: int  # their URLs name the language
    mixed: int  # they have the pair's other language too


def score(rarer: Side, other: Side, twins: int) -> float:
    small, large = sorted((rarer, other))
    mixed = rarer.mixed + other.mixed
    # Markers on the larger side say little of the smaller: all of a site may lie under /en/.
    marked = max(twins, small.marked, large.marked * small.pages / max(large.pages, 1))
    few, many = sorted((rarer.pages, max(other.pages - (1 - MIXED_PAGE) * other.mixed, 0)))
    balance = math.sqrt(few / max(many, 1))
    return (
        twins
        + MARKED_PAGE * (marked - twins)
        + UNMARKED_PAGE * balance * max(few - marked, 0)
        + MIXED_BONUS * mixed / (mixed + MIXED_PAGES_FOR_HALF)
    )


def score_of_one_side(side: Side) -> float:
    """For an index of one language. A marker shows that the site has other versions; size alone shows little."""
    return MARKED_PAGE * side.marked + LONE_PAGE * math.sqrt(side.pages - side.marked)


def reason_to_leave_out(site: str, hosts: int, languages: int) -> str:
    """Why a site is left out; empty if it isn't."""
    name = _COMMERCIAL.fullmatch(site)
    if is_private(site):
        return "private address"
    if site in _SOCIAL:
        return "social network"
    if (name and name[1] in _PLATFORMS) or (hosts > MOST_HOSTS and not _INSTITUTION.search(site)):
        return "platform"
    return "many languages" if languages > MOST_LANGUAGES else ""

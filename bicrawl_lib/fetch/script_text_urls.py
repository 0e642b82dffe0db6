"""The URL of a text that scripts keep, which has none of its own: a page's or a file's, with a fragment."""

import re
from typing import Literal, NamedTuple

from bicrawl_lib.fetch.responses import OWN_HEADERS

# Our own header, on a response that is to be read as a version. It holds the fragment.
VERSION = f"{OWN_HEADERS}version"
_FRAGMENT = re.compile(r"(keys|switch)=(.+)")


class Version(NamedTuple):
    """`#keys=km` is one language of the dictionaries there. `#switch=km` is the page once its switch has been used."""

    way: Literal["keys", "switch"]
    tag: str  # the language, as the site spells it

    def __str__(self) -> str:
        return f"{self.way}={self.tag}"

    def of(self, url: str) -> str:
        return f"{url.partition('#')[0]}#{self}"


def is_dictionary(url: str) -> bool:
    return "#keys=" in url


def version_in(url_or_fragment: str) -> Version | None:
    found = _FRAGMENT.fullmatch(url_or_fragment.rpartition("#")[2])
    return Version("keys" if found[1] == "keys" else "switch", found[2]) if found else None

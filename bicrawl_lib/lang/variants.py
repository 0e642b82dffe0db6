"""Which script and which country's usage a page is in, and whether a pair asks for those."""

import re
from functools import lru_cache

from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.languages import particulars
from bicrawl_lib.lang.languages.codes import Tag, from_code
from bicrawl_lib.lang.scripts import runs_of

# More of a page than this tells no more about its script.
SAMPLE_LETTERS = 4000


def page_variant(language: str, text: str, marker: str = "", declared: str = "") -> str | None:
    """Such as "CA", "Latn" or "Hant-TW". `marker` is its URL's, and `declared` its lang attribute."""
    script = _script(language, text[:SAMPLE_LETTERS])
    for claim in (marker, declared):
        region = _region(language, claim)
        # Templates keep their lang attribute when the text changes script.
        if region and suits(language, script, region):
            return Tag(language, script, region).variant
    return script


def suits(language: str, variant: str | None, asked: str | None) -> bool:
    """Whether a page's variant is the one that a pair asks for. What a page doesn't state suits any."""
    page, pair = Tag.of(language, variant), Tag.of(language, asked)
    scripts = {pair.script} if pair.script else cldr.writings_in(language, pair.region or "")
    if page.script and scripts and page.script not in scripts:
        return False
    if not page.region or not pair.region or page.region == pair.region:
        return True
    return cldr.wider_region(language, page.region) == pair.region or (
        cldr.wider_region(language, pair.region) == page.region
    )


def _script(language: str, text: str) -> str | None:
    if tell := particulars(language).script_of:
        return tell(text)
    usual = cldr.writings(language)
    if len(usual) == 1:
        return None
    letters = {script: sum(map(len, runs_of(cldr.unicode_scripts(script)).findall(text))) for script in usual}
    # Latin letters turn up in the text of any script.
    best = max(usual, key=lambda script: letters[script] * (1 if script == "Latn" else 3))
    return best if letters[best] else None


@lru_cache(1000)
def _region(language: str, claim: str) -> str | None:
    subtags = re.findall(r"[a-z]+|\d{3}", claim.lower())
    others = [subtag for subtag in subtags if (tag := from_code(subtag)) is None or tag.language != language]
    if len(others) < len(subtags):  # fr-ca, ca-fr, fr-fr
        regions = [subtag.upper().replace("UK", "GB") for subtag in others or subtags[1:]]
        return next(filter(cldr.is_region, regions), None)
    alone = "".join(subtags).upper()  # /tw/, /br/
    return alone if cldr.standing(language, alone) >= 1 else None

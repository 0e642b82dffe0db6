"""`bicrawl languages`."""

import json
import re
from typing import Annotated

import typer

from bicrawl_lib.errors import BicrawlError

_HAS = {"dictionary": "dictionary", "distilled": "distilled words", "none": "none"}
_NOTE = """
Word test: the share of held-out sentences whose English translation these words alone rank first among 100, or - if
no test text was at hand. Tatoeba's sentences are short, and harder than TICO-19's. Mining finds far more, as it also
uses order, lengths, names and numbers.
Any other language with an ISO 639 code has none: it starts from names and numbers, and learns words as it mines."""


def languages(
    names: Annotated[
        list[str] | None,
        typer.Argument(help="Codes or English names. Default: all that have words.", metavar="LANGUAGE"),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the languages, with the words that ship for each and how well those find translations."""
    from bicrawl_lib.alignment.lexicon.support_levels import Service, served
    from bicrawl_lib.lang.languages import name

    codes = [code for typed in names for code in _codes(typed)] if names else sorted(served())
    rows = {code: served().get(code, Service()) for code in codes}
    if as_json:
        print(json.dumps([{"code": code, "name": name(code), **row._asdict()} for code, row in rows.items()], indent=1))
        return
    print(f"{'Code':6}{'Language':22}{'Has':17}{'Words':>7}  Word test")
    for code, row in rows.items():
        figure = "-" if row.found is None else f"{row.found:.0%} ({row.measured_on})"
        print(f"{code:6}{name(code):21} {_HAS[row.kind]:17}{row.words:7,}  {figure}")
    print(_NOTE)


def _codes(typed: str) -> list[str]:
    """Of one language, or of a pair."""
    from bicrawl_lib.lang.languages import Pair
    from bicrawl_lib.lang.languages.codes import from_spelling

    # A script or a country, as in sr-Latn and pt-BR, changes nothing here.
    if tag := from_spelling(re.sub(r"(?<=[a-z])(?:[-_][A-Z][A-Za-z]{1,3})+$", "", typed)):
        return [tag.language]
    try:
        pair = Pair.parse(typed)
    except BicrawlError:
        raise BicrawlError(f"Unknown language {typed!r}. Give its ISO 639 code or its English name.") from None
    return [pair.src, pair.tgt]

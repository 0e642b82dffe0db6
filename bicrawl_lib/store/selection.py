"""What an export takes: the user's options, and the conditions that they make in SQL."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple, Self

from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.languages.codes import Tag
from bicrawl_lib.lang.variants import suits
from bicrawl_lib.message_wording import flag
from bicrawl_lib.store.database import Database

# A real has digits that were never meant.
SCORE = "round(score * 10000::float) / 10000"
MOMENT = """to_char(crawled_at, 'YYYY-MM-DD"T"HH24:MI:SS"Z"')"""
# CC-BY stands for each of its versions, but not for CC-BY-NC.
_LICENSED = "ARRAY[lower({0}), regexp_replace(lower({0}), '-[0-9.]+$', '')] && %(licence)s::text[]"
# Beside /fr-ca/, a site's /fr/ is not Canadian.
_OUTRANKED = """page_pair_id NOT IN (
    SELECT vague.id FROM page_pairs vague JOIN page_pairs exact USING ({other}_id, pair)
    JOIN pages a ON a.id = vague.{side}_id JOIN pages b ON b.id = exact.{side}_id
    WHERE pair = %(pair)s AND NOT exact.retired AND b.variant = ANY(%({side}_exact)s::text[])
      AND coalesce(a.variant, '') <> ALL(%({side}_exact)s::text[]))"""


@dataclass(frozen=True)
class Selection:
    """Each field is the option of `export` that has its name."""

    min_score: float | None = None
    site: list[str] | None = None
    min_length: int | None = None
    max_length: int | None = None
    licence: list[str] | None = None
    script: str | None = None
    machine_translated: bool = False
    all_ocr: bool = False
    keep_filler: bool = False
    exclude: list[Path] | None = None
    since: int | None = None
    sample: int | None = None
    split: bool = False
    held_out: int | None = None
    mask: bool = False
    reading_order: bool = False

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        """Of an export's checked options. A `since` that is a cursor's name selects nothing."""
        given = {field.name: options[field.name] for field in fields(cls) if field.name in options}
        since = given.get("since", "")
        given["since"] = int(since) if since.isdecimal() else None
        given["script"] = str(given.get("script", "")) or None
        return cls(**given)

    def __str__(self) -> str:
        words = []
        for field in fields(self):
            name, value = flag(field.name), getattr(self, field.name)
            if value is True:
                words.append(name)
            elif value is not field.default:
                for one in value if isinstance(value, list) else [value]:
                    words += [name, one.name if isinstance(one, Path) else str(one)]
        return shlex.join(words)

    def fits(self, *texts: str) -> bool:
        """Whether all have a length that it takes."""
        return all((self.min_length or 0) <= len(text) <= (self.max_length or len(text)) for text in texts)


class Conditions(NamedTuple):
    """A selection in SQL."""

    pages: str  # on the columns of the view open_page_pairs
    sentences: str  # those, and the conditions on `score`, `ocr`, `src` and `tgt`
    parameters: dict[str, object]


def _suitable_variants(db: Database, language: str, asked: str) -> list[str]:
    sql = "SELECT DISTINCT variant FROM pages WHERE language = %(language)s AND variant IS NOT NULL"
    return [variant for variant in db.column(sql, language=language) if suits(language, variant, asked)]


def _common(selection: Selection, *licences: str) -> tuple[list[str], dict[str, object]]:
    names = [name.lower() for name in selection.licence or ()]
    clauses = [_LICENSED.format(column) for column in licences if names]
    clauses += ["site = ANY(%(site)s)"] if selection.site else []
    clauses += ["script = %(script)s"] if selection.script else []
    clauses += [] if selection.machine_translated else ["NOT machine_translated"]
    return clauses, vars(selection) | {"licence": names + ["-".join(name.split()) for name in names]}


def of_pairs(db: Database, selection: Selection, held: Pair, asked: Pair, least: float) -> Conditions:
    """`asked` is the home's pair `held`, perhaps narrowed to variants. No sentence pair may score under `least`."""
    pages, parameters = _common(selection, "src_licence", "tgt_licence")
    pages.append("pair = %(pair)s")
    parameters |= {"pair": str(held), "least": least, "src_lang": asked.tags[0], "tgt_lang": asked.tags[1]}
    for side, other, language, variant in (
        ("src", "tgt", asked.src, asked.src_variant),
        ("tgt", "src", asked.tgt, asked.tgt_variant),
    ):
        if variant:
            suitable = parameters[f"{side}_variants"] = _suitable_variants(db, language, variant)
            pages.append(f"({side}_variant IS NULL OR {side}_variant = ANY(%({side}_variants)s::text[]))")
            if region := Tag.of(language, variant).region:
                parameters[f"{side}_exact"] = [name for name in suitable if Tag.of(language, name).region == region]
                pages.append(_OUTRANKED.format(side=side, other=other))
    sentences = [*pages, "score >= %(least)s::real"]
    sentences += [] if selection.all_ocr else ["ocr <> 'doubtful'"]
    sentences += ["least(length(src), length(tgt)) >= %(min_length)s"] if selection.min_length else []
    sentences += ["greatest(length(src), length(tgt)) <= %(max_length)s"] if selection.max_length else []
    return Conditions(" AND ".join(pages), " AND ".join(sentences), parameters)


def of_language(db: Database, selection: Selection, tag: Tag) -> tuple[str, dict[str, object]]:
    """The same for single pages: conditions on their columns and on `site`, and the parameters of those."""
    clauses, parameters = _common(selection, "licence")
    clauses.append("(language = %(language)s OR %(language)s = ANY(holds))")
    if tag.variant:
        parameters["variants"] = _suitable_variants(db, tag.language, tag.variant)
        clauses.append("(variant IS NULL OR variant = ANY(%(variants)s::text[]))")
    return " AND ".join(clauses), parameters | {"language": tag.language}

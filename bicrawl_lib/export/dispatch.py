"""From an export's kind and options to the code that writes it, once for each language pair."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.export import crawl_records, options
from bicrawl_lib.export.card import DataCard
from bicrawl_lib.export.formats import Format
from bicrawl_lib.export.job import Job, Tally, asked_pair
from bicrawl_lib.export.output import Output
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.settings import Settings
from bicrawl_lib.store.database import Database
from bicrawl_lib.store.selection import Selection

FEWEST_PAIRS_OF_A_TERM = 3


def export(
    db: Database, settings: Settings, kind: str, path: Path | None, pairs: Sequence[str], given: Mapping[str, Any]
) -> list[Tally]:
    """Each of several pairs gets its own files: corpus.tsv becomes corpus.km-en.tsv."""
    its, given = options.kind_named(kind), dict(given)
    format = given.pop("format", None)
    chosen = options.checked(given, its.options)
    asked = list(dict.fromkeys(asked_pair(settings, pair) for pair in pairs))
    if kind == "warc":
        crawl_records.warc(db, settings.wanted, chosen.get("site"), asked, path)
        return []
    whole_pages = kind == "documents" and "paragraphs" not in chosen
    output = Output.choose(path, format, (Format.JSONL, Format.PARQUET) if whole_pages else its.formats)
    if len(asked) < 2:
        return [_one(db, settings, kind, output, asked[0] if asked else None, chosen)]
    if output.is_file:
        return [_one(db, settings, kind, output.for_pair(pair), pair, chosen) for pair in asked]
    if output.format not in (Format.TSV, Format.JSONL):
        raise BicrawlError(f"As {output.format}, each pair needs a file. Give a name, like -o corpus.{output.format}.")
    return [_one(db, settings, kind, output, pair, chosen) for pair in asked]


def _one(
    db: Database, settings: Settings, kind: str, output: Output, pair: Pair | None, chosen: dict[str, Any]
) -> Tally:
    selection, card = Selection.of(chosen), DataCard(chosen["card"]) if "card" in chosen else None
    if kind == "monolingual":
        from bicrawl_lib.export import monolingual

        tag, pair = monolingual.choose(settings, chosen["language"], str(pair) if pair else None)
        return monolingual.write(Job(db, settings, pair, selection, output), tag, card)
    if kind == "pages":  # the setting is about sentence pairs
        selection = replace(selection, min_score=selection.min_score or 0)
    job = Job(db, settings, pair or settings.chosen_pair(None), selection, output)
    if kind == "sentences":
        from bicrawl_lib.export import sentences

        with sentences.following(job, chosen.get("since")) as cursor:
            return sentences.write(job, card, cursor)
    if kind == "documents":
        from bicrawl_lib.export import documents

        return documents.write(job, card, paragraphs="paragraphs" in chosen)
    if kind == "terms":
        from bicrawl_lib.export import terms

        return terms.write(job, chosen.get("min_count", FEWEST_PAIRS_OF_A_TERM))
    return crawl_records.page_pairs(job) if kind == "pages" else crawl_records.sites(job)

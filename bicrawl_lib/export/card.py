"""The data card: what an export holds and how it was made, as Markdown that the Hugging Face Hub reads."""

import json
import os
import re
from collections import Counter
from datetime import UTC, datetime
from glob import escape
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from bicrawl_lib.corpus import review
from bicrawl_lib.export.formats import Format
from bicrawl_lib.export.job import Job
from bicrawl_lib.safe_text import one_line
from bicrawl_lib.store import exports

_HUB_SPLITS = {None: "train", "train": "train", "dev": "validation", "test": "test"}
_HUB_TYPES = {str: "string", int: "int64", float: "float64"}


def _table(heading: str, unit: str, counts: Counter[str]) -> list[str]:
    inert = {name: re.sub(r"[\\`*<\[|]", r"\\\g<0>", one_line(name)) for name in counts}
    rows = [f"| {inert[name]} | {n:,} |" for name, n in counts.most_common()]
    return ["", f"| {heading} | {unit} |", "|---|---:|", *rows]


def _loading(job: Job, card: Path) -> dict[str, object]:
    """What `datasets.load_dataset` needs to load the card's folder."""
    format, columns = job.output.format, job.tally.columns
    files = [
        {"split": _HUB_SPLITS[part], "path": escape(Path(os.path.relpath(path, card.parent)).as_posix())}
        for part in job.parts
        if job.tally.parts[part]  # it refuses an empty split
        for path in job.output.paths(job.pair, part)
        if path
    ]
    if not (files and job.output.is_file and format in (Format.TSV, Format.CSV, Format.JSONL, Format.PARQUET)):
        return {}
    config: dict[str, object] = {"config_name": "default", "data_files": files}
    if format in (Format.TSV, Format.CSV):
        config["na_filter"] = False
    if format is Format.TSV:
        config |= {"sep": "\t", "column_names": list(columns), "quoting": 3}
    if format is Format.PARQUET or not _HUB_TYPES.keys() >= set(columns.values()):
        return {"configs": [config]}
    # Or an id that happens to be all digits is read as a number.
    features = [{"name": name, "dtype": _HUB_TYPES[kind]} for name, kind in columns.items()]
    return {"configs": [config], "dataset_info": {"features": features}}


def _precision(job: Job) -> str:
    """Review draws from the corpus, so it says nothing of a selection that takes more than that."""
    if job.least < job.settings.min_score or job.selection.machine_translated:
        return "not measured, as the selection holds pairs that review does not draw from"
    sample = review.sample(job.db, str(job.held))
    selected = exports.selected(job.db, job.conditions, [mark.id for mark in sample.marks])
    return str(
        sample._replace(marks=[mark for mark in sample.marks if mark.id in selected]).precision() or "not measured"
    )


class DataCard(NamedTuple):
    path: Path

    def render(self, job: Job) -> str:
        return _render(job, self.path)


def _render(job: Job, path: Path) -> str:
    tally, selection, unit = job.tally, job.selection, f"{job.tally.row.capitalize()}s"
    sites: Counter[str] = Counter()
    licences: Counter[str] = Counter()
    for (site, *declared), n in tally.origins.items():
        if site:  # a retired pair has none
            sites[site] += n
            licences[" and ".join(dict.fromkeys(name or "none declared" for name in declared))] += n
    header = {
        "language": [tally.language] if tally.language else [job.pair.src, job.pair.tgt],
        "task_categories": ["text-generation" if tally.language else "translation"],
    } | _loading(job, path)
    lines = [
        "---",
        *(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in header.items()),
        "---",
        f"# {tally.language or job.pair} {'sentence pair' if tally.row == 'pair' else tally.row}s from the web",
        "",
        f"- {unit}: {sites.total():,}",
        f"- Sites: {len(sites):,}",
    ]
    if not tally.language:
        lines.append(f"- Precision: {_precision(job)}")
    lines += [
        f"- Made by bicrawl {version('bicrawl')} on {datetime.now(UTC):%Y-%m-%d}, after round {tally.last_round}",
        f"- Selection: `{str(selection) or 'all'}`",
        f"- Settings: `pair = {job.held}`, `min_score = {job.settings.min_score}`",
    ]
    if tally.filler:
        lines.append(f"- Left out for differing from three others only in numbers and names: {tally.filler:,}")
    if selection.exclude:
        lines.append(f"- Excluded for sharing a sentence with a benchmark: {tally.excluded:,}")
    if tally.split_by:
        lines += ["", "## Splits", "", f"They share no {tally.split_by} and no sentence."]
        lines += _table("Split", unit, Counter({str(part): n for part, n in tally.parts.items()}))
    lines += [
        "",
        "## Licences",
        "",
        "The text belongs to its authors. These are the licences that their pages declare.",
    ]
    lines += [*_table("Licence", unit, licences), "", "## Sites", *_table("Site", unit, sites), ""]
    return "\n".join(lines)

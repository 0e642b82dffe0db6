"""The data card: what an export holds and how it was made, as Markdown that the Hugging Face Hub reads."""

import json
import os
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from glob import escape
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from bicrawl_lib.corpus import review
from bicrawl_lib.export.formats import Format
from bicrawl_lib.export.job import Job
from bicrawl_lib.safe_text import one_line
from bicrawl_lib.store import exports

_HUB_SPLITS = {None: "train", "train": "train", "dev": "validation", "test": "test"}
# Each export's section ends in a comment with its part of the header, so that a later export can keep it.
_SECTION = re.compile(r"(?s)(.*?)\n<!-- bicrawl (\{[^\n]*\}) -->\n")
_ANGLE = r"\u003e"
_HUB_TYPES = {str: "string", int: "int64", float: "float64"}


def inert(text: str) -> str:
    """As Markdown that shows it as it is."""
    return re.sub(r"[\\`*<\[|]", r"\\\g<0>", one_line(text))


def table(heading: str, unit: str, counts: Counter[str]) -> list[str]:
    rows = [f"| {inert(name)} | {n:,} |" for name, n in counts.most_common()]
    return ["", f"| {heading} | {unit} |", "|---|---:|", *rows]


def loading(files: Mapping[str | None, str], format: Format, columns: Mapping[str, Any]) -> dict[str, Any]:
    """What `datasets.load_dataset` needs to load these files, given by split and from the card's folder."""
    if not (files and format in (Format.TSV, Format.CSV, Format.JSONL, Format.PARQUET)):
        return {}
    config: dict[str, Any] = {
        "data_files": [{"split": _HUB_SPLITS[part], "path": escape(files[part])} for part in files]
    }
    if format in (Format.TSV, Format.CSV):
        config["na_filter"] = False
    if format is Format.TSV:
        config |= {"sep": "\t", "column_names": list(columns), "quoting": 3}
    if format is Format.PARQUET or not _HUB_TYPES.keys() >= set(columns.values()):
        return {"config": config}
    # Or an id that happens to be all digits is read as a number.
    return {"config": config, "features": [{"name": name, "dtype": _HUB_TYPES[kind]} for name, kind in columns.items()]}


def header(parts: Mapping[str, Mapping[str, Any]], **more: object) -> list[str]:
    """For the Hub. Each part is a configuration, with its `language`, its `task` and what `loading` gave."""
    configs = [{"config_name": name, **part["config"]} for name, part in parts.items() if "config" in part]
    infos = [{"config_name": name, "features": part["features"]} for name, part in parts.items() if "features" in part]
    if len(configs) > 1:
        configs[0]["default"] = True
    values = {
        "language": list(dict.fromkeys(code for part in parts.values() for code in part["language"])),
        "task_categories": list(dict.fromkeys(part["task"] for part in parts.values())),
        **more,
        "configs": configs,
        "dataset_info": {"features": infos[0]["features"]} if list(parts) == ["default"] and infos else infos,
    }
    return [
        "---",
        *(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in values.items() if value),
        "---",
    ]


def origins(counts: Counter[tuple[str, ...]], unit: str) -> list[str]:
    """Tables of the licences and the sites, from the rows by site and licences."""
    sites, licences = Counter[str](), Counter[str]()
    for (site, *declared), n in sorted(counts.items()):
        if site:  # a retired pair has none
            sites[site] += n
            licences[" and ".join(dict.fromkeys(name or "none declared" for name in declared))] += n
    lines = [
        "",
        "## Licences",
        "",
        "The text belongs to its authors. These are the licences that they declare.",
    ]
    return [*lines, *table("Licence", unit, licences), "", "## Sites", *table("Site", unit, sites)]


def precision(job: Job) -> str:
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
        """With the sections that the card has for other exports, if their files are not written over."""
        tally = job.tally
        files = {
            part: Path(os.path.relpath(path, self.path.parent)).as_posix()
            for part, (path, *_) in tally.files.items()
            if path and job.output.is_file
        }
        name = "-".join([tally.language or str(job.asked), *[f"{tally.row}s"] * (tally.row != "pair")])
        facts = {
            "name": name,
            "files": list(files.values()),
            "language": [tally.language] if tally.language else [job.asked.src, job.asked.tgt],
            "task": "text-generation" if tally.language else "translation",
        }
        filled = {part: file for part, file in files.items() if tally.parts[part]}  # `datasets` refuses an empty split
        facts |= loading(filled, job.output.format, tally.columns)
        sections = [
            one for one in self._sections() if one[0]["name"] != name and not {*one[0]["files"]} & {*files.values()}
        ]
        sections.append((facts, _section(job)))
        parts = {its["name"] if len(sections) > 1 else "default": its for its, _ in sections}
        marked = (f"{text}\n<!-- bicrawl {json.dumps(its).replace('>', _ANGLE)} -->\n" for its, text in sections)
        return "\n".join([*header(parts), *marked])

    def _sections(self) -> list[tuple[dict[str, Any], str]]:
        with suppress(OSError, ValueError):
            body = self.path.read_text(encoding="utf-8").partition("\n---\n")[2] if self.path.is_file() else ""
            return [(json.loads(facts), text.lstrip("\n")) for text, facts in _SECTION.findall(body)]
        return []


def _section(job: Job) -> str:
    tally, selection, unit = job.tally, job.selection, f"{job.tally.row.capitalize()}s"
    sourced = {origin: n for origin, n in tally.origins.items() if origin[0]}
    lines = [
        f"# {tally.language or job.asked} {'sentence pair' if tally.row == 'pair' else tally.row}s from the web",
        "",
        f"- {unit}: {sum(sourced.values()):,}",
        f"- Sites: {len({site for site, *_ in sourced}):,}",
    ]
    if not tally.language:
        lines.append(f"- Precision: {precision(job)}")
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
        lines += table("Split", unit, Counter({str(part): n for part, n in tally.parts.items()}))
    return "\n".join([*lines, *origins(tally.origins, unit), ""])

"""A release's card. It is made only from what was stored with the release, so it is the same each time."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import get_type_hints

from bicrawl_lib.export import card
from bicrawl_lib.export.formats import Format
from bicrawl_lib.safe_text import one_line
from bicrawl_lib.store.releases import Origin, Release, ReleasedRow

MADE_BY = "Released with bicrawl"
_ON_THE_HUB = re.compile(r"cc0-1\.0|cc-by(-nc)?(-sa|-nd)?-[1-4]\.[05]")


def _licences(origins: Sequence[Origin]) -> list[str]:
    declared = {name.lower() for origin in origins for name in (origin.src_licence, origin.tgt_licence)}
    return sorted({name if _ON_THE_HUB.fullmatch(name) else "other" if name else "unknown" for name in declared})


def _citation(release: Release, title: str) -> list[str]:
    facts = release.facts
    fields = {
        "title": title,
        "author": facts["author"],
        "year": f"{release.created_at:%Y}",
        "version": release.name,
        "note": f"Release {release.name} of {release.created_at:%Y-%m-%d}, mined with bicrawl {facts['bicrawl']}",
    }
    plain = {
        name: re.sub(r"[&%$#_]", r"\\\g<0>", re.sub(r"[{}\\`]", "", one_line(text))) for name, text in fields.items()
    }
    lines = [f"  {name} = {{{text}}}," for name, text in plain.items() if text]
    return ["```bibtex", f"@misc{{{'_'.join(facts['pairs'])}_{release.name},", *lines, "}", "```"]


def render(
    release: Release,
    origins: Sequence[Origin],
    format: Format,
    files: Mapping[tuple[str, str], str],
    sums: Mapping[str, str],
) -> str:
    """`files` are by pair and split, and `sums` their SHA-256."""
    facts, sizes, by_origin = release.facts, Counter[tuple[str, str]](), Counter[tuple[str, ...]]()
    for origin in origins:
        sizes[origin.pair, origin.split] += origin.rows
        by_origin[origin.site, origin.src_licence, origin.tgt_licence] += origin.rows
    title, parts = facts["title"] or f"Sentence pairs in {', '.join(facts['pairs'])}", {}
    for pair, its in facts["pairs"].items():
        filled: dict[str | None, str] = {split: files[pair, split] for split in its["rows"] if sizes[pair, split]}
        loading = card.loading(filled, format, get_type_hints(ReleasedRow))
        parts[pair] = {"language": [tag.split("-")[0] for tag in its["tags"]], "task": "translation"} | loading
    lines = [
        *card.header(parts, pretty_name=one_line(title), license=_licences(origins)),
        f"# {card.inert(title)}, release {release.name}",
        "",
        f"{MADE_BY} {facts['bicrawl']} on {release.created_at:%Y-%m-%d}, after round {facts['round']}.",
    ]
    if release.withdrawn:
        lines.append(f"Since then, {release.withdrawn:,} rows have left it by a takedown or an opt-out.")
    lines += ["", "| Pair | Train | Dev | Test | Sites | Precision |", "|---|---:|---:|---:|---:|---|"]
    for pair, its in facts["pairs"].items():
        sites = len({origin.site for origin in origins if origin.pair == pair})
        lines.append(
            f"| {pair} | {' | '.join(f'{sizes[pair, s]:,}' for s in its['rows'])} | {sites:,} | {its['precision']} |"
        )
    lines += ["", "## What was left out", "", f"- Selection: `{facts['selection'] or 'all'}`"]
    lines.append(f"- Pairs that score under {facts['min_score']}, that a person rejected, or whose pages opt out")
    for pair, its in facts["pairs"].items():
        lines.append(f"- {pair}: what would have the splits share a {its['split_by']} or a sentence")
        if its["filler"]:
            lines.append(f"- {pair}: {its['filler']:,} pairs that differ from others only in numbers and names")
        if facts["excluded"]:
            lines.append(f"- {pair}: {its['excluded']:,} pairs that share a sentence, or nearly, with these files")
    lines += [f"  - {card.inert(name)}{f', SHA-256 `{digest}`' * bool(digest)}" for name, digest in facts["excluded"]]
    lines += ["", "## Citation", "", *_citation(release, title)]
    lines += ["", "## Files", "", "| File | SHA-256 |", "|---|---|", *(f"| {n} | `{sums[n]}` |" for n in sums)]
    return "\n".join([*lines, *card.origins(by_origin, "Pairs"), ""])

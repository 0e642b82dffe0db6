"""`bicrawl release`: fixed corpora that can be cited."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bicrawl_lib.cli.export import tell_if_short, with_options
from bicrawl_lib.cli.options import DatabaseUrl, Home, opened
from bicrawl_lib.export.options import OF_RELEASES, RELEASE_FORMATS
from bicrawl_lib.export.output import shown
from bicrawl_lib.safe_text import one_line

if TYPE_CHECKING:
    from bicrawl_lib.store.releases import Release

app = typer.Typer(help="Fix the corpus under a name, to publish and cite.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="The release's name, like v1.0.")]


def _size(release: "Release") -> str:
    gone = f", after {release.withdrawn:,} left by a takedown or an opt-out" * bool(release.withdrawn)
    return f"{release.rows:,} pairs in {', '.join(release.facts['pairs'])}{gone}"


@app.command()
@with_options(OF_RELEASES)
def create(
    name: Name,
    title: Annotated[str, typer.Option(help="The corpus's title, for its card and citation.", metavar="TEXT")] = "",
    author: Annotated[str, typer.Option(help="Its authors, like 'Sok, Dara and Li, Wei'.", metavar="NAMES")] = "",
    *,
    home: Home = None,
    database: DatabaseUrl = None,
    **selection: Any,
) -> None:
    """Fix the selected pairs of every language pair, in train, dev and test sets."""
    from bicrawl_lib.cli.summary import command

    with opened(home, database) as corpus:
        release = corpus.create_release(name, title=title, author=author, **selection)
    print(f"Made the release {name}, with {_size(release)}.")
    for pair, facts in release.facts["pairs"].items():
        print(f"  {pair}: {', '.join(f'{n:,} {split}' for split, n in facts['rows'].items())}")
        tell_if_short(facts["rows"], selection["held_out"])
    print(f"Next: {command(corpus.settings, f'release export {name} -o {name}')}", file=sys.stderr)


@app.command("list")
def list_(home: Home = None, database: DatabaseUrl = None) -> None:
    """Print each release with its date, size and selection."""
    with opened(home, database) as corpus:
        for release in corpus.releases():
            selection = one_line(release.facts["selection"])
            print(release.name, f"{release.created_at:%Y-%m-%d}", _size(release), selection, sep="\t")


@app.command()
def export(
    name: Name,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder, or a bucket's URL.", metavar="DIR")],
    format: Annotated[str, typer.Option(help=f"One of {', '.join(RELEASE_FORMATS)}.", metavar="FORMAT")] = "jsonl",
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Write its files, their checksums and its card, as a folder that the Hugging Face Hub takes."""
    with opened(home, database) as corpus:
        release = corpus.export_release(name, output, format)
    print(f"Wrote {name} to {shown(output)}: {_size(release)}.", file=sys.stderr)


@app.command()
def diff(
    old: Annotated[str, typer.Argument(help="The earlier release.")],
    new: Annotated[str, typer.Argument(help="The later one.")],
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Print how many pairs were added, changed and removed, by site."""
    with opened(home, database) as corpus:
        changes = corpus.diff_releases(old, new)
    totals = (sum(getattr(one, name) for one in changes) for name in ("added", "changed", "removed"))
    for row in [("pair", "site", "added", "changed", "removed"), *changes, ("all", "all", *totals)]:
        print(*row, sep="\t")


@app.command()
def delete(
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Don't ask first.")] = False,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Delete a release. The corpus and its splits stay as they are."""
    with opened(home, database) as corpus:
        if not yes and name in [release.name for release in corpus.releases()]:
            typer.confirm(f"Delete {name}? It can't be made again.", abort=True, err=True)
        corpus.delete_release(name)
    print(f"Deleted the release {name}.")

"""The commands that look after a home's data: `backup`, `restore` and `forget`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from bicrawl_lib.cli.options import DatabaseUrl, Home, opened


def backup(
    file: Annotated[Path, typer.Argument(help="The file to write, like corpus-backup.zip.")],
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Save the whole home in one file, also while it crawls. The database's and the proxy's URLs are left out."""
    with opened(home, database) as corpus:
        corpus.backup(file)
    print(f"Saved {corpus.settings.home} to {file}.", file=sys.stderr)


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `bicrawl backup` wrote.")],
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Load a backup into a new home, or with --database onto your own server."""
    from bicrawl_lib.api import Corpus

    with Corpus.from_backup(file, home, database=database) as corpus:
        advice = "If it crawled through a proxy, set that again."
        print(f"Restored {file} into {corpus.settings.home}. {advice}", file=sys.stderr)


def forget(
    site: Annotated[str, typer.Argument(help="A domain, or any URL of the site.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Don't ask first.")] = False,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Delete a site's pages and the pairs that only it gave, and blacklist it for good."""
    with opened(home, database) as corpus:
        if not yes:
            sites, has = corpus.forget(site, dry_run=True)
            what = " and ".join(found.name for found in sites)
            question = f"Delete all of {what} ({has.pages:,} pages, {has.pairs:,} pairs) and blacklist it for good?"
            typer.confirm(question, abort=True, err=True)
        print("Deleting. If a round is at work, this waits for its crawlers to finish.", file=sys.stderr)
        sites, had = corpus.forget(site)
    name, *others = [found.name for found in sites]
    print(f"{name} is blacklisted for good. Deleted {had.pages:,} pages and {had.pairs:,} pairs.")
    if others:
        print(f"That includes its other domains: {', '.join(others)}.")
    if had.shared_pairs:
        print(f"{had.shared_pairs:,} pairs stay, as other sites give them too.")
    if had.pages:
        print("Exports and backups made before now still hold its text.")
    else:
        print("This home has no page of that name. If you expected some, check its spelling in `bicrawl export sites`.")

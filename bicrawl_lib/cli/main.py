"""The `bicrawl` command. Each command imports what it needs when it runs, which keeps --help quick."""

import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

from bicrawl_lib.cli import (
    airflow,
    align,
    archives,
    blacklist,
    clean,
    demo,
    discover,
    export,
    languages,
    maintenance,
    pairs,
    preview,
    release,
    reports,
    run,
)
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.process_memory import collect_rarely

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(demo.demo)
app.command()(discover.discover)
app.command()(run.run)
app.command()(reports.status)
app.command()(reports.report)
app.command()(reports.explain)
app.command()(reports.sql)
app.command()(maintenance.backup)
app.command()(maintenance.restore)
app.command()(maintenance.forget)
app.add_typer(export.app, name="export")
app.add_typer(release.app, name="release")
app.command()(align.align)
app.command()(clean.clean)
app.command("import")(archives.import_)
app.command()(run.remine)
app.command()(languages.languages)
app.command()(preview.preview)
app.add_typer(pairs.app, name="pairs")
app.add_typer(blacklist.app, name="blacklist")
app.add_typer(airflow.app)


# The others need PostgreSQL on a Unix socket, file locks and fork.
ON_WINDOWS = ("align", "languages")
NEEDS_WSL = "This needs Linux or macOS. On Windows, run bicrawl in WSL: https://learn.microsoft.com/windows/wsl/install"


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"bicrawl {version('bicrawl')}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    _: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    """Find bilingual websites, keep crawling them, and mine a corpus of sentence pairs. Start with `bicrawl demo`."""
    if sys.platform == "win32" and context.invoked_subcommand not in ON_WINDOWS:
        raise BicrawlError(NEEDS_WSL)


def _message(error: Exception) -> str | None:
    """One line for an error that is no fault of bicrawl's own."""
    if isinstance(error, BicrawlError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
    if type(error).__module__.startswith(("sqlalchemy", "psycopg")):
        from bicrawl_lib.store.database import cause_of

        return f"The database failed: {cause_of(error)}."
    return None


def main() -> None:
    # A process for each bucket already uses every core, and NumPy's own threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    collect_rarely()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as cleanly as on Ctrl-C
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal that isn't UTF-8 can't show every text
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="bicrawl")
    except Exception as error:
        message = _message(error)
        if message is None or os.environ.get("BICRAWL_TRACEBACK"):
            raise
        sys.exit("Error: " + "".join(c if c.isprintable() else " " for c in message))
    finally:
        gc.freeze()  # or Python would look through all the models for garbage as it ends

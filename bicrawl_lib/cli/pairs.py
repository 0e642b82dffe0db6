"""`bicrawl pairs`: the language pairs of a home."""

from typing import Annotated

import typer

from bicrawl_lib.cli.options import DatabaseUrl, Home

app = typer.Typer(help="See the home's language pairs, or add one.", no_args_is_help=True)


@app.command("list")
def list_(home: Home = None, database: DatabaseUrl = None) -> None:
    """Print each language pair, with its sentence pairs and its bilingual sites."""
    from bicrawl_lib.home import open_home
    from bicrawl_lib.settings import load
    from bicrawl_lib.store import language_pairs

    with open_home(load(home, database=database)) as (db, _):
        for size in language_pairs.sizes(db):
            held = f"{size.sentence_pairs:,} sentence pairs\t{size.bilingual_sites:,} bilingual sites"
            print(size.pair, held if size.started else "waits for the next round", sep="\t")


@app.command()
def add(
    pairs: Annotated[list[str], typer.Argument(help="Two languages, like lo-en.", metavar="PAIR...")],
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Add language pairs. The next round mines the stored pages for them, and fetches what it had passed over."""
    from bicrawl_lib.alignment.lexicon.support_levels import statement
    from bicrawl_lib.home import open_home, remember_pairs
    from bicrawl_lib.lang.languages import Pair
    from bicrawl_lib.rounds.pairs import add as add_pair
    from bicrawl_lib.settings import load
    from bicrawl_lib.store import language_pairs

    parsed = [Pair.parse(text) for text in pairs]
    # The settings file may name the new pair already.
    with open_home(load(home, database=database).holding(())) as (db, settings):
        with db.begin():
            added = [add_pair(db, pair) for pair in parsed]
        remember_pairs(settings.home, language_pairs.names(db))
    for pair, new in zip(parsed, added, strict=True):
        print(
            f"Added {pair}. The next round takes it up. {statement(pair)}"
            if new
            else f"This home holds {pair} already."
        )

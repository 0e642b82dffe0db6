"""`bicrawl pairs`: the language pairs of a home."""

from typing import Annotated

import typer

from bicrawl_lib.cli.options import DatabaseUrl, Home, opened

app = typer.Typer(help="See the home's language pairs, add one or remove one.", no_args_is_help=True)


@app.command("list")
def list_(home: Home = None, database: DatabaseUrl = None) -> None:
    """Print each language pair, with its sentence pairs and its bilingual sites."""
    with opened(home, database) as corpus:
        for size in corpus.pairs():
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
    from bicrawl_lib.lang.languages import Pair

    parsed = [Pair.parse(text) for text in pairs]
    with opened(home, database, pair=()) as corpus:  # the settings file may name the new pair already
        for pair in parsed:
            new = corpus.add_pair(str(pair))
            print(
                f"Added {pair}. The next round takes it up. {statement(pair)}"
                if new
                else f"This home holds {pair} already."
            )


@app.command()
def remove(
    pair: Annotated[str, typer.Argument(help="One of the home's pairs.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Don't ask first.")] = False,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Delete a language pair, with its sentence pairs and their edits. The pages stay."""
    with opened(home, database) as corpus:
        name = str(corpus.settings.chosen_pair(pair))
        if (held := next(size.sentence_pairs for size in corpus.pairs() if size.pair == name)) and not yes:
            typer.confirm(f"Delete {name} with its {held:,} sentence pairs and their edits?", abort=True, err=True)
        corpus.remove_pair(name)
    print(f"Removed {name}.")

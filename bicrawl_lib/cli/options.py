"""What several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from bicrawl_lib.api import Corpus

Home = Annotated[
    Path | None, typer.Option(help="The folder that holds the corpus.", metavar="DIR", show_default="./bicrawl-home")
]
DatabaseUrl = Annotated[
    str | None, typer.Option(help="Use your own PostgreSQL.", metavar="URL", show_default="one inside the home")
]
PairNames = Annotated[
    list[str] | None,
    typer.Option(
        "--pair",
        help="Two languages. Repeat it for more pairs. The home remembers them.",
        metavar="PAIR",
        show_default="zh-en",
    ),
]
OnePair = Annotated[
    str | None, typer.Option("--pair", help="Which of the home's language pairs, if it has several.", metavar="PAIR")
]
FilesPair = Annotated[
    str | None,
    typer.Option(
        "--pair", envvar="BICRAWL_PAIR", help="The two languages.", metavar="PAIR", show_default="those of the files"
    ),
]
WordList = Annotated[Path | None, typer.Option(help="Your own terms: two columns, TSV, CSV or XLSX.", metavar="FILE")]
Proxy = Annotated[str | None, typer.Option(help="Send all requests through this HTTP proxy.", metavar="URL")]
Delay = Annotated[
    float | None, typer.Option(help="Seconds between requests to one host.", metavar="S", show_default="1")
]
Contact = Annotated[
    str | None,
    typer.Option(help="Your e-mail address or URL, so that a site's owner can reach you.", metavar="ADDRESS"),
]
Crawlers = Annotated[int | None, typer.Option(help="Crawlers that work side by side.", metavar="N", show_default="4")]
MaxDistance = Annotated[
    int | None, typer.Option(help="Sites away from a seed; 0 keeps to the seeds' sites.", metavar="N", show_default="2")
]


def opened(home: Path | None, database: str | None, *, create: bool = False, **flags: Any) -> "Corpus":
    from bicrawl_lib.api import Corpus

    return Corpus(home, create=create, database=database, **flags)

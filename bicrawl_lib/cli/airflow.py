"""The commands that run Airflow: `up`, `worker` and `airflow`."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from bicrawl_lib.cli.options import Contact, Crawlers, DatabaseUrl, Delay, Home, MaxDistance, PairNames, Proxy, opened

app = typer.Typer()
Broker = Annotated[
    str | None, typer.Option(envvar="BICRAWL_BROKER", help="The Redis that hands tasks to workers.", metavar="URL")
]


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


@app.command()
def up(
    pair: PairNames = None,
    port: Annotated[
        int | None,
        typer.Option(
            envvar="BICRAWL_PORT",
            min=1,
            max=65535,
            help="The UI's port.",
            metavar="N",
            show_default="8080, or the next",
        ),
    ] = None,
    host: Annotated[
        str,
        typer.Option(envvar="BICRAWL_HOST", help="Listen on this address, for workers elsewhere.", metavar="ADDRESS"),
    ] = "127.0.0.1",
    broker: Broker = None,
    contact: Contact = None,
    delay: Delay = None,
    proxy: Proxy = None,
    crawlers: Crawlers = None,
    max_distance: MaxDistance = None,
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Start Airflow on this home: the UI and the nightly schedule."""
    from bicrawl_lib.airflow import config
    from bicrawl_lib.airflow.up import up

    config.given_secret()
    if broker:
        config.check_broker(broker)
    flags: dict[str, Any] = {"pair": pair, "contact": contact, "delay": delay, "proxy": proxy, "crawlers": crawlers}
    with suppress(KeyboardInterrupt), opened(home, database, create=True, max_distance=max_distance, **flags) as corpus:
        up(corpus, host, port, broker, _say)
    _say("Airflow has stopped.")


@app.command()
def worker(
    api: Annotated[
        str | None, typer.Option(envvar="BICRAWL_API", help="Where `bicrawl up` listens.", metavar="URL")
    ] = None,
    broker: Broker = None,
    database: Annotated[str | None, typer.Option(help="The deployment's PostgreSQL.", metavar="URL")] = None,
    slots: Annotated[
        int, typer.Option(envvar="BICRAWL_SLOTS", min=1, max=1024, help="Tasks to run at a time.", metavar="N")
    ] = 4,
    proxy: Proxy = None,
    home: Annotated[
        Path | None, typer.Option(help="A folder for this worker's logs.", metavar="DIR", show_default="./bicrawl-home")
    ] = None,
) -> None:
    """Run the tasks of a `bicrawl up --broker URL` on this machine. Set BICRAWL_SECRET as it is there."""
    from bicrawl_lib.airflow.worker import work
    from bicrawl_lib.settings import load

    with suppress(KeyboardInterrupt):
        work(load(home, database=database, proxy=proxy), api, broker, slots, _say)
    _say("The worker has stopped.")


@app.command(context_settings={"ignore_unknown_options": True}, no_args_is_help=True)
def airflow(
    args: Annotated[list[str], typer.Argument(help="Like `dags list`. Add -h for Airflow's own help.")],
    home: Home = None,
    database: DatabaseUrl = None,
) -> None:
    """Run Airflow's own command line, set up for this home."""
    from bicrawl_lib.airflow.up import command

    with opened(home, database) as corpus:
        raise typer.Exit(command(corpus, args, os.environ.get("BICRAWL_BROKER")))

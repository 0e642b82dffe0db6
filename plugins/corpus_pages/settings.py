"""Settings: the language pairs, the schedule, and how the crawl behaves."""

import time
from contextlib import suppress
from datetime import timedelta
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from bicrawl_lib.airflow import home_copy
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.settings import Settings
from bicrawl_lib.shared_settings import as_json
from bicrawl_lib.store import deployment

from .download import Filled
from .visits import EDITS, Reading, Visit

LABELS = {
    "schedule": "Schedule",
    "timezone": "Time zone",
    "window": "Window",
    "contact": "Contact",
    "delay": "Delay",
    "timeout": "Timeout",
    "max_distance": "Distance",
}
HELP = {
    "schedule": "Minute, hour, day, month, weekday: “0 1 * * *” starts a crawl each night at one, “off” never.",
    "timezone": "The schedule's, like Asia/Phnom_Penh. Empty: the server's.",
    "window": "How long a crawl may go on, like 6h.",
}
# In one's own Airflow, these belong to the DAG's file.
OF_THE_DAG = ("schedule", "timezone")
# `bicrawl up` looks at its settings file twice a second.
APPLYING_SECONDS = 10

router = APIRouter()


def _typed(value: object) -> str:
    if isinstance(value, timedelta):
        seconds = value.total_seconds()
        unit, length = next(
            (u, n) for u, n in (("d", 86400), ("h", 3600), ("m", 60), ("s", 1)) if n == 1 or not seconds % n
        )
        return f"{seconds / length:g}{unit}"
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def _shown(visit: Visit) -> dict[str, str]:
    names = [name for name in LABELS if not (visit.visitor.corpus.conn_id and name in OF_THE_DAG)]
    return {name: _typed(getattr(visit.settings, name)) for name in names}


@router.get("/settings")
def form(visit: Reading) -> Response:
    fields = [
        (name, LABELS[name], value, HELP.get(name) or Settings.model_fields[name].description)
        for name, value in _shown(visit).items()
    ]
    return visit.page("settings", sizes=visit.corpus.pairs(), fields=fields)


def _value(name: str, text: str) -> object:
    """As a settings file would have it."""
    with suppress(ValueError):
        if (kind := Settings.model_fields[name].annotation) in (int, float):
            return kind(text)
    return text or None


@router.post("/settings", dependencies=EDITS)
def save(visit: Reading, given: Filled) -> Response:
    """The form also sends what it showed, so that it changes only what was typed into it."""
    corpus, shown = visit.corpus, _shown(visit)
    typed, was = ({name: str(given.get(f"{part}{name}", [""])[0]).strip() for name in shown} for part in ("", "was_"))
    if not (changed := {name: _value(name, text) for name, text in typed.items() if text != was[name]}):
        return visit.visitor.done("Nothing was changed.", "settings")
    corpus.configure(**changed)
    if visit.visitor.corpus.conn_id:
        home_copy.publish(visit.db, corpus.settings, secret_check="")
    deadline = time.monotonic() + APPLYING_SECONDS
    while (copy := deployment.load(visit.db)) and time.monotonic() < deadline:
        if not (old := [x for x in changed if as_json(copy.settings[x]) != as_json(getattr(corpus.settings, x))]):
            return visit.visitor.done(
                "Saved. It applies from the next task on, and a schedule within a minute.", "settings"
            )
        time.sleep(0.2)
    held = (
        f"Saved, but the server was started with its own “{LABELS[old[0]]}”, which holds until it is started without."
    )
    return visit.visitor.done(held, "settings")


@router.post("/language-pairs", dependencies=EDITS)
def change_pairs(
    visit: Reading, name: Annotated[str, Form()], action: Annotated[Literal["add", "remove"], Form()]
) -> Response:
    pair = str(Pair.parse(name))
    if action == "add":
        if not visit.corpus.add_pair(pair):
            raise BicrawlError(f"This corpus holds {pair} already.")
        return visit.visitor.done(f"Added {pair}. The next round mines the stored pages for it.", "settings")
    visit.corpus.remove_pair(pair)
    also = " Take it out of the DAG's file too, or the next run adds it again." * bool(visit.visitor.corpus.conn_id)
    return visit.visitor.done(f"Removed {pair}.{also}", "settings", pair=None)

"""Overview: what is happening, how the corpus has grown, and the buttons that start and stop a crawl."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response

from bicrawl_lib.airflow import activity, dag_runs
from bicrawl_lib.airflow.chart import Step, chart
from bicrawl_lib.reports import status_formats
from bicrawl_lib.store import deployment, rounds, views
from bicrawl_lib.store.database import Database

from .visits import EDITS, AnyVisitor, Reading

BEST_SITES = 5
# A corpus that is older than this many days shows its growth by day.
FEW_DAYS = 7

router = APIRouter()


@router.get("/")
def overview(visit: Reading, by: Literal["round", "day"] | None = None) -> Response:
    db, pair = visit.db, visit.pair
    days = views.growth_by_day(db, pair)
    by = by or ("day" if len(days) > FEW_DAYS else "round")
    if by == "day":
        steps = [Step(f"{day.day:%Y-%m-%d}", day.added, day.pairs) for day in days]
    else:
        steps = [Step(f"round {row.round}", row.added, row.pairs) for row in views.growth_by_round(db, pair)]
    facts, dag = visit.corpus.status(None), dag_runs.state(visit.visitor.dag_id)
    return visit.page(
        "overview",
        dag=dag,
        now=activity.describe(db, visit.settings, facts, pair, dag, visit.zone),
        doubts=status_formats.doubts(facts),
        bugs=facts.bugs,
        corpus=next(one for one in facts.by_pair if one.pair == pair),
        by=by,
        chart=chart(steps),
        sites=views.site_yield(db, pair, limit=BEST_SITES),
    )


@router.post("/start")
def start(visitor: AnyVisitor, pair: str | None = None, seeds: Annotated[str, Form()] = "") -> Response:
    """Seeds come this way only for a corpus that has no database yet."""
    visitor.must(visitor.may.start, "edit and trigger")
    with Database(dag_runs.database_url(visitor.dag_id, visitor.corpus)) as db:
        begun = deployment.load(db) is not None
        dag_runs.start(visitor.dag_id, visitor.name, seeds.splitlines() or None, db if begun else None)
    return visitor.done("The crawl starts in a few seconds, or as soon as one that is stopping has ended.", pair=pair)


@router.post("/stop", dependencies=EDITS)
def stop(visit: Reading) -> Response:
    deployment.note_stop(visit.db)
    rounds.stop(visit.db)
    return visit.visitor.done("Requests end within seconds. What was fetched is mined, and the schedule stays.")

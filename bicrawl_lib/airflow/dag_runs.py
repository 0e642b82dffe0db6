"""Inside Airflow's API server: which corpora there are, what their DAGs are doing, and how to start one."""

from airflow.api.common.trigger_dag import trigger_dag
from airflow.exceptions import AirflowNotFoundException  # type: ignore[attr-defined]
from airflow.models.connection import Connection
from airflow.models.dag import DagModel, DagTag
from airflow.models.dagrun import DagRun
from airflow.models.taskinstance import TaskInstance
from airflow.utils.session import create_session
from airflow.utils.types import DagRunTriggeredByType
from sqlalchemy import select, update

from bicrawl_lib.airflow import TAG
from bicrawl_lib.airflow.activity import DagState, stopping
from bicrawl_lib.airflow.dag_corpus import DagCorpus, asked_at, url_of
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.store.database import Database

ACTIVE = ("queued", "running")


def corpora() -> dict[str, DagCorpus]:
    """By the ids of their DAGs."""
    tagged = select(DagTag.dag_id, DagTag.name).join(DagModel, DagModel.dag_id == DagTag.dag_id)
    with create_session() as session:
        rows = session.execute(tagged.where(DagTag.name.startswith(TAG), ~DagModel.is_stale).order_by(DagTag.dag_id))
        return {dag_id: DagCorpus.tagged(tag) for dag_id, tag in rows}


def database_url(dag_id: str, corpus: DagCorpus) -> str:
    """From the Connection that the DAG's tasks would get."""
    if corpus.conn_id is None:
        return corpus.url()
    team = DagModel.get_team_name(dag_id)
    try:
        # Airflow 3.1 takes no team here.
        return url_of(Connection.get_connection_from_secrets(corpus.conn_id, *([team] if team else [])))
    except AirflowNotFoundException:
        raise BicrawlError(f"Airflow's API server has no Connection {corpus.conn_id}. Add it under Admin.") from None


def state(dag_id: str) -> DagState:
    runs = select(DagRun.run_id).where(DagRun.dag_id == dag_id).limit(1)
    tasks = select(TaskInstance.task_id, TaskInstance.state, TaskInstance.queued_dttm).where(
        TaskInstance.dag_id == dag_id
    )
    with create_session() as session:
        paused, next_run = session.execute(
            select(DagModel.is_paused, DagModel.next_dagrun_create_after).where(DagModel.dag_id == dag_id)
        ).one()
        active = session.scalar(runs.where(DagRun.state.in_(ACTIVE)).order_by(DagRun.id))
        asked = session.execute(
            select(DagRun.run_after, DagRun.conf).where(DagRun.dag_id == dag_id, DagRun.state.in_(ACTIVE))
        ).all()
        last = session.scalar(runs.where(DagRun.state.not_in(ACTIVE)).order_by(DagRun.id.desc()))
        present = session.execute(tasks.where(TaskInstance.run_id == active)).all()
        past = session.execute(tasks.where(TaskInstance.run_id == last, TaskInstance.state == "failed")).all()
    return DagState(
        paused=paused,
        next_run=None if paused else next_run,
        asked_at=max((asked_at(run_after, conf or {}) for run_after, conf in asked), default=None),
        at_work=sorted({task_id for task_id, its, _ in present if its == "running"}),
        waiting_since=min((queued for _, its, queued in present if its == "queued" and queued), default=None),
        last_run=last,
        failed=sorted({task_id for task_id, *_ in past}),
    )


def start(dag_id: str, user: str, seeds: list[str] | None = None, db: Database | None = None) -> None:
    """Unpause the DAG, and trigger it unless a run is under way. After one that is stopping, the new one follows."""
    with create_session() as session:
        session.execute(update(DagModel).where(DagModel.dag_id == dag_id).values(is_paused=False))
    if not (now := state(dag_id)).active or (db and stopping(db, now)):
        trigger_dag(
            dag_id,
            triggered_by=DagRunTriggeredByType.UI,
            triggering_user_name=user,
            conf={"seeds": seeds},
            replace_microseconds=False,
        )

"""The round as a DAG, for `bicrawl up` and for one's own Airflow. Airflow parses this often, so it imports little."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import DAG, Asset, Param, TriggerRule, chain, task

try:
    from airflow.sdk import CronTriggerTimetable
except ImportError:  # before Airflow 3.2
    from airflow.timetables.trigger import CronTriggerTimetable  # type: ignore[assignment]

from bicrawl_lib.airflow.dag_corpus import DagCorpus
from bicrawl_lib.rounds import stages

RUNBOOK = Path(__file__).with_name("runbook.md")
PARAMS = {
    "seeds": Param(
        None, type=["array", "null"], items={"type": "string"}, title="Seeds",
        description="Sites to add, or pages that link to sites: one URL or domain on each line.",
    ),
    "refresh": Param(False, type="boolean", title="Refresh", description="Make every known page due, once."),
    "rounds": Param(
        None, type=["integer", "null"], minimum=1, title="Rounds",
        description="The most rounds in a row. Empty: until nothing is due or the window closes.",
    ),
}  # fmt: skip
TASK_DEFAULTS = {"owner": "bicrawl", "retries": 2, "retry_delay": timedelta(seconds=10)}


def make_dag(
    dag_id: str,
    *,
    conn_id: str | None,
    pair: str | Sequence[str] = (),
    schedule: Any = "0 1 * * *",
    timezone: str | None = None,
    delta: str | None = None,
    pool: str | None = None,
    tags: Iterable[str] = (),
    default_args: Mapping[str, Any] | None = None,
    **options: Any,
) -> DAG:
    """The crawl of one corpus, which is kept in the PostgreSQL database of the Connection `conn_id`.

    `options` are bicrawl's settings, such as `contact`, and arguments of Airflow's DAG, such as `on_failure_callback`.
    `delta` is a folder or a bucket's URL for each night's changes. A `conn_id` of None is the home of `bicrawl up`.
    """
    for_dag = {name: options.pop(name) for name in options.keys() & signature(DAG).parameters.keys()}
    corpus = DagCorpus(
        conn_id, options | {name: value for name, value in {"pair": pair, "timezone": timezone}.items() if value}
    )
    if conn_id is not None:
        corpus.given_settings()  # a fault shows among Airflow's import errors
    if isinstance(schedule, str):
        schedule = None if schedule == "off" else CronTriggerTimetable(schedule, timezone=timezone or "UTC")
    defaults = {**TASK_DEFAULTS, **({"pool": pool} if pool else {}), **(default_args or {})}
    theirs = defaults.get("on_failure_callback") or []
    defaults["on_failure_callback"] = [
        lambda context: _tasks().note_failure(corpus, context["ti"].task_id),
        *(theirs if isinstance(theirs, list) else [theirs]),
    ]
    usual: dict[str, Any] = {
        "description": "Crawl, detect and mine: one round, which starts the next",
        "doc_md": RUNBOOK.read_text(),
    }
    with DAG(
        dag_id,
        schedule=schedule,
        catchup=False,
        max_active_runs=1,
        params={**PARAMS, **for_dag.pop("params", {})},
        tags={corpus.tag, *tags},
        default_args=defaults,
        **usual | for_dag,
    ) as dag:
        _round(dag_id, corpus, delta)
    return dag


def _tasks() -> Any:
    return import_module("bicrawl_lib.airflow.tasks")


def _round(dag_id: str, corpus: DagCorpus, delta: str | None) -> None:
    asset = Asset(f"bicrawl://{dag_id}")
    ending = ["write_delta", "announce"] if delta else ["announce"]

    @task.short_circuit
    def begin(**context: Any) -> Any:
        """Add the seeds, open a round, and refresh and prune the link repository."""
        return _tasks().begin(corpus, context["dag_run"], context["params"])

    @task
    def allocate(round_id: Any) -> Any:
        """Filter the links, and deal their sites into buckets."""
        return _tasks().allocate(corpus, round_id)

    # One failed bucket must not hold back the others' results, so a stage runs whatever became of the one before.
    @task(trigger_rule=TriggerRule.ALL_DONE)
    def stage(round_id: Any, bucket: int | None = None, **context: Any) -> None:
        _tasks().work(corpus, context["ti"], round_id, bucket)

    @task.branch(trigger_rule=TriggerRule.ALL_DONE)
    def close(round_id: Any, **context: Any) -> list[str]:
        """Learn words from the round's pairs, and decide whether another round follows."""
        if following := _tasks().close(corpus, round_id, context["dag_run"], context["params"]):
            context["ti"].xcom_push("following", following)
        return ["next_round"] if following else ending

    @task
    def write_delta() -> Any:
        """Write what was added, changed or retired since the last delta."""
        return _tasks().write_delta(corpus, delta)

    @task(outlets=[asset], trigger_rule=TriggerRule.NONE_FAILED_MIN_ONE_SUCCESS)
    def announce(**context: Any) -> None:
        """Update the Asset, if the corpus has changed since it was last updated."""
        context["outlet_events"][asset].extra = _tasks().announce(corpus)

    round_id = begin()
    buckets = allocate(round_id)
    work = [
        stage.override(task_id=name, map_index_template="bucket {{ task.op_kwargs.bucket }}")
        .partial(round_id=round_id)
        .expand(bucket=buckets)
        for name, _ in stages.ON_BUCKETS
    ] + [stage.override(task_id=name)(round_id) for name, _ in stages.ON_HOME]
    closed: Any = close(round_id)
    next_round = TriggerDagRunOperator(
        task_id="next_round",
        trigger_dag_id=dag_id,
        trigger_run_id="chained__{{ dag_run.start_date.isoformat() }}",
        skip_when_already_exists=True,
        logical_date=None,
        conf=closed["following"],
    )
    last: list[Any] = [*([write_delta()] if delta else []), announce()]
    chain(*work, closed, last)
    chain(*last)
    # A run takes the state of its last task, which by this rule is a failure if any other task failed.
    chain([*work, next_round, last[-1]], EmptyOperator(task_id="done", trigger_rule=TriggerRule.NONE_FAILED))

"""### Add newly discovered sites

Once a month, reads the newest index of Common Crawl, and makes seeds of the best sites that the crawl doesn't reach
yet. The next rounds probe them. **It is paused until you turn it on**, as it downloads tens of gigabytes.

The settings `discover_sites` and `discover_index` in the home's `bicrawl.toml` say how many sites it adds, and from
which index. If it fails, its log names the cause. A retry on the same machine carries on from what was read.
"""

from datetime import timedelta
from typing import Any

from airflow.sdk import DAG, Param, task

from bicrawl_lib.airflow.dag_corpus import DagCorpus

SITES = Param(
    None, type=["integer", "null"], minimum=1, title="Sites",
    description="The most new sites to add. Empty: as the setting discover_sites says.",
)  # fmt: skip


@task(retries=3, retry_delay=timedelta(hours=1))
def discover(**context: Any) -> int:
    """Rank the index's sites, and add the best new ones as seeds."""
    from bicrawl_lib.airflow import tasks
    from bicrawl_lib.discover.seeding import add_discovered

    return add_discovered(lambda: tasks.home(DagCorpus()), context["params"]["sites"], tasks.log.info)


with DAG(
    "bicrawl_discover",
    description="Find new bilingual sites in Common Crawl's index",
    doc_md=__doc__,
    schedule="0 12 1 * *",
    is_paused_upon_creation=True,
    catchup=False,
    max_active_runs=1,
    params={"sites": SITES},
    default_args={"owner": "bicrawl"},
) as dag:
    discover()

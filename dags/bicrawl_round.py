"""The Airflow DAG of `bicrawl up`. bicrawl_lib/airflow/dag.py has its tasks, in their order."""

from bicrawl_lib import make_dag
from bicrawl_lib.airflow import DAG_ID, local

home = local.read()
dag = make_dag(DAG_ID, conn_id=None, schedule=home.schedule, timezone=home.timezone, delta=home.delta)

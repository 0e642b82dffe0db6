"""The Airflow DAG of `bicrawl up`. bicrawl_lib/airflow/dag.py has its tasks, in their order."""

from bicrawl_lib import make_dag
from bicrawl_lib.airflow import DAG_ID, machine_settings

home = machine_settings.read()
dag = make_dag(DAG_ID, conn_id=None, schedule=home.schedule, timezone=home.timezone, delta=home.delta)

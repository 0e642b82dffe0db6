"""Airflow on a home: its configuration, its services and workers, and what the DAG's tasks and the plugin call."""

DAG_ID = "bicrawl_round"

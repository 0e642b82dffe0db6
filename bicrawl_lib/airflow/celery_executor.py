"""Airflow's Celery executor, for workers that leave their logs in the database and open no port."""

from airflow.providers.celery.executors.celery_executor import CeleryExecutor

from bicrawl_lib.airflow.executor import NoLogServer


class PortlessCeleryExecutor(NoLogServer, CeleryExecutor):
    pass

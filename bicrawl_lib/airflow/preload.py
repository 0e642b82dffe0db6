"""Airflow's command line, with the round's code and models loaded first. It is run as a module.

A scheduler or a worker forks its tasks, so each would otherwise spend seconds on loading them anew.
"""

import gc
from contextlib import suppress
from importlib import import_module

from bicrawl_lib.airflow import DAG_ID, home_copy, machine_settings
from bicrawl_lib.airflow.dag import make_dag
from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.rounds.workers import warm_up
from bicrawl_lib.store.database import Database

if __name__ == "__main__":
    make_dag(DAG_ID, conn_id=None)
    import_module("bicrawl_lib.airflow.tasks")
    # A faulty word list is for a task to report.
    with suppress(BicrawlError), Database(machine_settings.database_url()) as db:
        warm_up(home_copy.load(db))
    gc.freeze()  # or the collector would copy the models' pages into each task
    import_module("airflow.__main__").main()

"""The corpus pages in Airflow's UI, under /bicrawl/. bicrawl_lib/airflow/plugin.py mounts them."""

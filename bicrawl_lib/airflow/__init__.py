"""bicrawl under Airflow: the DAG and its tasks, the plugin, and the services and workers of `bicrawl up`."""

# The DAG of `bicrawl up`.
DAG_ID = "bicrawl_round"
# Each DAG of a corpus has a tag that starts so, and ends with its Connection. The pages find the corpora by it.
TAG = "bicrawl:"

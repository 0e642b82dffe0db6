"""The stages of a round, in their order, between its opening and its close. The DAG and `bicrawl run` follow it.

Airflow reads this each time that it parses the DAG, so a stage's code is imported only when it runs.
"""

from pkgutil import resolve_name
from typing import Any, NamedTuple


class Stage(NamedTuple):
    name: str
    module: str  # which has a function of that name

    def load(self) -> Any:
        return resolve_name(f"bicrawl_lib.{self.module}:{self.name}")


# Each of these runs once for each bucket. The first brings in pages, and the others digest them.
GATHER = Stage("crawl", "crawl.crawler")
DIGEST = (Stage("detect", "pairing.detect"), Stage("mine", "corpus.mine"))
ON_BUCKETS = (GATHER, *DIGEST)
# Then each of these runs once, on the whole home.
ON_HOME = (Stage("update_blacklist", "crawl.sites.blacklist"), Stage("extract_links", "crawl.links.extract"))
BY_NAME = {stage.name: stage for stage in (*ON_BUCKETS, *ON_HOME)}

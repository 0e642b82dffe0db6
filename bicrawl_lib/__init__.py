"""bicrawl: from seed URLs to a corpus of sentence pairs.

`align` aligns texts and `clean` cleans a corpus, without a crawl. `make_dag` gives the crawl as a DAG for one's own
Airflow.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bicrawl_lib.airflow.dag import make_dag
    from bicrawl_lib.standalone.align import align
    from bicrawl_lib.standalone.clean import clean

__all__ = ["align", "clean", "make_dag"]
# Every command imports this package, and most have no use for NumPy or Airflow.
_MODULES = {"align": "standalone.align", "clean": "standalone.clean", "make_dag": "airflow.dag"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

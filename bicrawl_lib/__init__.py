"""bicrawl: from seed URLs to a corpus of sentence pairs.

`Corpus` crawls, reads and exports a corpus. `align` aligns texts and `clean` cleans a corpus, without a crawl.
`make_dag` gives the crawl as a DAG for one's own Airflow.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bicrawl_lib.airflow.dag import make_dag
    from bicrawl_lib.api import Corpus
    from bicrawl_lib.standalone.align import align
    from bicrawl_lib.standalone.clean import clean

    __version__: str

__all__ = ["Corpus", "__version__", "align", "clean", "make_dag"]
# Every command imports this package, and most have no use for NumPy or Airflow.
_MODULES = {"Corpus": "api", "align": "standalone.align", "clean": "standalone.clean", "make_dag": "airflow.dag"}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("bicrawl")
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""bicrawl: from seed URLs to a corpus of sentence pairs. `bicrawl_lib.align` aligns texts without a crawl."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bicrawl_lib.mining.documents import align

__all__ = ["align"]


def __getattr__(name: str) -> object:
    # Every command imports this package, and most have no use for NumPy.
    if name == "align":
        from bicrawl_lib.mining.documents import align

        return align
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

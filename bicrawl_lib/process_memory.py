"""How a process that works through many pages treats its memory."""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h
MUCH_MEGABYTES = 100  # giving back costs a tenth of a second


def collect_rarely() -> None:
    """Modules, pages and sentences are millions of objects with few cycles among them."""
    gc.set_threshold(300_000, 20, 100)


def keep_freed() -> None:
    """glibc hands each large array back to the kernel, and the next batch then faults its pages in again."""
    with suppress(AttributeError):  # another C library
        for option, megabytes in ((M_MMAP_THRESHOLD, 32), (M_TRIM_THRESHOLD, 128)):
            ctypes.CDLL(None).mallopt(option, megabytes << 20)


@contextmanager
def giving_back() -> Iterator[None]:
    """After a job that has taken much, the process doesn't hold on to it while others do theirs."""
    import psutil

    before = psutil.Process().memory_info().rss
    yield
    if psutil.Process().memory_info().rss - before > MUCH_MEGABYTES << 20:
        gc.collect()
        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)

"""Times, sizes and lists, as reports put them."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo

SHOWN_NAMES = 3


def span(time: timedelta) -> str:
    """A length of time, roughly."""
    seconds = max(time.total_seconds(), 0)
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"


def when(moment: datetime, zone: tzinfo = UTC) -> str:
    ahead = moment - datetime.now(UTC)
    away = f"in {span(ahead)}" if ahead.total_seconds() > 0 else f"{span(-ahead)} ago"
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M} {zone} ({away})"


def size(of_bytes: int) -> str:
    return f"{of_bytes / 1e9:,.1f} GB" if of_bytes >= 10**9 else f"{of_bytes / 1e6:.0f} MB"


def some(names: Sequence[str], total: int) -> str:
    return ", ".join(names[:SHOWN_NAMES]) + (", …" if total > SHOWN_NAMES else "")

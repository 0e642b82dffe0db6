"""What `bicrawl report` prints: the views as tables with bars, and what review has measured."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd
from rich.bar import Bar
from rich.console import RenderableType
from rich.table import Column
from rich.table import Table as RichTable
from rich.text import Text

from bicrawl_lib.corpus import review
from bicrawl_lib.safe_text import one_line
from bicrawl_lib.store import views
from bicrawl_lib.store.database import Database

# Rows of each view in the overview.
SHOWN_ROWS = 15
BAR_WIDTH = 16


class _Layout(NamedTuple):
    columns: str
    bar: str | None = None  # the column that it draws
    shown: slice = slice(SHOWN_ROWS)


_LATEST = slice(-SHOWN_ROWS, None)
_LAYOUTS = {
    "growth_by_day": _Layout("day rounds pages added retired pairs", "pairs", _LATEST),
    "growth_by_round": _Layout("round started_at pages added retired pairs", "pairs", _LATEST),
    "site_yield": _Layout("site verdict requests page_pairs pairs", "pairs"),
    "funnel": _Layout("stage outcome kept count", "count", slice(None)),
    "link_states": _Layout("state reason due links", "links"),
    "freshness": _Layout("age due links", "links"),
    "blacklisted_sites": _Layout("site expires_at evidence"),
}


def _cell(value: Any) -> Text:
    if pd.isna(value):
        return Text()
    if isinstance(value, bool):
        return Text("yes" if value else "no")
    if isinstance(value, pd.Timestamp):
        return Text(f"{value:%Y-%m-%d %H:%M}")
    return Text(f"{value:,}" if isinstance(value, int) else one_line(str(value)))


def _of_pair(frame: pd.DataFrame, pair: str | None) -> pd.DataFrame:
    """With the rows that belong to no one pair, such as the crawl's counts."""
    return frame[frame["pair"].isna() | (frame["pair"] == pair)] if pair and "pair" in frame else frame


def draw(db: Database, view: str, pairs: Sequence[str], *, whole: bool, named: bool) -> Iterator[RenderableType]:
    """A table for each pair, unless the view knows none. `named` says whether its title names the pair."""
    layout, frame = _LAYOUTS[view], views.frame(db, view)
    for pair in pairs if "pair" in frame else [None]:
        title = f"{view}, {pair}" if pair and named else view
        yield from _table(title, _of_pair(frame, pair)[layout.columns.split()], layout, whole=whole)


def _table(title: str, frame: pd.DataFrame, layout: _Layout, *, whole: bool) -> Iterator[RenderableType]:
    shown = frame if whole else frame.iloc[layout.shown]
    yield Text(title, "bold") + Text(f" ({len(shown)} of {len(frame):,} rows)" * (len(shown) < len(frame)), "not bold")
    numbers = frame.select_dtypes("number").columns
    columns = [Column(name, justify="right" if name in numbers else "left", overflow="fold") for name in frame.columns]
    table = RichTable(*columns, box=None, header_style="dim")
    longest = shown[layout.bar].max() if layout.bar else 0
    for row in shown.to_dict("records"):
        bars = [Bar(longest or 1, 0, row[layout.bar], width=BAR_WIDTH)] if layout.bar else []
        table.add_row(*map(_cell, row.values()), *bars)
    yield table if len(shown) else Text(" nothing yet")
    yield Text()


def cells(db: Database, view: str, pair: str | None) -> tuple[dict[str, type], list[tuple[str, ...]]]:
    """The whole view, for a spreadsheet: the type of each column, and the rows."""
    frame = _of_pair(views.frame(db, view), pair)
    kinds: dict[str, type] = {name: float if name in frame.select_dtypes("number") else str for name in frame.columns}
    return kinds, list(frame.astype(str).where(frame.notna(), "").itertuples(index=False))


def overview(db: Database, pairs: Sequence[str], wanted: float, *, named: bool) -> Iterator[RenderableType]:
    """The top of each view, then the measured precision, and the score threshold for the `wanted` one."""
    for view in _LAYOUTS:
        if view != "growth_by_round":
            yield from draw(db, view, pairs, whole=False, named=named)
    for pair in pairs:
        yield Text(f"precision, {pair}" if named else "precision", "bold")
        sample = review.sample(db, pair)
        if measured := sample.precision():
            yield Text(f" {measured}\n {sample.advice(wanted)}")
        else:
            yield Text(" Not measured. Mark a sample on the Review page of `bicrawl up`.")

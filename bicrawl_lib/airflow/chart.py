"""The geometry of the growth chart, which a template draws as SVG."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

WIDTH, HEIGHT = 960, 170
MOST_STEPS = 90
MOST_LABELS = 10
MOST_GRID_LINES = 4
WIDEST_BAR = 36


class Step(NamedTuple):
    """A round or a day."""

    label: str
    added: int
    pairs: int


class Point(NamedTuple):
    step: Step
    x: float
    y: float  # of the corpus's size
    bar: float  # the height of what was added
    labelled: bool


class Chart(NamedTuple):
    points: list[Point]
    grid: list[tuple[float, int]]  # each line's y, and the number that it stands for
    bar_width: float
    width: int = WIDTH
    height: int = HEIGHT


def chart(steps: Sequence[Step]) -> Chart | None:
    """Of the latest steps. None if there are none."""
    if not (steps := steps[-MOST_STEPS:]):
        return None
    highest = max(1, *(max(step.pairs, step.added) for step in steps))
    round_numbers = (digit * 10**power for power in count() for digit in (1, 2, 5))
    spacing = next(n for n in round_numbers if n * MOST_GRID_LINES >= highest)
    levels = range(0, highest + spacing, spacing)
    scale, slot, every = HEIGHT / levels[-1], WIDTH / len(steps), -(-len(steps) // MOST_LABELS)
    points = [
        Point(
            step, (n + 0.5) * slot, HEIGHT - step.pairs * scale, step.added * scale, (len(steps) - 1 - n) % every == 0
        )
        for n, step in enumerate(steps)
    ]
    return Chart(points, [(HEIGHT - level * scale, level) for level in levels], min(0.6 * slot, WIDEST_BAR))

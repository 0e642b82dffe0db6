"""A small neural network over named features."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bicrawl_lib.alignment.arrays import Floats
from bicrawl_lib.alignment.model.features import Features


class Table(NamedTuple):
    """A row for each feature, and a column for each group."""

    names: list[str]
    values: Floats

    @classmethod
    def of(cls, features: Features) -> "Table":
        named = dict(features)
        return cls(list(named), np.array(list(named.values()), dtype=np.float32))

    def extended(self, other: "Table") -> "Table":
        return Table(self.names + other.names, np.concatenate([self.values, other.values]))


class Network(NamedTuple):
    """Layers of rectified units. Each has a row for each unit: its weights, then its bias."""

    names: list[str]
    layers: Sequence[Floats]

    @staticmethod
    def write(path: Path, networks: Mapping[str, "Network"]) -> None:
        """Save networks by name."""
        arrays: dict[str, Any] = {name: np.array(network.names) for name, network in networks.items()}
        for name, network in networks.items():
            arrays |= {f"{name}.{depth}": layer for depth, layer in enumerate(network.layers)}
        np.savez_compressed(path, **arrays)

    @staticmethod
    def read(path: Path) -> dict[str, "Network"]:
        """Load what `write` saved."""
        with np.load(path) as saved:
            return {
                name: Network(saved[name].tolist(), [saved[key] for key in saved if key.startswith(f"{name}.")])
                for name in saved
                if "." not in name
            }

    def odds(self, table: Table) -> Floats:
        """A row of log odds for each output."""
        if table.names != self.names:
            raise ValueError("The aligner's weights were fitted on other features. Run `python -m training`.")
        # In double precision, a result doesn't depend on how the library divides the work.
        values = table.values.astype(np.float64)
        for depth, layer in enumerate(self.layers):
            values = layer[:, :-1] @ (np.maximum(values, 0) if depth else values) + layer[:, -1:]
        return values


def chance(odds: Floats) -> Floats:
    """The probability that has these log odds."""
    return np.asarray(1 / (1 + np.exp(-np.clip(odds, -30, 30))))

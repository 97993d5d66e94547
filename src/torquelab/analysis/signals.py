"""The statistics of what the controllers logged."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from torquelab.signals import Array
from torquelab.simulation.log import Block


@dataclass
class _Totals:
    least: Array
    most: Array
    total: Array
    steps: Array
    final: Array


class SignalStatistics:
    """A value counts for each step in which it held. An array has them for each of its numbers."""

    def __init__(self) -> None:
        self._totals: dict[str, _Totals] = {}

    def add(self, block: Block) -> None:
        for name, values in block.signals.items():
            if (totals := self._totals.get(name)) is None:
                nothing, zero = np.nan * values[0], np.zeros(values.shape[1:])
                totals = self._totals[name] = _Totals(nothing, nothing, zero, zero, nothing)
            if values.shape[1:] == totals.total.shape:
                is_known = values == values
                totals.least = np.fmin(totals.least, np.fmin.reduce(values))
                totals.most = np.fmax(totals.most, np.fmax.reduce(values))
                totals.total = block.added_to(totals.total, np.where(is_known, values, 0.0))
                totals.steps = totals.steps + is_known.sum(axis=0)
                totals.final = values[-1]

    def figures(self) -> dict[str, dict[str, Any]]:
        with np.errstate(invalid="ignore"):
            return {
                name: {
                    "min": _finite(each.least),
                    "max": _finite(each.most),
                    "mean": _finite(each.total / each.steps),
                    "final": _finite(each.final),
                }
                for name, each in self._totals.items()
            }


def _finite(values: Array) -> Any:
    """JSON has no NaN or infinity."""
    return np.where(np.isfinite(values), values, None).tolist()  # type: ignore[call-overload]

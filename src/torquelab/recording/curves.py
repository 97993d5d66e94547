"""One column against time. However it is thinned, each of its points is a row of the table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from torquelab.signals import Array


@dataclass(frozen=True)
class Curve:
    """A line of a plot.

    Attributes:
        times: s.
        values: NaN where the table has none.
        gaps: a row for each stretch with no samples: the times before and after it.
        is_thinned: whether any rows were left out.
    """

    times: Array
    values: Array
    gaps: Array
    is_thinned: bool

    @classmethod
    def merged(cls, curves: Sequence["Curve"]) -> "Curve":
        """Join what several publishers said of one thing."""
        if len(curves) == 1:
            return curves[0]
        times, values, gaps = (
            np.concatenate([getattr(curve, part) for curve in curves])
            for part in ("times", "values", "gaps")
        )
        order, is_thinned = times.argsort(kind="stable"), any(c.is_thinned for c in curves)
        return cls(times[order], values[order], gaps, is_thinned)

    def thinned(self, bucket: int) -> "Curve":
        if bucket <= 2 or len(self.times) <= bucket:
            return self
        times, values = extremes(self.times[:, None], self.values[:, None], bucket)
        return replace(self, times=times[:, 0], values=values[:, 0], is_thinned=True)

    def broken(self) -> tuple[Array, Array]:
        """Return times and values, with a NaN in each gap and wherever time goes back."""
        starts, ends = self.gaps.T
        before = (np.maximum.accumulate(self.times).searchsorted(starts, "right") - 1).clip(min=0)
        is_empty = np.append(self.times, -np.inf)[before + 1] >= ends
        breaks = np.union1d(before[is_empty], np.flatnonzero(np.diff(self.times) < 0))
        return (
            np.insert(self.times, breaks + 1, self.times[breaks]),
            np.insert(self.values, breaks + 1, np.nan),
        )


def extremes(times: Array, rows: Array, bucket: int) -> tuple[Array, Array]:
    """Keep each column's lowest and highest value in every bucket of rows, in their own order.

    Args:
        times: of each value, or one column for all. Those of what is kept are returned first.
    """
    if bucket <= 2 or not len(rows):
        return times, rows
    padded = rows
    if spare := -len(rows) % bucket:
        padded = np.vstack((rows, np.full((spare, rows.shape[1]), np.nan)))
    buckets = padded.reshape(-1, bucket, rows.shape[1])
    # The first row that is the extreme has the highest rank. Down columns, argmax is far slower.
    ranks = np.arange(bucket, 0, -1, dtype=np.min_scalar_type(bucket))[:, None]
    low, high = (
        (bucket - ((buckets == end.reduce(buckets, 1, keepdims=True)) * ranks).max(axis=1)) % bucket
        for end in (np.fmin, np.fmax)
    )
    pairs = np.stack((np.minimum(low, high), np.maximum(low, high)), axis=1)
    kept = (pairs + np.arange(0, len(rows), bucket)[:, None, None]).reshape(-1, rows.shape[1])
    return np.take_along_axis(times, kept, axis=0), np.take_along_axis(rows, kept, axis=0)

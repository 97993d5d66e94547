"""Which values to try next: a Sobol sequence over the ranges, and then CMA-ES from its best."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import qmc

from torquelab.analysis.sweep.plan import Point, call_in
from torquelab.errors import InputError, require
from torquelab.signals import Array

_SPACINGS = {name: name for name in ("linear", "log", "integers")}
_SURVEYED = 0.25  # of the runs, at most


@dataclass(frozen=True)
class Range:
    key: str
    spacing: str
    low: float
    high: float

    @classmethod
    def of(cls, key: str, text: str) -> "Range":
        if not (call := call_in(text, _SPACINGS, 2)):
            raise InputError(f"{key}={text}: must be linear(LOW,HIGH), log(...) or integers(...)")
        spacing, (low, high) = call
        if not low < high or (spacing == "log" and low * high <= 0):
            raise InputError(f"{key}={text}: LOW must be below HIGH, and a log range can't reach 0")
        return cls(key, spacing, low, high)

    def at(self, share: float) -> float:
        if self.spacing == "log":
            return float(f"{self.low * (self.high / self.low) ** share:.6g}")
        value = self.low + share * (self.high - self.low)
        return round(value) if self.spacing == "integers" else float(f"{value:.6g}")


def point_at(ranges: Sequence[Range], shares: Array) -> Point:
    return {
        each.key: each.at(s) for each, s in zip(ranges, shares.clip(0, 1).tolist(), strict=True)
    }


def search(
    ranges: Sequence[Range], count: int, seed: int
) -> Generator[list[Point], list[Any], None]:
    """Yield `count` points in batches, and take a rank for each, which is less for a better one.

    The search may leave the ranges, and is then tried at their ends, where the best often lies.
    """
    cma, size = require("cmaes", "tune").CMA, len(ranges)
    exponent = int(math.log2(max(_SURVEYED * count, 1)))
    survey = qmc.Sobol(size, seed=seed).random_base2(exponent)
    ranks = yield [point_at(ranges, each) for each in survey]
    left, best = count - len(survey), survey[min(range(len(ranks)), key=ranks.__getitem__)]
    spread, random = min(0.7 * len(survey) ** (-1 / size), 0.25), np.random.default_rng(seed)
    while left > 0:
        # CMA-ES needs two dimensions, so a lone key gets one that has no effect.
        optimizer = cma(np.resize(best, max(size, 2)), spread, seed=int(random.integers(2**31)))
        while left > 0 and not optimizer.should_stop():
            tried = [optimizer.ask() for _ in range(optimizer.population_size)]
            ranks = yield [point_at(ranges, each[:size]) for each in tried[:left]]
            if (left := left - len(tried)) > 0:
                outside = [np.square(each - each.clip(0, 1))[:size].sum() for each in tried]
                order = sorted(range(len(tried)), key=lambda i: (ranks[i], outside[i]))
                optimizer.tell([(tried[index], place) for place, index in enumerate(order)])
        best = random.random(size)

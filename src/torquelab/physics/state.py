"""The plant's state at one instant, which is one row of doubles."""

import enum
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from torquelab.robot.robot import Robot
from torquelab.signals import Array


class Figure(enum.IntEnum):
    """The start of a solve's report. A wrench for each contact link follows."""

    ITERATIONS = 0
    RESIDUAL = 1  # m/s or rad/s
    PENETRATION = 2  # m
    SLIP = 3  # m/s
    OVERSHOOT = 4  # rad or m past a stop


class State(NamedTuple):
    """The model's q and v at one instant, and what happened in the step that ended there."""

    q: Array
    v: Array
    previous_v: Array
    demand: Array  # what was asked of the drives
    effort: Array  # what they gave
    report: Array  # of the constraint solve: see Figure


class Layout:
    """Where each part of a State is in its row."""

    def __init__(self, robot: Robot) -> None:
        model, joints = robot.model, len(robot.joints)
        report = len(Figure) + 6 * len(robot.patches)
        ends = list(accumulate((model.nq, model.nv, model.nv, joints, joints, report), initial=0))
        self.width = ends[-1]
        self._parts = [np.s_[..., start:end] for start, end in pairwise(ends)]

    def views(self, rows: Array) -> State:
        """Return the parts of one row, or the columns of many. Nothing is copied."""
        return State._make([rows[part] for part in self._parts])

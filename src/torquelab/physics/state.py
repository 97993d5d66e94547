"""The plant's state at one instant, which is one row of doubles."""

import enum
from itertools import accumulate, pairwise
from typing import NamedTuple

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


def slices(*sizes: int) -> list[slice]:
    """Return where consecutive parts of a row are. Slicing is far quicker than np.split."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


class Layout:
    """Where each part of a State is in its row."""

    def __init__(self, robot: Robot) -> None:
        model, joints = robot.model, len(robot.joints)
        report = len(Figure) + 6 * len(robot.patches)
        sizes = model.nq, model.nv, model.nv, joints, joints, report
        self.width = sum(sizes)
        self._parts = [(..., part) for part in slices(*sizes)]

    def views(self, rows: Array) -> State:
        """Return the parts of one row, or the columns of many. Nothing is copied."""
        return State._make([rows[part] for part in self._parts])

"""A state as one row of doubles, which is how it is kept, hashed and sent."""

import enum
from typing import Any, NamedTuple

import numpy as np

from torquelab.physics.native_module import native
from torquelab.signals import Array


class Figure(enum.IntEnum):
    """The start of a step's report. A wrench for each contact link follows."""

    ITERATIONS = native.figures["iterations"]
    RESIDUAL = native.figures["residual"]  # m/s or rad/s
    PENETRATION = native.figures["penetration"]  # m
    SLIP = native.figures["slip"]  # m/s
    OVERSHOOT = native.figures["overshoot"]  # rad or m past a stop


class Row(NamedTuple):
    """The models' q and v at one instant, and what happened in the step that ended there."""

    q: Array
    object_q: Array
    v: Array
    object_v: Array
    previous_v: Array
    demand: Array  # what was asked of the drives
    effort: Array  # what they gave
    report: Array  # of the constraint solve: see Figure
    hits: Array  # for each solid link, 1 + the robot's own geom that pushed it hardest, or 0
    sensor_data: Array  # what the force-torque sensors felt, and then the touch sensors
    work: (
        Array  # J, of drives, pushes, tendons, fluid and soft contact; NaN if it was not stepped to
    )
    imu: Array  # its quaternion, angular velocity and specific force, if there is one
    local_wrenches: Array  # those of the report, each in its link's frame


class Layout:
    """Where each part of a Row is among the doubles.

    Attributes:
        robots: for each of several robots, the Layout that reads a row as if it were alone.
        sensor_data: where each of a robot's sensors is within that part.
        first_geom: by which its `hits` are too high.
    """

    def __init__(self, parts: dict[str, Any], sensor_data: dict[str, slice], width: int) -> None:
        """`parts` is from the native model."""
        self.sensor_data, self.width, self.first_geom = sensor_data, width, 0
        self.robots: dict[str, Layout] = {}
        self.motion_width = parts["object_v"].stop
        self._parts = [(..., parts[name]) for name in Row._fields]
        numbers: Any = np.arange(self.width)
        self.columns: Any = self.views(numbers)  # a Row of where each value is

    def of(self, robot: str) -> "Layout":
        return self.robots[robot] if robot else self

    def views(self, rows: Array) -> Row:
        """Return the parts of one row, or the columns of many. Nothing is copied."""
        return Row._make([rows[part] for part in self._parts])

"""A state as one row of doubles, which is how it is kept, hashed and sent."""

import enum
from typing import Any, NamedTuple

import numpy as np

from torquelab.physics.gauges import gauge_slices
from torquelab.signals import Array, slices
from torquelab.world.world import World


class Figure(enum.IntEnum):
    """The start of a step's report. A wrench for each contact link follows."""

    ITERATIONS = 0
    RESIDUAL = 1  # m/s or rad/s
    PENETRATION = 2  # m
    SLIP = 3  # m/s
    OVERSHOOT = 4  # rad or m past a stop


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
    gauges: Array  # what the force-torque sensors felt, and then the touch sensors
    work: Array  # J, of drives, pushes, tendons and fluid; NaN if it was set and not stepped to
    imu: Array  # its quaternion, angular velocity and specific force, if there is one
    local_wrenches: Array  # those of the report, each in its link's frame


class Layout:
    """Where each part of a Row is among the doubles."""

    def __init__(self, world: World) -> None:
        model, joints, objects = world.robot.model, len(world.robot.joints), world.objects
        self.gauges = gauge_slices(world.robot.description)  # by sensor
        sizes = (
            *(model.nq, len(objects.initial_q), model.nv, len(objects.initial_v), model.nv),
            *(joints, joints, len(Figure) + 6 * len(world.contact_links)),
            *(
                len(world.solid_links),
                max((part.stop for part in self.gauges.values()), default=0),
                1,
            ),
            *(10 * bool(world.robot.imu_frame), 6 * len(world.contact_links)),
        )
        self.width, self.motion_width = sum(sizes), sum(sizes[:4])
        self._parts = [(..., part) for part in slices(*sizes)]
        numbers: Any = np.arange(self.width)
        self.columns: Any = self.views(numbers)  # a Row of where each value is

    def views(self, rows: Array) -> Row:
        """Return the parts of one row, or the columns of many. Nothing is copied."""
        return Row._make([rows[part] for part in self._parts])

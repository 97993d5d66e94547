from typing import Any

import numpy as np

from torquelab import messages
from torquelab.sensors.imperfection import Steps
from torquelab.sensors.mounted import MountedSensor
from torquelab.sensors.sensor import Rig
from torquelab.signals import Array

_INFRARED = 1  # of Range's two kinds of radiation, the one that is a ray


class Range(MountedSensor):
    """The distance along a frame's x axis to the first collision shape that is not on its own body.

    With none within its reach it reads infinity, as REP 117 has it.
    """

    attribute, key, parts = "ranges", "range", {"range": "m"}

    def __init__(self, rig: Rig, name: str) -> None:
        super().__init__(rig, name)
        self._reach = self._setting("reach", self.mount.cutoff[0])
        self._cast = rig.plant.caster(rig.robot, self.mount.frame, np.eye(6)[3:4], self._reach)
        self.declare("range", messages.RANGE, self._fields, number=np.float32)

    def cutoff(self) -> float:
        return np.inf

    def measure(self, rows: Array, steps: Steps) -> Array:
        distances = [self._cast(row) for row in np.atleast_2d(rows)]
        return self.imperfection.measured(steps, np.reshape(distances, (*rows.shape[:-1], 1)))

    def received(self, message: Any) -> Array:
        return np.array([message.range], dtype=float)

    def present(self, reading: Array) -> float:
        return float(reading[0])

    def present_all(self, readings: Array) -> Array:
        return readings[..., 0]

    def _fields(self, distance: Array) -> messages.Fields:
        return {
            "header": messages.header(self.frame_id),
            "radiation_type": _INFRARED,
            "max_range": float(self._reach),
            "range": float(distance[0]),
        }

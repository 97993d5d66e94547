from typing import Any

import numpy as np

from torquelab import messages
from torquelab.sensors.mounted import MountedSensor
from torquelab.sensors.sensor import Rig
from torquelab.signals import Array


class Touch(MountedSensor):
    """The sum of the normal forces on a link, on one geom, or within the volume of a site."""

    attribute, key, parts = "touches", "touch", {"touch": "N"}

    def __init__(self, rig: Rig, name: str) -> None:
        super().__init__(rig, name)
        self.declare(
            "touch", messages.NUMBER, lambda force: {"data": float(force[0])}, is_stamped=False
        )

    def received(self, message: Any) -> Array:
        return np.array([message.data])

    def present(self, reading: Array) -> float:
        return float(reading[0])

    def present_all(self, readings: Array) -> Array:
        return readings[..., 0]

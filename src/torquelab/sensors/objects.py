import numpy as np

from torquelab.physics.state import Row
from torquelab.sensors.sensor import Rig, Sensor
from torquelab.signals import Array
from torquelab.world.objects import ObjectStates


class ObjectTracker(Sensor):
    """Each object's state, with no noise. TF and states.csv have it, so it has no channel."""

    attribute, key = "objects", "objects"

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._objects = rig.plant.world.objects

    @property
    def size(self) -> int:
        return len(self._objects.initial_q) + len(self._objects.initial_v)

    def measure(self, state: Row, step: int) -> Array:
        return np.concatenate((state.object_q, state.object_v))

    def present(self, reading: Array) -> ObjectStates:
        count = len(self._objects.initial_q)
        return ObjectStates(self._objects, reading[:count], reading[count:])

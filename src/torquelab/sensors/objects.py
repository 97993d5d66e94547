import numpy as np

from torquelab.sensors.imperfection import Steps
from torquelab.sensors.sensor import Rig, Sensor
from torquelab.signals import Array
from torquelab.world.objects import ObjectStates


class ObjectTracker(Sensor):
    """Each object's state, with no noise. TF and states.csv have it, so it has no channel."""

    attribute, key = "objects", "objects"

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._objects = rig.plant.world.objects
        columns = rig.plant.layout.columns
        self.columns = np.concatenate((columns.object_q, columns.object_v))

    @property
    def size(self) -> int:
        return len(self.columns)

    def measure(self, rows: Array, steps: Steps) -> Array:
        return self.true_values(rows)

    def present(self, reading: Array) -> ObjectStates:
        count = len(self._objects.initial_q)
        return ObjectStates(self._objects, reading[:count], reading[count:])

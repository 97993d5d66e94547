import numpy as np

from torquelab.sensors.imperfection import Steps
from torquelab.sensors.sensor import Rig, Sensor
from torquelab.signals import Array
from torquelab.world.objects import ObjectStates


class ObjectTracker(Sensor):
    """The state of each object and of each other robot, with no noise.

    TF and states.csv have it, so it has no channel.
    """

    attribute, key = "objects", "objects"

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        world, layout = rig.plant.world, rig.plant.layout
        others = [each.columns for name, each in layout.robots.items() if name != rig.name]
        self._objects = world.around(rig.name, *rig.plant.state[:4:2])
        q = [*(each.q for each in others), layout.columns.object_q]
        self.columns = np.concatenate((*q, *(each.v for each in others), layout.columns.object_v))

    @property
    def size(self) -> int:
        return len(self.columns)

    def measure(self, rows: Array, steps: Steps) -> Array:
        return self.true_values(rows)

    def present(self, reading: Array) -> ObjectStates:
        count = len(self._objects.initial_q)
        return ObjectStates(self._objects, reading[..., :count], reading[..., count:])

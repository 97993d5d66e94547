import numpy as np

from torquelab import messages
from torquelab.messages.channels import Channel
from torquelab.robot.description import EFFORT_UNITS
from torquelab.sensors.imperfection import Steps
from torquelab.sensors.sensor import Rig, Sensor
from torquelab.signals import Array


class Encoders(Sensor):
    """Each joint's position, velocity and applied effort."""

    attribute, key = "effort", "encoders"

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._coordinates, self._joints = rig.robot.coordinates, rig.robot.joints
        columns, coordinates = rig.layout.columns, self._coordinates
        positions = columns.q[coordinates.joint_slots]
        self.columns = np.concatenate((positions, columns.v[coordinates.dofs], columns.effort))
        self._first = columns.q[0]
        self._efforts = ..., slice(2 * len(self._joints), None)
        self.imperfection = rig.imperfection("position", "velocity", "effort")
        self.is_exact = rig.imperfection("position", "velocity").is_ideal
        self.is_tabled = bool(self.delay or self.rate or not self.is_exact)
        units = rig.robot.units
        by_quantity = {
            "position": units,
            "velocity": [f"{unit}/s" for unit in units],
            "effort": [EFFORT_UNITS[unit] for unit in units],
        }
        parts = {
            f"{joint}/measured_{quantity}": unit
            for quantity, each in by_quantity.items()
            for joint, unit in zip(self._joints, each, strict=True)
        }
        runs = (len(units),) * 3
        self.channels = [
            Channel("", parts, "joint_states", messages.JOINT_STATE, self._fields, runs)
        ]

    def measure(self, rows: Array, steps: Steps) -> Array:
        values = self.true_values(rows)
        if self._coordinates.balls:
            values[..., : len(self._joints)] = self._coordinates.positions(rows[..., self._first :])
        return values if self.imperfection.is_ideal else self.imperfection.measured(steps, values)

    def present(self, reading: Array) -> Array:
        return reading[self._efforts]

    def _fields(self, position: Array, velocity: Array, effort: Array) -> messages.Fields:
        names = list(self._joints)
        return {"name": names, "position": position, "velocity": velocity, "effort": effort}

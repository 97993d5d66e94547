import numpy as np

from torquelab import messages
from torquelab.messages.channels import Channel
from torquelab.physics.state import Row
from torquelab.robot.description import EFFORT_UNITS
from torquelab.sensors.sensor import Rig, Sensor
from torquelab.signals import Array


class Encoders(Sensor):
    """Each joint's position, velocity and applied effort."""

    attribute, key = "effort", "encoders"

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._coordinates, self._joints = rig.robot.coordinates, rig.robot.joints
        self._position, self._velocity, self._effort = (
            rig.quantity(name) for name in ("position", "velocity", "effort")
        )
        self.is_exact = self._position.is_ideal and self._velocity.is_ideal  # in q and v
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

    def motion(self, state: Row, step: int) -> tuple[Array, Array]:
        """Return new arrays of q and v, which most laws need alone."""
        q, v = self._coordinates.positions(state.q), self._coordinates.velocities(state.v)
        return self._position.measured(step, q), self._velocity.measured(step, v)

    def measure(self, state: Row, step: int) -> Array:
        return np.concatenate(
            (*self.motion(state, step), self._effort.measured(step, state.effort))
        )

    def present(self, reading: Array) -> Array:
        return reading[2 * len(self._joints) :]

    def _fields(self, position: Array, velocity: Array, effort: Array) -> messages.Fields:
        names = list(self._joints)
        return {"name": names, "position": position, "velocity": velocity, "effort": effort}

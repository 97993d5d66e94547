from typing import ClassVar

from torquelab.control.base import Controller
from torquelab.settings import PerJoint, setting
from torquelab.signals import Array, Observation


class Constant(Controller):
    """effort = the given effort, whatever the state."""

    effort: PerJoint = setting(0.0, "The effort on each joint [N·m or N]")

    tracks_reference: ClassVar[bool] = False

    def update(self, observation: Observation) -> Array:
        return self.effort

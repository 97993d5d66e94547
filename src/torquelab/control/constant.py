from typing import ClassVar

from torquelab.control.base import Controller
from torquelab.settings import PerJoint, setting
from torquelab.signals import Array, Observation


class Constant(Controller):
    """effort = the given effort, whatever the state."""

    effort: PerJoint | None = setting(None, "N·m or N; default: the keyframe's `ctrl`, or 0")

    tracks_reference: ClassVar[bool] = False

    def update(self, observation: Observation) -> Array:
        return self.robot.keyframe_command.effort if self.effort is None else self.effort

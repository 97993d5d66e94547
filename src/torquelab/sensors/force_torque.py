from functools import partial
from typing import Any

from torquelab import messages
from torquelab.messages.channels import WRENCH_PARTS
from torquelab.sensors.mounted import MountedSensor
from torquelab.sensors.sensor import Rig
from torquelab.signals import Array


class ForceTorque(MountedSensor):
    """What everything beyond a frame exerts on it, in its axes and about its origin.

    That is the weight and the inertia of those links, and every contact, push, tendon and loop on
    them, over the step that just ended. A 2 kg tool at rest reads 19.62 N downwards.
    """

    attribute, key, parts = "wrenches", "force_torque", WRENCH_PARTS

    def __init__(self, rig: Rig, name: str) -> None:
        super().__init__(rig, name)
        self.declare("wrench", messages.WRENCH, partial(messages.wrench, self.frame_id))

    def received(self, message: Any) -> Array:
        return messages.numbers(message.wrench.force, message.wrench.torque)

from functools import partial
from typing import Any

import numpy as np
import pinocchio as pin

from torquelab import messages
from torquelab.messages.channels import WRENCH_PARTS, Channel, topic_part
from torquelab.physics.state import Figure, Row
from torquelab.sensors.sensor import Rig, Sensor, nonzero_rows
from torquelab.signals import Array


class Contacts(Sensor):
    """The wrench of the ground and the objects on each link, in its frame, or else zero."""

    attribute, key, is_sparse, is_tabled = "contacts", "contacts", True, False

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._robot, self._links = rig.robot, rig.plant.contact_links
        self._frame_ids = [rig.robot.frame_id(link) for link in self._links]
        self._halves = rig.quantity("contact_force"), rig.quantity("contact_torque")
        self.channels = [
            Channel(
                link,
                WRENCH_PARTS,
                f"contacts/{topic_part(link)}",
                messages.WRENCH,
                partial(messages.wrench, link),
            )
            for link in self._links
        ]

    def measure(self, state: Row, step: int) -> Array:
        in_world = state.report[len(Figure) :].reshape(-1, 2, 3)
        local = np.zeros(in_world.shape)
        if not (touching := nonzero_rows(in_world.reshape(-1, 6))):
            return local.ravel()
        model, data = self._robot.model, self._robot.data
        pin.forwardKinematics(model, data, state.q)
        for link in touching:
            placement = pin.updateFramePlacement(model, data, self._frame_ids[link])
            local[link] = in_world[link] @ placement.rotation
        for half, imperfection in enumerate(self._halves):
            if not imperfection.is_ideal:
                local[touching, half] += imperfection.offset(step)[touching]
        return local.ravel()

    def received(self, message: Any) -> Array:
        return messages.numbers(message.wrench.force, message.wrench.torque)

    def present(self, reading: Array) -> dict[str, Array]:
        rows = reading.reshape(-1, 6)
        return {self._links[link]: rows[link] for link in nonzero_rows(rows)}

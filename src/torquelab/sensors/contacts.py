from functools import partial
from typing import Any

import numpy as np

from torquelab import messages
from torquelab.messages.channels import WRENCH_PARTS, Channel, topic_part
from torquelab.sensors.imperfection import Steps
from torquelab.sensors.sensor import Rig, Sensor
from torquelab.signals import Array


class Contacts(Sensor):
    """The wrench of the ground and the objects on each link, in its frame, or else zero."""

    attribute, key, is_sparse, is_tabled = "contacts", "contacts", True, False

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._links, self.columns = rig.plant.contact_links, rig.plant.layout.columns.local_wrenches
        self.imperfection = rig.imperfection("contact_force", "contact_torque")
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

    def measure(self, rows: Array, steps: Steps) -> Array:
        values: Array = rows.take(self.columns, -1)
        if self.imperfection.is_ideal:
            return values
        is_touching = values.reshape(-1, 6).any(axis=1).repeat(6).reshape(values.shape)
        return np.where(is_touching, self.imperfection.measured(steps, values), 0.0)

    def received(self, message: Any) -> Array:
        return messages.numbers(message.wrench.force, message.wrench.torque)

    def present(self, reading: Array) -> dict[str, Array]:
        links, touching = self._links, dict.fromkeys((reading.nonzero()[0] // 6).tolist())
        return {links[link]: reading[6 * link : 6 * link + 6] for link in touching}

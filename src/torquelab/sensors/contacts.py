from functools import partial
from typing import Any

import numpy as np

from torquelab import messages
from torquelab.messages.channels import WRENCH_PARTS, Channel, topic_part
from torquelab.sensors.imperfection import Steps
from torquelab.sensors.sensor import Rig, Sensor
from torquelab.signals import Array

_WHOLE_WRENCH = np.ones(6, dtype=bool)


class Contacts(Sensor):
    """The wrench of the ground and the objects on each link, in its frame, or else zero."""

    attribute, key, is_sparse, is_tabled = "contacts", "contacts", True, False

    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        self._links, self.columns = rig.contact_links, rig.layout.columns.local_wrenches
        self.imperfection = rig.imperfection("contact_force", "contact_torque")
        self.channels = [
            Channel(
                link,
                WRENCH_PARTS,
                f"contacts/{topic_part(link)}",
                messages.WRENCH,
                partial(messages.wrench, rig.prefix + link),
            )
            for link in self._links
        ]

    def measure(self, rows: Array, steps: Steps) -> Array:
        values = self.true_values(rows)
        if self.imperfection.is_ideal:
            return values
        is_clear = ~(values != 0).reshape(-1, 6).dot(_WHOLE_WRENCH)  # quicker than `any`
        self.imperfection.measured(steps, values).reshape(-1, 6)[is_clear] = 0.0
        return values

    def received(self, message: Any) -> Array:
        return messages.numbers(message.wrench.force, message.wrench.torque)

    def present(self, reading: Array) -> dict[str, Array]:
        wrenches, end = {}, 0
        for index in reading.nonzero()[0].tolist():
            if index >= end:
                end = index - index % 6 + 6
                wrenches[self._links[index // 6]] = reading[end - 6 : end]
        return wrenches

    def present_all(self, readings: Array) -> dict[str, Array]:
        return {link: readings[..., 6 * i : 6 * i + 6] for i, link in enumerate(self._links)}

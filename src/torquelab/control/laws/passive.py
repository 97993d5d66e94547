from typing import ClassVar

import numpy as np

from torquelab.control.base import Controller
from torquelab.signals import Array, Observation


class Passive(Controller):
    """effort = 0"""

    tracks_reference: ClassVar[bool] = False

    def update(self, observation: Observation) -> Array:
        return np.zeros(len(observation.q))

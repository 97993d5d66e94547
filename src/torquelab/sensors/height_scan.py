import numpy as np

from torquelab import messages
from torquelab.messages.channels import topic_part
from torquelab.sensors.rays import RaySensor
from torquelab.sensors.sensor import Rig
from torquelab.signals import Array


class HeightScan(RaySensor):
    """How high a frame is above a grid of points around it, which turns with its heading.

    The rays go straight down from high above, and pass through the robot, as in Isaac Lab.
    """

    attribute, key, usual_rate, usual_reach = "heights", "height_scan", 50.0, 20.0

    def __init__(self, rig: Rig, name: str) -> None:
        super().__init__(rig, name)
        spacing, self.shape = self._setting("spacing", None), self.mount.settings["shape"]
        self.refuse_too_many(*self.shape)
        x, y = np.meshgrid(*(spacing * (np.arange(n) - (n - 1) / 2) for n in self.shape[::-1]))
        rays = np.tile([0, 0, self.reach, 0, 0, -1.0], (x.size, 1))
        rays[:, 0], rays[:, 1] = x.ravel(), y.ravel()
        self._cast = rig.plant.caster(rig.robot, self.mount.frame, rays, 2 * self.reach, True)
        topic = f"{topic_part(name)}/heights"
        self.channels = [self.channel(topic, messages.IMAGE, self.image, x.size, np.asarray)]

    def true_ranges(self, q: Array) -> Array:
        return np.array(self._cast(q) - self.reach)

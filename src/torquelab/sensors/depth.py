import numpy as np

from torquelab import messages
from torquelab.messages.channels import Channel, topic_part
from torquelab.sensors.rays import RaySensor, from_origin
from torquelab.sensors.sensor import Rig
from torquelab.signals import Array


class DepthCamera(RaySensor):
    """A pinhole with square pixels. Its frame has z ahead, x to the right and y down."""

    attribute, key, usual_rate = "images", "depth", 30.0

    def __init__(self, rig: Rig, name: str) -> None:
        super().__init__(rig, name)
        width, height = map(int, self._setting("size", (160, 120)))
        self.refuse_too_many(width, height)
        self.shape = height, width
        self._focal = float(width / 2 / np.tan(self._setting("fov", 1.2) / 2))  # pixels
        across, down = np.meshgrid(*(np.arange(n) - (n - 1) / 2 for n in (width, height)))
        directions = np.stack((across, down, np.full(self.shape, self._focal)), axis=-1)
        directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
        self._cosines = directions[..., 2].ravel()
        rays, farthest = from_origin(directions), self.reach / self._cosines.min()
        self._cast, topic = (
            rig.plant.caster(rig.robot, self.mount.frame, rays, farthest),
            topic_part(name),
        )
        self.channels = [
            self.channel(f"{topic}/image", messages.IMAGE, self.image, width * height, np.asarray),
            Channel(
                name, {}, f"{topic}/camera_info", messages.CAMERA_INFO, self._info, (0,), _none
            ),
        ]

    def true_ranges(self, q: Array) -> Array:
        depths: Array = self._cast(q) * self._cosines
        depths[depths > self.reach] = np.inf
        return depths

    def _info(self, _: Array) -> messages.Fields:
        height, width = self.shape
        focal, x, y = self._focal, (width - 1) / 2, (height - 1) / 2
        matrix = np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]])
        return {
            "header": messages.header(self.frame_id),
            "height": height,
            "width": width,
            "distortion_model": "plumb_bob",
            "d": np.zeros(5),
            "k": matrix.ravel(),
            "r": np.eye(3).ravel(),
            "p": np.pad(matrix, ((0, 0), (0, 1))).ravel(),
        }


def _none(readings: Array) -> Array:
    return readings[..., :0]

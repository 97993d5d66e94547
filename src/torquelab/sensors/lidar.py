import numpy as np

from torquelab import messages
from torquelab.messages.channels import topic_part
from torquelab.sensors.rays import RaySensor, from_origin
from torquelab.sensors.sensor import Rig
from torquelab.signals import Array

_ELEVATION = 0.26  # rad
_FLOAT32 = 7  # of a PointField


class Lidar(RaySensor):
    """Rings of rays about its frame's z axis, all cast at one instant. One ring is a LaserScan."""

    attribute, key, usual_rate = "scans", "lidar", 10.0

    def __init__(self, rig: Rig, name: str) -> None:
        super().__init__(rig, name)
        rays, rings = int(self._setting("rays", 360)), int(self._setting("rings", 1))
        self.refuse_too_many(rays, rings)
        self.shape = (rings, rays) if rings > 1 else (rays,)
        first, last = self._setting("angles", (-np.pi, np.pi * (1 - 2 / rays)))
        self._angles = np.linspace(first, last, rays)
        low, high = self._setting("elevations", np.array([-1, 1]) * _ELEVATION * (rings > 1))
        up = np.linspace(low, high, rings)[:, None]
        level = np.cos(up) * np.exp(1j * self._angles)
        self._directions = np.stack((level.real, level.imag, np.sin(up) + 0 * level.real), axis=-1)
        self._cast = rig.plant.caster(
            rig.robot, self.mount.frame, from_origin(self._directions), self.reach
        )
        topic = topic_part(name)
        self.channels = [
            self.channel(topic, messages.POINT_CLOUD, self._cloud, 3 * rings * rays, self._points)
            if up.any()
            else self.channel(topic, messages.LASER_SCAN, self._scan, rings * rays, np.asarray)
        ]

    def true_ranges(self, q: Array) -> Array:
        return self._cast(q)

    def _points(self, ranges: Array) -> Array:
        return np.array(np.where(np.isfinite(ranges), ranges, np.nan)[..., None] * self._directions)

    def _scan(self, ranges: Array) -> messages.Fields:
        first, last = self._angles[[0, -1]].tolist()
        return {
            "header": messages.header(self.frame_id),
            "angle_min": first,
            "angle_max": last,
            "angle_increment": (last - first) / max(len(self._angles) - 1, 1),
            "scan_time": 1 / (self.rate or 1),
            "range_min": float(self.nearest),
            "range_max": float(self.reach),
            "ranges": ranges,
        }

    def _cloud(self, points: Array) -> messages.Fields:
        rings, rays, _ = self._directions.shape
        return {
            "header": messages.header(self.frame_id),
            "height": rings,
            "width": rays,
            "fields": [
                {"name": axis, "offset": 4 * index, "datatype": _FLOAT32, "count": 1}
                for index, axis in enumerate("xyz")
            ],
            "point_step": 12,
            "row_step": 12 * rays,
            "data": points.view(np.uint8),
        }

"""Sensors that have a name and a frame, from the robot's file or from the scenario."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError, unknown, within
from torquelab.messages.channels import Channel, topic_part
from torquelab.robot.description import Description, Joint, Link, SensorMount, placement
from torquelab.sensors.imperfection import Imperfection
from torquelab.sensors.options import HeightScanOptions, MountedOptions, SensorOptions
from torquelab.sensors.sensor import Rig, Sensor
from torquelab.signals import Array


def with_mounts(description: Description, options: SensorOptions) -> Description:
    """Add the scenario's sensors to the file's, as the step must know where they are."""
    mounts = dict(description.sensors)
    kinds = {key: named for key, named in vars(options).items() if isinstance(named, dict)}
    for kind, named in kinds.items():
        for name, given in named.items():
            if isinstance(given, MountedOptions):
                with within(kind, name):
                    mounts[name] = _mount(description, kind, name, given, mounts.get(name))
            if isinstance(given, HeightScanOptions):  # a policy needs its size
                mounts[name] = replace(mounts[name], settings={"shape": given.shape})
    if options.imu and options.imu not in description.links:
        raise unknown("link, site or geom", options.imu, description.links, ("imu",))
    if options.imu:
        description = replace(description, imu=options.imu, accelerometer=None)
    description = replace(description, sensors=mounts)
    for name in (name for name, mount in mounts.items() if mount.kind in ("lidar", "depth")):
        description = _with_own_frame(description, name)
    return description


def _with_own_frame(description: Description, name: str) -> Description:
    """Add the frame that its messages are in. A camera's has z ahead and y down, as in REP 103."""
    mount = description.sensors[name]
    origin, is_camera = mount.origin or pin.SE3.Identity(), mount.kind == "depth"
    if is_camera and (mount.origin or not mount.frame.endswith(("optical", "optical_frame"))):
        origin = origin * placement((0, 0, 0), (-np.pi / 2, 0, -np.pi / 2))
    if origin.isIdentity():
        return description
    frame = f"{name}{'_optical' * is_camera}_frame"
    while frame in description.links:
        frame = f"sensor_{frame}"
    return replace(
        description,
        links=description.links | {frame: Link(frame, hidden=True, marks="site")},
        joints=(*description.joints, Joint(f"{frame}_mount", "fixed", mount.frame, frame, origin)),
        sensors=description.sensors | {name: replace(mount, frame=frame, origin=None)},
    )


def _mount(
    description: Description, kind: str, name: str, given: MountedOptions, own: SensorMount | None
) -> SensorMount:
    if not name or (own and own.kind != kind):
        raise InputError("needs a name that no other sensor has")
    if given.frame is None:
        if own is None:
            raise InputError("needs the key 'frame'")
        return own
    if given.frame not in description.links:
        raise unknown("link, site or geom", given.frame, description.links, ("frame",))
    if kind == "touch" and not description.links[description.body_of(given.frame)].collisions:
        raise InputError(
            f"nothing can touch '{given.frame}': it has no collision shape", ("frame",)
        )
    if own and own.frame == given.frame:
        return own
    return replace(own or SensorMount(kind, ""), frame=given.frame, link="", origin=None)


class MountedSensor(Sensor):
    """The Observation has a dictionary of them, by name."""

    parts: dict[str, str]  # the unit of each of its numbers, by name

    def __init__(self, rig: Rig, name: str) -> None:
        self.name, self.mount = name, rig.robot.description.sensors[name]
        self.frame_id = rig.prefix + self.mount.frame
        self.options = getattr(rig.options, self.key).get(name)
        self.delay = self._setting("delay", self.mount.delay)
        self.rate = self._setting("rate", self.mount.rate)
        std = np.zeros(len(self.parts)) + self._setting("std", self.mount.std)
        bias = self._setting("bias", 0.0)
        errors = rig.errors(f"{self.key}/{name}", std, bias, self.cutoff())
        self.imperfection = Imperfection(rig.seed, errors)
        if own := rig.layout.sensor_data.get(name):
            self.columns = rig.layout.columns.sensor_data[own]

    @classmethod
    def fitted(cls, rig: Rig) -> Iterator[Self]:
        mounts = rig.robot.description.sensors
        return (cls(rig, name) for name, mount in mounts.items() if mount.kind == cls.key)

    @classmethod
    def gathered(
        cls, sensors: Sequence[Self], read: Callable[[Self], Array], of_many: bool = False
    ) -> Any:
        return {s.name: (s.present_all if of_many else s.present)(read(s)) for s in sensors}

    def cutoff(self) -> Any:
        return self.mount.cutoff

    def declare(self, topic: str, kind: str, fields: Any, **more: Any) -> None:
        """Give it its channel, on NAME/topic."""
        topic = f"{topic_part(self.name)}/{topic}"
        self.channels = [Channel(self.name, self.parts, topic, kind, fields, **more)]

    def _setting(self, key: str, from_file: Any) -> Any:
        given = getattr(self.options, key, None)
        return self.mount.settings.get(key, from_file) if given is None else given

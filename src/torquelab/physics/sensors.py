"""The records of the sensors whose true values only the step knows: force-torque, touch, IMU."""

from collections.abc import Iterator
from types import SimpleNamespace as Record
from typing import Any

import pinocchio as pin

from torquelab.physics.places import Places, native_shape
from torquelab.robot.description import Description, SensorMount
from torquelab.robot.linkages import Anchor
from torquelab.robot.robot import Robot
from torquelab.signals import slices
from torquelab.world.world import World

_SIZES = {"force_torque": 6, "touch": 1}


def sensor_slices(world: World) -> dict[str, dict[str, slice]]:
    """Return where the values of each robot's sensors are among a Row's sensor_data."""
    sizes = {
        (own, name): _SIZES[kind]
        for kind in _SIZES
        for own, robot in world.robots.items()
        for name in _of_kind(robot.description, kind)
    }
    found: dict[str, dict[str, slice]] = {own: {} for own in world.robots}
    for (own, name), part in zip(sizes, slices(*sizes.values()), strict=True):
        found[own][name] = part
    return found


def sensed_links(robot: Robot) -> Iterator[tuple[int, Any]]:
    """Yield, for each force-torque sensor, the joint that carries it and the links beyond it."""
    description, links = robot.description, robot.description.links
    for mount in _of_kind(description, "force_torque").values():
        beyond = description.beyond(mount.link or mount.frame)
        if links[mount.frame].marks and not any(links[name].inertia.mass for name in beyond):
            beyond = description.beyond(description.body_of(mount.frame))
        yield robot.parent_joint(mount.frame)[0], beyond


def force_sensors(places: Places, robot: Robot) -> Iterator[Record]:
    links, mounts = robot.description.links, _of_kind(robot.description, "force_torque").values()
    for mount, (own_joint, beyond) in zip(mounts, sensed_links(robot), strict=True):
        own_inertia = pin.Inertia.Zero()
        parent_joints = {name: robot.parent_joint(name) for name in links if name in beyond}
        for name, (joint, placement) in parent_joints.items():
            if joint == own_joint:
                own_inertia += placement.act(links[name].inertia)
        yield Record(
            tree=places.trees[robot],
            anchor=places.anchor(robot, Anchor(mount.frame)),
            is_beyond=[owner is robot and name in beyond for owner, name in places.links],
            own_inertia=own_inertia,
            bodies=sorted({joint - 1 for joint, _ in parent_joints.values() if joint != own_joint}),
        )


def touch_sensors(places: Places, robot: Robot) -> Iterator[Record]:
    for mount in _of_kind(robot.description, "touch").values():
        frame, body = robot.description.links[mount.frame], robot.description.body_of(mount.frame)
        geoms = [
            index
            for index, geom in enumerate(places.world.geoms)
            if geom.owner is robot and geom.link == body
            if frame.geom < 0 or (geom.shape.geom and geom.shape.geom.number == frame.geom)
        ]
        anchor = places.anchor(robot, Anchor(mount.frame))
        yield Record(geoms=geoms, anchor=anchor, zone=frame.zone and native_shape(frame.zone))


def _of_kind(description: Description, kind: str) -> dict[str, SensorMount]:
    return {name: mount for name, mount in description.sensors.items() if mount.kind == kind}


def inertial_units(places: Places, robot: Robot) -> Iterator[Record]:
    if robot.imu_frame:
        frames = robot.imu_frame, robot.description.accelerometer or robot.imu_frame
        gyro, accelerometer = (places.anchor(robot, Anchor(frame)) for frame in frames)
        yield Record(gyro=gyro, accelerometer=accelerometer)

"""Apply a scenario's changes to a Description."""

import math
from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError, listed, unknown, within
from torquelab.robot.description import (
    INERTIA_PLACES,
    WORLD,
    Description,
    Joint,
    Keyframe,
    Link,
    Surface,
    inertia_of,
    placement,
)
from torquelab.robot.joint_edits import with_joint_options
from torquelab.robot.linkages import Anchor
from torquelab.robot.options import FrameOptions, LinkOptions, Payload, RobotOptions, SurfaceOptions
from torquelab.settings import matching


def edited(description: Description, options: RobotOptions) -> Description:
    joints = {joint.name: joint for joint in description.joints}
    if len(joints) < len(description.joints):
        names = [joint.name for joint in description.joints]
        raise InputError(f"two joints are named '{max(names, key=names.count)}'")
    with within("base"):
        _set_base(joints, options.base)
    description = with_joint_options(replace(description, joints=tuple(joints.values())), options)
    for name, frame in options.frames.items():
        with within("frames", name):
            description = _with_frame(description, name, frame)
    links = dict(description.links)
    with within("links"):
        for pattern in sorted(options.links, key=lambda pattern: pattern in links):
            for name in matching(pattern, list(links), "link"):
                with within(pattern):
                    given = options.links[pattern]
                    links[name] = _with_inertia(with_surface(links[name], given), given)
    description = with_scaled_masses(replace(description, links=links), options.mass_scale)
    with within("payload"):
        return _with_payload(description, options.payload) if options.payload else description


def at_keyframe(scene: Description, keyframe: Keyframe, is_posed: bool) -> Description:
    """Move the mocap bodies, and give the actuators their controls and states.

    Where the scenario poses the robot itself, its servos start from that pose.
    """

    def started(joint: Joint) -> Joint:
        starts = keyframe.drives.get(joint.name) or [each.start for each in joint.drive]
        drive = (
            replace(each, start=replace(start, setpoint=math.nan), idle_position=math.nan)
            if is_posed
            else replace(each, start=start)
            for each, start in zip(joint.drive, starts, strict=True)
        )
        is_mount = joint.parent == WORLD and joint.child in keyframe.mounts
        origin = keyframe.mounts[joint.child] if is_mount else joint.origin
        return replace(joint, drive=tuple(drive), origin=origin)

    joints, actuators = (tuple(map(started, each)) for each in (scene.joints, scene.actuators))
    suckers = (replace(s, start=keyframe.suction.get(s.name, s.start)) for s in scene.suckers)
    return replace(scene, joints=joints, actuators=actuators, suckers=tuple(suckers))


def _with_inertia(link: Link, options: LinkOptions) -> Link:
    if not (options.mass or options.com or options.inertia) or link.name == WORLD:
        return link
    own, mass = link.inertia, options.mass or link.inertia.mass
    moments = own.inertia * mass / own.mass if own.mass else own.inertia
    if options.inertia:
        moments = np.array(options.inertia)[INERTIA_PLACES]
        if np.linalg.eigvalsh(moments).min() < -1e-12:
            raise InputError("no body can have an inertia with a negative moment", ("inertia",))
    inertia = inertia_of(mass, np.array(options.com or own.lever), moments)
    return replace(
        link, inertia=inertia, principal_axes=None if options.inertia else link.principal_axes
    )


def with_surface(link: Link, options: SurfaceOptions) -> Link:
    shapes = (replace(shape, surface=restated(shape.surface, options)) for shape in link.collisions)
    return replace(link, collisions=tuple(shapes))


def restated(surface: Surface, options: SurfaceOptions) -> Surface:
    given = {key: getattr(options, key) for key in vars(SurfaceOptions())}
    given = {key: value for key, value in given.items() if value is not None}
    return replace(surface, refusal="" if "friction" in given else surface.refusal, **given)


def with_scaled_masses(description: Description, scale: float) -> Description:
    links = {
        name: replace(
            link,
            inertia=pin.Inertia.FromDynamicParameters(scale * link.inertia.toDynamicParameters()),
        )
        for name, link in description.links.items()
        if link.inertia.mass > 0 and scale != 1
    }
    return replace(description, links=description.links | links)


def with_base_at(description: Description, base: pin.SE3) -> Description:
    """Move a fixed robot so that its first link is at `base` in the world."""
    shift = base * first_mount(description).origin.inverse()
    moved = (
        replace(j, origin=shift * j.origin) if j.parent == WORLD else j for j in description.joints
    )
    ties = {
        key: _with_moved_anchors(getattr(description, key), shift)
        for key in ("linkages", "latches", "actuators")
    }
    return replace(description, joints=tuple(moved), **ties)


def first_mount(description: Description) -> Joint:
    """Return the joint from the world to the first link."""
    links = description.links
    return next(j for j in description.joints if j.parent == WORLD and not links[j.child].marks)


def _with_moved_anchors(value: Any, shift: pin.SE3) -> Any:
    """Move each anchor on the world, wherever it is within some records."""
    if isinstance(value, Anchor):
        return Anchor(WORLD, shift * value.placement) if value.link == WORLD else value
    if isinstance(value, tuple):
        return tuple(_with_moved_anchors(item, shift) for item in value)
    if is_dataclass(value) and not isinstance(value, type):
        fields = {key: _with_moved_anchors(item, shift) for key, item in vars(value).items()}
        return replace(value, **fields)
    return value


def _with_frame(description: Description, name: str, frame: FrameOptions) -> Description:
    if name in description.links or not name:
        raise InputError("the robot already has a frame of this name")
    if frame.link not in description.links:
        raise unknown("link", frame.link, description.links, ("link",))
    mount = Joint(f"{name}_mount", "fixed", frame.link, name, placement(frame.position, frame.rpy))
    links = description.links | {name: Link(name, marks="site")}
    return replace(description, links=links, joints=(*description.joints, mount))


def _set_base(joints: dict[str, Joint], base: str | None) -> None:
    floating = [joint for joint in joints.values() if joint.kind == "floating"]
    if base == "fixed" and floating:
        joints[floating[0].name] = replace(floating[0], kind="fixed")
    if base == "floating" and not floating:
        mount = _mount(joints)
        joints[mount.name] = replace(mount, kind="floating")


def _mount(joints: dict[str, Joint]) -> Joint:
    """Return the one fixed joint that holds the robot to the world."""
    carrying = {joint.child for joint in joints.values() if joint.kind != "fixed"}
    for joint in reversed(joints.values()):
        if joint.child in carrying:
            carrying.add(joint.parent)
    mounts = [joint for joint in joints.values() if joint.parent == WORLD]
    mounts = [joint for joint in mounts if joint.child in carrying] or mounts
    if len(mounts) != 1 or mounts[0].kind != "fixed":
        names = listed(joint.name for joint in mounts)
        raise InputError(f"no single base link can float: the world holds the robot by {names}")
    return mounts[0]


def _with_payload(description: Description, payload: Payload) -> Description:
    if payload.link not in description.links:
        raise unknown("link", payload.link, description.links, ("link",))
    link = description.links[payload.link]
    point = pin.Inertia(payload.mass, np.array(payload.position), np.zeros((3, 3)))
    loaded = replace(link, inertia=link.inertia + point)
    return replace(description, links=description.links | {link.name: loaded})

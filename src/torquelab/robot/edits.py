"""Apply a scenario's changes to a Description."""

import math
from dataclasses import replace

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError, listed, unknown, within
from torquelab.robot.description import WORLD, Description, Joint, Link, Mimic, Surface, motion
from torquelab.robot.options import JointOptions, Payload, RobotOptions, SurfaceOptions
from torquelab.settings import matching, plain


def edited(description: Description, options: RobotOptions) -> Description:
    joints = {joint.name: joint for joint in description.joints}
    if len(joints) < len(description.joints):
        names = [joint.name for joint in description.joints]
        raise InputError(f"two joints are named '{max(names, key=names.count)}'")
    with within("base"):
        _set_base(joints, options.base)
    with within("joints"):
        _set_options(joints, options.joints)
    with within("lock"):
        _lock(joints, options.lock)
    _resolve_mimics(joints)
    for name, joint in joints.items():
        if not options.joint_limits:
            joints[name] = joint = replace(joint, lower=-math.inf, upper=math.inf)
        if not options.effort_limits and any(joint.effort_range):
            joints[name] = replace(joint, effort_range=(-math.inf, math.inf))
    links = dict(description.links)
    with within("links"):
        for pattern in sorted(options.links, key=lambda pattern: pattern in links):
            for name in matching(pattern, list(links), "link"):
                links[name] = with_surface(links[name], options.links[pattern])
    description = with_scaled_masses(
        replace(description, joints=tuple(joints.values()), links=links), options.mass_scale
    )
    with within("payload"):
        return _with_payload(description, options.payload) if options.payload else description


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
    mounts = [joint for joint in description.joints if joint.parent == WORLD]
    shift = base * mounts[0].origin.inverse()
    moved = (
        replace(j, origin=shift * j.origin) if j.parent == WORLD else j for j in description.joints
    )
    return replace(description, joints=tuple(moved))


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


def _articulated(joints: dict[str, Joint]) -> list[str]:
    return [name for name, joint in joints.items() if joint.kind not in ("fixed", "floating")]


def _set_options(joints: dict[str, Joint], options: dict[str, JointOptions]) -> None:
    merged: dict[str, dict[str, float]] = {}
    for pattern in sorted(options, key=lambda pattern: pattern in joints):
        for name in matching(pattern, _articulated(joints)):
            merged.setdefault(name, {}).update(plain(options[pattern]))
    for name, values in merged.items():
        with within(name):
            joints[name] = _with_options(joints[name], values)


def _with_options(joint: Joint, values: dict[str, float]) -> Joint:
    gear = values.pop("gear", None)
    motor_limit, rotor_inertia = values.pop("motor_limit", None), values.pop("rotor_inertia", None)
    if gear and motor_limit is None and rotor_inertia is None:
        raise InputError(
            "commands are efforts at the joint, so 'gear' needs 'motor_limit' or 'rotor_inertia'"
        )
    limit = min(values.pop("effort_limit", math.inf), (gear or 1) * (motor_limit or math.inf))
    joint = replace(joint, **values)  # type: ignore[arg-type]
    if joint.lower > joint.upper:
        raise InputError(f"the lower limit {joint.lower:g} is above the upper {joint.upper:g}")
    if joint.kind == "ball" and {"lower", "upper"} & set(values):
        raise InputError("a ball joint has no stops")
    return replace(
        joint,
        armature=joint.armature + (gear or 1) ** 2 * (rotor_inertia or 0),
        effort_range=(-limit, limit) if limit < math.inf else joint.effort_range,
    )


def _lock(joints: dict[str, Joint], lock: list[str] | dict[str, float]) -> None:
    names = _articulated(joints)
    positions = lock if isinstance(lock, dict) else dict.fromkeys(lock)
    for name, position in {
        n: p for key, p in positions.items() for n in matching(key, names)
    }.items():
        joint = joints[name]
        if position and joint.kind == "ball":
            raise InputError("a ball joint can only be locked at 0", (name,))
        joints[name] = _welded(joint, joint.default_position if position is None else position)


def _welded(joint: Joint, position: float) -> Joint:
    origin = joint.origin * motion(joint, position)
    return replace(joint, kind="fixed", origin=origin, default_position=position, mimic=None)


def _resolve_mimics(joints: dict[str, Joint]) -> None:
    """Make every follower follow an independent joint, or weld it if its leader is welded."""
    for name, joint in joints.items():
        mimic, chain = joint.mimic, [name]
        while mimic:
            if mimic.leader not in joints:
                raise InputError(
                    f"joint '{name}' mimics an {unknown('joint', mimic.leader, joints)}"
                )
            if mimic.leader in chain:
                raise InputError(f"the joints {listed(chain)} mimic each other in a circle")
            leader = joints[mimic.leader]
            if leader.kind == "fixed":
                joints[name] = _welded(
                    joint, mimic.multiplier * leader.default_position + mimic.offset
                )
                break
            if not leader.mimic:
                joints[name] = replace(joint, mimic=mimic)
                break
            chain.append(leader.name)
            multiplier = mimic.multiplier * leader.mimic.multiplier
            offset = mimic.multiplier * leader.mimic.offset + mimic.offset
            mimic = Mimic(leader.mimic.leader, multiplier, offset)


def _with_payload(description: Description, payload: Payload) -> Description:
    if payload.link not in description.links:
        raise unknown("link", payload.link, description.links, ("link",))
    link = description.links[payload.link]
    point = pin.Inertia(payload.mass, np.array(payload.position), np.zeros((3, 3)))
    loaded = replace(link, inertia=link.inertia + point)
    return replace(description, links=description.links | {link.name: loaded})

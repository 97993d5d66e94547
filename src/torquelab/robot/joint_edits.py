"""Apply a scenario's changes to a Description's joints, and settle which joint follows which."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from torquelab.errors import InputError, listed, unknown, within
from torquelab.robot.actuator import UNLIMITED, Actuator, clipped
from torquelab.robot.description import Description, Joint, Link, Mimic, motion
from torquelab.robot.options import JointOptions, RobotOptions
from torquelab.settings import JointNames, matching, own_name, plain

# What only a joint between two links has.
_MECHANICAL = ("armature", "damping", "friction", "lower", "upper", "rotor_inertia", "backlash")
_OF_ACTUATORS = ("lag", "setpoint_lag", "no_load_speed", "stall_effort")
_LEAST_TRAVEL = 0.05  # of a leader's own, that a follower's stops must leave it to be believed


def with_joint_options(description: Description, options: RobotOptions) -> Description:
    joints = {joint.name: joint for joint in (*description.joints, *description.actuators)}
    with within("joints"):
        backlashes = _set_options(joints, options.joints)
    with within("lock"):
        _lock(joints, options.lock)
    _resolve_mimics(joints)
    remarks = tuple(_pass_stops_to_leaders(joints)) if options.joint_limits else ()
    links, ordered = dict(description.links), []
    for joint in (_without_limits(joint, options) for joint in joints.values()):
        if backlashes.get(joint.name) and joint.coordinates and any(joint.effort_range):
            with within("joints", joint.name, "backlash"):
                ordered.append(rotor := _rotor(joint, backlashes[joint.name]))
            links[rotor.child], joint = Link(rotor.child, hidden=True), replace(joint, armature=0.0)
        ordered.append(joint)
    return replace(
        description,
        links=links,
        joints=tuple(joint for joint in ordered if not joint.transmission),
        actuators=tuple(joint for joint in ordered if joint.transmission),
        remarks=description.remarks + remarks,
    )


def _names(joints: list[Joint]) -> JointNames:
    names = JointNames(joint.name for joint in joints if joint.kind not in ("fixed", "floating"))
    names.aliases = {alias: joint.name for joint in joints for alias in joint.aliases}
    return names


def _set_options(joints: dict[str, Joint], options: dict[str, JointOptions]) -> dict[str, float]:
    """Return each joint's backlash."""
    merged: dict[str, dict[str, float]] = {}
    names = _names(list(joints.values()))
    for pattern in sorted(options, key=lambda pattern: own_name(pattern, names) in joints):
        for name in matching(pattern, names):
            values = plain(options[pattern])
            for key in (key for key in _MECHANICAL if joints[name].transmission and key in values):
                if pattern == name:
                    raise InputError("is for a joint, and not a tendon or thruster", (name, key))
                del values[key]
            merged.setdefault(name, {}).update(values)
    backlashes = {name: values.pop("backlash", 0.0) for name, values in merged.items()}
    for name, values in merged.items():
        with within(name):
            joints[name] = _with_options(joints[name], values)
    return backlashes


def _with_options(joint: Joint, values: dict[str, float]) -> Joint:
    gear = values.pop("gear", None)
    motor_limit, rotor_inertia = values.pop("motor_limit", None), values.pop("rotor_inertia", None)
    if gear and motor_limit is None and rotor_inertia is None and not joint.transmission:
        raise InputError(
            "commands are efforts at the joint, so 'gear' needs 'motor_limit' or 'rotor_inertia'"
        )
    limit = min(values.pop("effort_limit", math.inf), (gear or 1) * (motor_limit or math.inf))
    of_actuators = {key: values.pop(key) for key in _OF_ACTUATORS if key in values}
    joint = replace(joint, **values)  # type: ignore[arg-type]
    if joint.lower > joint.upper:
        raise InputError(f"the lower limit {joint.lower:g} is above the upper {joint.upper:g}")
    if joint.kind == "ball" and {"lower", "upper"} & set(values):
        raise InputError("a ball joint has no lower or upper stop")
    if limit < math.inf:
        joint = with_effort_range(joint, (-limit, limit))
    drive = tuple(_with_actuator_options(each, joint, of_actuators) for each in joint.drive)
    armature = joint.armature + (gear or 1) ** 2 * (rotor_inertia or 0)
    return replace(joint, armature=armature, drive=drive)


def _with_actuator_options(actuator: Actuator, joint: Joint, values: dict[str, Any]) -> Actuator:
    if "lag" in values and not actuator.lag and actuator.demand_range:  # the limit comes first
        limits = actuator.force_range or UNLIMITED, joint.total_range
        actuator = replace(actuator, demand_range=clipped(actuator.demand_range, *limits))
    actuator = replace(actuator, **values)
    if actuator.no_load_speed < math.inf and actuator.stall_effort == math.inf:
        stall_effort = max(-joint.effort_range[0], joint.effort_range[1])
        actuator = replace(actuator, stall_effort=stall_effort)
    if (actuator.no_load_speed < math.inf) != (actuator.stall_effort < math.inf):
        raise InputError(
            "a torque-speed curve needs 'no_load_speed', and 'stall_effort' or an effort limit"
        )
    return actuator


def with_effort_range(joint: Joint, effort_range: tuple[float, float]) -> Joint:
    """It replaces every bound that the file gives."""
    return replace(
        joint,
        effort_range=effort_range,
        drive=tuple(actuator.unbounded() for actuator in joint.drive),
        total_range=effort_range if joint.drive[1:] else UNLIMITED,
        counts_lift=False,
    )


def _without_limits(joint: Joint, options: RobotOptions) -> Joint:
    if not options.joint_limits:
        joint = replace(joint, lower=-math.inf, upper=math.inf, swing=math.inf)
    if options.effort_limits:
        return joint
    joint = replace(joint, total_range=UNLIMITED)
    return with_effort_range(joint, UNLIMITED) if any(joint.effort_range) else joint


def _rotor(joint: Joint, backlash: float) -> Joint:
    """Return the motor's side of a gear: a joint on the same axis, which has the armature."""
    if joint.kind == "ball" or not joint.armature:
        raise InputError("needs a hinge or slide with an 'armature' or a 'rotor_inertia'")
    name, play = f"{joint.name}_rotor", Mimic(joint.name, 1.0, 0.0, backlash)
    where = joint.parent, name, joint.origin, joint.axis
    return Joint(name, joint.kind, *where, armature=joint.armature, mimic=play)


def _lock(joints: dict[str, Joint], lock: list[str] | dict[str, float]) -> None:
    names = _names([joint for joint in joints.values() if not joint.transmission])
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
                joints[name] = _welded(joint, mimic.at(leader.default_position))
                break
            if not leader.mimic:
                joints[name] = replace(joint, mimic=mimic)
                break
            chain.append(leader.name)
            mimic = mimic.through(leader.mimic)


def _pass_stops_to_leaders(joints: dict[str, Joint]) -> Iterator[tuple[str, str]]:
    """Narrow each leader's range to what its followers' stops allow, and yield any remarks.

    Many grippers give a follower that turns backwards its leader's range, unmirrored. Stops that
    would so lock the leader are taken for that slip.
    """
    for follower in list(joints.values()):
        if not (mimic := follower.mimic) or not mimic.multiplier:
            continue
        leader = joints[mimic.leader]
        ends = sorted(
            (end - mimic.offset) / mimic.multiplier for end in (follower.lower, follower.upper)
        )
        lower, upper = max(leader.lower, ends[0]), min(leader.upper, ends[1])
        if upper - lower >= _LEAST_TRAVEL * min(leader.upper - leader.lower, ends[1] - ends[0]):
            is_narrowed = (lower, upper) != (leader.lower, leader.upper)
            stop = follower.stop.through(mimic.multiplier) if is_narrowed else leader.stop
            joints[leader.name] = replace(leader, lower=lower, upper=upper, stop=stop)
        else:
            yield follower.name, f"its stops would lock its leader '{leader.name}', so it has none"

"""The scenario's `initial`, as the model's q and v."""

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError, unknown, within
from torquelab.physics.options import PhysicsOptions
from torquelab.physics.plant import Plant
from torquelab.robot.description import (
    WORLD,
    Description,
    Keyframe,
    placement,
    quaternion_of,
    rotation_of,
)
from torquelab.robot.edits import with_base_at
from torquelab.robot.robot import Robot
from torquelab.scenario.options import BaseOptions, InitialOptions
from torquelab.settings import per_joint
from torquelab.signals import Array, Base


def mounted(description: Description, base: BaseOptions) -> Description:
    """On a fixed base, `position` and `rpy` say where the robot is bolted."""
    if base == BaseOptions() or any(joint.kind == "floating" for joint in description.joints):
        return description
    for key in ("clearance", "linear_velocity", "angular_velocity"):
        if np.any(getattr(base, key)):
            raise InputError("needs robot.base: floating", ("base", key))
    first = next(joint for joint in description.joints if joint.parent == WORLD)
    return with_base_at(description, _placed(first.origin, base))


def keyframe_named(robot: Robot, name: str | None) -> Keyframe:
    keyframes = robot.description.keyframes
    if name is not None and name not in keyframes:
        raise unknown("keyframe", name, keyframes)
    return Keyframe({}, {}, None, np.zeros(6)) if name is None else keyframes[name]


def initial_positions(robot: Robot, options: InitialOptions) -> Array:
    """A ball joint's rotation vector stays as it is written, even if it is longer than π."""
    with within("keyframe"):
        keyframe = keyframe_named(robot, options.keyframe)
    default = robot.default_positions.clip(robot.lower, robot.upper)
    with within("q"):
        return per_joint(options.q, robot.joints, _by_name(robot, keyframe.q, default))


def initial_state(robot: Robot, options: InitialOptions) -> tuple[Array, Array]:
    positions, keyframe = initial_positions(robot, options), keyframe_named(robot, options.keyframe)
    default = robot.by_joint(lambda joint: joint.default_velocity)
    with within("v"):
        velocities = per_joint(options.v, robot.joints, _by_name(robot, keyframe.v, default))
    state = robot.at(positions, velocities, _base(robot, options.base, keyframe))
    q, v = state.configuration, state.velocity
    is_placed = robot.description.base_is_placed or options.base.position is not None
    if robot.floating and (options.base.clearance is not None or not is_placed):
        with within("base", "clearance"):
            _raise_to(robot, q, options.base.clearance)
    return q, v


def _by_name(robot: Robot, values: dict[str, float], default: Array) -> Array:
    return np.array([values.get(*pair) for pair in zip(robot.joints, default, strict=True)])


def _placed(default: pin.SE3, options: BaseOptions) -> pin.SE3:
    rotation = (
        default.rotation if options.rpy is None else placement((0, 0, 0), options.rpy).rotation
    )
    return pin.SE3(rotation, np.array(options.position or default.translation))


def _base(robot: Robot, options: BaseOptions, keyframe: Keyframe) -> Base | None:
    if robot.default_base is None:
        return None
    from_file = pin.SE3(rotation_of(robot.default_base.quaternion), robot.default_base.position)
    pose = _placed(keyframe.base_placement or from_file, options)
    return Base(
        pose.translation.copy(),
        quaternion_of(pose.rotation),
        np.array(options.linear_velocity or keyframe.base_velocity[:3]),
        np.array(options.angular_velocity or keyframe.base_velocity[3:]),
    )


def _raise_to(robot: Robot, q: Array, clearance: float | None) -> None:
    """Move the base up or down, in place, until it just touches; then add the clearance."""
    plant = Plant(robot, PhysicsOptions(), 1.0, q, np.zeros(robot.model.nv))
    if not plant.contact_links:
        if clearance is not None:
            raise InputError("needs a ground, and a robot with collision shapes")
        return
    touching, clear = -1e4, 1e4  # m
    for _ in range(64):
        q[2] = plant.live.q[2] = (touching + clear) / 2
        touching, clear = (q[2], clear) if plant.gaps() else (touching, q[2])
    q[2] = clear + (clearance or 0)

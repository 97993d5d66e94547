"""The scenario's `initial`, as the model's q and v."""

from dataclasses import replace

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError, unknown, within
from torquelab.physics.model import Model
from torquelab.physics.plant import Plant
from torquelab.robot.description import (
    Description,
    Keyframe,
    follows_speed,
    placement,
    quaternion_of,
    rotation_of,
)
from torquelab.robot.edits import first_mount, with_base_at
from torquelab.robot.robot import Robot
from torquelab.scenario.closure import Closure, has_rigid_loops
from torquelab.scenario.options import BaseOptions, InitialOptions
from torquelab.settings import JointValues, per_joint
from torquelab.signals import Array, Base, Mask
from torquelab.world.objects import Object

_FAR = 1e4  # m
_RUNG, _RUNGS = 0.02, 500  # m, and how many, in search of the top of an object


def mounted(description: Description, base: BaseOptions) -> Description:
    """On a fixed base, `position` and `rpy` say where the robot is bolted."""
    if base == BaseOptions() or any(joint.kind == "floating" for joint in description.joints):
        return description
    for key in ("clearance", "linear_velocity", "angular_velocity"):
        if np.any(getattr(base, key)):
            raise InputError("needs robot.base: floating", ("base", key))
    return with_base_at(description, _placed(first_mount(description).origin, base))


def keyframe_named(robot: Robot, name: str | None) -> Keyframe:
    keyframes = robot.description.keyframes
    if name is not None and name not in keyframes:
        raise unknown("keyframe", name, keyframes)
    return Keyframe() if name is None else keyframes[name]


def initial_positions(robot: Robot, options: InitialOptions, within_stops: bool = True) -> Array:
    """A ball joint's rotation vector stays as it is written, even if it is longer than π."""
    with within("keyframe"):
        keyframe = keyframe_named(robot, options.keyframe)
    default = (
        robot.default_positions.clip(robot.lower, robot.upper)
        if within_stops
        else robot.default_positions
    )
    for actuator in robot.description.actuators:
        if isinstance(options.q, dict) and actuator.name in options.q:
            raise InputError(
                "a tendon's length follows from the joints, so set those", ("q", actuator.name)
            )
    with within("q"):
        return per_joint(options.q, robot.joints, _by_name(robot, keyframe.q, default))


def commanded_start(robot: Robot, options: InitialOptions, start: Array) -> tuple[Array, Array]:
    """Return where the reference starts, and how fast it goes on if it is left to itself.

    That is what a keyframe's `ctrl` asks of the servos, of each joint that the scenario leaves be.
    """
    asked = robot.keyframe_command
    assert asked.position is not None and asked.velocity is not None
    is_asked = ~np.isnan(asked.position) & np.isnan(per_joint(options.q, robot.joints, np.nan))
    return np.where(is_asked, asked.position, start), asked.velocity * robot.by_joint(follows_speed)


def initial_state(model: Model, options: InitialOptions) -> tuple[Array, Array]:
    """Return the robot's q and v. To close a loop, it may also change the objects' start."""
    robot = model.world.robot
    q, v = _state(robot, options)
    if has_rigid_loops(model):
        q, v = _closed(Plant(model, q, v), options)
    is_placed = robot.description.base_is_placed or options.base.position is not None
    if robot.floating and (options.base.clearance is not None or not is_placed):
        with within("base", "clearance"):
            _raise_to(model, q, options.base.clearance)
    if robot.description.actuators:  # the plant works out their lengths
        start = Plant(model, q, v).state
        return start.q.copy(), start.v.copy()
    return q, v


def _closed(plant: Plant, options: InitialOptions) -> tuple[Array, Array]:
    robot, start, objects = plant.robot, plant.state, plant.world.objects

    def is_given(values: JointValues | None) -> Mask:
        return np.array(~np.isnan(per_joint(values, robot.joints, np.nan)))

    closure, default = Closure(plant), _state(robot, replace(options, q=None))[0]
    q = closure.positions(
        np.append(default, start.object_q), np.append(start.q, start.object_q), is_given(options.q)
    )
    v = closure.velocities(q, np.append(start.v, start.object_v), is_given(options.v))
    objects.initial_q[:], objects.initial_v[:] = q[len(start.q) :], v[len(start.v) :]
    return q[: len(start.q)], v[: len(start.v)]


def file_object(name: str, mechanism: Robot, keyframe: str | None) -> Object:
    """Return an object of the MJCF, starting where the file or its keyframe has it."""
    known = keyframe if keyframe in mechanism.description.keyframes else None
    return Object(name, mechanism, *_state(mechanism, InitialOptions(known)))


def _state(robot: Robot, options: InitialOptions) -> tuple[Array, Array]:
    positions, keyframe = initial_positions(robot, options), keyframe_named(robot, options.keyframe)
    default = robot.by_joint(lambda joint: joint.default_velocity)
    with within("v"):
        velocities = per_joint(options.v, robot.joints, _by_name(robot, keyframe.v, default))
    state = robot.at(positions, velocities, _base(robot, options.base, keyframe))
    return state.configuration, state.velocity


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
    start, twist = keyframe.bases.get(robot.coordinates.owners[0].name, (from_file, np.zeros(6)))
    pose = _placed(start, options)
    return Base(
        pose.translation.copy(),
        quaternion_of(pose.rotation),
        np.array(options.linear_velocity or twist[:3]),
        np.array(options.angular_velocity or twist[3:]),
    )


def _raise_to(model: Model, q: Array, clearance: float | None) -> None:
    """Move the base up or down, in place, until it just stands; then add the clearance.

    It stands on the ground, or on a fixed object that it would otherwise be inside.
    """
    world, plant = model.world, Plant(model, q, np.zeros(model.world.robot.model.nv))

    def touches(height: float, only_ground: bool) -> bool:
        plant.live.q[2] = height
        others = (b for a, b, _ in plant.gaps(within_robot=False) if a.owner is world.robot)
        return any(other.owner is None or not (only_ground or other.joint) for other in others)

    def bisected(touching: float, clear: float, only_ground: bool) -> float:
        for _ in range(64):
            middle = (touching + clear) / 2
            touching, clear = (
                (middle, clear) if touches(middle, only_ground) else (touching, middle)
            )
        return clear

    if not world.contact_links:
        if clearance is not None:
            raise InputError("needs a ground, and a robot with collision shapes")
        return
    height = bisected(-_FAR, _FAR, only_ground=True) if world.ground else q[2]
    if touches(height, only_ground=False):
        rungs = height + _RUNG * np.arange(1, _RUNGS)
        clear = next((rung for rung in rungs if not touches(rung, only_ground=False)), height)
        height = bisected(max(clear - _RUNG, height), clear, only_ground=False)
    q[2] = height + (clearance or 0)

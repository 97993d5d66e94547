"""Which joints are a robot's wheels, and how fast each must turn for a motion of its base."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from torquelab.errors import InputError
from torquelab.robot.description import Joint, rotation_of
from torquelab.robot.hulls import reach_of
from torquelab.robot.robot import Robot
from torquelab.signals import Array, Base, Indices

_LEVEL = 0.2  # the sine by which an axle may tilt
_OFF_THE_FLOOR = 0.25  # of its radius, as a sprung wheel may be drawn
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Wheels:
    """The driven wheels, and what else rolls.

    Attributes:
        joints: among the robot's.
        rates: for each, its rad/s by a unit of forward, left and turn.
        radii: m.
        casters: the joints of wheels that swivel, and of their swivels.
    """

    joints: Indices
    rates: Array
    radii: Array
    casters: list[int]


def find_wheels(robot: Robot, q: Array, candidates: Indices) -> Wheels:
    """A wheel has a motor, no stops, a level axle, and a shape that reaches the floor."""
    assert robot.default_base
    state = robot.at(q, base=Base(np.zeros(3), robot.default_base.quaternion))
    poses, model = state.poses(tuple(robot.description.links)), robot.model
    bottoms: dict[int, tuple[float, str, Any]] = {}  # by the model's joint
    for name, link in robot.description.links.items():
        for shape in (shape for shape in link.collisions if not shape.fault):
            at = poses[name].placement * shape.placement
            low, grain = at.translation[2] - reach_of(shape, -at.rotation[2:])[0], shape.surface
            rollers = grain.friction_direction and np.array(grain.friction_direction)
            if rollers is not None and (grain.cross_friction or 0) > (grain.friction or 0):
                rollers = np.cross(_UP, rollers)
            own = robot.parent_joint(name)[0]
            bottoms[own] = min(
                bottoms.get(own, (np.inf, "", None)), (low, name, rollers), key=lambda b: b[0]
            )
    floor = min((bottom[0] for bottom in bottoms.values()), default=0)
    heading = rotation_of(robot.default_base.quaternion)[:, 0] * [1, 1, 0]
    axes = np.array([heading, np.cross(_UP, heading)]) / np.linalg.norm(heading)
    found, casters = [], list[int]()
    for index in candidates.tolist():
        joint = robot.coordinates.owners[robot.coordinates.dofs[index]]
        number = model.getJointId(joint.name)
        if not _spins(joint) or number not in bottoms:
            continue
        hub, (low, name, rollers) = poses[joint.child], bottoms[number]
        axle, radius = hub.rotation @ joint.axis, hub.position[2] - low
        if abs(axle[2]) > _LEVEL or low - floor > _OFF_THE_FLOOR * radius:
            continue
        parent = robot.coordinates.owners[model.idx_vs[model.parents[number]]]
        if _spins(parent) and abs((poses[parent.child].rotation @ parent.axis)[2]) > 1 - _LEVEL:
            casters += [index, robot.joints.index(parent.name)]
        elif robot.effort_limits[index]:
            rolling = np.cross(axle, _UP)
            grips = rolling
            if rollers is not None:  # they are given with the wheel at zero
                unturned = robot.at(
                    np.where(np.arange(len(q)) == index, 0, q),
                    base=robot.coordinates.base(state.configuration, state.velocity),
                )
                grips = unturned.pose(name).rotation @ rollers
            speeds = np.append(axes @ grips, np.cross(hub.position, grips)[2])
            found.append((index, speeds / (radius * (rolling @ grips)), radius))
    if len(found) < 2:
        raise InputError(
            f"needs two wheels or more, and finds {len(found)}: each has its own motor, no stops, "
            "a level axle, and a shape of its own on the floor",
            ("type",),
        )
    joints, rates, radii = map(np.array, zip(*found, strict=True))
    return Wheels(joints, rates, radii, casters)


def _spins(joint: Joint) -> bool:
    return joint.kind == "revolute" and joint.upper - joint.lower > 4 * np.pi

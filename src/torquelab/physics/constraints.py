"""Hand a robot's stops, dry friction and collision shapes to the native solver."""

import numpy as np

from torquelab.physics import _native
from torquelab.physics.options import PhysicsOptions
from torquelab.robot.description import Ground, Softness
from torquelab.robot.robot import Robot
from torquelab.signals import Array

_FRICTION_AXES = {1: 0, 3: 2, 4: 3, 6: 5}


def build_constraints(
    robot: Robot, options: PhysicsOptions, step: float, armature: Array
) -> _native.Constraints:
    """The result reads `robot.data` in place, so the robot must outlive it."""
    model, coordinates = robot.model, robot.coordinates
    parents = [
        dof - 1 if dof > model.idx_vs[joint] else _last_dof(robot, model.parents[joint])
        for joint in range(1, model.njoints)
        for dof in range(model.idx_vs[joint], _last_dof(robot, joint) + 1)
    ]
    constraints = _native.Constraints(
        parents,
        robot.data.J,
        armature.tolist(),
        coordinates.leaders.tolist(),
        coordinates.scales.tolist(),
        robot.moving_mass,
        step,
        options.iterations,
        options.tolerance,
    )
    for index in range(1, model.njoints):
        pose, inertia = robot.data.oMi[index], model.inertias[index]
        constraints.add_body(
            _last_dof(robot, index),
            pose.rotation,
            pose.translation,
            inertia.mass,
            inertia.lever,
            np.asfortranarray(inertia.inertia),
        )
    for dof, joint in enumerate(coordinates.owners):
        if not joint.mimic and np.isfinite([joint.lower, joint.upper]).any():
            slot = int(coordinates.slots[dof])
            constraints.add_range(dof, slot, joint.lower, joint.upper, *_recovery(joint.stop, step))
    if ground := robot.description.ground:
        _set_ground(constraints, ground)
        for index, link in enumerate(robot.patches):
            _add_link(constraints, robot, index, link, step)
    return constraints


def _last_dof(robot: Robot, joint: int) -> int:
    return int(robot.model.idx_vs[joint] + robot.model.nvs[joint] - 1) if joint else -1


def _recovery(softness: Softness, step: float) -> tuple[float, float]:
    """As in MuJoCo, no constraint recovers in less than two steps."""
    return max(softness.time_constant or 0, 2 * step), softness.damping_ratio


def _set_ground(constraints: _native.Constraints, ground: Ground) -> None:
    constraints.set_plane(ground.placement.rotation, ground.placement.translation)
    if ground.heights is not None:
        rows, columns = ground.heights.shape
        constraints.set_heights(ground.heights.ravel(), rows, columns, *ground.size)


def _add_link(
    constraints: _native.Constraints, robot: Robot, index: int, link: str, step: float
) -> None:
    frame = robot.model.frames[robot.frame_id(link)]
    body = robot.data.oMi[frame.parentJoint]
    for shape, patch in robot.patches[link]:
        on_body, surface = frame.placement * shape.placement, shape.surface
        constraints.add_patch(
            body.rotation,
            body.translation,
            _last_dof(robot, frame.parentJoint),
            index,
            frame.placement.translation,
            (patch.points @ on_body.rotation.T + on_body.translation).tolist(),
            patch.radius + surface.margin,
            None
            if patch.half_axes is None
            else np.asfortranarray(on_body.rotation * patch.half_axes),
            _FRICTION_AXES[surface.condim] if surface.friction else 0,
            (surface.friction, surface.torsional_friction, surface.rolling_friction),
            *_recovery(surface.softness, step),
        )

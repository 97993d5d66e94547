"""The efforts of a fixed robot, as a linear function of its parameters.

Those are ten for each body, as Pinocchio orders them, and then each joint's armature, each one's
damping, and each one's dry friction.
"""

import numpy as np
import pinocchio as pin

from torquelab.robot.robot import Robot
from torquelab.signals import Array

JOINT_TERMS = ("armature", "damping", "friction")

_CREEPING = 0.01  # rad/s or m/s, below which friction may have any sign
_SHORTEST = 0.02  # m
_LEVER_SHARE = 0.3


def body_count(robot: Robot) -> int:
    return int(robot.model.njoints - 1 - len(robot.description.actuators))


def regressor(robot: Robot, q: Array, v: Array, a: Array) -> Array:
    """For rows of the joints' states. It has the shape (rows, joints, parameters)."""
    model, data, coordinates = robot.model, robot.data, robot.coordinates
    whole_q, (whole_v, whole_a) = np.zeros((len(q), model.nq)), np.zeros((2, len(q), model.nv))
    coordinates.put_positions(q, whole_q)
    coordinates.put_velocities(v, whole_v)
    coordinates.put_velocities(a, whole_a)
    of_bodies = np.empty((len(q), model.nv, 10 * (model.njoints - 1)))
    for row, state in zip(of_bodies, zip(whole_q, whole_v, whole_a, strict=True), strict=True):
        row[:] = pin.computeJointTorqueRegressor(model, data, *state)
    gathered = coordinates.gathered(of_bodies[..., : 10 * body_count(robot)].swapaxes(1, 2))
    each = np.eye(len(robot.joints))
    of_joints = (term[..., None] * each for term in (a, v, np.tanh(v / _CREEPING)))
    return np.concatenate((gathered.swapaxes(1, 2), *of_joints), axis=2)


def parameters_of(robot: Robot) -> Array:
    """Return the file's. A rotor behind backlash counts to its joint."""
    bodies = robot.model.inertias.tolist()[1 : 1 + body_count(robot)]
    armature = robot.coordinates.gathered(robot.model.armature * robot.coordinates.scales)
    losses = robot.by_joint(lambda j: j.damping), robot.by_joint(lambda j: j.friction)
    return np.concatenate((*(each.toDynamicParameters() for each in bodies), armature, *losses))


def body_sizes(robot: Robot) -> tuple[Array, Array]:
    """Return each body's kg, and about how many m its mass may lie from where the file has it."""
    model, count = robot.model, body_count(robot)
    masses, reaches = np.zeros(count + 1), np.full(count + 1, _SHORTEST)
    for body in range(1, count + 1):
        inertia, parent = model.inertias[body], model.parents[body]
        masses[body] = inertia.mass
        gyration = np.sqrt(np.trace(inertia.inertia) / max(inertia.mass, 1e-9))
        reaches[body] = max(reaches[body], np.linalg.norm(inertia.lever), gyration)
        offset = np.linalg.norm(model.jointPlacements[body].translation)
        reaches[parent] = max(reaches[parent], offset)
    return masses[1:], _LEVER_SHARE * reaches[1:]


def body_scales(robot: Robot) -> Array:
    """Return about how far each of the bodies' parameters may be from the file's."""
    masses, lengths = body_sizes(robot)
    return np.ravel(masses[:, None] * lengths[:, None] ** np.repeat([0, 1, 2], [1, 3, 6]))

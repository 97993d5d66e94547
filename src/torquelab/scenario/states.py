"""A state that is set while a scenario runs."""

from typing import NamedTuple

from torquelab.errors import InputError, unknown, within
from torquelab.physics.state import Row
from torquelab.robot.description import quaternion_of
from torquelab.robot.dynamics import rotation_from
from torquelab.robot.robot import Robot
from torquelab.scenario.events import BodyState, StateOptions
from torquelab.settings import per_joint
from torquelab.signals import Array
from torquelab.world.world import World


class Motion(NamedTuple):
    """The models' q and v."""

    q: Array
    object_q: Array
    v: Array
    object_v: Array


def changed_state(world: World, now: Row | Motion, change: StateOptions) -> Motion:
    robot, objects = world.robot, world.objects
    q, object_q, v, object_v = (part.copy() for part in now[:4])
    coordinates = robot.coordinates
    if change.q is not None:
        with within("q"):
            positions = per_joint(change.q, robot.joints, coordinates.positions(q))
        q = coordinates.configuration(positions, coordinates.base(q, v))
    if change.v is not None:
        with within("v"):
            velocities = per_joint(change.v, robot.joints, coordinates.velocities(v))
        v = coordinates.velocity(velocities, coordinates.base(q, v))
    if change.base:
        with within("base"):
            _move(robot, q, v, change.base)
    for name, body in change.objects.items():
        if name not in objects.by_name:
            raise unknown("object", name, objects.by_name, ("objects", name))
        with within("objects", name):
            own = object_q[objects.in_q[name]], object_v[objects.in_v[name]]
            _move(objects.by_name[name].mechanism, *own, body)
    return Motion(q, object_q, v, object_v)


def _move(owner: Robot, q: Array, v: Array, body: BodyState) -> None:
    if not owner.floating:
        raise InputError("its base is fixed")
    if (rotation := rotation_from(body.rpy, body.quaternion)) is not None:
        q[3:7] = quaternion_of(rotation)
    parts = (q[:3], body.position), (v[:3], body.linear_velocity), (v[3:6], body.angular_velocity)
    for part, given in parts:
        if given is not None:
            part[:] = given

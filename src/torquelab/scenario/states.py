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
    objects = world.objects
    q, object_q, v, object_v = (part.copy() for part in now[:4])
    with within("q"):
        positions = per_joint(change.q, world.joints, world.positions(q))
    with within("v"):
        velocities = per_joint(change.v, world.joints, world.velocities(v))
    movable = {}
    for name, robot in world.robots.items():
        own_q, own_v, joints = q[world.in_q[name]], v[world.in_v[name]], world.in_joints[name]
        movable[name], base = (robot, own_q, own_v), robot.coordinates.base(own_q, own_v)
        if change.q is not None:
            own_q[:] = robot.coordinates.configuration(positions[joints], base)
        if change.v is not None:
            own_v[:] = robot.coordinates.velocity(velocities[joints], base)
    if change.base:
        with within("base"):
            if "" not in movable:
                raise InputError("there are several robots, so name one under `objects`")
            _move(*movable[""], change.base)
    for name, body in change.objects.items():
        if each := objects.by_name.get(name):
            movable[name] = (
                each.mechanism,
                object_q[objects.in_q[name]],
                object_v[objects.in_v[name]],
            )
        if not name or name not in movable:
            raise unknown(
                "object", name, filter(None, (*world.robots, *objects.by_name)), ("objects", name)
            )
        with within("objects", name):
            _move(*movable[name], body)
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

"""The robot and the objects, as the entities of `simulation_interfaces`."""

import re
from typing import Any

import numpy as np
from simulation_interfaces.msg import Result

from torquelab import messages
from torquelab.errors import InputError, unknown
from torquelab.physics.state import Row
from torquelab.robot.description import WORLD, rotation_of
from torquelab.robot.dynamics import Dynamics, rotation_from
from torquelab.robot.robot import Robot
from torquelab.ros.conversion import array_of, message, refuse_other_frame, written_pose
from torquelab.ros.simulator.controls import Controls
from torquelab.signals import Array, Command
from torquelab.world.world import World

Outcome = tuple[int, str] | None  # a result code and why; None is RESULT_OK


def get_names(simulator: Controls, request: Any, response: Any) -> Outcome:
    filters, world = request.filters, simulator.simulation.scenario.world
    if filters.categories or filters.tags.tags or filters.bounds.type:
        return Result.RESULT_FEATURE_UNSUPPORTED, "entities can be filtered by name only"
    try:
        response.entities = [name for name in _names(world) if re.search(filters.filter, name)]
    except re.error as error:
        return Result.RESULT_OPERATION_FAILED, f"the filter is not a regular expression: {error}"
    return None


def get_state(simulator: Controls, request: Any, response: Any) -> Outcome:
    simulation, name = simulator.simulation, request.entity
    world, state = simulation.scenario.world, simulation.state
    try:
        owner, link, q, v = _entity(world, name, state)
    except InputError as error:
        return Result.RESULT_NOT_FOUND, str(error)
    dynamics = Dynamics(owner, q, v)
    pose = dynamics.pose(link)
    # An object's last velocity is not kept, so its acceleration is that of the coming step.
    change = (
        v - _entity(world, name, state._replace(v=state.previous_v))[3]
        if owner in world.prefixes
        else _entity(world, name, simulation.plant.attempt(Command(state.effort.copy())))[3] - v
    )

    def in_world(rates: Array) -> messages.Fields:
        twist = (
            dynamics.jacobian(link) @ owner.coordinates.independent(rates)
            if len(v)
            else np.zeros(6)
        )
        return {"linear": messages.vector(twist[:3]), "angular": messages.vector(twist[3:])}

    fields = {
        "header": messages.header(WORLD, simulation.clock.nanoseconds(simulation.stamp)),
        "pose": messages.pose(pose.position, pose.quaternion),
        "twist": in_world(v),
        "acceleration": in_world(change * simulation.clock.rate),
    }
    response.state = message("simulation_interfaces/EntityState", fields)
    return None


def set_state(simulator: Controls, request: Any, response: Any) -> Outcome:
    simulation, wanted = simulator.simulation, request.state
    world = simulation.scenario.world
    try:
        owner, _, q, v = _entity(world, request.entity, simulation.state)
    except InputError as error:
        return Result.RESULT_NOT_FOUND, str(error)
    if not owner.floating:
        return Result.RESULT_OPERATION_FAILED, f"the base of '{request.entity}' is fixed"
    # Before version 2 the request has no flags, and sets everything.
    sets_pose, sets_twist = (getattr(request, flag, True) for flag in ("set_pose", "set_twist"))
    rotation: Any = rotation_of(q[3:7])
    twist = np.append(v[:3], rotation @ v[3:6])  # in world axes, where it stays if the base turns
    body: Any = {}
    try:
        refuse_other_frame(wanted.header.frame_id)
        if sets_pose:
            body = written_pose(wanted.pose, wanted.header.frame_id)
            rotation = rotation_from(None, body["quaternion"])
        if sets_twist:
            twist = array_of(wanted.twist.linear, wanted.twist.angular)
        body |= {"linear_velocity": twist[:3], "angular_velocity": twist[3:] @ rotation}
        if sets_pose or sets_twist:
            is_robot = owner is world.robots.get("")
            simulator.steer(
                state={"base": body} if is_robot else {"objects": {request.entity: body}}
            )
    except InputError as error:
        return response.INVALID_POSE, str(error)
    return None


def _names(world: World) -> list[str]:
    return list(
        dict.fromkeys(
            (*(n or r.description.name for n, r in world.robots.items()), *world.objects.by_name)
        )
    )


def _entity(world: World, name: str, state: Row) -> tuple[Robot, str, Array, Array]:
    """Return its model, its root link, and views of its q and v. The robot's root names it too."""
    objects = world.objects
    if each := objects.by_name.get(name):
        own = state.object_q[objects.in_q[name]], state.object_v[objects.in_v[name]]
        return each.mechanism, each.root, *own
    for key, robot in world.robots.items():
        link = robot.base_link if robot.floating else robot.description.joints[0].child
        if name in ((key,) if key else (robot.description.name, link)):
            return robot, link, state.q[world.in_q[key]], state.v[world.in_v[key]]
    raise unknown("entity", name, _names(world))

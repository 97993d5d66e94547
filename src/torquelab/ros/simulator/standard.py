"""The services of `simulation_interfaces`, under simulator/."""

import re
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from simulation_interfaces import srv
from simulation_interfaces.msg import Result, SimulationState, SimulatorFeatures

from torquelab.errors import InputError, unknown
from torquelab.recording import messages
from torquelab.robot.description import WORLD, quaternion_of, rotation_of
from torquelab.robot.dynamics import Dynamics
from torquelab.ros.conversion import array_of, message, pose_of, refuse_other_frame

if TYPE_CHECKING:
    from torquelab.ros.simulator.node import Simulator

Outcome = tuple[int, str] | None  # a result code and why; None is RESULT_OK

_FEATURES = (
    "ENTITY_STATE_GETTING",
    "ENTITY_STATE_SETTING",
    "SIMULATION_RESET",
    "SIMULATION_RESET_TIME",
    "SIMULATION_RESET_STATE",
    "SIMULATION_STATE_GETTING",
    "SIMULATION_STATE_SETTING",
    "SIMULATION_STATE_PAUSE",
    "STEP_SIMULATION_SINGLE",
    "STEP_SIMULATION_MULTIPLE",
)


def serve(simulator: "Simulator") -> None:
    for kind, handler in (
        (srv.GetSimulatorFeatures, _get_features),
        (srv.GetSimulationState, _get_state),
        (srv.SetSimulationState, _set_state),
        (srv.ResetSimulation, _reset),
        (srv.StepSimulation, _step),
        (srv.GetEntities, _get_entities),
        (srv.GetEntityState, _get_entity_state),
        (srv.SetEntityState, _set_entity_state),
    ):
        name = re.sub(r"(?<=.)(?=[A-Z])", "_", kind.__name__).lower()
        simulator.node.create_service(
            kind, f"simulator/{name}", partial(_respond, simulator, handler)
        )


def _respond(simulator: "Simulator", handler: Any, request: Any, response: Any) -> Any:
    code, reason = handler(simulator, request, response) or (Result.RESULT_OK, "")
    if hasattr(response, "result"):
        response.result = Result(result=code, error_message=reason)
    return response


def _get_features(simulator: "Simulator", request: Any, response: Any) -> Outcome:
    response.features.features = [getattr(SimulatorFeatures, name) for name in _FEATURES]
    response.features.custom_info = (
        "A reset of time restarts the scenario's references and events; /clock never goes back."
    )
    return None


def _state_of(simulator: "Simulator") -> int:
    if not simulator.loop.is_paused:
        return int(SimulationState.STATE_PLAYING)
    is_stopped = simulator.stopped_at == simulator.simulation.stamp
    return int(SimulationState.STATE_STOPPED if is_stopped else SimulationState.STATE_PAUSED)


def _get_state(simulator: "Simulator", request: Any, response: Any) -> Outcome:
    response.state.state = _state_of(simulator)
    return None


def _set_state(simulator: "Simulator", request: Any, response: Any) -> Outcome:
    wanted, current = request.state.state, _state_of(simulator)
    if wanted == current:
        return response.ALREADY_IN_TARGET_STATE, "it is in that state already"
    if (current, wanted) == (SimulationState.STATE_STOPPED, SimulationState.STATE_PAUSED):
        return (
            response.INCORRECT_TRANSITION,
            "a stopped simulation cannot be paused; play or step it",
        )
    actions = {
        SimulationState.STATE_STOPPED: simulator.stop_and_reset,
        SimulationState.STATE_PLAYING: simulator.resume,
        SimulationState.STATE_PAUSED: simulator.pause,
        SimulationState.STATE_QUITTING: simulator.stopping.set,
    }
    if wanted not in actions:
        return Result.RESULT_FEATURE_UNSUPPORTED, f"the state {wanted} cannot be set"
    actions[wanted]()
    return None


def _reset(simulator: "Simulator", request: Any, response: Any) -> Outcome:
    scope = request.scope or request.SCOPE_ALL
    if scope & request.SCOPE_TIME:
        simulator.reset(keep_state=not scope & request.SCOPE_STATE)
    elif scope & request.SCOPE_STATE:
        scenario = simulator.simulation.scenario
        simulator.teleport(scenario.initial_q, scenario.initial_v)
    else:
        return (
            Result.RESULT_FEATURE_UNSUPPORTED,
            "only time and state can be reset; nothing is ever spawned",
        )
    return None


def _step(simulator: "Simulator", request: Any, response: Any) -> Outcome:
    failure = (
        simulator.step(request.steps)
        if simulator.loop.is_paused
        else "the simulation is not paused"
    )
    return (Result.RESULT_OPERATION_FAILED, failure) if failure else None


def _get_entities(simulator: "Simulator", request: Any, response: Any) -> Outcome:
    filters, name = request.filters, simulator.simulation.scenario.robot.description.name
    if filters.categories or filters.tags.tags or filters.bounds.type:
        return Result.RESULT_FEATURE_UNSUPPORTED, "entities can be filtered by name only"
    try:
        response.entities = [name] if re.search(filters.filter, name) else []
    except re.error as error:
        return Result.RESULT_OPERATION_FAILED, f"the filter is not a regular expression: {error}"
    return None


def _base_link(simulator: "Simulator", entity: str) -> str:
    """The robot is the one entity. Its base link's name does too."""
    robot = simulator.simulation.scenario.robot
    link = robot.base_link if robot.floating else robot.description.joints[0].child
    if entity not in (robot.description.name, link):
        raise unknown("entity", entity, [robot.description.name, link])
    return link


def _get_entity_state(simulator: "Simulator", request: Any, response: Any) -> Outcome:
    simulation = simulator.simulation
    robot, state = simulation.scenario.robot, simulation.state
    try:
        pose = Dynamics(robot, state.q, state.v).pose(_base_link(simulator, request.entity))
    except InputError as error:
        return Result.RESULT_NOT_FOUND, str(error)

    def in_world(base_values: Any) -> messages.Fields:
        linear, angular = base_values[:6].reshape(2, 3) if robot.floating else np.zeros((2, 3))
        return {
            "linear": messages.vector(linear),
            "angular": messages.vector(pose.rotation @ angular),
        }

    fields = {
        "header": messages.header(WORLD, simulation.clock.nanoseconds(simulation.stamp)),
        "pose": messages.pose(pose.position, pose.quaternion),
        "twist": in_world(state.v),
        "acceleration": in_world((state.v - state.previous_v) * simulation.clock.rate),
    }
    response.state = message("simulation_interfaces/EntityState", fields)
    return None


def _set_entity_state(simulator: "Simulator", request: Any, response: Any) -> Outcome:
    simulation, wanted = simulator.simulation, request.state
    try:
        _base_link(simulator, request.entity)
    except InputError as error:
        return Result.RESULT_NOT_FOUND, str(error)
    if not simulation.scenario.robot.floating:
        return Result.RESULT_OPERATION_FAILED, "the robot's base is fixed"
    # Before version 2 the request has no flags, and sets everything.
    sets_pose, sets_twist = (getattr(request, flag, True) for flag in ("set_pose", "set_twist"))
    q, v = simulation.state.q.copy(), simulation.state.v.copy()
    rotation = rotation_of(q[3:7])
    twist = np.append(v[:3], rotation @ v[3:6])  # in world axes, where it stays if the base turns
    try:
        refuse_other_frame(wanted.header.frame_id)
        if sets_pose:
            pose = pose_of(wanted.pose, wanted.header.frame_id)
            rotation = pose.rotation
            q[:7] = *pose.position, *quaternion_of(rotation)
        if sets_twist:
            twist = array_of(wanted.twist.linear, wanted.twist.angular)
    except InputError as error:
        return response.INVALID_POSE, str(error)
    if sets_pose or sets_twist:
        v[:6] = *twist[:3], *twist[3:] @ rotation
        simulator.teleport(q, v)
    return None

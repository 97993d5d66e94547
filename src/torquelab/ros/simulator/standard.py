"""The services of `simulation_interfaces`, under simulator/."""

from functools import partial
from typing import Any

from simulation_interfaces import srv
from simulation_interfaces.msg import Result, SimulationState, SimulatorFeatures

from torquelab.ros.conversion import services_of
from torquelab.ros.simulator import entities
from torquelab.ros.simulator.controls import Controls
from torquelab.ros.simulator.entities import Outcome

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


def serve(simulator: Controls) -> None:
    handlers = {
        srv.GetSimulatorFeatures: _get_features,
        srv.GetSimulationState: _get_state,
        srv.SetSimulationState: _set_state,
        srv.ResetSimulation: _reset,
        srv.StepSimulation: _step,
        srv.GetEntities: entities.get_names,
        srv.GetEntityState: entities.get_state,
        srv.SetEntityState: entities.set_state,
    }
    for name, kind in services_of(srv).items():  # a client would wait for ever for an absent one
        respond = partial(_respond, simulator, handlers.get(kind, _refuse))
        simulator.node.create_service(kind, f"simulator/{name}", respond)


def _refuse(simulator: Controls, request: Any, response: Any) -> Outcome:
    return Result.RESULT_FEATURE_UNSUPPORTED, "torquelab takes its world from the scenario alone"


def _respond(simulator: Controls, handler: Any, request: Any, response: Any) -> Any:
    code, reason = handler(simulator, request, response) or (Result.RESULT_OK, "")
    if hasattr(response, "result"):
        response.result = Result(result=code, error_message=reason)
    return response


def _get_features(simulator: Controls, request: Any, response: Any) -> Outcome:
    response.features.features = [getattr(SimulatorFeatures, name) for name in _FEATURES]
    response.features.custom_info = (
        "A reset of time restarts the scenario's references and events; /clock never goes back."
    )
    return None


def _state_of(simulator: Controls) -> int:
    if not simulator.loop.is_paused:
        return int(SimulationState.STATE_PLAYING)
    is_stopped = simulator.stopped_at == simulator.simulation.stamp
    return int(SimulationState.STATE_STOPPED if is_stopped else SimulationState.STATE_PAUSED)


def _get_state(simulator: Controls, request: Any, response: Any) -> Outcome:
    response.state.state = _state_of(simulator)
    return None


def _set_state(simulator: Controls, request: Any, response: Any) -> Outcome:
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


def _reset(simulator: Controls, request: Any, response: Any) -> Outcome:
    scope = request.scope or request.SCOPE_ALL
    if scope & request.SCOPE_TIME:
        simulator.steer(reset="all" if scope & request.SCOPE_STATE else "time")
    elif scope & request.SCOPE_STATE:
        simulator.steer(reset="state")
    else:
        return (
            Result.RESULT_FEATURE_UNSUPPORTED,
            "only time and state can be reset; nothing is ever spawned",
        )
    return None


def _step(simulator: Controls, request: Any, response: Any) -> Outcome:
    failure = (
        simulator.step(request.steps)
        if simulator.loop.is_paused
        else "the simulation is not paused"
    )
    return (Result.RESULT_OPERATION_FAILED, failure) if failure else None

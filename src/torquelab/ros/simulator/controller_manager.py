"""The services behind `ros2 control`, for a scenario that has no controller manager of its own."""

from functools import partial
from typing import Any

from controller_manager_msgs import srv
from controller_manager_msgs.msg import ControllerState, HardwareInterface

from torquelab.errors import InputError
from torquelab.ros.conversion import services_of
from torquelab.ros.simulator.controls import Controls
from torquelab.simulation.simulation import Simulation


def serve(simulator: Controls) -> None:
    handlers = {
        srv.ListControllers: _list,
        srv.ListHardwareInterfaces: _list_interfaces,
        srv.SwitchController: _switch,
    }
    for name, kind in services_of(srv).items():  # `ros2 control` would wait for an absent one
        respond = partial(handlers.get(kind, _refuse), simulator)
        simulator.node.create_service(kind, f"controller_manager/{name}", respond)


def _refuse(simulator: Controls, request: Any, response: Any) -> Any:
    """A response is an empty list or not `ok` to begin with."""
    if hasattr(response, "ok"):
        simulator.node.get_logger().warning(
            "only the scenario's controllers exist here; for C++ ones, give it a controller of the "
            "type ros2_control"
        )
    return response


def _joints_of(simulation: Simulation, controller: str) -> list[str]:
    own, world = simulation.schedule.candidates[controller], simulation.scenario.world
    return [world.joints[world.in_joints[own.robot]][index] for index in own.owned]


def _list_interfaces(simulator: Controls, request: Any, response: Any) -> Any:
    simulation = simulator.simulation
    claimed = {
        joint for name in simulation.schedule.slots for joint in _joints_of(simulation, name)
    }
    for joint in simulation.scenario.world.joints:
        response.command_interfaces.append(
            HardwareInterface(
                name=f"{joint}/effort", is_available=True, is_claimed=joint in claimed
            )
        )
        response.state_interfaces += [
            HardwareInterface(name=f"{joint}/{part}", is_available=True)
            for part in ("position", "velocity", "effort")
        ]
    return response


def _list(simulator: Controls, request: Any, response: Any) -> Any:
    simulation = simulator.simulation
    for name, link in simulator.loop.roster.links.items():
        is_active, own = name in simulation.schedule.slots, simulation.schedule.candidates[name]
        efforts = [f"{joint}/effort" for joint in _joints_of(simulation, name)]
        state = ControllerState(
            name=name,
            type=f"torquelab/{link.type}",
            state="active" if is_active else "inactive",
            claimed_interfaces=efforts if is_active else [],
            required_command_interfaces=efforts,
            update_rate=min(round(own.timing.rate or simulation.clock.rate), 2**16 - 1),
        )
        response.controller.append(state)
    return response


def _switch(simulator: Controls, request: Any, response: Any) -> Any:
    simulation = simulator.simulation
    try:
        starting, ending = list(request.activate_controllers), list(request.deactivate_controllers)
        for name in ending:
            simulation.schedule.newcomers([name])
        stopped = [n for n in ending if n in simulation.schedule.slots and n not in starting]
        if not starting and len(stopped) == len(simulation.schedule.slots):
            raise InputError("some controller must drive the robot, so activate one")
        simulator.steer(switch=starting or None, stop=stopped or None)
        response.ok, response.message = True, f"'{simulation.active}' is driving"
    except InputError as error:
        response.ok, response.message = False, str(error)
    return response

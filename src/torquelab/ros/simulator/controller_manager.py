"""The two services behind `ros2 control list_controllers` and `switch_controllers`."""

from functools import partial
from typing import Any

from controller_manager_msgs.msg import ControllerState
from controller_manager_msgs.srv import ListControllers, SwitchController

from torquelab.errors import InputError, unknown
from torquelab.ros.simulator.controls import Controls


def serve(simulator: Controls) -> None:
    node = simulator.node
    node.create_service(
        ListControllers, "controller_manager/list_controllers", partial(_list, simulator)
    )
    node.create_service(
        SwitchController, "controller_manager/switch_controller", partial(_switch, simulator)
    )


def _list(simulator: Controls, request: Any, response: Any) -> Any:
    simulation = simulator.simulation
    efforts = [f"{joint}/effort" for joint in simulation.scenario.robot.joints]
    for name, link in simulator.loop.roster.links.items():
        is_active = name == simulation.active
        state = ControllerState(
            name=name,
            type=f"torquelab/{link.type}",
            state="active" if is_active else "inactive",
            claimed_interfaces=efforts if is_active else [],
            required_command_interfaces=efforts,
            update_rate=min(
                round(simulation.timings[name].rate or simulation.clock.rate), 2**16 - 1
            ),
        )
        response.controller.append(state)
    return response


def _switch(simulator: Controls, request: Any, response: Any) -> Any:
    simulation = simulator.simulation
    try:
        for name in request.deactivate_controllers:
            if name not in simulation.timings:
                raise unknown("controller", name, simulation.timings)
        if len(set(request.activate_controllers)) != 1:
            raise InputError("exactly one controller drives the robot, so activate one")
        simulator.switch(request.activate_controllers[0])
        response.ok, response.message = True, f"'{simulation.active}' is driving"
    except InputError as error:
        response.ok, response.message = False, str(error)
    return response

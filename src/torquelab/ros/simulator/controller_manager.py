"""The two services behind `ros2 control list_controllers` and `switch_controllers`."""

from functools import partial
from typing import Any

from controller_manager_msgs.msg import ControllerState
from controller_manager_msgs.srv import ListControllers, SwitchController

from torquelab.errors import InputError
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
    joints = simulation.scenario.robot.joints
    for name, link in simulator.loop.roster.links.items():
        is_active, own = name in simulation.lineup.slots, simulation.lineup.candidates[name]
        efforts = [f"{joints[index]}/effort" for index in own.owned]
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
            simulation.lineup.newcomers([name])
        stopped = [n for n in ending if n in simulation.lineup.slots and n not in starting]
        if not starting and len(stopped) == len(simulation.lineup.slots):
            raise InputError("some controller must drive the robot, so activate one")
        simulator.steer(switch=starting or None, stop=stopped or None)
        response.ok, response.message = True, f"'{simulation.active}' is driving"
    except InputError as error:
        response.ok, response.message = False, str(error)
    return response

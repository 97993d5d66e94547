"""The simulator's services and its `push` topic."""

import importlib
import importlib.util
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import WrenchStamped
from std_srvs.srv import Trigger

from torquelab.errors import InputError
from torquelab.ros.conversion import array_of
from torquelab.ros.simulator.controls import Controls

# Served when the package that defines them is installed: package -> module here.
_STANDARD_INTERFACES = {
    "simulation_interfaces": "standard",
    "controller_manager_msgs": "controller_manager",
}


def serve(simulator: Controls, push_duration: float) -> None:
    actions: dict[str, Callable[[], str | None]] = {
        "pause": simulator.pause,
        "resume": simulator.resume,
        "step": simulator.step,
        "reset": simulator.reset,
    }
    for name, action in actions.items():
        simulator.node.create_service(Trigger, f"simulator/{name}", _triggering(simulator, action))
    _accept_pushes(simulator, push_duration)
    links = simulator.loop.roster.links.values()
    has_manager = any(link.hardware and not link.robot for link in links)
    for package, module in _STANDARD_INTERFACES.items():
        if importlib.util.find_spec(package) and not (
            has_manager and module == "controller_manager"
        ):
            importlib.import_module(f"{__package__}.{module}").serve(simulator)


def _triggering(simulator: Controls, action: Callable[[], str | None]) -> Callable[[Any, Any], Any]:
    def handle(_: Any, response: Any) -> Any:
        failure = action()
        state = "paused" if simulator.loop.is_paused else "running"
        response.success, response.message = (
            not failure,
            failure or f"{state} at {simulator.simulation.time:g} s",
        )
        return response

    return handle


def _accept_pushes(simulator: Controls, duration: float) -> None:
    node = simulator.node

    def on_push(message: WrenchStamped) -> None:
        try:
            push = {"link": message.header.frame_id, "duration": duration, "replaces": True}
            wrench = {part: array_of(getattr(message.wrench, part)) for part in ("force", "torque")}
            simulator.steer(push=push | wrench)
        except InputError as error:
            node.get_logger().error(f"push ignored: {error}", throttle_duration_sec=1)

    node.create_subscription(WrenchStamped, "push", on_push, 10)

"""A repeatable robot simulator for people who write torque controllers."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torquelab.analysis.findings import check_scenario
    from torquelab.analysis.linearize import linearize
    from torquelab.analysis.runs import Result, run, simulate
    from torquelab.control.base import Controller
    from torquelab.control.laws.mpc import Mpc
    from torquelab.errors import ControllerError, DivergenceError, InputError, TorquelabError
    from torquelab.robot.dynamics import Pose
    from torquelab.robot.robot import Robot
    from torquelab.scenario.lone_robot import load_robot
    from torquelab.scenario.scenario import Scenario, load_scenario
    from torquelab.settings import PerJoint, setting, topic
    from torquelab.signals import Base, Command, Observation, Twist
    from torquelab.simulation.derivatives import Derivatives
    from torquelab.simulation.rollout import Paths
    from torquelab.simulation.simulation import Simulation, Snapshot

__all__ = [
    "Base",
    "Command",
    "Controller",
    "ControllerError",
    "Derivatives",
    "DivergenceError",
    "InputError",
    "Mpc",
    "Observation",
    "Paths",
    "PerJoint",
    "Pose",
    "Result",
    "Robot",
    "Scenario",
    "Simulation",
    "Snapshot",
    "TorquelabError",
    "Twist",
    "check_scenario",
    "linearize",
    "load_robot",
    "load_scenario",
    "run",
    "setting",
    "simulate",
    "topic",
]

# Searched in this order and only on use, so that importing the package loads no NumPy or Pinocchio.
_HOMES = (
    "errors",
    "signals",
    "settings",
    "robot.dynamics",
    "robot.robot",
    "control.base",
    "scenario.scenario",
    "scenario.lone_robot",
    "simulation.simulation",
    "analysis.findings",
    "analysis.linearize",
    "analysis.runs",
    "control.laws.mpc",
)


def __getattr__(name: str) -> Any:
    if name == "gym":
        return importlib.import_module(f"{__name__}.gym")
    for home in _HOMES if name in __all__ else ():
        module = importlib.import_module(f"{__name__}.{home}")
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module 'torquelab' has no attribute '{name}'")

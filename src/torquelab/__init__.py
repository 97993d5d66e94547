"""A repeatable robot simulator for people who write torque controllers."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torquelab.analysis.findings import check_scenario
    from torquelab.analysis.runs import run
    from torquelab.control.base import Controller
    from torquelab.errors import ControllerError, InputError, TorquelabError
    from torquelab.robot.robot import Robot, load_robot
    from torquelab.scenario.scenario import Scenario, load_scenario
    from torquelab.settings import PerJoint, setting
    from torquelab.signals import Base, Command, Observation
    from torquelab.simulation.simulation import Simulation

__all__ = [
    "Base",
    "Command",
    "Controller",
    "ControllerError",
    "InputError",
    "Observation",
    "PerJoint",
    "Robot",
    "Scenario",
    "Simulation",
    "TorquelabError",
    "check_scenario",
    "load_robot",
    "load_scenario",
    "run",
    "setting",
]

# Searched in this order and only on use, so that importing the package loads no NumPy or Pinocchio.
_HOMES = (
    "errors",
    "signals",
    "settings",
    "robot.robot",
    "control.base",
    "scenario.scenario",
    "simulation.simulation",
    "analysis.findings",
    "analysis.runs",
)


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        module = importlib.import_module(f"{__name__}.{home}")
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module 'torquelab' has no attribute '{name}'")

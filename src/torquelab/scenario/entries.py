"""The scenario's `controllers`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from torquelab.control.base import Controller, ModelOptions
from torquelab.control.catalog import Law
from torquelab.control.external import External
from torquelab.control.spline import Reference
from torquelab.errors import InputError
from torquelab.robot.robot import Robot
from torquelab.settings import fill, plain, with_paths

# Nodes and topic folders that the launch already has.
_RESERVED_NAMES = ("simulator", "display", "rviz2", "robot_state_publisher")


@dataclass(frozen=True)
class Surroundings:
    """What a scenario gives every controller."""

    joints: tuple[str, ...]
    model: Callable[[ModelOptions], Robot]
    reference: Reference
    physics_rate: float
    seed: int
    path: Callable[[Path], Path]  # where a setting that is a path leads


@dataclass(frozen=True)
class Entry:
    """One named controller: its law, and the settings to make an instance from."""

    name: str
    type: str
    law: Law
    settings: Mapping[str, Any]
    surroundings: Surroundings

    @property
    def is_external(self) -> bool:
        return self.law.type is External

    def filled(self) -> Controller:
        """Return an instance that has its settings, and nothing else yet."""
        controller = self._as_written()
        vars(controller).update(_with_changed_paths(controller, self.surroundings.path))
        physics_rate = self.surroundings.physics_rate
        if controller.rate and controller.rate > physics_rate:
            message = f"{controller.rate:g} Hz is above the physics rate of {physics_rate:g} Hz"
            raise InputError(message, ("rate",))
        return controller

    def create(self) -> Controller:
        """Return a new instance that is set up."""
        controller, surroundings = self.filled(), self.surroundings
        controller.reference = surroundings.reference
        controller.random = np.random.default_rng(surroundings.seed)
        self.set_up(controller)
        return controller

    def set_up(self, controller: Controller) -> None:
        controller.robot = self.surroundings.model(controller.model)
        controller.period = 1 / (controller.rate or self.surroundings.physics_rate)
        try:
            with self.law.scoped():
                controller.setup()
        except InputError:
            raise
        except Exception as error:  # the user's code may raise anything
            raise InputError(self.law.describe(error), ("type",)) from error

    def changed(self, settings: Mapping[str, Any]) -> "Entry":
        """Return the entry with other settings, or raise InputError if the law refuses them."""
        entry = replace(self, settings={**self.settings, **settings})
        entry.create()
        return entry

    def resolved(self) -> dict[str, Any]:
        return {"type": self.type, **plain(self._as_written()), **self.settings}

    def paths(self, changed: Callable[[Path], Path]) -> dict[str, Any]:
        """Pass each path among its settings through `changed`, and return those settings."""
        return _with_changed_paths(self.filled(), changed)

    def _as_written(self) -> Controller:
        with self.law.scoped():
            law: type[Controller] = self.law.type
            return fill(law, dict(self.settings), self.surroundings.joints)


def _with_changed_paths(controller: Controller, changed: Callable[[Path], Path]) -> dict[str, Any]:
    return {
        name: new
        for name, value in vars(controller).items()
        if (new := with_paths(value, changed)) is not value
    }


def refuse_bad_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,99}", name) or name in _RESERVED_NAMES:
        raise InputError(
            "a controller's name becomes a ROS node's, so it has ASCII letters, digits and "
            f"underscores, starts with a letter, and is none of {', '.join(_RESERVED_NAMES)}"
        )

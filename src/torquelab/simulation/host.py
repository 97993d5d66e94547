"""Runs one controller, the same way in a node as in-process."""

from collections.abc import Mapping
from typing import Any

from torquelab.control.base import Controller
from torquelab.errors import ControllerError
from torquelab.scenario.entries import Entry
from torquelab.signals import Command, Observation
from torquelab.simulation.commands import checked


class Host:
    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.controller: Controller = entry.create()
        self._activation: object = None
        self._robot = self.controller.robot
        self._scope = entry.law.scope

    def answer(self, activation: object, observation: Observation) -> Command:
        """A new `activation` gets a new instance, so no state outlives a switch or a reset."""
        if self._scope:  # `with` would cost every law a tenth of a microsecond
            self._scope.__enter__()
        try:
            if activation != self._activation:
                self.controller = self.entry.create()
                self.controller.reset(observation)
                self._activation = activation
            return checked(self.controller.update(observation), self._robot)
        except ControllerError:
            raise
        except (Exception, SystemExit) as error:  # the user's code may raise anything
            raise ControllerError(self.entry.law.describe(error)) from error
        finally:
            if self._scope:
                self._scope.__exit__()

    def change(self, settings: Mapping[str, Any]) -> None:
        """Change settings while running. The controller keeps its state. Raises InputError."""
        self.entry = self.entry.changed(settings)
        filled = self.entry.filled()
        for name in settings:
            setattr(self.controller, name, getattr(filled, name))
        self.entry.set_up(self.controller)

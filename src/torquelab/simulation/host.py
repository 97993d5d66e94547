"""Runs one controller, the same way in a node as in-process."""

from collections.abc import Mapping
from typing import Any

from torquelab.control.base import Controller
from torquelab.control.catalog import describe_exception, file_of
from torquelab.errors import ControllerError
from torquelab.scenario.entries import Entry
from torquelab.signals import Command, Observation
from torquelab.simulation.commands import checked


class Host:
    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.controller: Controller = entry.create()
        self._activation: object = None
        self._joints = entry.surroundings.joints

    def answer(self, activation: object, observation: Observation) -> Command:
        """A new `activation` gets a new instance, so no state outlives a switch or a reset."""
        try:
            if activation != self._activation:
                self.controller = self.entry.create()
                self.controller.reset(observation)
                self._activation = activation
            return checked(self.controller.update(observation), self._joints)
        except ControllerError:
            raise
        except Exception as error:  # the user's code may raise anything
            raise ControllerError(describe_exception(error, file_of(self.entry.law))) from error

    def change(self, settings: Mapping[str, Any]) -> None:
        """Change settings while running. The controller keeps its state. Raises InputError."""
        self.entry = self.entry.changed(settings)
        filled = self.entry.filled()
        for name in settings:
            setattr(self.controller, name, getattr(filled, name))
        self.entry.set_up(self.controller)

"""The in-process carrier: commands travel by function call."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import numpy as np

from torquelab.errors import (
    ControllerError,
    DivergenceError,
    InputError,
    NonFiniteCommandError,
    within,
)
from torquelab.scenario.scenario import Scenario
from torquelab.simulation.host import Host
from torquelab.simulation.simulation import Simulation

CTRL_C = "stopped by the user"


@dataclass(frozen=True)
class Ending:
    status: Literal["finished", "diverged", "failed", "interrupted"]
    reason: str = ""
    error: BaseException | None = None  # why it failed


def refuse_unrunnable(scenario: Scenario) -> None:
    """Raise for what cannot run in this process."""
    with scenario.document.locating_errors():
        if scenario.steps is None:
            raise InputError("needs a 'duration' to run without ROS, such as --set duration=5")
        for name in scenario.drivers:
            if scenario.controllers[name].is_external:
                raise InputError(
                    "an external controller needs ROS: use ros2 launch", ("controllers", name)
                )
            with within("controllers", name, "type"):
                scenario.controllers[name].law.type.require_libraries()


def run_to_end(simulation: Simulation) -> Ending:
    """Run unpaced. Lockstep would hold time at a controller's fault; here that ends the run."""
    hosts = {
        name: Host(simulation.scenario.controllers[name]) for name in simulation.scenario.drivers
    }
    steps = simulation.scenario.steps or 0
    # A bag has every command, even those of no effort.
    idle = [
        host
        for host in hosts.values()
        if host.entry.type == "passive" and not simulation.log.keeps_commands
    ]
    try:
        with _noting_ctrl_c() as interrupts, np.errstate(over="ignore", invalid="ignore"):
            while simulation.step < steps:
                if interrupts:
                    return Ending("interrupted", CTRL_C)
                if simulation.is_tick:
                    host = hosts[simulation.active]
                    simulation.take(host.answer(simulation.activation, simulation.observe()))
                    if host in idle:
                        simulation.skip_ticks()
                simulation.advance(steps - simulation.step)
    except DivergenceError as error:
        return Ending("diverged", str(error))
    except ControllerError as error:
        reason = f"controller '{simulation.active}' failed at {simulation.time:g} s: {error}"
        if isinstance(error, NonFiniteCommandError):
            return Ending("diverged", reason)
        return Ending("failed", reason, error.__cause__)
    finally:
        simulation.flush()
    return Ending("finished")


def play_reference(simulation: Simulation) -> Ending:
    """Put the joints on the reference at every step, with no dynamics and no controller."""
    scenario = simulation.scenario
    with _noting_ctrl_c() as interrupts:
        for step in range((scenario.steps or 0) + 1):
            if interrupts:
                break
            target = scenario.reference.at(step / scenario.clock.rate)
            base = scenario.robot.coordinates.base(scenario.initial_q, 0 * scenario.initial_v)
            state = scenario.robot.at(target.q, scenario.robot.rates(target)[0], base)
            simulation.pose(state.configuration, state.velocity, step)
    simulation.flush()
    return Ending("interrupted", CTRL_C) if interrupts else Ending("finished")


@contextmanager
def _noting_ctrl_c() -> Iterator[list[int]]:
    """Stop between two steps, so that the files end whole. A second Ctrl-C stops at once."""
    interrupts: list[int] = []
    if threading.current_thread() is not threading.main_thread():
        yield interrupts
        return

    def note(number: int, _: object) -> None:
        if interrupts:
            raise KeyboardInterrupt
        interrupts.append(number)

    previous = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield interrupts
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)

"""The usual case in a tight loop: one law at the physics rate, whose efforts act at once.

Nothing is held or queued then, so all but the law and the step can wait until that ends.
"""

from collections.abc import Sized

from torquelab.signals import Command
from torquelab.simulation.host import Host
from torquelab.simulation.schedule import Slot
from torquelab.simulation.simulation import Simulation


def direct_ticks(simulation: Simulation, slot: Slot, host: Host) -> int:
    """Return how many ticks in a row it can answer so, if it is the only one that drives."""
    if not slot.ticks.are_steps or slot.delay or not simulation.backend.is_simulated:
        return 0
    is_plain = slot.queue.is_plain(simulation.step) and slot.queue.is_empty
    is_routine = host.is_routine(slot.activation, simulation.events.done)
    is_direct = is_plain and is_routine and not slot.robot
    return simulation.next_event - simulation.step if is_direct else 0


def answer_directly(simulation: Simulation, host: Host, ticks: int, must_stop: Sized) -> Command:
    """Answer up to `ticks` ticks, and take the steps between them. Return the last answer.

    It stops early at an answer that is more than efforts, or cannot be stepped with.
    """
    controller, plant, rate = host.controller, simulation.plant, simulation.clock.rate
    log, observe, update = simulation.log, simulation.sensors.observe, controller.update
    keep, sensors = log.rows.append, simulation.sensors
    remember = sensors.history.append if sensors.lags else None
    step_under, step = plant.step_under, simulation.step
    last, efforts, is_recorded = step + ticks - 1, list[bytes](), log.is_recorded
    try:
        with host.running:
            while True:
                seen = observe(step, step / rate)
                given = update(seen)
                if step == last or must_stop:
                    break
                signals = controller.logged_signals and host.take_signals()
                if not (row := step_under(given)):
                    controller.logged_signals = signals
                    break
                if signals:
                    log.add_signals(host.entry.name, step, signals)
                plant.row, step = row, step + 1
                keep(row)
                if remember:
                    remember(row)
                if is_recorded:
                    efforts.append(given.tobytes())  # type: ignore[union-attr]
            return host.accept(given, seen)
    finally:
        if efforts:
            log.add_commands(host.entry.name, simulation.step, efforts)
        simulation.step = step

"""Many futures of one Simulation, each under its own commands."""

import copy
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from torquelab.arguments import numbers
from torquelab.errors import ControllerError, DivergenceError, InputError, within
from torquelab.physics.plant import Parts
from torquelab.physics.state import Figure
from torquelab.scenario.starts import changed_motions, free_bodies, motion_parts
from torquelab.scenario.states import Motion
from torquelab.sensors.batch import BatchReadings
from torquelab.sensors.sensor import Sensor
from torquelab.signals import Array, Command, Indices, Observation
from torquelab.simulation.commands import refuse_idle_setpoints

if TYPE_CHECKING:
    from torquelab.simulation.simulation import Simulation

MOST_BYTES = 2**33  # of a rollout's states


@dataclass(frozen=True)
class Paths:
    """True states, each array of shape (runs, steps + 1, ...). They are NaN once a run diverges.

    Attributes:
        q, v: of the joints.
        base: if it floats: position, quaternion, linear velocity and angular velocity.
        objects: position and quaternion of each loose object, and of each of several robots.
        object_velocities: linear and angular, of the same.
        sensors: on request, an Observation of such arrays. Of several robots, one by each name.
        contacts: on request, the force and torque on each link, in world axes and about its origin.
    """

    q: Array
    v: Array
    base: Array | None
    objects: dict[str, Array]
    object_velocities: dict[str, Array]
    sensors: Any = None
    contacts: dict[str, Array] | None = None


def rollout(
    simulation: "Simulation",
    commands: Any,
    threads: int,
    starts: Mapping[str, Any] | None,
    parameters: Mapping[str, Any] | None,
    sensors: bool,
    contacts: bool,
) -> Paths:
    plant, parts = simulation.plant, _parts_of(simulation, commands)
    runs, steps, _ = parts[0].shape
    width = plant.layout.width if sensors or contacts else plant.layout.motion_width
    if threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    if 8 * runs * (steps + 1) * width > MOST_BYTES:
        raise InputError(f"its states would take over {MOST_BYTES >> 30} GiB; take fewer at a time")
    motions = values = None
    if starts is not None:
        now = np.frombuffer(plant.row)[: plant.layout.motion_width]
        with within("starts"):
            motions = changed_motions(simulation.scenario, now, starts, runs)
        simulation = copy.copy(simulation)
        simulation.reset(state={})
    if parameters:
        with within("parameters"):
            values = plant.parameter_rows(parameters, runs)
    rows = np.empty((runs, steps + 1, width))
    acting = _as_they_act(simulation, parts)
    samples = _Samples(simulation, rows.shape) if sensors and not acting else None
    _fill(simulation, acting, parts, (motions, values), rows, samples, min(threads, max(runs, 1)))
    q, _, v, _ = motion_parts(plant.world, rows)
    bodies = free_bodies(plant.world, rows)
    base = np.concatenate(bodies.pop(""), axis=-1) if "" in bodies else None
    wrenches = plant.layout.views(rows).report[..., len(Figure) :] if contacts else rows
    links = enumerate(plant.contact_links)
    return Paths(
        plant.world.positions(q),
        plant.world.velocities(v),
        base,
        {name: pose for name, (pose, _) in bodies.items()},
        {name: velocity for name, (_, velocity) in bodies.items()},
        _observed(simulation, rows, starts is None, samples) if sensors else None,
        {link: wrenches[..., 6 * i : 6 * i + 6] for i, link in links} if contacts else None,
    )


def _parts_of(simulation: "Simulation", commands: Any) -> Parts:
    world, is_whole = simulation.plant.world, isinstance(commands, Command)
    given = (commands if is_whole else Command(commands)).parts
    names = ("effort" if is_whole else "efforts", "position", "velocity", "kp", "kd")
    arrays = {
        name: numbers(name, part)
        for name, part in zip(names, given, strict=True)
        if part is not None or name == names[0]
    }
    count, shapes = len(world.joints), [part.shape for part in arrays.values()]
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        shape = ()
    if len(shape) != 3 or shape[2] != count:
        which = (
            "the parts of the command must broadcast to" if is_whole else "the efforts must have"
        )
        raise InputError(
            f"{which} the shape (runs, steps, {count}), not {', '.join(map(str, shapes))}"
        )
    for name in arrays.keys() & {"kp", "kd"}:
        if arrays[name].min(initial=0) < 0:
            raise InputError(f"{name} must be at least 0")
    if "kp" in arrays and "position" not in arrays and arrays["kp"].any():
        raise InputError("the command has a kp, but no position for it to hold")
    if "" in world.robots and not arrays.keys() & {"kp", "kd"}:
        try:
            refuse_idle_setpoints(Command(*map(arrays.get, names)), world.robot)  # type: ignore[arg-type]
        except ControllerError as error:
            raise InputError(str(error).replace("its command", "the command")) from error

    def spread(part: Array) -> Array:
        whole_rows = np.broadcast_to(part, (*part.shape[:-1], count))
        return np.broadcast_to(np.ascontiguousarray(whole_rows), shape)

    return tuple(spread(arrays[name]) if name in arrays else None for name in names)


class _Samples:
    """The steps of runs that events may move in time, and the rows that late sensors then read."""

    def __init__(self, simulation: "Simulation", shape: tuple[int, ...]) -> None:
        self.steps, rigs = np.zeros(shape[:2], dtype=int), simulation.backend.rigs
        self.late = {n: np.full((len(r.lagging), *shape), np.nan) for n, r in rigs.items()}

    def take(self, simulation: "Simulation", run: int, index: int) -> None:
        self.steps[run, index] = step = simulation.step
        for name, rig in simulation.backend.rigs.items():
            for sensor, rows in zip(rig.lagging, self.late[name], strict=True):
                rows[run, index] = np.frombuffer(rig.history[rig.sampled(sensor, step) - step - 1])


def _fill(
    simulation: "Simulation",
    acting: Parts | None,
    parts: Parts,
    changes: Parts,
    rows: Array,
    samples: _Samples | None,
    threads: int,
) -> None:
    plant, runs, (motions, parameters) = simulation.plant, len(rows), changes
    stride = max(runs // (8 * threads), 1)  # runs differ in cost, so they go a few at a time
    waiting = (slice(first, first + stride) for first in range(0, runs, stride))
    shares, start = iter([*waiting]), plant.save()

    def natively(parts: Parts) -> None:
        with plant.spare() as worker:
            worker.restore(start)
            for own in shares:
                worker.rollout(some(parts, own), rows[own], *some(changes, own))

    def by_hand(worker: "Simulation") -> None:
        saved = worker.snapshot()
        for run in (run for own in shares for run in range(runs)[own]):
            worker.restore(saved)
            if parameters is not None:
                worker.plant.parameters = parameters[run]
            if motions is not None:
                worker.events.done = 0
                worker.events.restart(Motion(*motion_parts(plant.world, motions[run])))
            for index in _step_by_hand(worker, some(parts, run), rows[run]):
                if samples:
                    samples.take(worker, run, index)

    work: Callable[[Any], None] = natively if acting else by_hand
    tasks = [acting or copy.copy(simulation) for _ in range(threads)]
    if threads == 1:
        work(tasks[0])
        return
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, tasks))


def some(arrays: Parts, index: Any) -> Parts:
    return tuple(None if each is None else each[index] for each in arrays)


def _as_they_act(simulation: "Simulation", parts: Parts) -> Parts | None:
    """Return the commands after the delay, or None if more than that bears on these steps."""
    slot, (runs, steps, joints) = simulation.schedule.only, parts[0].shape
    is_quiet = simulation.events.quiet_steps() > steps
    starts_with_events = simulation.step == 0 and simulation.events.done > 0
    if not (slot and slot.queue.is_plain(simulation.step) and is_quiet) or starts_with_events:
        return None
    if not slot.delay:
        return parts
    queue, first = slot.queue.copy(), simulation.step
    early = [
        queue.command(simulation.plant, first + i, 1)[0] for i in range(min(slot.delay, steps))
    ]
    if any((a is None) != (b is None) for c in early for a, b in zip(c.parts, parts, strict=True)):
        return None

    def delayed(number: int, part: Array) -> Array:
        before = np.reshape([each.parts[number] for each in early], (1, -1, joints))
        return np.hstack((before.repeat(runs, axis=0), part[:, : steps - len(early)]))

    return tuple(None if part is None else delayed(i, part) for i, part in enumerate(parts))


def _step_by_hand(simulation: "Simulation", parts: Parts, rows: Array) -> Iterator[int]:
    """Yield the index of each row as it is filled."""
    plant, width = simulation.plant, rows.shape[1]
    rows[0], rows[1:] = np.frombuffer(plant.row)[:width], np.nan
    yield 0
    with suppress(DivergenceError):
        for step, row in enumerate(rows[1:]):
            for slot in simulation.schedule.slots.values():
                own = some(parts, (step, plant.world.in_joints[slot.robot]))
                simulation.take(slot, Command(*own))
            simulation.advance()
            row[:] = np.frombuffer(plant.row)[:width]
            yield step + 1


def _observed(
    simulation: "Simulation", rows: Array, has_past: bool, samples: _Samples | None
) -> Any:
    steps = samples.steps if samples else simulation.step + np.arange(rows.shape[1])

    def of_robot(name: str) -> Observation:
        sensors = simulation.backend.rigs[name]
        past = np.reshape([*map(np.frombuffer, sensors.history)][:-1], (1, -1, rows.shape[2]))
        known = np.hstack((past.repeat(len(rows), 0), rows)) if has_past and past.size else rows

        def sampler(sensor: Sensor) -> tuple[Array, Indices]:
            sampled = sensors.sampled(sensor, steps)
            if sampled is steps:
                own = rows
            elif samples:
                own = samples.late[name][sensors.lagging.index(sensor)]
            else:
                own = known[:, sampled - steps[-1] - 1]
            return own, np.broadcast_to(sampled, rows.shape[:2])

        time = np.broadcast_to(steps / simulation.clock.rate, rows.shape[:2])
        return BatchReadings(sensors, time, sampler)

    found = {name: of_robot(name) for name in simulation.backend.rigs}
    return found.get("", found)

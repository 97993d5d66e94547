"""Many futures of one Simulation, each under its own efforts."""

import copy
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from torquelab.arguments import numbers
from torquelab.errors import DivergenceError, InputError
from torquelab.signals import Array, Command, slices
from torquelab.world.world import World

if TYPE_CHECKING:
    from torquelab.simulation.simulation import Simulation


@dataclass(frozen=True)
class Paths:
    """True states, each array of shape (runs, steps + 1, ...). They are NaN once a run diverges.

    Attributes:
        q, v: of the joints.
        base: if it floats: position, quaternion, linear velocity and angular velocity.
        objects: position and quaternion of each loose object, and of each of several robots.
    """

    q: Array
    v: Array
    base: Array | None
    objects: dict[str, Array]

    @classmethod
    def of(cls, world: World, motions: Array) -> "Paths":
        """`motions` ends in the robot's q, the objects' q, and their v likewise."""
        robots, objects = world.robots.values(), world.objects
        sizes = (
            sum(r.model.nq for r in robots),
            len(objects.initial_q),
            sum(r.model.nv for r in robots),
        )
        floating = {
            name: world.in_q[name] for name, robot in world.robots.items() if robot.floating
        }
        q, object_q, v = (motions[..., part] for part in slices(*sizes))
        loose = (each.name for each in objects.moving if each.mechanism.floating)
        return cls(
            world.positions(q),
            world.velocities(v),
            np.concatenate((q[..., :7], v[..., :6]), axis=-1) if "" in floating else None,
            {name: q[..., part][..., :7] for name, part in floating.items() if name}
            | {name: object_q[..., objects.in_q[name]][..., :7] for name in loose},
        )


def rollout(simulation: "Simulation", given: ArrayLike, threads: int) -> Paths:
    plant, efforts = simulation.plant, np.ascontiguousarray(numbers("efforts", given))
    if efforts.ndim != 3 or efforts.shape[2] != len(plant.world.joints):
        shape = f"(runs, steps, {len(plant.world.joints)})"
        raise InputError(f"the efforts must have the shape {shape}, not {efforts.shape}")
    if threads < 1:
        raise InputError(f"threads must be at least 1, not {threads}")
    runs, steps, _ = efforts.shape
    motions = np.empty((runs, steps + 1, plant.layout.motion_width))
    motions[:, 0] = np.frombuffer(plant.row)[: motions.shape[2]]
    acting = _as_they_act(simulation, efforts)
    stride = max(runs // (8 * threads), 1)  # runs differ in cost, so they go a few at a time
    waiting, start = iter(range(0, runs, stride)), plant.save()

    def natively(efforts: Array) -> None:
        with plant.spare() as worker:
            worker.restore(start)
            for first in waiting:
                worker.rollout(efforts[first : first + stride], motions[first : first + stride])

    def by_hand(worker: "Simulation") -> None:
        saved = worker.snapshot()
        for first in waiting:
            for run in range(first, min(first + stride, runs)):
                worker.restore(saved)
                _step_by_hand(worker, efforts[run], motions[run, 1:])

    count = min(threads, max(runs, 1))
    with ThreadPoolExecutor(count) as pool:
        if acting is None:
            list(pool.map(by_hand, [copy.copy(simulation) for _ in range(count)]))
        else:
            list(pool.map(natively, [acting] * count))
    return Paths.of(plant.world, motions)


def _as_they_act(simulation: "Simulation", efforts: Array) -> Array | None:
    """Return the efforts after the delay, or None if more than that bears on these steps."""
    slot, (runs, steps, joints) = simulation.schedule.only, efforts.shape
    if not (
        slot and slot.queue.is_plain(simulation.step) and simulation.events.quiet_steps() > steps
    ):
        return None
    if not slot.delay:
        return efforts
    queue, first = slot.queue.copy(), simulation.step
    early = range(first, first + min(slot.delay, steps))
    commands = [queue.command(simulation.plant, step, 1)[0] for step in early]
    if any(each.position is not None or each.velocity is not None for each in commands):
        return None
    acting = np.empty((runs, steps, joints))
    acting[:, : len(early)] = np.reshape([each.effort for each in commands], (-1, joints))
    acting[:, len(early) :] = efforts[:, : steps - len(early)]
    return acting


def _step_by_hand(simulation: "Simulation", efforts: Array, motions: Array) -> None:
    motions[:] = np.nan
    with suppress(DivergenceError):
        for effort, motion in zip(efforts, motions, strict=True):
            for slot in simulation.schedule.slots.values():
                simulation.take(slot, Command(effort[simulation.plant.world.in_joints[slot.robot]]))
            simulation.advance()
            motion[:] = np.frombuffer(simulation.plant.row)[: len(motion)]

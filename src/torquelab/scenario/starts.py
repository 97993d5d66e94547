"""Many states at once, each of which differs from one that is given."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from torquelab.arguments import numbers
from torquelab.errors import InputError, unknown, within
from torquelab.scenario.scenario import Scenario
from torquelab.scenario.states import Motion
from torquelab.signals import Array, slices
from torquelab.world.world import World

_KEYS = ("q", "v", "base", "objects")


def motion_parts(world: World, motions: Array) -> list[Array]:
    """Return views of the robots' q, the objects' q, and their v likewise."""
    nq, nv = (sum(getattr(r.model, size) for r in world.prefixes) for size in ("nq", "nv"))
    sizes = nq, len(world.objects.initial_q), nv, len(world.objects.initial_v)
    return [motions[..., part] for part in slices(*sizes)]


def free_bodies(world: World, motions: Array) -> dict[str, tuple[Array, Array]]:
    """Return views of the pose and velocity of each floating robot and loose object, by name."""
    (q, object_q, v, object_v), objects = motion_parts(world, motions), world.objects
    robots = (name for name, robot in world.robots.items() if robot.floating)
    loose = (each.name for each in objects.moving if each.mechanism.floating)
    whole = {name: (q[..., world.in_q[name]], v[..., world.in_v[name]]) for name in robots}
    whole |= {n: (object_q[..., objects.in_q[n]], object_v[..., objects.in_v[n]]) for n in loose}
    return {name: (own_q[..., :7], own_v[..., :6]) for name, (own_q, own_v) in whole.items()}


def changed_motions(
    scenario: Scenario, motion: Array, changes: Mapping[str, Any], runs: int
) -> Array:
    """Return a row of all of q and v for each run. `changes` has arrays, as Paths has them."""
    for key in changes.keys() - {*_KEYS}:
        raise unknown("key", key, _KEYS, (key,))
    world, motions = scenario.world, np.tile(motion, (runs, 1))
    q, _, v, _ = motion_parts(world, motions)
    for key in changes.keys() & {"q", "v"}:
        values = _rows(key, changes[key], runs, len(world.joints))
        for name, robot in world.robots.items():
            own = values[:, world.in_joints[name]]
            if key == "q":
                robot.coordinates.put_positions(own, q[:, world.in_q[name]])
            else:
                robot.coordinates.put_velocities(own, v[:, world.in_v[name]])
    if not isinstance(objects := changes.get("objects", {}), Mapping):
        raise InputError("must be a dict, by name", ("objects",))
    bodies = free_bodies(world, motions)
    for name, given in {"": changes.get("base"), **objects}.items():
        if given is None:
            continue
        with within("objects" if name else "base"):
            if name not in bodies:
                raise unknown("loose object", name, bodies) if name else InputError("it is fixed")
            values, (pose, velocity) = _rows(name or "it", given, runs, 7, 13), bodies[name]
            if not (sizes := np.linalg.norm(values[:, 3:7], axis=1, keepdims=True)).all():
                raise InputError("has a quaternion of zero")
        pose[:, :3], pose[:, 3:] = values[:, :3], values[:, 3:7] / sizes
        velocity[:, : values.shape[1] - 7] = values[:, 7:]
    scenario.with_loops_closed(*(Motion(*motion_parts(world, each)) for each in (motion, motions)))
    return motions


def _rows(name: str, given: Any, runs: int, *widths: int) -> Array:
    values = numbers(name, given)
    if not any(values.shape in ((width,), (runs, width)) for width in widths):
        shapes = " or ".join(str((runs, width)) for width in widths)
        raise InputError(f"{name} must have the shape {shapes}, not {values.shape}")
    return np.broadcast_to(values, (runs, values.shape[-1]))

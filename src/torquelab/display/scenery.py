"""The ground and the objects, as markers that are sent once and the frames that carry them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from torquelab.display.markers import shape_markers
from torquelab.messages import Fields, transform
from torquelab.robot.description import WORLD
from torquelab.robot.dynamics import Dynamics
from torquelab.signals import Array
from torquelab.world.objects import Object
from torquelab.world.world import World

GROUND, OBJECT = "ground", "object/"  # the markers' namespaces; a frame's name follows the second

_GROUND_COLOR, _FIXED_COLOR = (0.7, 0.75, 0.7, 1.0), (0.62, 0.5, 0.38, 1.0)
_LOOSE_COLORS = ((0.85, 0.35, 0.25, 1.0), (0.25, 0.5, 0.85, 1.0), (0.9, 0.7, 0.2, 1.0))


def scenery_markers(world: World) -> list[Fields]:
    drawn = shape_markers(GROUND, WORLD, filter(None, [world.ground]), _GROUND_COLOR)
    for number, each in enumerate(world.objects.by_name.values()):
        color = _LOOSE_COLORS[number % len(_LOOSE_COLORS)] if len(each.v) else _FIXED_COLOR
        for name, link in each.mechanism.description.links.items():
            frame = WORLD if name == WORLD else each.frame(name)
            draw = partial(shape_markers, OBJECT + each.frame(name), frame, color=color)
            drawn += draw(link.visuals) or draw(link.collisions)
    return drawn


def fixed_transforms(world: World) -> list[Fields]:
    fixed = (each for each in world.objects.by_name.values() if not len(each.v))
    return [placed for each in fixed for placed in _transforms(each, each.q, 0)]


def moving_transforms(world: World, object_q: Array, nanoseconds: int) -> list[Fields]:
    objects = world.objects
    return [
        placed
        for each in objects.moving
        for placed in _transforms(each, object_q[objects.in_q[each.name]], nanoseconds)
    ]


def _transforms(each: Object, q: Array, nanoseconds: int) -> Iterator[Fields]:
    """Every link of an object hangs from the world."""
    links = tuple(link for link in each.mechanism.frames if link != WORLD)
    if links == (each.mechanism.base_link,):
        yield transform(WORLD, each.name, q[:3], q[3:7], nanoseconds)
        return
    for link, pose in Dynamics(each.mechanism, q, np.zeros(len(each.v))).poses(links).items():
        yield transform(WORLD, each.frame(link), pose.position, pose.quaternion, nanoseconds)

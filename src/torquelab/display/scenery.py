"""The ground and the objects, as markers that are sent once and the frames that carry them."""

from collections.abc import Iterable
from functools import partial

from torquelab.display.markers import shape_markers, shape_of
from torquelab.messages import Fields, transform
from torquelab.robot.description import WORLD, Shape
from torquelab.robot.dynamics import along
from torquelab.signals import Array
from torquelab.world.objects import Object, Objects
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


def shapes_of(markers: Iterable[Fields]) -> tuple[Shape | None, dict[str, list[Shape]]]:
    """Return the ground, and the objects' shapes by the frame that carries them."""
    ground, objects = None, dict[str, list[Shape]]()
    for marker in markers:
        if marker["ns"] == GROUND:
            ground = shape_of(marker)
        elif marker["ns"].startswith(OBJECT):
            objects.setdefault(marker["header"]["frame_id"], []).append(shape_of(marker))
    return ground, objects


def fixed_transforms(world: World) -> list[Fields]:
    fixed = (each for each in world.objects.by_name.values() if not len(each.v))
    poses = object_poses(world.objects, fixed, world.objects.initial_q)
    return [transform(WORLD, name, pose[:3], pose[3:], 0) for name, pose in poses.items()]


def object_poses(objects: Objects, some: Iterable[Object], object_q: Array) -> dict[str, Array]:
    """Return the position and the quaternion of each link of some objects, in the world."""
    poses = {}
    for each in some:
        q, mechanism = object_q[objects.in_q[each.name]], each.mechanism
        if (links := [link for link in mechanism.frames if link != WORLD]) == [mechanism.base_link]:
            poses[each.name] = q[:7]
        else:
            placed = along(mechanism, q[None], None, links)[1][0]
            poses.update(zip(map(each.frame, links), placed, strict=True))
    return poses

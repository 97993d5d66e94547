"""Which links pass through each other, besides those that an MJCF's own rules keep apart."""

from collections.abc import Callable, Collection, Iterator

import numpy as np

from torquelab.robot.robot import Robot
from torquelab.robot.srdf import LinkPair
from torquelab.signals import Array
from torquelab.world.world import Geom, World

Link = tuple[Robot | None, str]  # with its owner
Gaps = list[tuple[Geom, Geom, float]]  # with the distance in m, negative where they overlap
# From the q of the robot and of the objects, and a reach in m, to the pairs within that reach.
FindGaps = Callable[[Array, Array, float], Gaps]

_TOUCHING = 1e-3  # m
_SNUG = 0.02  # m; so near, the two halves of a joint are made to slide past each other
_NEAR_IN_TREE = 3  # joints, as between the two sides of a hip or a wrist
_BURIAL_POSES = 32


class Pairs:
    """`apart` has the links that a joint connects, that an SRDF lists, or that overlap by design."""

    def __init__(
        self, world: World, self_collision: bool = True, disabled: Collection[LinkPair] = ()
    ) -> None:
        self._world, self.self_collision = world, self_collision
        self.apart: set[frozenset[Link]] = {
            frozenset((world.robot, link) for link in pair) for pair in disabled
        }
        for owner in world.trees:
            if not owner.description.mjcf_rules:
                joints = owner.description.moving_joints()
                self.apart |= {frozenset(((owner, j.parent), (owner, j.child))) for j in joints}

    def excuse_overlaps_by_design(self, find_gaps: FindGaps, q: Array) -> None:
        """Call once, with the robot's start. A start in a true collision is not excused."""
        world, robot = self._world, self._world.robot
        at_start = find_gaps(q, world.objects.initial_q, _TOUCHING)
        starting = {_key(first, second) for first, second, _ in at_start}
        excused = set(self._buried(find_gaps, at_start))
        if self.self_collision or any(each.mechanism.joints for each in world.objects.moving):
            as_drawn = [np.empty(0), *(_drawn(each.mechanism) for each in world.objects.moving)]
            for first, second, gap in find_gaps(_drawn(robot), np.concatenate(as_drawn), _SNUG):
                if first.owner and first.owner is second.owner and not first.shape.geom:
                    apart = _joints_between(first, second)
                    is_telling = apart <= _NEAR_IN_TREE or _key(first, second) in starting
                    if (gap < _TOUCHING and is_telling) or self._share_a_joint(first, second):
                        excused.add(_key(first, second))
        self.apart |= excused

    def _buried(self, find_gaps: FindGaps, at_start: Gaps) -> set[frozenset[Link]]:
        """Return the pairs of a link and something fixed that no motion of the robot parts."""
        robot, random = self._world.robot, np.random.default_rng(0)
        buried = {
            _key(first, second)
            for first, second, gap in at_start
            if gap < -_TOUCHING and not robot.floating and not (first.joint and second.joint)
            if robot in (first.owner, second.owner)
        }
        lower, upper = robot.lower.clip(min=-np.pi), robot.upper.clip(max=np.pi)
        for _ in range(_BURIAL_POSES if buried else 0):
            q = robot.at(lower + random.random(len(lower)) * (upper - lower)).configuration
            buried &= {_key(a, b) for a, b, _ in find_gaps(q, self._world.objects.initial_q, 0.0)}
        return buried

    def _share_a_joint(self, first: Geom, second: Geom) -> bool:
        """Whether nothing with a shape lies between their bodies."""
        solid = {geom.joint for geom in self._world.geoms if geom.owner is first.owner}
        low, high = sorted((first, second), key=lambda geom: geom.joint)
        return (
            next((joint for joint in _ancestors(high) if joint in solid - {high.joint}), 0)
            == low.joint
        )


def _key(first: Geom, second: Geom) -> frozenset[Link]:
    return frozenset(((first.owner, first.link), (second.owner, second.link)))


def _drawn(mechanism: Robot) -> Array:
    return mechanism.at(
        np.zeros(len(mechanism.joints)).clip(mechanism.lower, mechanism.upper)
    ).configuration


def _ancestors(geom: Geom) -> Iterator[int]:
    """Yield the joint that moves it, and each one from there to the world."""
    joint = geom.joint
    while geom.owner and joint:
        yield joint
        joint = geom.owner.model.parents[joint]


def _joints_between(first: Geom, second: Geom) -> int:
    return len(set(_ancestors(first)) ^ set(_ancestors(second)))

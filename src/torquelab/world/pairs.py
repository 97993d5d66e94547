"""Which links pass through each other, besides those that an MJCF's own rules keep apart."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import product

import numpy as np

from torquelab.robot.robot import Robot
from torquelab.robot.srdf import LinkPair
from torquelab.signals import Array
from torquelab.world.world import Geom, World

Link = tuple[Robot | None, str]  # with its owner
Pair = frozenset[Link]
Gaps = list[tuple[Geom, Geom, float]]  # with the distance in m, negative where they overlap
Chosen = frozenset[tuple[int, int]]  # the numbers of the only geoms to measure, or none for all
# From the q of the robot and of the objects, and a reach in m, to the pairs within that reach.
FindGaps = Callable[[Array, Array, float, Chosen], Gaps]

_FLUSH = 1e-5  # m, as in the engine
_TOUCHING = 1e-3  # m
_SNUG = 0.02  # m; so near, the two halves of a joint are made to slide past each other
_NEAR_IN_TREE = 3  # joints, as between the two sides of a hip or a wrist
_BURIAL_POSES = 32
_NUDGES = {"rad": 0.05, "m": 0.005}


class Pairs:
    """`apart` has links that a joint connects, that an SRDF lists, or that overlap by design."""

    def __init__(
        self, world: World, self_collision: bool = True, disabled: Collection[LinkPair] = ()
    ) -> None:
        self._world, self.self_collision = world, self_collision
        self.self_passing = set() if self_collision else {*world.robots.values()}
        self.apart: set[Pair] = {
            frozenset((world.robot, link) for link in pair) for pair in disabled
        }
        for owner in world.trees:
            for joint in owner.description.moving_joints():
                if not any(shape.geom for shape in owner.description.links[joint.child].collisions):
                    self.apart.add(frozenset(((owner, joint.parent), (owner, joint.child))))

    @property
    def world(self) -> World:
        return self._world

    def of_twin(self, world: World, meets_itself: bool) -> "Pairs":
        """Return the same rules for a world that has another model of the robot."""
        twin, own = Pairs(world, self.self_collision and meets_itself), self._world.robot
        twin.apart |= {
            frozenset((world.robot if owner is own else owner, link) for owner, link in pair)
            for pair in self.apart
        }
        return twin

    @classmethod
    def of_all(cls, world: World, of_each: Sequence["Pairs"]) -> "Pairs":
        """Join what holds for each of a world's robots alone."""
        pairs = cls(world)
        pairs.apart.update(*(each.apart for each in of_each))
        pairs.self_passing.update(*(each.self_passing for each in of_each))
        return pairs

    def excuse_overlaps_by_design(self, find_gaps: FindGaps, q: Array) -> None:
        """Call once, with the robot's start. A start in a true collision is not excused."""
        world = self._world
        at_start = find_gaps(q, world.objects.initial_q, _TOUCHING, frozenset())
        excused = self._buried(find_gaps, at_start)
        if self.self_collision or any(each.mechanism.joints for each in world.objects.moving):
            excused |= self._drawn_together(find_gaps, _least(at_start))
        self.apart |= excused

    def _drawn_together(self, find_gaps: FindGaps, at_start: dict[Pair, float]) -> set[Pair]:
        """Return the links of one URDF that touch with its joints at zero, but not as jaws do."""

        def gaps(
            reach: float, chosen: Chosen, nudged: Robot | None = None, by: Array | float = 0.0
        ) -> Gaps:
            q, *others = (_drawn(tree, by if tree is nudged else 0.0) for tree in self._world.trees)
            return find_gaps(q, np.concatenate([np.empty(0), *others]), reach, chosen)

        as_drawn, found = gaps(_TOUCHING, frozenset()), set()
        if halves := {*self._halves_of_joints()} - self.apart:
            as_drawn += gaps(_SNUG, self._between(halves))
        least = _least(as_drawn)
        maybe_jaws: dict[tuple[Robot, int], set[Pair]] = defaultdict(set)  # by a joint between
        for first, second, _ in as_drawn:
            owner, pair = first.owner, _key(first, second)
            if not owner or owner is not second.owner or (first.shape.geom and second.shape.geom):
                continue
            own, other = set(_ancestors(first)), set(_ancestors(second))
            is_telling = len(own ^ other) <= _NEAR_IN_TREE or pair in at_start
            are_branches = not (own <= other or other <= own)
            if pair in halves:
                found.add(pair)
            # Two branches that are drawn clear of each other, as gears are, are meant to meet.
            elif least[pair] < (_FLUSH if are_branches else _TOUCHING) and is_telling:
                found.add(pair)
                if (at_start.get(pair, 0) if are_branches else least[pair]) > -_TOUCHING:
                    for joint in own ^ other:
                        maybe_jaws[owner, joint].add(pair)
        # Jaws part as soon as a joint moves, where the halves of a joint slide on each other.
        for (owner, joint), pairs in maybe_jaws.items():
            for nudge in _nudges(owner, joint):
                if pairs := pairs & found:
                    nudged = _least(gaps(2 * _TOUCHING, self._between(pairs), owner, nudge))
                    found -= {p for p in pairs if nudged.get(p, np.inf) > least[p] + _TOUCHING}
        return found

    def _buried(self, find_gaps: FindGaps, at_start: Gaps) -> set[Pair]:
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
            found = find_gaps(q, self._world.objects.initial_q, 0.0, self._between(buried))
            if not (buried := buried & {_key(a, b) for a, b, _ in found}):
                break
        return buried

    def _halves_of_joints(self) -> Iterator[Pair]:
        """Yield the links of a URDF between whose bodies nothing with a shape lies."""
        bodies: dict[tuple[Robot | None, int], list[Geom]] = defaultdict(list)
        for geom in self._world.geoms:
            bodies[geom.owner, geom.joint].append(geom)
        for (owner, joint), geoms in bodies.items():
            above = (j for j in _ancestors(geoms[0]) if j != joint and (owner, j) in bodies)
            for first, second in product(geoms, bodies.get((owner, next(above, 0)), ())):
                if joint and not (first.shape.geom and second.shape.geom):
                    yield _key(first, second)

    def _between(self, pairs: Collection[Pair]) -> Chosen:
        return frozenset(
            both for one, other in pairs for both in product(self._geoms[one], self._geoms[other])
        )

    @cached_property
    def _geoms(self) -> dict[Link, list[int]]:
        numbers = defaultdict(list)
        for number, geom in enumerate(self._world.geoms):
            numbers[geom.owner, geom.link].append(number)
        return numbers


def _key(first: Geom, second: Geom) -> Pair:
    return frozenset(((first.owner, first.link), (second.owner, second.link)))


def _least(gaps: Gaps) -> dict[Pair, float]:
    return {_key(a, b): gap for a, b, gap in sorted(gaps, key=lambda found: -found[2])}


def _drawn(mechanism: Robot, nudge: Array | float) -> Array:
    lower, upper = mechanism.lower, mechanism.upper
    zeros = np.zeros(len(mechanism.joints)).clip(lower, upper)
    return mechanism.at((zeros + nudge).clip(lower, upper)).configuration


def _nudges(mechanism: Robot, number: int) -> list[Array]:
    """Return a small motion, either way, of what moves one joint of the Pinocchio model."""
    joint = mechanism.coordinates.owners[mechanism.model.idx_vs[number]]
    moves = np.array(mechanism.joints) == (joint.mimic.leader if joint.mimic else joint.name)
    nudge = moves * np.array([_NUDGES[unit] for unit in mechanism.units])
    return [nudge, -nudge]


def _ancestors(geom: Geom) -> Iterator[int]:
    """Yield the joint that moves it, and each one from there to the world."""
    joint = geom.joint
    while geom.owner and joint:
        yield joint
        joint = geom.owner.model.parents[joint]

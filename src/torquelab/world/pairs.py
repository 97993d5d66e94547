"""Who may touch whom, and how each such pair meets."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

import numpy as np

from torquelab.robot.description import Description, MjcfRules
from torquelab.robot.edits import with_surface
from torquelab.robot.options import SurfaceOptions
from torquelab.robot.robot import Robot
from torquelab.robot.srdf import LinkPair
from torquelab.signals import Array
from torquelab.world.surfaces import Meeting, meeting, mixed
from torquelab.world.world import Geom, World

Gaps = list[tuple[Geom, Geom, float]]  # with the distance in m, negative where they overlap
# From the q of the robot and of the objects, and a reach in m, to the pairs within that reach.
FindGaps = Callable[[Array, Array, float], Gaps]

_TOUCHING = 1e-3  # m
_SNUG = 0.02  # m; so near, the two halves of a joint are made to slide past each other
_NEAR_IN_TREE = 3  # joints, as between the two sides of a hip or a wrist
_BURIAL_POSES = 32


class Pairs:
    """An MJCF's geoms follow its masks, pairs and excludes. Any others touch unless they are links
    that a joint connects, that an SRDF lists, or that overlap by design."""

    def __init__(
        self, world: World, self_collision: bool = True, disabled: Collection[LinkPair] = ()
    ) -> None:
        self._world, self._self_collision, self._disabled = world, self_collision, disabled
        self.excused: set[frozenset[tuple[Robot | None, str]]] = (
            set()
        )  # of links, with their owners
        self._neighbours: dict[Robot, set[LinkPair]] = {}

    def meeting(self, first: Geom, second: Geom) -> Meeting | None:
        """Return None if they pass through each other."""
        if not self._may_touch(first, second):
            return None
        stated = first.shape.surface, second.shape.surface
        geoms = [geom.shape.geom for geom in (first, second) if geom.shape.geom]
        if not geoms:
            return meeting(stated, None)
        rules = self._rules(first) or self._rules(second) or MjcfRules({})
        contact = (self.share_a_file(first, second) and rules.pair(*geoms)) or mixed(geoms, rules)
        # What the scenario says of the ground replaces an MJCF's friction. Anything else meets it.
        if len(geoms) == 1 and first.owner and second.owner and geoms[0].contact.friction[0] != 1:
            own, other = stated if first.shape.geom else stated[::-1]
            if own.friction is None and other.friction is not None:
                stated = replace(own, friction=contact.friction[0]), other
        inverse_mass = _inverse_mass(first) + _inverse_mass(second) if contact.is_soft else 0.0
        return meeting(stated, contact, inverse_mass, rules.pyramid_impratio)

    def with_ground_friction(self, description: Description) -> Description:
        """For the controllers, give the robot's shapes their friction on the ground."""
        world, links = self._world, dict(description.links)
        floors = [
            geom
            for geom in reversed(world.geoms)
            if geom.owner is not world.robot and not geom.joint
        ]
        for name in world.contact_links if floors else ():
            own = (geom for geom in world.geoms if geom.owner is world.robot and geom.link == name)
            meetings = filter(None, (self.meeting(geom, floors[0]) for geom in own))
            frictions = [each.friction * (each.condim > 1) for each in meetings]
            options = SurfaceOptions(friction=min(frictions, default=0.0))
            links[name] = (
                with_surface(links[name], options)
                if frictions
                else replace(links[name], collisions=())
            )
        return replace(description, links=links)

    def share_a_file(self, first: Geom, second: Geom) -> bool:
        """Whether both are geoms of one MJCF."""
        return self._rules(first) is not None and self._rules(first) is self._rules(second)

    def excuse_overlaps_by_design(self, find_gaps: FindGaps, q: Array) -> None:
        """Call once, with the robot's start. A start in a true collision is not excused."""
        world, robot = self._world, self._world.robot
        at_start = find_gaps(q, world.objects.initial_q, _TOUCHING)
        starting = {_key(first, second) for first, second, _ in at_start}
        excused = set(self._buried(find_gaps, at_start))
        if self._self_collision or any(each.mechanism.joints for each in world.objects.moving):
            as_drawn = [np.empty(0), *(_drawn(each.mechanism) for each in world.objects.moving)]
            for first, second, gap in find_gaps(_drawn(robot), np.concatenate(as_drawn), _SNUG):
                if first.owner and first.owner is second.owner and not first.shape.geom:
                    apart = _joints_between(first, second)
                    is_telling = apart <= _NEAR_IN_TREE or _key(first, second) in starting
                    if (gap < _TOUCHING and is_telling) or self._share_a_joint(first, second):
                        excused.add(_key(first, second))
        self.excused = excused

    def _buried(
        self, find_gaps: FindGaps, at_start: Gaps
    ) -> set[frozenset[tuple[Robot | None, str]]]:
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

    def _rules(self, geom: Geom) -> MjcfRules | None:
        return (geom.owner or self._world.robot).description.mjcf_rules if geom.shape.geom else None

    def _may_touch(self, first: Geom, second: Geom) -> bool:
        is_within_robot = first.owner is second.owner is self._world.robot
        if (self.excused and _key(first, second) in self.excused) or (
            is_within_robot
            and (not self._self_collision or LinkPair((first.link, second.link)) in self._disabled)
        ):
            return False
        rules, a, b = self._rules(first), first.shape.geom, second.shape.geom
        if rules and a and b and self.share_a_file(first, second):
            return rules.lets_touch(a, b)
        if first.owner and first.owner is second.owner:
            return LinkPair((first.link, second.link)) not in self._neighbours_in(first.owner)
        return all(geom.contype or geom.conaffinity for geom in (a, b) if geom)

    def _neighbours_in(self, owner: Robot) -> set[LinkPair]:
        if owner not in self._neighbours:
            joints = owner.description.moving_joints()
            self._neighbours[owner] = {LinkPair((joint.parent, joint.child)) for joint in joints}
        return self._neighbours[owner]

    def _share_a_joint(self, first: Geom, second: Geom) -> bool:
        """Whether nothing with a shape lies between their bodies."""
        solid = {geom.joint for geom in self._world.geoms if geom.owner is first.owner}
        low, high = sorted((first, second), key=lambda geom: geom.joint)
        return (
            next((joint for joint in _ancestors(high) if joint in solid - {high.joint}), 0)
            == low.joint
        )


def _key(first: Geom, second: Geom) -> frozenset[tuple[Robot | None, str]]:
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


def _inverse_mass(geom: Geom) -> float:
    if geom.shape.geom:
        return geom.shape.geom.inverse_mass
    return 1 / geom.owner.moving_mass if geom.owner and geom.joint else 0.0

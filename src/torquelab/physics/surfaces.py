"""What native/model/surfaces.hpp needs to tell who may touch whom, and how."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from types import SimpleNamespace as Record
from typing import Any, NamedTuple

from torquelab.robot.description import MjcfRules, Surface
from torquelab.world.pairs import Link, Pairs
from torquelab.world.world import Geom, World

_FRICTION_MIXES = ("max", "min", "geometric")


class Meeting(NamedTuple):
    """How two geoms meet."""

    condim: int  # 1 frictionless, 3 with sliding friction, 4 with torsional too, 6 with rolling
    friction: float
    torsional_friction: float  # m
    rolling_friction: float  # m
    margin: float  # m by which they are inflated
    time_constant: float  # s; 0 if neither gives one
    damping_ratio: float


class SurfaceRecords:
    """Numbers the entities, links and MJCF files that have geoms."""

    def __init__(self, world: World, pairs: Pairs) -> None:
        self._world, self._pairs = world, pairs
        self._links: dict[Link, int] = {}
        for geom in world.geoms:
            self._links.setdefault((geom.owner, geom.link), len(self._links))
        self._files = {id(rules): rules for rules in map(world.rules_of, world.geoms) if rules}

    def materials(self) -> Iterator[Record]:
        world, files = self._world, {key: number for number, key in enumerate(self._files)}
        entities = {None: -1} | {robot: number for number, robot in enumerate(world.prefixes)}
        copies, seen = dict[Any, int](), Counter[Any]()  # robots that have the same geoms of a file
        for robot in world.prefixes:
            own = frozenset(
                g.shape.geom.number for g in world.geoms if g.owner is robot and g.shape.geom
            )
            copies[robot] = seen[key := (id(robot.description.mjcf_rules), own)]
            seen[key] += 1
        for geom in world.geoms:
            rules = world.rules_of(geom)
            yield Record(
                entity=entities.setdefault(geom.owner, len(entities)),
                link=self._links[geom.owner, geom.link],
                meets_own_entity=geom.owner not in self._pairs.self_passing,
                inverse_mass=_inverse_mass(geom) if files else 0.0,
                stated=_at_its_roughest(geom.shape.surface),
                mjcf=rules and geom.shape.geom,
                copy=copies.get(geom.owner, -1),
                file=files.get(id(rules)),
            )

    def files(self) -> Iterator[Record]:
        return map(_file, self._files.values())

    def apart(self) -> set[tuple[int, ...]]:
        numbers = self._links
        return {
            tuple(sorted(numbers[link] for link in pair))
            for pair in self._pairs.apart
            if len(pair) == 2 and all(link in numbers for link in pair)
        }


def _at_its_roughest(surface: Surface) -> Surface:
    if surface.cross_friction is None:
        return surface
    return replace(surface, friction=max(friction_along(surface), surface.cross_friction))


def friction_along(surface: Surface) -> float:
    return 1.0 if surface.friction is None else surface.friction


def _file(rules: MjcfRules) -> Record:
    return Record(
        pairs={tuple(map(int, key.split())): contact for key, contact in rules.pairs.items()},
        excludes=set(rules.excludes),
        spares_parents=rules.spares_parents,
        friction_mix=_FRICTION_MIXES.index(rules.friction_mix),
        pyramid_impratio=rules.pyramid_impratio,
    )


def _inverse_mass(geom: Geom) -> float:
    if geom.shape.geom:
        return geom.shape.geom.inverse_mass
    return 1 / geom.owner.moving_mass if geom.owner and geom.joint else 0.0

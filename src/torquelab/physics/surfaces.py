"""What native/model/surfaces.hpp needs to tell who may touch whom, and how."""

from collections.abc import Iterator
from types import SimpleNamespace as Record
from typing import NamedTuple

from torquelab.robot.description import MjcfRules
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
        entities = {None: -1, world.robot: 0}
        for geom in world.geoms:
            rules = world.rules_of(geom)
            yield Record(
                entity=entities.setdefault(geom.owner, len(entities)),
                link=self._links[geom.owner, geom.link],
                meets_own_entity=self._pairs.self_collision or geom.owner is not world.robot,
                inverse_mass=_inverse_mass(geom) if files else 0.0,
                stated=geom.shape.surface,
                mjcf=rules and geom.shape.geom,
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

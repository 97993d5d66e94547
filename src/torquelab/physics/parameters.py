"""The numbers of a Model that may differ from run to run, by their keys in a scenario."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from torquelab.arguments import numbers
from torquelab.errors import InputError, unknown, within
from torquelab.physics.sensors import sensed_links
from torquelab.robot.description import INERTIA_PLACES, WORLD
from torquelab.robot.robot import Robot
from torquelab.settings import matching
from torquelab.signals import Array, Indices
from torquelab.world.world import World

_OF_DOFS, _OF_MOTORS = ("armature", "damping", "friction"), ("servo_kp", "servo_kd")
_SIZES = {"mass": (), "com": (3,), "inertia": (6,)}
_FIELDS = {
    "links": (*_SIZES, "friction"),
    "joints": (*_OF_DOFS, *_OF_MOTORS),
    "objects": ("mass", "friction"),
    "ground": ("friction",),
}
KEYS = (
    "robot.links.NAME.mass, .com, .inertia and .friction; robot.joints.NAME.armature, .damping, "
    ".friction, .servo_kp and .servo_kd; world.objects.NAME.mass and .friction; "
    "world.ground.friction"
)
_AS_PINOCCHIO = (..., [0, 0, 1, 0, 1, 2], [0, 1, 1, 2, 2, 2])


class Parameters:
    """Turns values by key into the rows that native/model/parameters.hpp describes."""

    def __init__(self, world: World, parts: dict[str, Any]) -> None:
        self._world, self._parts = world, parts
        self.width = max(part.stop for part in self._parts.values())
        self._links = [
            (tree, name) for tree in self._world.trees for name in tree.description.links
        ]
        self._places: dict[str, tuple[str, list[Indices]]] = {}

    def rows(self, values: Mapping[str, Any], runs: int) -> Array:
        """Each value has a row for each run, and may have a column for each name it matches."""
        rows, inertial = np.full((runs, self.width), np.nan), dict[str, Array]()
        for key, given in values.items():
            with within(str(key)):
                field, groups = self.places(key)
                spread = _by_name(given, runs, len(groups), _SIZES.get(field, ()))
                if field not in ("com", "inertia") and spread.min(initial=0) < 0:
                    raise InputError(f"must be at least 0, not {spread.min():g}")
            places, counts = np.concatenate(groups), [len(group) for group in groups]
            spread = spread.repeat(counts, axis=1)
            if field not in _SIZES:
                rows[:, places] = spread
                continue
            if key.startswith("world."):  # an object's mass is shared among its links
                masses = self._nominal["mass"]
                spread = (
                    spread * masses[places] / np.repeat([masses[g].sum() for g in groups], counts)
                )
            shape = runs, len(self._links), *_SIZES[field]
            inertial.setdefault(field, np.full(shape, np.nan))[:, places] = spread
        if inertial:
            self._add_inertias(rows, inertial)
        return rows

    def places(self, key: str) -> tuple[str, list[Indices]]:
        """Return a key's last part, and for each name that it matches, where its value goes."""
        if key not in self._places:
            self._places[key] = self._find(str(key))
        return self._places[key]

    def _find(self, key: str) -> tuple[str, list[Indices]]:
        world, parts = self._world, key.split(".")
        name = parts.pop(1) if parts[0] == "robots" and parts[1:] else ""
        parts = parts[1:] if name else parts
        section, kind, field = parts[0], parts[min(1, len(parts) - 1)], parts[-1]
        pattern, is_robots = ".".join(parts[2:-1]), kind in ("links", "joints")
        is_known = section == ("robot" if is_robots else "world") and bool(pattern) != (
            kind == "ground"
        )
        if not (is_known and field in _FIELDS.get(kind, ())):
            raise InputError(f"cannot differ between runs. These can: {KEYS}")
        if kind == "ground":
            if not world.ground:
                raise InputError("there is no ground")
            return field, [self._geoms(None)]
        if kind == "objects":
            found = matching(pattern, list(world.objects.by_name), "object")
            owners = [world.objects.by_name[each].mechanism for each in found]
            return field, [
                (self._geoms if field == "friction" else self._own_links)(o) for o in owners
            ]
        if name not in world.robots:
            raise unknown("robot", name, world.robots)
        robot = world.robots[name]
        if kind == "links":
            links = matching(
                pattern, [link for link in robot.description.links if link != WORLD], "link"
            )
            find = self._geoms if field == "friction" else self._own_links
            return field, [find(robot, link) for link in links]
        start, joints = self._parts[field].start, matching(pattern, robot.joints)
        if field in _OF_MOTORS:
            start += world.in_joints[name].start
            return field, [np.array([start + robot.joints.index(joint)]) for joint in joints]
        start += world.in_v[name].start
        dofs = {j: robot.coordinates.dofs[[robot.joints.index(j)]] for j in joints}
        for dof, joint in enumerate(robot.coordinates.owners if field == "armature" else ()):
            if joint.mimic and joint.mimic.play and joint.mimic.leader in dofs:
                dofs[joint.mimic.leader] = np.array([dof])  # behind backlash, the rotor has it
        return field, [start + each for each in dofs.values()]

    def _geoms(self, owner: Robot | None, link: str | None = None) -> Indices:
        is_own = [geom.owner is owner and link in (None, geom.link) for geom in self._world.geoms]
        return np.array(self._parts["surface_friction"].start + np.flatnonzero(is_own))

    def _own_links(self, owner: Robot, link: str | None = None) -> Indices:
        return np.flatnonzero([tree is owner and link in (None, own) for tree, own in self._links])

    @cached_property
    def _nominal(self) -> dict[str, Array]:
        inertias = [tree.description.links[name].inertia for tree, name in self._links]
        placements = [tree.parent_joint(name)[1] for tree, name in self._links]
        return {
            "mass": np.array([each.mass for each in inertias]),
            "com": np.array([each.lever for each in inertias]),
            "inertia": np.array([each.inertia for each in inertias]),
            "rotation": np.array([each.rotation for each in placements]),
            "origin": np.array([each.translation for each in placements]),
        }

    @cached_property
    def _sums(self) -> Array:
        """Which links make up each body, and then what each force sensor carries on its own."""
        world = self._world
        groups: list[tuple[Robot, int, Sequence[str] | None]] = [
            (tree, joint, None)
            for tree in world.trees
            for joint in range(1, tree.model.njoints - len(tree.description.actuators))
        ]
        groups += [(r, *sensed) for r in world.prefixes for sensed in sensed_links(r)]
        joints = [tree.parent_joint(name)[0] for tree, name in self._links]
        return np.array(
            [
                [
                    tree is owner and own == joint and (names is None or name in names)
                    for (tree, name), own in zip(self._links, joints, strict=True)
                ]
                for owner, joint, names in groups
            ],
            dtype=float,
        )

    def _add_inertias(self, rows: Array, given: dict[str, Array]) -> None:
        """A mass that comes alone scales its link's inertia too."""
        nominal = self._nominal
        mass, com = (_or_else(given.get(field), nominal[field]) for field in ("mass", "com"))
        if ((mass == 0) & (nominal["mass"] > 0)).any():
            raise InputError("a link's mass must be above 0")
        scale = np.divide(mass, nominal["mass"], out=0 * mass, where=nominal["mass"] > 0)
        written = given["inertia"][..., INERTIA_PLACES] if "inertia" in given else None
        turn, inertia = (
            nominal["rotation"],
            _or_else(written, scale[..., None, None] * nominal["inertia"]),
        )
        if written is not None and np.linalg.eigvalsh(inertia).min() < -1e-12:
            raise InputError("no body can have an inertia with a negative moment")
        centre = (turn @ com[..., None])[..., 0] + nominal["origin"]
        outer = centre[..., None] * centre[..., None, :]
        shifted = np.trace(outer, axis1=-2, axis2=-1)[..., None, None] * np.eye(3) - outer
        moments = turn @ inertia @ turn.swapaxes(1, 2) + mass[..., None, None] * shifted
        links = np.empty((len(rows), len(self._links), 10))
        links[..., 0], links[..., 1:4], links[..., 4:] = (
            mass,
            mass[..., None] * centre,
            moments[_AS_PINOCCHIO],
        )
        bodies = self._sums @ links
        is_given = np.any([~np.isnan(v[0].reshape(len(v[0]), -1)[:, 0]) for v in given.values()], 0)
        bodies[:, self._sums @ is_given == 0] = np.nan
        rows[:, : self._parts["force_sensors"].stop] = bodies.reshape(len(rows), -1)


def _or_else(given: Array | None, nominal: Array) -> Array:
    return nominal if given is None else np.where(np.isnan(given), nominal, given)


def _by_name(given: Any, runs: int, names: int, size: tuple[int, ...]) -> Array:
    values = numbers("it", given)
    if values.shape not in ((runs, *size), (runs, names, *size)):
        either = f" or {(runs, names, *size)}" * (names > 1)
        raise InputError(f"must have the shape {(runs, *size)}{either}, not {values.shape}")
    shared = values if values.ndim > 1 + len(size) else values[:, None]
    return np.broadcast_to(shared, (runs, names, *size))

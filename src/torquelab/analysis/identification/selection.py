"""Which of a scenario's numbers a fit may change, and about how far each may be off."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from torquelab.analysis.identification.inertias import FIELDS, as_keys
from torquelab.analysis.identification.measured import LONGEST_DELAY
from torquelab.analysis.identification.rig import Rig
from torquelab.errors import InputError, unknown
from torquelab.robot.description import WORLD
from torquelab.robot.options import JointOptions
from torquelab.robot.regressor import JOINT_TERMS
from torquelab.scenario.options import ScenarioOptions
from torquelab.settings import matching, plain
from torquelab.settings.filling import options_of, typed_fields
from torquelab.signals import Array

Key = tuple[str, ...]

DEFAULT = "default"

_USUAL_DELAY = 0.02  # s
_USUAL = 0.1  # of any other number that starts at 0


@dataclass(frozen=True)
class Scalar:
    """One number, which may be the value of several keys.

    Attributes:
        place: in its key's list, if that has one. `whole` is then the list.
        scale: the standard deviation of its prior.
    """

    name: str
    keys: tuple[Key, ...]
    start: float
    scale: float
    lower: float = -np.inf
    upper: float = np.inf
    place: int | None = None
    whole: tuple[float, ...] = ()

    @property
    def joint_field(self) -> str:
        return self.keys[0][3] if self.keys[0][:2] == ("robot", "joints") else ""


class Selection:
    """What the keys of `--fit` stand for.

    Attributes:
        links: the parameters of each whose mass, centre and inertia are all fitted, by name.
        scalars: the other numbers.
        fixed: values that must be written with those.
    """

    def __init__(self, rig: Rig, asked: Sequence[str], usual: dict[str, Array]) -> None:
        """`usual` has a size for each of the JOINT_TERMS, by joint."""
        self._rig, self._robot, self._usual = rig, rig.robot, usual
        options = rig.given.options.robot
        bare = rig.given.instance.builder.description(replace(options, mass_scale=1, payload=None))
        self._inertias = {name: link.inertia for name, link in bare.links.items() if name != WORLD}
        self.links: dict[str, Array] = {}
        found: dict[tuple[Key, int | None], Scalar] = {}
        for text in asked or [DEFAULT]:
            try:
                for each in self._default() if text == DEFAULT else self._named(text.strip()):
                    found[each.keys[0], each.place] = each
            except InputError as error:
                raise InputError(f"--fit {text}: {error}") from error
        self.scalars = [each for each in found.values() if not self._is_covered(each)]
        if not (self.links or self.scalars):
            raise InputError("--fit names no link that both moves and has a mass")
        has_rotors = any(each.rotor_inertia for each in options.joints.values())
        armatures = (each.keys[0] for each in self.scalars if each.joint_field == "armature")
        self.fixed = {(*key[:3], "rotor_inertia"): 0 for key in armatures if has_rotors}

    def _is_covered(self, scalar: Scalar) -> bool:
        _, section, name, field, *_ = *scalar.keys[0], "", ""
        return section == "links" and name in self.links and field in FIELDS

    @property
    def _joints(self) -> list[str]:
        robot = self._robot
        return list(robot.joints[: len(robot.joints) - len(robot.description.actuators)])

    def _default(self) -> Iterator[Scalar]:
        robot, delays = self._robot, self._rig.delays
        self._take_links(list(self._inertias))
        for field in JOINT_TERMS:
            yield from (self._of_joint(joint, field) for joint in self._joints)
        driven = [j for j in self._joints if robot.effort_limits[robot.joints.index(j)]]
        for delay in dict.fromkeys(delays[robot.joints.index(joint)] for joint in driven):
            own = [joint for joint in driven if delays[robot.joints.index(joint)] == delay]
            keys = tuple(("robot", "joints", joint, "delay") for joint in own)
            name = f"robot.joints.{'*' if own == driven else own[0]}.delay"
            yield replace(self._of_joint(own[0], "delay"), name=name, keys=keys)

    def _take_links(self, names: list[str]) -> None:
        """Of links that are fixed to each other, the heaviest stands for all."""
        robot, heaviest = self._robot, {}
        for name in sorted(names, key=lambda name: self._inertias[name].mass):
            if (body := robot.parent_joint(name)[0]) and self._inertias[name].mass > 0:
                heaviest[body] = name
        for _, name in sorted(heaviest.items()):
            self.links[name] = self._inertias[name].toDynamicParameters()

    def _named(self, text: str) -> Iterator[Scalar]:
        section, kind, *rest = *text.split("."), ""
        name, field = ".".join(rest[:-2]), rest[-2] if rest[1:] else ""
        if section not in ("robot", "world"):
            raise InputError("a log tells only of the keys under `robot` and `world`")
        if (section, kind) == ("robot", "joints"):
            yield from (self._of_joint(joint, field) for joint in matching(name, self._joints))
        elif (section, kind) == ("robot", "links") and field in FIELDS:
            for link in matching(name, list(self._inertias), "link"):
                yield from self._of_link(link, field)
        elif (section, kind) == ("robot", "links") and field != "friction":
            self._take_links(matching(".".join(rest[:-1]), list(self._inertias), "link"))
        else:
            yield from self._written(tuple(text.split(".")))

    def _of_joint(self, joint: str, field: str) -> Scalar:
        robot, key = self._robot, ("robot", "joints", joint, field)
        index, fields = robot.joints.index(joint), typed_fields(JointOptions)
        if field not in fields:
            raise unknown("key of a joint", field, fields)
        own, lower, upper = robot.coordinates.owners[robot.coordinates.dofs[index]], *_bounds(key)
        if field == "delay":
            delay = float(self._rig.delays[index])
            return Scalar(
                ".".join(key), (key,), delay, _USUAL_DELAY, -LONGEST_DELAY, delay + LONGEST_DELAY
            )
        rotors = (j for j in robot.description.joints if j.mimic and j.mimic.play)
        rotor = next((j for j in rotors if j.mimic and j.mimic.leader == joint), None)
        holders = [own, own.drive[0]]
        if rotor and field in ("armature", "backlash"):
            start = rotor.armature if field == "armature" else rotor.mimic.play  # type: ignore[union-attr]
            lower = start / 1000
        else:
            start = next((getattr(each, field) for each in holders if hasattr(each, field)), np.nan)
        if not np.isfinite(start):
            why = "cannot be fitted" if np.isnan(start) else "needs a first guess in the scenario"
            raise InputError(f"the {field} of '{joint}' {why}")
        usual = self._usual[field][index] if field in self._usual else _USUAL * (not start)
        return Scalar(".".join(key), (key,), start, max(abs(start), usual), lower, upper)

    def _of_link(self, link: str, field: str) -> Iterator[Scalar]:
        if not (inertia := self._inertias[link]).mass > 0:
            return
        keys, key = as_keys(inertia.toDynamicParameters()), ("robot", "links", link, field)
        if field == "inertia":
            raise InputError(f"an inertia is fitted with its mass and centre: robot.links.{link}")
        yield from _scalars(key, keys[0] if field == "mass" else keys[FIELDS[field]].tolist())

    def _written(self, key: Key) -> Iterator[Scalar]:
        given = self._rig.given
        value: Any = plain(given.options)
        value["world"]["gravity"] = given.world.gravity.tolist()
        for depth, part in enumerate(key):
            if isinstance(value, list) and part.isdecimal() and int(part) < len(value):
                yield [*_scalars(key[:depth], value)][int(part)]
                return
            if not (isinstance(value, dict) and part in value):
                raise InputError("the scenario has no such key, so give it a first guess there")
            value = value[part]
        yield from _scalars(key, value)


def _scalars(key: Key, value: Any) -> Iterator[Scalar]:
    values, name = value if isinstance(value, list) else [value], ".".join(key)
    if not values or not all(isinstance(each, float) for each in values):
        raise InputError("is no number, and no list of numbers")
    scale = max(map(abs, values)) or _USUAL
    if not isinstance(value, list):
        yield Scalar(name, (key,), float(value), scale, *_bounds(key))
    for place, each in enumerate(value) if isinstance(value, list) else ():
        yield Scalar(f"{name}.{place}", (key,), each, scale, *_bounds(key), place, tuple(value))


def _bounds(key: Key) -> tuple[float, float]:
    """Return those that a scenario's schema has."""
    hint: Any = ScenarioOptions
    limits: Any = {}
    for part in key:
        records: Any = (each for each in options_of(hint) if dataclasses.is_dataclass(each))
        if found := next((f[part] for f in map(typed_fields, records) if part in f), None):
            hint, limits = found[0], found[1].metadata
        else:
            hint = (Any, *get_args(hint))[-1]
    lower = limits.get("minimum", limits.get("exclusiveMinimum", -np.inf) + 1e-9)
    return lower, limits.get("maximum", np.inf)

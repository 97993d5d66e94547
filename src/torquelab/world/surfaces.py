"""How two shapes meet: their friction, and how an overlap between them closes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from statistics import fmean, geometric_mean

from torquelab.robot.description import MjcfContact, MjcfGeom, MjcfRules, Surface
from torquelab.robot.softness import Softness

_DEFAULT = MjcfContact(3, 0.0, (1.0, 0.005, 0.0001), (), ())
_CONDIMS = {"friction": 3, "torsional_friction": 4, "rolling_friction": 6}
_FRICTION_MIXES: dict[str, Callable[[list[float]], float]] = {
    "max": max,
    "min": min,
    "geometric": lambda values: geometric_mean(values) if all(values) else 0.0,
}


@dataclass(frozen=True)
class Meeting:
    condim: int  # 1 frictionless, 3 with sliding friction, 4 with torsional too, 6 with rolling
    friction: float
    torsional_friction: float  # m
    rolling_friction: float  # m
    margin: float  # m by which they are inflated
    softness: Softness


@lru_cache(4096)
def meeting(
    stated: tuple[Surface, Surface],
    from_mjcf: MjcfContact | None,
    inverse_mass: float = 0.0,
    pyramid_impratio: float | None = None,
) -> Meeting:
    """What either surface states counts before what an MJCF gave. Of two values, the lower friction
    and the softer or bouncier recovery count.

    `inverse_mass` is the sum over both bodies, which an MJCF's solimp makes the yield relative to.
    """
    base = from_mjcf or _DEFAULT

    def given(key: str) -> list[float]:
        return [getattr(surface, key) for surface in stated if getattr(surface, key) is not None]

    frictions = [min(given(k), default=f) for k, f in zip(_CONDIMS, base.friction, strict=True)]
    # A coefficient that is given is meant to act.
    needed = max([base.condim, *(condim for key, condim in _CONDIMS.items() if given(key))])
    condim = int(min(given("condim"), default=needed))
    if pyramid_impratio and condim > 1:  # MuJoCo's pyramid has a spring on each edge instead
        squared = frictions[0] ** 2
        inverse_mass *= squared * (1 + squared) / (pyramid_impratio * (condim - 1))
    own = Softness.of_mjcf(base.solref, base.solimp, inverse_mass) if from_mjcf else Softness()
    softness = Softness(
        max(given("time_constant"), default=own.time_constant),
        min(given("damping_ratio"), default=own.damping_ratio),
        own.impedance,
    )
    return Meeting(condim, frictions[0], frictions[1], frictions[2], base.margin, softness)


def mixed(geoms: list[MjcfGeom], rules: MjcfRules) -> MjcfContact:
    """Combine two geoms' settings by MuJoCo's documented rules."""
    if len(geoms) == 1 or (not geoms[0].contact.margin and geoms[0].contact == geoms[1].contact):
        return geoms[0].contact
    priority = max(geom.priority for geom in geoms)
    contacts = [geom.contact for geom in geoms if geom.priority == priority]

    def each(key: str, combine: Callable[[list[float]], float]) -> tuple[float, ...]:
        columns = zip(*(getattr(contact, key) for contact in contacts), strict=True)
        return tuple(combine(list(column)) for column in columns)

    is_direct = any(contact.solref[0] <= 0 for contact in contacts)
    return MjcfContact(
        max(contact.condim for contact in contacts),
        sum(geom.contact.margin for geom in geoms),
        each("friction", _FRICTION_MIXES[rules.friction_mix]),
        each("solref", min if is_direct else fmean),
        each("solimp", fmean),
    )

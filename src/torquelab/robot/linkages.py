"""What ties a robot's joints together outside its tree: loops, tendons and gearings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import pinocchio as pin

from torquelab.robot.softness import Softness


@dataclass(frozen=True)
class Anchor:
    """A frame on a link."""

    link: str
    placement: pin.SE3 = field(default_factory=pin.SE3.Identity)


@dataclass(frozen=True)
class Loop:
    """A joint that closes a loop. It holds two frames together, and a hinge's axis is their z."""

    name: str
    kind: Literal["ball", "hinge", "weld"]
    first: Anchor
    second: Anchor
    softness: tuple[Softness, ...] = ()  # of its distances and of its angles; none is rigid

    def parts(self) -> Iterator["Anchor | str"]:
        """Yield its anchors, and the names of its joints."""
        yield from (self.first, self.second)


@dataclass(frozen=True)
class RoutePoint:
    """A site that a tendon runs through, a solid that it wraps round, or the start of a branch."""

    kind: Literal["site", "sphere", "cylinder", "pulley"]
    anchor: Anchor
    size: float = 0.0  # the radius in m, or what a pulley divides its branch's length by
    side: Anchor | None = None  # on which it passes the solid


@dataclass(frozen=True)
class Route:
    """A tendon's length: offset + the sum of coefficient × position + the length of the path."""

    coefficients: dict[str, float] = field(default_factory=dict)  # by joint
    path: tuple[RoutePoint, ...] = ()
    offset: float = 0.0

    def parts(self) -> Iterator[Anchor | str]:
        yield from self.coefficients
        yield from (point.anchor for point in self.path)


@dataclass(frozen=True)
class Tendon:
    """What acts along a route without a motor."""

    name: str
    route: Route
    range: tuple[float, float] = (-math.inf, math.inf)
    stop: Softness = Softness()
    stiffness: float = 0.0
    slack: tuple[float, float] = (0.0, 0.0)  # the lengths between which its spring gives nothing
    damping: float = 0.0
    friction: float = 0.0

    def parts(self) -> Iterator[Anchor | str]:
        return self.route.parts()


@dataclass(frozen=True)
class Gearing:
    """Holds one length at a polynomial of another, where a mimic joint can't."""

    name: str
    follower: Route
    leader: Route
    polynomial: tuple[float, ...]  # from the constant up
    softness: tuple[Softness, ...] = ()  # none is rigid

    def parts(self) -> Iterator[Anchor | str]:
        yield from (*self.follower.parts(), *self.leader.parts())


@dataclass(frozen=True)
class Thruster:
    """A unit of its effort is this force and torque, in the anchor's axes."""

    anchor: Anchor
    wrench: tuple[float, ...]

    def parts(self) -> Iterator[Anchor | str]:
        yield self.anchor


Linkage = Loop | Tendon | Gearing

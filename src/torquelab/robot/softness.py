"""How a constraint gives way and recovers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

_DEFAULT_SOLIMP = (0.9, 0.95, 0.001, 0.5, 2.0)


@dataclass(frozen=True)
class Softness:
    """How a constraint recovers: as a mass-independent spring and damper (MJCF's solref)."""

    time_constant: float | None = None  # s; None is two physics steps
    damping_ratio: float = 1.0  # if both are negative, they are the stiffness and the damping
    # MJCF's solimp and the inverse mass that it is relative to. With none, no load makes it yield.
    impedance: tuple[float, ...] | None = None

    @classmethod
    def of_mjcf(cls, solref: Sequence[float], solimp: Sequence[float], inverse_mass: float) -> Self:
        return cls(solref[0], solref[1], (*solimp, inverse_mass))

    def through(self, ratio: float) -> Self:
        """Return it as it is felt where the motion is 1 / `ratio` of its own."""
        if self.impedance is None:
            return self
        at_surface, at_width, width, *shape, inverse_mass = self.impedance
        impedance = at_surface, at_width, width / abs(ratio), *shape, inverse_mass / ratio**2
        return replace(self, impedance=impedance)


def is_soft(solimp: Sequence[float]) -> bool:
    """Whether a file asks for other than MuJoCo's default."""
    return not all(map(math.isclose, solimp, _DEFAULT_SOLIMP))

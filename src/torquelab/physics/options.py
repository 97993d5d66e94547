"""The scenario's `physics` section."""

from dataclasses import dataclass
from typing import Literal

from torquelab.settings import setting

INTEGRATORS = ("semi_implicit_euler", "explicit_euler", "rk4")


@dataclass(frozen=True)
class PhysicsOptions:
    """How the simulation is stepped."""

    rate: float | None = setting(
        None, "Steps in a second [Hz]. Default: the MJCF's, else 1000", minimum=1, maximum=1e6
    )
    integrator: Literal["semi_implicit_euler", "explicit_euler", "rk4"] | None = setting(
        None,
        "How a step is integrated. Default: `rk4` if the MJCF asks for it, else "
        "`semi_implicit_euler`",
    )
    implicit_servos: bool | None = setting(
        None,
        "Whether a drive's kd acts on the velocity at the end of the step, which is stable at "
        "any gain. Default: true for an MJCF with an implicit integrator",
    )
    iterations: int = setting(
        100, "The most iterations of one constraint solve", minimum=1, maximum=10_000
    )
    tolerance: float = setting(1e-6, "The residual at which a solve ends [m/s or rad/s]", above=0)

"""The scenario's `physics` section."""

from dataclasses import dataclass
from typing import Literal

from torquelab.settings import setting

INTEGRATORS = ("semi_implicit_euler", "explicit_euler", "rk4")


@dataclass(frozen=True)
class PhysicsOptions:
    rate: float | None = setting(None, "Hz; default: the MJCF's, else 1000", minimum=1, maximum=1e6)
    integrator: Literal["semi_implicit_euler", "explicit_euler", "rk4"] | None = setting(
        None, "Default: rk4 if the MJCF asks for it, else semi_implicit_euler"
    )
    implicit_servos: bool | None = setting(
        None, "Whether a drive's kd acts on the velocity at a step's end; default: as the MJCF's"
    )
    iterations: int = setting(100, "The most for one constraint solve", minimum=1, maximum=10_000)
    tolerance: float = setting(1e-6, "The solve's residual, m/s or rad/s", above=0)

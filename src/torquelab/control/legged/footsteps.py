"""Where and when to step, from the linear inverted pendulum.

With the centre of pressure at p, the capture point ξ runs away from it as dξ/dt = ω (ξ - p). In a
steady gait, each foothold lies a fixed offset behind ξ. So the next one goes that far behind where
ξ will be, and sooner if it would otherwise be out of reach.

Places are complex numbers, forward + i left, from the middle of the feet that are stood on.
"""

import math
from dataclasses import dataclass

from torquelab.control.legged.build import Build

_STEP_TIME = {2: 1.35, 4: 1.25}  # over ω, by the number of feet
_REACH = {2: (0.8, 0.9), 4: (1.2, 0.7)}  # forward and sideways, over the height
_COMFORT = 0.3  # of the height, by which a step may differ from the steady one before it is hurried
_PRESSURE_GAIN = 3.0
_LONGEST = 1.4  # of the usual step time
SHORTEST = 0.5


@dataclass(frozen=True)
class Stride:
    """One step of the steady gait at some velocity."""

    step: complex  # to the next foothold
    offset: complex  # of ξ from the present foothold, when it was taken
    next_offset: complex


class Footsteps:
    def __init__(self, build: Build, gravity: float) -> None:
        self._build, count = build, len(build.feet)
        self.frequency = math.sqrt(gravity / build.height)  # ω
        self.step_time = _STEP_TIME[count] / self.frequency
        self._growth = math.exp(_STEP_TIME[count])
        self._reach = [build.height * share for share in _REACH[count]]
        self._centres = [sum(build.places[i] for i in group) / len(group) for group in build.groups]
        corners = build.feet[0].corners @ [1, 1j]
        self._is_biped = count == 2
        self._narrowest = min(
            2 * abs(corners.imag).max() + 0.04 * build.height, 2 * abs(self._centres[0].imag)
        )

    def stride(self, swinging: int, velocity: complex) -> Stride:
        """`swinging` is the group of feet that is in the air."""
        travel, across = velocity * self.step_time, 2 * self._centres[swinging]
        if self._is_biped:  # going sideways, the trailing foot must still land beside the other
            width = max(abs(across.imag), self._narrowest + abs(travel.imag))
            across = complex(across.real, math.copysign(width, across.imag))
        ahead, sway = travel / (self._growth - 1), across / (self._growth + 1)
        return Stride(travel + across, ahead + sway, ahead - sway)

    def pressure(self, stride: Stride, capture: complex, elapsed: float) -> complex:
        """Return the centre of pressure that would bring ξ back to the steady gait's."""
        steady = stride.offset * math.exp(self.frequency * min(elapsed, self.step_time))
        return _PRESSURE_GAIN * (capture - steady)

    def time_left(self, stride: Stride, away: complex, pressure: complex, elapsed: float) -> float:
        """Return the s until the foot should land. `away` is ξ less the centre of pressure."""
        left, comfort = self.step_time - elapsed, _COMFORT * self._build.height
        settled = pressure - stride.next_offset - stride.step  # the step's excess, less ξ's run
        side = math.copysign(1, stride.step.imag)

        def time_to(excess: float, start: float, rate: float) -> float:
            return math.log(max((excess - start) / rate, 1e-9)) / self.frequency

        if self._is_biped and side * away.imag > 0:  # wait for it to fall far enough inwards
            spare = abs(stride.step.imag) - self._narrowest
            waited = time_to(-spare, side * settled.imag, side * away.imag)
            left = max(left, min(waited, _LONGEST * self.step_time - elapsed))
        elif self._is_biped:  # it falls outwards, which only the other foot can catch
            left = 0.0
        for start, rate in ((settled.real, away.real), (settled.imag, away.imag)):
            if rate:
                left = min(left, time_to(math.copysign(comfort, rate), start, rate))
        return max(left, SHORTEST * self.step_time - elapsed)

    def foothold(self, stride: Stride, away: complex, pressure: complex, left: float) -> complex:
        place = pressure + away * math.exp(self.frequency * left) - stride.next_offset
        forward, sideways = self._reach
        side = math.copysign(1, stride.step.imag)
        least = self._narrowest if self._is_biped else -sideways
        return complex(
            min(max(place.real, -forward), forward),
            side * min(max(side * place.imag, least), sideways),
        )

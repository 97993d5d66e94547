"""Which feet are down, where the others go, and where the centre of pressure is to be."""

import cmath
import math
from collections.abc import Sequence

from torquelab.control.legged.body import Body, Sole
from torquelab.control.legged.build import Build
from torquelab.control.legged.footsteps import SHORTEST, Footsteps
from torquelab.control.legged.ground import Ground
from torquelab.control.legged.swing import Swing

_CLEARANCE = {2: 0.09, 4: 0.22}  # of the height, by the number of feet
_DESCENT = 0.15  # of ω times the height, at which a late foot feels for the ground
_EARLIEST_LANDING = 0.65  # of a swing; a touch before that is a scuff
_LATEST_LANDING = 0.5  # of a step time after it was due
_LOOK_AHEAD = 0.1  # s
_STANDING_GAIN = 2.5
_SOLE_USED = 0.85
_STRAIGHTEST = 0.96  # of a leg's length
_TRIM_RATE = 0.25  # of a step's error in velocity, by which the next aims further
_MOST_TRIM = 0.15  # of ω times the height


class Gait:
    """Horizontal places are complex numbers, x + iy, in the world.

    Attributes:
        swings: the feet that are in the air, by number.
        footholds: where those are to land.
        left, landing_turn: s until then, and the rad by which the heading will have turned.
    """

    def __init__(self, build: Build, body: Body, gravity: float, period: float) -> None:
        self._build, self._period = build, period
        self.footsteps, self.ground = Footsteps(build, gravity), Ground(body.soles)
        self._speed = self.footsteps.frequency * build.height  # its own scale of speed
        self.swings: dict[int, Swing] = {}
        self.footholds: dict[int, complex] = {}
        self.left = self.landing_turn = self._elapsed = 0.0
        self.swinging: int | None = None  # the group
        self._leaning = 0.0  # s for which it has shifted its weight, before a first step
        self._trim = self._error = 0j  # of the velocity: what it adds, and its miss in this step

    def pressure(
        self, body: Body, touching: Sequence[bool], heading: float, velocity: complex, turn: float
    ) -> complex:
        """Move on by a tick, and return the centre of pressure. `velocity` is forward + i left."""
        # The angular momentum about the feet counts, and not the centre of mass's speed alone.
        momentum = body.pace - 1j * body.spin / self._build.height
        capture = body.place + momentum / self.footsteps.frequency
        forward = cmath.exp(1j * heading)
        is_asked = bool(velocity or turn)
        if self.swinging is not None:
            self._error += (velocity - body.pace / forward) * self._period
            self._land(body, touching, capture, forward, is_asked)
        if self.swinging is None:
            pressure = self._stand(body, capture, forward, velocity, is_asked)
            if self.swinging is None:
                return pressure
        return self._step(body, capture, forward, velocity + self._trim, turn)

    def highest(self, body: Body, heading: float) -> float:
        """Return the height, up to the crouch's, from which the legs reach every foot."""
        build, forward = self._build, cmath.exp(1j * heading)
        soon = body.place + _LOOK_AHEAD * body.pace
        widest = max(
            abs(sole.place - soon - forward * place)
            for sole, place in zip(body.soles, build.places, strict=True)
        )
        longest = _STRAIGHTEST * build.leg_length
        drop = build.hip_height - math.sqrt(max(longest**2 - widest**2, longest**2 / 4))
        return build.height - max(drop, 0.0)

    def _stand(
        self, body: Body, capture: complex, forward: complex, velocity: complex, is_asked: bool
    ) -> complex:
        middle, groups = _middle(body.soles), self._build.groups
        self._trim, wished = 0j, middle
        if abs(self._within(body.soles, capture, forward) - capture) > 1e-9:
            # It is falling, and the feet on that side are the ones to catch it.
            nearest = (abs(_middle([body.soles[i] for i in group]) - capture) for group in groups)
            self._lift(body, int(next(nearest) > next(nearest)))
        elif is_asked:
            group = self._first_group(velocity)
            support = _middle([body.soles[index] for index in groups[1 - group]])
            wished = support + forward * self.footsteps.stride(group, velocity).offset
            self._leaning += self._period
            is_there = abs(((capture - wished) / forward).imag) < 0.015 * self._build.height
            if is_there or self._leaning > 2 * self.footsteps.step_time:
                self._lift(body, group)
        return self._within(body.soles, wished + _STANDING_GAIN * (capture - wished), forward)

    def _first_group(self, velocity: complex) -> int:
        """The foot on the side that it is going to leads."""
        return int(self._build.places[self._build.groups[0][0]].imag * velocity.imag < 0)

    def _lift(self, body: Body, group: int) -> None:
        build = self._build
        clearance = _CLEARANCE[len(build.feet)] * build.height
        self.swinging, self._elapsed, self._leaning = group, 0.0, 0.0
        self.left, self._error = self.footsteps.step_time, 0j
        self.swings = {
            index: Swing(body.soles[index].position, clearance, _DESCENT * self._speed)
            for index in build.groups[group]
        }

    def _land(
        self,
        body: Body,
        touching: Sequence[bool],
        capture: complex,
        forward: complex,
        is_asked: bool,
    ) -> None:
        assert self.swinging is not None
        is_overdue = self.left < -_LATEST_LANDING * self.footsteps.step_time
        self.swings = {
            index: swing
            for index, swing in self.swings.items()
            if not (is_overdue or (touching[index] and swing.phase > _EARLIEST_LANDING))
        }
        if self.swings:
            return
        landed = [body.soles[index] for index in self._build.groups[self.swinging]]
        self.ground.add(
            body.soles
            if len(landed) > 1
            else [body.soles[i] for i in self._build.groups[1 - self.swinging]]
        )
        self.ground.pass_through(sum(sole.position for sole in landed) / len(landed))  # type: ignore[arg-type]
        trim = self._trim + _TRIM_RATE * self._error / self.footsteps.step_time
        self._trim = trim / max(abs(trim) / (_MOST_TRIM * self._speed), 1) if is_asked else 0j
        if not is_asked and self._can_stand(body, capture, forward):
            self.swinging = None
        else:
            self._lift(body, 1 - self.swinging)

    def _can_stand(self, body: Body, capture: complex, forward: complex) -> bool:
        middle, height = _middle(body.soles), self._build.height
        misplaced = (
            abs((sole.place - middle) / forward - place)
            for sole, place in zip(body.soles, self._build.places, strict=True)
        )
        inner = middle + 1.3 * (capture - middle)
        is_held = abs(self._within(body.soles, inner, forward) - inner) < 1e-9
        return is_held and max(misplaced) < 0.08 * height

    def _step(
        self, body: Body, capture: complex, forward: complex, velocity: complex, turn: float
    ) -> complex:
        assert self.swinging is not None
        footsteps, build = self.footsteps, self._build
        support = [body.soles[index] for index in build.groups[1 - self.swinging]]
        origin, stride = _middle(support), footsteps.stride(self.swinging, velocity)
        wished = footsteps.pressure(stride, (capture - origin) / forward, self._elapsed)
        pressure = self._within(support, origin + forward * wished, forward)
        plan = stride, (capture - pressure) / forward, (pressure - origin) / forward
        self._elapsed += self._period
        self.left -= self._period
        soonest = 0.6 * SHORTEST * footsteps.step_time  # that the swing can still be changed to
        if self.left > soonest:
            self.left = max(footsteps.time_left(*plan, self._elapsed), soonest)
        centre = origin + forward * footsteps.foothold(*plan, max(self.left, 0.0))
        self.landing_turn = turn * (max(self.left, 0.0) + footsteps.step_time / 2)
        group = build.groups[self.swinging]
        own_centre = sum(build.places[index] for index in group) / len(group)
        turned = forward * cmath.exp(1j * self.landing_turn)
        self.footholds = {i: centre + turned * (build.places[i] - own_centre) for i in group}
        return pressure

    def _within(self, soles: Sequence[Sole], point: complex, forward: complex) -> complex:
        """Return the nearest point that is well inside the support of some soles."""
        places = [sole.place for sole in soles]
        middle = sum(places) / len(places)
        if len(places) == 4:
            local = [(place - middle) / forward for place in places]
            half = complex(min(abs(p.real) for p in local), min(abs(p.imag) for p in local))
            return middle + forward * _boxed((point - middle) / forward, _SOLE_USED * half)
        if span := places[-1] - middle:
            used = 1.0 if soles[0].foot.size == 6 else _SOLE_USED
            middle += span * min(max(((point - middle) / span).real, -used), used)
        (a, b, _), (c, d, _), _ = soles[0].axes.tolist()
        along, across = complex(a, c) / forward, complex(b, d) / forward
        corners = [x * along + y * across for x, y in soles[0].foot.outline]
        half = complex(max([abs(p.real) for p in corners]), max([abs(p.imag) for p in corners]))
        return middle + forward * _boxed((point - middle) / forward, _SOLE_USED * half)


def _middle(soles: Sequence[Sole]) -> complex:
    return sum([sole.place for sole in soles]) / len(soles)


def _boxed(point: complex, half: complex) -> complex:
    return complex(
        min(max(point.real, -half.real), half.real), min(max(point.imag, -half.imag), half.imag)
    )

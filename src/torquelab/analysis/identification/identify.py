"""From a scenario and logs to the values that fit them, with their score on other data."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from torquelab.analysis.identification.first_guess import Samples
from torquelab.analysis.identification.fit import Estimate, Fit, Linearized
from torquelab.analysis.identification.measured import Measured
from torquelab.analysis.identification.rig import Rig
from torquelab.analysis.identification.selection import Key, Selection
from torquelab.analysis.identification.stretches import Stretches
from torquelab.analysis.identification.uncertainty import Uncertainty
from torquelab.analysis.identification.unknowns import Unknowns
from torquelab.errors import InputError, listed
from torquelab.logs.log import JointLog
from torquelab.scenario.scenario import Scenario
from torquelab.signals import Array, Indices, Mask

SCORED_TIME = 0.5  # s, of a piece of a log
DRAWS = 100

_BLOCK_TIME = 0.01  # s
_EVERY = 5  # of the pieces, one is held out
_FEWEST = 4  # pieces to fit
_PARTS = 5, 2  # of a piece, that are fitted as stretches
_MOST_AT_FIRST, _REFINEMENTS = 600, 4  # stretches, and iterations on all of them
_BETTER = 0.98  # of the error before
_UNEXPLAINED, _CLOSE = 0.4, 0.03  # of a joint's motion, and rad or m
_FAR = 3.0  # of a prior's standard deviations
_NEAR, _AT_FILE = 0.5, 1e-4  # of a prior's standard deviation
_NO_WORSE = 1.01
_DIGITS = 8


@dataclass(frozen=True)
class Number:
    """`interval` is None if the logs cannot tell it."""

    name: str
    given: float
    found: float
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Identified:
    """What a fit has found, and how it predicts the pieces that were held out.

    Attributes:
        values: for the scenario, by the parts of each key. `draws` are others that are as likely.
        times: s, by held-out stretch and sample. The logs follow one another.
        measured: the positions there, with the joints along the last axis.
        before, after: the errors of the predicted positions, likewise.
    """

    values: dict[Key, Any]
    draws: list[dict[Key, Any]]
    numbers: list[Number]
    remarks: list[str]
    joints: dict[str, str]  # the unit of each
    fitted_time: float  # s
    times: Array
    measured: Array
    before: Array
    after: Array

    def errors(self, joint: int | slice = slice(None)) -> tuple[float, float]:
        """Return the RMS before and after."""
        before, after = (np.square(each[..., joint]).mean() for each in (self.before, self.after))
        return float(before**0.5), float(after**0.5)

    @property
    def scored_time(self) -> float:
        return SCORED_TIME * len(self.times)

    @property
    def unexplained(self) -> list[str]:
        """The joints that move, and whose usual error is still much of that motion."""
        motions, errors = (
            np.median(np.sqrt(np.square(each).mean(axis=1)), axis=0)
            for each in (self.measured - self.measured[:, :1], self.after)
        )
        is_off = errors > np.maximum(_UNEXPLAINED * motions, _CLOSE)
        return [joint for joint, is_own in zip(self.joints, is_off, strict=True) if is_own]

    @property
    def is_better(self) -> bool:
        """It is not, if it leaves half of the joints unexplained."""
        before, after = self.errors()
        return after < _BETTER * before and 2 * len(self.unexplained) < len(self.joints)


def identify(
    scenario: Scenario,
    logs: Sequence[JointLog],
    held_out: Sequence[JointLog] = (),
    keys: Sequence[str] = (),
    tell: Callable[[], Any] = lambda: None,
) -> Identified:
    """`keys` are what to fit, and `tell` is called after each iteration."""
    for path in {log.path.resolve() for log in logs} & {log.path.resolve() for log in held_out}:
        raise InputError(f"{path} is both fitted and held out")
    rig = Rig(scenario, [*logs, *held_out])
    measured, rate = Measured(rig, [*logs, *held_out]), scenario.clock.rate
    if not any(key.startswith(("world.ground", "world.objects")) for key in keys):
        rig.drop_world_unless_touched(measured.some_poses())
    block = max(round(_BLOCK_TIME * rate), 1)
    blocks = 10 * max(round(SCORED_TIME / 10 * rate / block), 2)
    firsts = _split(measured, len(logs), blocks * block)
    fitted, scored = (Stretches(measured, rig.is_servoed, each, blocks, block) for each in firsts)
    samples = Samples(rig, measured, fitted)
    unknowns = Unknowns(rig, Selection(rig, keys, samples.usual()))
    first, delays = unknowns.possible(unknowns.start), unknowns.where("delay")
    first[delays] += measured.lags.max()
    cuts = map(fitted.cut, _PARTS[int(measured.interval > _BLOCK_TIME * 1.1) :])
    points = [first, samples.best(unknowns, first)]
    point, is_pinned, uncertainty = _fitted(rig, unknowns, cuts, points, tell)
    found = _rounded(unknowns, unknowns.keys(point), is_pinned, rate)
    # An effort that is logged late is the log's doing, and no model has a delay below zero.
    found_delays, late = unknowns.delays(found), np.minimum(unknowns.delays(found), 0)
    # A step of that is only in which row an effort is written.
    remarks = [*rig.remarks, *_remarks(unknowns, point, -late.min() * (late.min() < -1.5 / rate))]
    ends, own = uncertainty.intervals(point), slice(len(measured.joints))
    ends[:, delays] = np.maximum(ends[:, delays] + np.array([[-0.5], [0.5]]) / rate, 0)
    found[delays] = np.maximum(found[delays], 0)
    intervals = [None if p else (a, b) for p, a, b in zip(is_pinned, *ends.tolist(), strict=True)]
    draws = (_rounded(unknowns, each, is_pinned, rate) for each in uncertainty.draws(point, DRAWS))
    return Identified(
        unknowns.values(found, has_delays=True),
        [unknowns.values(each, has_delays=True) for each in draws],
        list(map(Number, unknowns.names, unknowns.first_keys.tolist(), found.tolist(), intervals)),
        remarks,
        dict(zip(rig.robot.joints[own], rig.robot.units, strict=False)),
        len(fitted) * SCORED_TIME,
        (scored.firsts[:, None] + block * np.arange(blocks) + (block + 1) / 2) / rate,
        scored.targets[..., own],
        scored.errors_of(rig.scenario({}), rig.delays + late)[..., own],
        scored.errors_of(rig.scenario(unknowns.values(found)), found_delays)[..., own],
    )


def _fitted(
    rig: Rig,
    unknowns: Unknowns,
    cuts: Iterable[Stretches],
    points: list[Array],
    tell: Callable[[], Any],
) -> tuple[Array, Mask, Uncertainty]:
    """Return the point, and which of its keys are the file's. The shortest stretches come first.

    What no model has, such as a gear's ripple, adds up less in short ones. Where the encoders'
    noise is all that is left, long ones tell more.
    """
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for stretches in cuts:
            fit = Fit(rig, unknowns, some := stretches.thinned(_MOST_AT_FIRST), pool)
            estimate, linear = fit.run(points, tell)
            points = [estimate.point]
            if not estimate.is_noise:
                break
        if len(some) < len(stretches):  # a long log only has to refine what a part of it gave
            fit = Fit(rig, unknowns, stretches, pool)
            estimate, linear = fit.run(points, tell, _REFINEMENTS)
        uncertainty = Uncertainty(unknowns, estimate.point, linear)
        return *_with_untold_pinned(fit, unknowns, estimate, linear, uncertainty), uncertainty


def _remarks(unknowns: Unknowns, point: Array, late: float) -> Iterator[str]:
    if late:
        yield f"The logged inputs trail the motion by {1000 * late:g} ms."
    of_links = zip(
        unknowns.names[: unknowns.first_scalar], unknowns.deviations(point), strict=False
    )
    if far := {name.rstrip(".012345") for name, each in of_links if abs(each) > _FAR}:
        yield (
            f"These are far from the file's: {listed(sorted(far))}. Unless that was a rough guess, "
            "check each joint's direction, zero and units."
        )


def _rounded(unknowns: Unknowns, keys: Array, is_pinned: Mask, rate: float) -> Array:
    """Return them as they are to be written. A delay is whole steps."""
    keys, delays = np.where(is_pinned, unknowns.first_keys, keys), unknowns.where("delay")
    keys[delays] = np.rint(keys[delays] * rate) / rate
    return np.array([float(f"{value:.{_DIGITS}g}") for value in keys])


def _split(measured: Measured, count: int, steps: int) -> tuple[Indices, Indices]:
    """Return the first steps of the pieces to fit, in `count` logs, and of those to score."""
    fitted, scored = (
        measured.pieces(steps, spans) for spans in (measured.spans[:count], measured.spans[count:])
    )
    if count == len(measured.spans):
        is_scored = np.arange(len(fitted)) % _EVERY == _EVERY // 2
        fitted, scored = fitted[~is_scored], fitted[is_scored]
    if len(fitted) < _FEWEST or not len(scored):
        raise InputError(
            f"between their gaps, the logs have {len(fitted)} pieces of {SCORED_TIME:g} s to fit "
            f"and {len(scored)} to score, and it takes {_FEWEST} and 1"
        )
    return fitted, scored


def _with_untold_pinned(
    fit: Fit, unknowns: Unknowns, at: Estimate, linear: Linearized, uncertainty: Uncertainty
) -> tuple[Array, Mask]:
    """Put back the file's value of what the logs cannot tell, and return which those are.

    A moment may have had to move with others, for its inertia to be possible.
    """
    is_pinned = uncertainty.is_untold & (abs(unknowns.deviations(at.point)) < _NEAR)
    pinned = unknowns.point(np.where(is_pinned, unknowns.first_keys, unknowns.keys(at.point)))
    for link in np.flatnonzero(unknowns.impossibility(pinned) > 1e-9) // 6:
        is_pinned[10 * link + 4 : 10 * link + 7] = False
    tried = fit.stepped(at, linear, is_pinned, share=0)
    point = at.point if fit.cost(tried) > _NO_WORSE * fit.cost(at) else tried.point
    return point, is_pinned & (abs(unknowns.deviations(point)) < _AT_FILE)

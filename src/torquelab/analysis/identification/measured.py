"""Logs on the simulation's own steps, one after another on one axis of time."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.signal import savgol_coeffs

from torquelab.analysis.identification.rig import Rig, column, follows, input_of
from torquelab.errors import InputError
from torquelab.logs.log import JointLog
from torquelab.robot.description import EFFORT_UNITS
from torquelab.signals import Array, Indices

LONGEST_DELAY = 0.2  # s
MOST_STEPS = 2 * 10**7

_SMOOTHING = 0.04  # s, over which a velocity is estimated
_GAP, _SHORTEST_GAP = 5, 0.02  # in usual intervals, and s
_LONGEST_GAP = 0.5  # s
_PAST_STOP, _FAR_PAST_STOP = 0.01, 1.0  # rad or m
_FAR_PAST_LIMIT = 3.0
_FASTEST = 100.0  # rad/s, which no robot keeps up
_POSES = 2000
_TURN = 2 * np.pi


class Measured:
    """The positions and inputs of a Rig's joints. Raises InputError for a log in other units.

    Attributes:
        positions: a row for each step.
        interval: the usual s between the rows of the slowest log.
        spans: of steps, for each log.
        lags: by joint, the s by which its effort trails its command, where the logs have both.
    """

    def __init__(self, rig: Rig, logs: Sequence[JointLog]) -> None:
        self._rig, self._robot, self.rate = rig, rig.robot, rig.given.clock.rate
        for log in logs:
            log.refuse_slow()
        counts = [int(log.times[-1] * self.rate + 1e-6) + 1 for log in logs]
        if sum(counts) > MOST_STEPS:
            raise InputError(f"the logs span {sum(counts)} steps, and the limit is {MOST_STEPS}")
        ends, joints = np.cumsum(counts).tolist(), self._robot.joints
        self.spans = [range(end - count, end) for end, count in zip(ends, counts, strict=True)]
        self.positions, self._is_known = np.zeros((ends[-1], len(joints))), np.ones(ends[-1], bool)
        self._integrals = np.zeros((ends[-1] + 1, len(joints)))  # of the inputs, over steps
        self.joints = range(len(joints) - len(self._robot.description.actuators))
        self.lags, self._has_stops = np.zeros(len(joints)), True
        for log, span in zip(logs, self.spans, strict=True):
            for index in self.joints:
                self._take(log, slice(span.start, span.stop), index)
        np.cumsum(self._integrals, axis=0, out=self._integrals)
        self.lags = np.rint(self.lags / len(logs) * self.rate) / self.rate
        self.interval = max(log.interval for log in logs)
        self._reach = max(round(max(_SMOOTHING, 4 * self.interval) * self.rate / 2), 2)

    def some_poses(self) -> Array:
        known = np.flatnonzero(self._is_known)
        return np.array(self.positions[known[:: len(known) // _POSES + 1]])

    def pieces(self, steps: int, spans: Sequence[range]) -> Indices:
        """Return the first steps of as many stretches as fit between the gaps of some logs."""
        return np.array([first for span in spans for first in self._pieces(steps, span)], int)

    def states(self, steps: Indices, order: int = 1) -> Array:
        """Return rows of smoothed positions, of velocities and so on, up to a derivative."""
        around = self.positions[steps[:, None] + np.arange(-self._reach, self._reach + 1)]
        width, step = 2 * self._reach + 1, 1 / self.rate
        weights = [
            savgol_coeffs(width, 3, deriv=d, delta=step, use="dot") for d in range(order + 1)
        ]
        return np.array(np.einsum("dw,swj->dsj", weights, around))

    def inputs(self, edges: Indices, delays: Array) -> Array:
        """Return each joint's mean input between steps, along the last axis of `edges`."""
        places = edges[..., None] + (self.lags - delays) * self.rate
        before = np.floor(places).astype(int).clip(0, len(self._integrals) - 2)
        low, high = (self._integrals[before + i, np.arange(len(delays))] for i in (0, 1))
        integrals = low + (places - before) * (high - low)
        return np.array(np.diff(integrals, axis=-2) / np.diff(edges)[..., None])

    def smoothed_inputs(self, steps: Indices, delays: Array) -> Array:
        return self.inputs(steps[:, None] + np.array([-1, 1]) * (self._reach // 2), delays)[:, 0]

    def _pieces(self, steps: int, span: range) -> Iterator[int]:
        is_known = self._is_known[span.start : span.stop]
        edges = span.start + np.flatnonzero(np.diff(is_known, prepend=False, append=False))
        for first, end in edges.reshape(-1, 2).tolist():
            yield from range(first + self._reach, end - self._reach - steps, steps)

    def _take(self, log: JointLog, own: slice, index: int) -> None:
        robot, joint = self._robot, self._robot.joints[index]
        grid = np.arange(own.stop - own.start + 1) / self.rate
        times, positions = self._samples(log, logged := column(log, robot, joint, "position"), own)
        self._refuse_other_units(log, index, times, positions)
        positions = self._unwrapped(index, positions)
        self._refuse_misplaced(log, index, positions)
        within = grid[:-1].clip(times[0], times[-1])
        self.positions[own, index] = PchipInterpolator(times, positions)(within)
        if not robot.effort_limits[index]:
            return
        given, is_servoed = input_of(log, robot, joint)
        times, inputs = self._samples(log, given, own)
        usual, limit = np.quantile(abs(inputs), 0.9), robot.effort_limits[index]
        if not is_servoed and usual > _FAR_PAST_LIMIT * limit:
            raise InputError(
                f"{log.path}: the efforts of '{joint}' reach {usual:.4g}, and its limit is "
                f"{limit:g}; they must be in {EFFORT_UNITS[robot.units[index]]}, at the joint"
            )
        if is_servoed and robot.units[index] == "rad":  # it is on the turn that the joint is on
            turns = (np.interp(times, grid[:-1], self.positions[own, index]) - inputs) / _TURN
            inputs = inputs + _TURN * np.rint(turns)
        self._integrals[own.start + 1 : own.stop + 1, index] = held = _held(times, inputs, grid)
        command = column(log, robot, joint, "command")
        if not (command is None or command is given or logged is None or follows(logged, command)):
            self.lags[index] += self._lag(_held(*self._samples(log, command, own), grid), held)

    def _samples(self, log: JointLog, values: Array | None, own: slice) -> tuple[Array, Array]:
        """Return the times and values that a column has, and note its gaps."""
        assert values is not None
        times, values = log.times[is_there := np.isfinite(values)], values[is_there]
        if len(times) < 2:
            raise InputError(f"{log.path} has a column with just one value")
        longest = np.clip(_GAP * np.median(np.diff(times)), _SHORTEST_GAP, _LONGEST_GAP)
        is_short = np.pad(np.diff(times) <= longest, 1)
        grid = np.arange(own.stop - own.start) / self.rate
        self._is_known[own] &= is_short[times.searchsorted(grid, "right")]
        return times, values

    def _unwrapped(self, index: int, positions: Array) -> Array:
        robot = self._robot
        if robot.units[index] != "rad":
            return positions
        positions, lower, upper = np.unwrap(positions), robot.lower[index], robot.upper[index]
        if positions.min() >= lower - _FAR_PAST_STOP and positions.max() <= upper + _FAR_PAST_STOP:
            return positions
        middles = (positions.min() + positions.max()) / 2, np.clip([lower, upper], -99, 99).mean()
        return np.array(positions + _TURN * np.rint((middles[1] - middles[0]) / _TURN))

    def _refuse_other_units(
        self, log: JointLog, index: int, times: Array, positions: Array
    ) -> None:
        robot, joint, unit = self._robot, self._robot.joints[index], self._robot.units[index]
        rule = f"positions must be in {unit}, velocities in {unit}/s and time in s"
        stride = max(round(_SMOOTHING / np.median(np.diff(times))), 1)
        steps = np.diff(positions[::stride])
        speeds = steps / np.diff(times[::stride])
        if np.quantile(abs(speeds), 0.7) > _FASTEST if len(steps) else False:
            raise InputError(f"{log.path}: '{joint}' moves at over {_FASTEST:g} a second; {rule}")
        stated = column(log, robot, joint, "velocity")
        if stated is None or np.ptp(positions) < 10 * _PAST_STOP:
            return
        is_there, is_smooth = np.isfinite(stated), abs(steps) < np.quantile(abs(steps), 0.95)
        middles = times[::stride][1:] - np.diff(times[::stride]) / 2
        stated = np.interp(middles, log.times[is_there], stated[is_there])[is_smooth]
        product, speeds = stated @ speeds[is_smooth], speeds[is_smooth]
        is_related = product**2 > 0.5 * (stated @ stated) * (speeds @ speeds) > 0
        if is_related and not 0.5 < (ratio := product / (stated @ stated)) < 2:
            raise InputError(
                f"{log.path}: the position of '{joint}' changes {ratio:.3g} times as fast as its "
                f"velocity says; {rule}"
            )

    def _refuse_misplaced(self, log: JointLog, index: int, positions: Array) -> None:
        robot, joint = self._robot, self._robot.joints[index]
        past = max(robot.lower[index] - positions.min(), positions.max() - robot.upper[index])
        if past > _FAR_PAST_STOP:
            raise InputError(
                f"{log.path}: '{joint}' goes from {positions.min():.4g} to {positions.max():.4g}, "
                f"far past its stops at {robot.lower[index]:g} and {robot.upper[index]:g}; "
                f"positions must be in {robot.units[index]}, from the file's zero"
            )
        if past > _PAST_STOP and self._has_stops:
            self._has_stops = False
            self._rig.drop_stops(joint)

    def _lag(self, commands: Array, efforts: Array) -> float:
        most = min(round(LONGEST_DELAY * self.rate), len(efforts) // 2)
        misses = [
            np.var(efforts[most:] - commands[most - lag : len(efforts) - lag])
            for lag in range(most)
        ]
        return float(np.argmin(misses)) / self.rate if misses else 0.0


def _held(times: Array, values: Array, grid: Array) -> Array:
    """Return the mean in each step, of values that each hold until the next."""
    times = np.concatenate(([min(grid[0], times[0]) - 1], times, [grid[-1] + 1]))
    integrals = np.append(0, np.cumsum(np.append(values[0], values) * np.diff(times)))
    return np.array(np.diff(np.interp(grid, times, integrals)) / np.diff(grid))

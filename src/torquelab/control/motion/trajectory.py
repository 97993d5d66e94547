"""Smooth motion through timed points, and whether they keep to the velocity limits."""

from collections.abc import Sequence

import numpy as np

from torquelab.control.motion.spline import Setpoint, Spline, passing_velocities
from torquelab.errors import InputError
from torquelab.robot.robot import Robot
from torquelab.signals import Array

SPEED_SLACK = 1.02  # a planner that runs exactly at a limit passes it by its own rounding
# Points further apart, or a quintic that overshoots by more, are no samples of a planned motion.
_LONGEST_SAMPLE, _MOST_OVERSHOOT = 0.25, 1.5  # s, and a ratio of speeds


def trajectory(robot: Robot, start: Setpoint, times: Sequence[float], positions: Array) -> Spline:
    """Return smooth motion through rows of positions. `start` stands in for the first row."""
    if len(times) < 2:
        raise InputError("needs at least one point")
    for index, span in enumerate(np.diff(times)):
        if span <= 0:
            raise InputError(f"point {index} must come later than what precedes it", (index,))
    spline = Spline.through(times, [start, *knots_of(times, positions)[1:]])
    refuse_too_fast(robot, spline.peak_speeds())
    return spline


def knots_of(
    times: Sequence[float],
    positions: Array,
    velocities: Array | None = None,
    accelerations: Array | None = None,
) -> list[Setpoint]:
    """Return a setpoint for each row, making up what is not given."""
    if accelerations is None:
        accelerations = np.zeros_like(positions)
        if velocities is not None:
            accelerations[1:-1] = np.gradient(velocities, times, axis=0)[1:-1]
    if velocities is None:
        velocities = passing_velocities(times, positions)
    return [Setpoint(*knot) for knot in zip(positions, velocities, accelerations, strict=True)]


def needed_speeds(times: Sequence[float], knots: Sequence[Setpoint]) -> Array:
    """Return the top speed that a planner's samples ask of each joint, with a row for each piece.

    A time-optimal plan speeds up as hard as it may and then cruises, and the quintic between two
    samples overshoots at that corner. So a piece needs only the lowest cruising speed that covers
    it in time, at the acceleration that the plan itself uses, if that is below the quintic's peak.
    """
    q, v, a = np.array(knots).transpose(1, 0, 2)
    spans = np.diff(times)[:, None]
    distance, direction = abs(np.diff(q, axis=0)), np.sign(np.diff(q, axis=0))
    first, last = direction * v[:-1], direction * v[1:]
    acceleration = max(abs(a).max(), abs(np.diff(v, axis=0) / spans).max())
    # Cruising at c covers c T - ((c - first)² + (c - last)²) / 2A. This solves that for c.
    middle = (acceleration * spans + first + last) / 2
    room = middle**2 - (first**2 + last**2) / 2 - acceleration * distance
    cruise = np.where((room >= 0) & (acceleration > 0), middle - np.sqrt(abs(room)), np.inf)
    least = np.max([cruise, distance / spans, abs(first), abs(last)], axis=0)
    peaks = Spline.through(times, knots).peak_speeds()
    is_sampled = (spans <= _LONGEST_SAMPLE) & (peaks <= _MOST_OVERSHOOT * least)
    return np.where(is_sampled, np.minimum(least, peaks), peaks)


def refuse_too_fast(robot: Robot, speeds: Array, first_point: int = 0) -> None:
    """`speeds` has a row for each piece, the first of which ends at `first_point`."""
    for row, joint in np.argwhere(speeds > SPEED_SLACK * robot.velocity_limits).tolist():
        raise InputError(
            f"to reach point {first_point + row} in time, '{robot.joints[joint]}' needs a speed of "
            f"{speeds[row, joint]:.3g}, over its limit of {robot.velocity_limits[joint]:.3g}",
            (first_point + row,),
        )

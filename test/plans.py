"""The quickest straight move in joint space, worked out on paper."""

import numpy as np


def time_optimal(start, target, speed, acceleration, interval=0.1):
    """Return times, positions, velocities and accelerations: at each interval, and at the end."""
    distance = abs(np.subtract(target, start)).max()
    direction = np.subtract(target, start) / distance
    top = min(speed, np.sqrt(distance * acceleration))
    ramp = top / acceleration
    duration = distance / top + ramp
    times = np.append(np.arange(0, duration, interval), duration)
    rising, falling = times.clip(0, ramp), (times - duration + ramp).clip(0, ramp)
    along = (
        acceleration * (rising**2 - falling**2) / 2 + top * (times - rising),
        acceleration * (rising - falling),
        acceleration * ((times < ramp) * 1.0 - (falling > 0)),
    )
    q, v, a = (np.outer(part, direction) for part in along)
    return times, start + q, v, a

"""Least squares on joints that have stops: what puts a frame at a pose, and closes a loop."""

from collections.abc import Callable

import numpy as np

from torquelab.signals import Array

_ITERATIONS = 80
_LEAST_DAMPING = 1e-12


def descend(
    measure: Callable[[Array], tuple[Array, Array]],
    moved: Callable[[Array, Array], Array],
    room: Callable[[Array], tuple[Array, Array]],
    q: Array,
    tolerance: float,
    stalled: float = 1e-4,
    stride: float = np.inf,
) -> tuple[Array, Array]:
    """Take Levenberg-Marquardt steps, damped by the error itself (Sugihara, 2011).

    Args:
        measure: gives the error at a q, and the matrix by which a motion takes from it.
        moved: gives q after a motion.
        room: gives how far each entry of a motion may go down and up from q.
        stalled: it gives up when a step lowers the squared error by less than this share.
        stride: the most by which any entry moves in a step.

    Returns:
        Where that ends, and the error there.
    """
    (error, jacobian), damping = measure(q), 0.3
    for _ in range(_ITERATIONS):
        if (squared := error.dot(error)) <= tolerance**2:
            break
        down, up = room(q)
        free = jacobian * (np.where(error.dot(jacobian) > 0, up, -down) > 0)
        normal = free.dot(free.T)
        normal.flat[:: len(error) + 1] += damping * squared + _LEAST_DAMPING
        motion = np.linalg.solve(normal, error).dot(free)
        if stride < np.inf:
            motion /= max(abs(motion).max() / stride, 1)
        tried = measure(there := moved(q, np.minimum(np.maximum(motion, down), up)))
        if (gain := 1 - tried[0].dot(tried[0]) / squared) <= 0:
            if (damping := 10 * damping) > 1e6:
                break
            continue
        q, (error, jacobian), damping = there, tried, max(damping / 3, 0.03)
        if gain < stalled:
            break
    return q, error

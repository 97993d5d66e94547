"""Joint positions that put a frame at a pose, within the joints' stops."""

import numpy as np
import pinocchio as pin

from torquelab.robot.dynamics import Pose
from torquelab.robot.robot import Robot
from torquelab.signals import Array, Indices

_ITERATIONS, _RESTARTS = 60, 12
_STALLED = 1e-4  # the share by which a step must lower the squared error
_LEAST_DAMPING = 1e-9


class InverseKinematics:
    """Levenberg-Marquardt steps, damped by the error itself (Sugihara, 2011).

    Errors are linear and then angular, in world axes, and each is multiplied by its weight.
    """

    def __init__(self, robot: Robot, frame: str, joints: Indices, weights: Array) -> None:
        self._robot, self._frame = robot, robot.frame_id(frame)
        self._joints, self._weights = joints, weights

    def nearest(self, target: Pose, q: Array, tolerance: float) -> tuple[Array, Array]:
        """Go downhill from q. Return where that ends, and the weighted error there."""
        robot, joints = self._robot, self._joints
        lower, upper = robot.lower[joints], robot.upper[joints]
        error, jacobian = self._error(target, q)
        damping = 1.0
        for _ in range(_ITERATIONS):
            if (squared := error @ error) <= tolerance**2:
                break
            downhill = error @ jacobian
            is_free = np.where(downhill > 0, q[joints] < upper, q[joints] > lower)
            free = jacobian * is_free
            normal = free @ free.T + (damping * squared + _LEAST_DAMPING) * np.eye(6)
            motion = np.zeros(len(q))
            motion[joints] = np.linalg.solve(normal, error) @ free
            moved = robot.coordinates.moved(q, motion)
            moved[joints] = moved[joints].clip(lower, upper)
            tried = self._error(target, moved)
            if (gain := 1 - tried[0] @ tried[0] / squared) <= 0:
                damping *= 10
                continue
            q, (error, jacobian), damping = moved, tried, max(damping / 3, 0.1)
            if gain < _STALLED:
                break
        return q, error

    def best(self, target: Pose, q: Array, tolerance: float) -> tuple[Array, Array]:
        """Like `nearest`, but while that falls short, start again from seeded positions."""
        robot, joints, random = self._robot, self._joints, np.random.default_rng(0)
        lower = np.maximum(robot.lower, q - np.pi)[joints]
        upper = np.maximum(np.minimum(robot.upper, q + np.pi)[joints], lower)
        found = self.nearest(target, q, tolerance)
        for _ in range(_RESTARTS):
            if found[1] @ found[1] <= tolerance**2:
                break
            start = q.copy()
            start[joints] = random.uniform(lower, upper)
            found = min(found, self.nearest(target, start, tolerance), key=lambda f: f[1] @ f[1])
        return found

    def _error(self, target: Pose, q: Array) -> tuple[Array, Array]:
        robot, coordinates = self._robot, self._robot.coordinates
        model, data = robot.model, robot.data
        pin.computeJointJacobians(model, data, coordinates.configuration(q, robot.default_base))
        pose = pin.updateFramePlacement(model, data, self._frame)
        jacobian = pin.getFrameJacobian(model, data, self._frame, pin.LOCAL_WORLD_ALIGNED)
        columns = coordinates.gathered(jacobian.reshape(6, -1))[:, coordinates.base_dofs :]
        turn = pin.log3(target.rotation @ pose.rotation.T)
        error = np.concatenate((target.position - pose.translation, turn))
        return self._weights * error, self._weights[:, None] * columns[:, self._joints]

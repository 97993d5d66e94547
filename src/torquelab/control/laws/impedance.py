from typing import Any, ClassVar

import numpy as np
import pinocchio as pin
from scipy.linalg import lapack

from torquelab.control.base import TARGET_POSE, Controller
from torquelab.control.laws.force import AXES, ForceLoop, ForceOptions
from torquelab.control.motion.approach import Approach
from torquelab.control.motion.task_path import STILL, PoseApproach, Target, TaskPath
from torquelab.errors import InputError, within
from torquelab.robot.dynamics import Pose
from torquelab.settings import Vector3, setting, topic
from torquelab.signals import Array, Observation

# Near a singularity the frame's apparent mass has no bound. Past this many times the robot's own,
# the direction counts as lost, and the posture takes it over.
_HEAVIEST = 50
_ALL = slice(None)


class Impedance(Controller):
    """effort = J' (K e + D de/dt) + N' M (kp (reference - q) - kd v) + bias(q, v)

    e is the frame's error in position and rotation, in world axes. A steady force F moves the frame
    by F / K, because the dynamically consistent N keeps the posture out of the task. J is never
    inverted, so the effort stays finite at a singularity. Along the axes that `force` names, a
    loop on that force takes the place of the spring. It assumes a motor on each of its joints. A
    base that floats is taken to be held up, by wheels or legs, and its motion is made up for.
    """

    frame: str | None = setting(
        None, "The link or site on the spring. Default: the end of the longest chain"
    )
    stiffness: float | Vector3 = setting(
        500.0, "Along the world's axes [N/m]. 0 frees an axis", minimum=0
    )
    rotational_stiffness: float | Vector3 = setting(
        10.0, "About the world's axes [N·m/rad]. 0 frees an axis", minimum=0
    )
    damping: float | Vector3 | None = setting(
        None, "Along the world's axes [N·s/m]. Default: from `damping_ratio`", minimum=0
    )
    rotational_damping: float | Vector3 | None = setting(
        None, "About the world's axes [N·m·s/rad]. Default: from `damping_ratio`", minimum=0
    )
    damping_ratio: float = setting(
        1.0, "Of the frame's mass on its spring; 1 is critical", minimum=0
    )
    posture_kp: float = setting(
        25.0, "Pulls the joints to the reference, in the null space [1/s²]", minimum=0
    )
    posture_kd: float = setting(10.0, "Damps the joints, in the null space [1/s]", minimum=0)
    target: Target = setting(
        Target, "Where the frame should be. Default: where the reference starts"
    )
    force: ForceOptions | None = setting(
        None, "A force or torque to exert, in place of the spring along its axes"
    )
    target_pose: Pose | None = topic("~/target_pose", description="Replaces `target`")

    tracks_reference: ClassVar[bool] = False
    is_for_trees: ClassVar[bool] = True

    def setup(self) -> None:
        if self.robot.floating and not self.frame:
            raise InputError("needs a 'frame', as the robot floats", ("frame",))
        self.require_tree()
        self.require_motors()
        robot, name = self.robot, self.frame or self.robot.tip
        self._own: Any = _ALL if len(self.owned) == len(robot.joints) else self.owned
        with within("frame"):
            start, self._frame = (
                robot.at(self.reference.at(0).q, base=robot.start_base),
                robot.frame_id(name),
            )
            if not start.jacobian(name)[:, robot.coordinates.base_dofs :][:, self._own].any():
                raise InputError(f"no joint moves '{name}'")
        self._default, self._name = start.pose(name), name
        self._logged: Pose | None = None
        self._carried: Array = STILL  # the frame's velocity by the base's alone
        self._objects: Any = getattr(self, "_objects", robot.objects)
        self._path = TaskPath(self.target, self._default, self._objects)
        with within("force"):
            self._force_loop = loop = self.force and ForceLoop(robot, self.force)
        if loop:
            self.log("target_wrench", loop.target)
        is_held = loop.is_held if loop else np.zeros(6, dtype=bool)
        stiffness = _six(self.stiffness, self.rotational_stiffness) * ~is_held
        damping = np.where(
            is_held, loop.damping if loop else 0, _six(self.damping, self.rotational_damping)
        )
        (axes,) = np.nonzero(stiffness + is_held)
        if not len(axes):
            raise InputError("needs a stiffness above 0 along some axis", ("stiffness",))
        self._task: Any = _ALL if len(axes) == 6 else axes
        self._stiffness, self._damping = stiffness[axes], np.nan_to_num(damping[axes])
        self._is_damping_given = bool(self._damping.any())
        self._is_sprung = ~is_held[axes]
        # NumPy is quicker with an array than with a number.
        self._least_mobility = np.full(len(axes), (_HEAVIEST * robot.mass) ** -2)
        self._posture_kp = np.full(len(robot.joints), float(self.posture_kp))
        self._posture_kd = np.full(len(robot.joints), float(self.posture_kd))
        # With these on both sides, the root of the mass gives 2 ratio sqrt(mass stiffness).
        self._roots = (
            np.isnan(damping[axes]) * np.sqrt(2 * self.damping_ratio) * self._stiffness**0.25
        )

    @property
    def led_axes(self) -> Array:
        """1 for each axis along which a spring leads the frame, and 0 for the rest."""
        is_forced = [getattr(self.force, axis, None) is not None for axis in AXES]
        return np.where(is_forced, 0.0, _six(self.stiffness, self.rotational_stiffness) > 0)

    def outline(self, until: float) -> list[tuple[float, Pose]]:
        """Return the target at times that show its whole path up to `until`."""
        times = [0.0] if self.target_pose else self._path.outline(until)
        return [(time, self.target_pose or self._path.at(time)[0]) for time in times]

    def reset(self, observation: Observation) -> None:
        if any(point.object for point in self.target.waypoints):
            self._objects = observation.objects
            self._path = TaskPath(self.target, self._default, self._objects)
        self._approach = None
        if isinstance(self.reference, Approach):
            pose, target = (
                self.robot.at(observation.q, base=observation.base).pose(self._name),
                self._path.at(observation.time),
            )
            self._approach = PoseApproach(pose, target[0], observation.time, self.reference.speed)

    def update(self, observation: Observation) -> Array:
        # On arrays this small, `dot` takes half the time of `@`.
        own, task, time, v = self._own, self._task, observation.time, observation.v
        pose, jacobian, inertia, bias = self._terms(observation)
        target, velocity, acceleration = self._target_at(time)
        if self._force_loop:  # along an axis of force, there is no place to be
            is_held = self._force_loop.is_held
            target = Pose(np.where(is_held[:3], pose.translation, target.position), target.rotation)
            velocity, acceleration = velocity * ~is_held, acceleration * ~is_held
        if target is not self._logged:
            self._log_target(target)
        error = np.empty(6)
        error[:3] = target.position - pose.translation
        error[3:] = pin.log3(target.rotation.dot(pose.rotation.T))
        error_rate = velocity - jacobian.dot(v) - self._carried
        away = self.robot.coordinates.difference(observation.q, self.reference.at(time).q)
        posture = self._posture_kp * away - self._posture_kd * v
        if task is not _ALL or own is not _ALL:
            error, error_rate, jacobian = error[task], error_rate[task], jacobian[task][:, own]
            inertia, bias, posture = inertia[own][:, own], bias[own], posture[own]

        mobility = jacobian.dot(lapack.dposv(inertia, jacobian.T)[1])
        mobilities, directions, _ = lapack.dsyev(mobility)
        masses = mobilities / (mobilities * mobilities + self._least_mobility)
        rooted = directions.dot(np.sqrt(abs(masses)) * (self._roots * error_rate).dot(directions))
        wrench = self._stiffness * error + self._roots * rooted
        if self._is_damping_given:
            wrench += self._damping * error_rate
        if self._force_loop:
            wrench = self._with_force(self._force_loop, observation, pose, mobility, wrench)

        unwanted = jacobian.dot(posture)
        if acceleration is not STILL:
            unwanted -= acceleration[task]
        wrench -= directions.dot(masses * unwanted.dot(directions))
        effort: Array = wrench.dot(jacobian) + inertia.dot(posture) + bias
        return effort

    def _with_force(
        self, loop: ForceLoop, seen: Observation, pose: pin.SE3, mobility: Array, wrench: Array
    ) -> Array:
        task, held = self._task, ~self._is_sprung
        measured = loop.measured(seen, pose.translation)
        self.log("wrench", measured)
        wrench += loop.wrench(measured, self.period)[task]
        # Through the inertia, what speeds the frame up along the other axes would press too.
        coupled = mobility[held] @ ((wrench - measured[task]) * self._is_sprung)
        own_mobility = mobility[held][:, held] + np.diag(self._least_mobility[held] ** 0.5)
        wrench[held] -= lapack.dposv(own_mobility, coupled)[1]
        return wrench

    def _log_target(self, target: Pose) -> None:
        if not self._logged or target.rotation is not self._logged.rotation:
            self._quaternion = target.quaternion.tolist()
        self._logged = target
        self.logged_signals[TARGET_POSE] = target.position.tolist() + self._quaternion

    def _terms(self, seen: Observation) -> tuple[pin.SE3, Array, Array, Array]:
        """Return the frame's pose and Jacobian, M, and the bias less the passive forces."""
        robot, coordinates, q, v = self.robot, self.robot.coordinates, seen.q, seen.v
        model, data, gathered = robot.model, robot.data, coordinates.gathered
        if robot.floating or not coordinates.is_plain:
            q, v = coordinates.configuration(q, seen.base), coordinates.velocity(v, seen.base)
        pin.computeAllTerms(model, data, q, v)
        jacobian = pin.getFrameJacobian(model, data, self._frame, pin.LOCAL_WORLD_ALIGNED)
        inertia, bias = data.M, data.nle
        if robot.passive.acts:
            bias = bias.copy() - robot.passive.force(data, q, v)
        if len(v) == 1:  # Pinocchio hands over a single column as a vector
            jacobian, inertia = jacobian.reshape(6, 1), inertia.reshape(1, 1)
        if not coordinates.is_plain:
            jacobian, inertia, bias = (
                gathered(jacobian),
                gathered(gathered(inertia).T),
                gathered(bias),
            )
        if robot.floating:
            self._carried = jacobian[:, :6].dot(v[:6])
            jacobian, inertia, bias = jacobian[:, 6:], inertia[6:, 6:], bias[6:]
        return pin.updateFramePlacement(model, data, self._frame), jacobian, inertia, bias

    def _target_at(self, time: float) -> tuple[Pose, Array, Array]:
        motion = (self.target_pose, STILL, STILL) if self.target_pose else self._path.at(time)
        return self._approach.toward(motion, time) if self._approach else motion


def _six(linear: float | Vector3 | None, angular: float | Vector3 | None) -> Array:
    """None becomes NaN."""
    return np.concatenate([np.full(3, half, dtype=float) for half in (linear, angular)])

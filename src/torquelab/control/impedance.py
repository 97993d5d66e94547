import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pinocchio as pin

from torquelab.control.base import Controller
from torquelab.errors import InputError, within
from torquelab.robot.dynamics import Pose
from torquelab.robot.hulls import axes_around
from torquelab.settings import Vector3, setting, topic
from torquelab.signals import Array, Observation

# Near a singularity the frame's apparent mass has no bound. Past this many times the robot's own,
# the direction counts as lost, and the posture takes it over.
_HEAVIEST = 50


@dataclass(frozen=True)
class Circle:
    """It starts at the target's position."""

    radius: float = setting(description="m", above=0)
    frequency: float = setting(description="Turns per second")
    normal: Vector3 = setting((0.0, 0.0, 1.0), "Of its plane, in world axes")


@dataclass(frozen=True)
class Target:
    """What is left out is where the reference puts the frame at the start."""

    position: Vector3 | None = setting(None, "m, in the world")
    rpy: Vector3 | None = setting(None, "rad")
    circle: Circle | None = None


class Impedance(Controller):
    """effort = J' (K e + D de/dt) + N' M (kp (reference - q) - kd v) + bias(q, v)

    e is the frame's error in position and rotation, in world axes. A steady force F moves the frame
    by F / K, because the dynamically consistent N keeps the posture out of the task. J is never
    inverted, so the effort stays finite at a singularity. It assumes a fixed base and a motor on
    every joint.
    """

    frame: str | None = setting(None, "A link or site; default: the end of the longest chain")
    stiffness: float | Vector3 = setting(500.0, "N/m, along the world's axes", minimum=0)
    rotational_stiffness: float | Vector3 = setting(10.0, "N·m/rad; 0 frees it", minimum=0)
    damping: float | Vector3 | None = setting(None, "N·s/m; default: from the ratio", minimum=0)
    rotational_damping: float | Vector3 | None = setting(None, "N·m·s/rad", minimum=0)
    damping_ratio: float = setting(1.0, "Of the frame's mass on its spring", minimum=0)
    posture_kp: float = setting(25.0, "In the null space, 1/s²", minimum=0)
    posture_kd: float = setting(10.0, "In the null space, 1/s", minimum=0)
    target: Target = setting(Target)

    target_pose: Pose | None = topic("~/target_pose", description="Replaces `target`")

    tracks_reference: ClassVar[bool] = False

    def setup(self) -> None:
        self.require_fixed_base()
        self.require_tree()
        self.require_motors()
        self.frame_name = self.frame or self.robot.tip
        self._logged: Pose | None = None
        self._heaviest = _HEAVIEST * self.robot.mass
        with within("frame"):
            start = self.robot.at(self.reference.at(0).q)
            if not start.jacobian(self.frame_name).any():
                raise InputError(f"no joint moves '{self.frame_name}'")
        pose, target = start.pose(self.frame_name), self.target
        self._start = Pose(
            pose.position if target.position is None else np.array(target.position),
            pose.rotation if target.rpy is None else pin.rpy.rpyToMatrix(*target.rpy),
        )
        if target.circle:
            self._circle_axes = target.circle.radius * _plane_axes(target.circle.normal)
        stiffness = _six(self.stiffness, self.rotational_stiffness)
        self._task = np.flatnonzero(stiffness)
        self._stiffness = stiffness[self._task]
        damping = _six(self.damping, self.rotational_damping)[self._task]
        self._damping, self._by_ratio = np.nan_to_num(damping), np.isnan(damping)
        if not len(self._task):
            raise InputError("needs a stiffness above 0 along some axis", ("stiffness",))

    def target_at(self, time: float) -> tuple[Pose, Array]:
        """Return the frame's target, and the target's linear velocity."""
        circle = self.target.circle
        if self.target_pose or not circle:
            return self.target_pose or self._start, np.zeros(3)
        speed = 2 * math.pi * circle.frequency
        cosine, sine = math.cos(speed * time), math.sin(speed * time)
        offset, velocity = (
            np.array([[cosine - 1, sine], [-speed * sine, speed * cosine]]) @ self._circle_axes
        )
        return Pose(self._start.position + offset, self._start.rotation), velocity

    def update(self, observation: Observation) -> Array:
        dynamics = self.robot.at(observation.q, observation.v)
        pose, (target, velocity) = dynamics.pose(self.frame_name), self.target_at(observation.time)
        if target is not self._logged:
            self._logged = target
            self.log("target_pose", target)
        turn = pin.log3(target.rotation @ pose.rotation.T)
        error = np.concatenate((target.position - pose.position, turn))[self._task]
        jacobian, inertia = dynamics.jacobian(self.frame_name)[self._task], dynamics.mass_matrix
        error_rate = np.append(velocity, np.zeros(3))[self._task] - jacobian @ observation.v

        mobilities, directions = np.linalg.eigh(jacobian @ np.linalg.solve(inertia, jacobian.T))
        masses = mobilities / (mobilities**2 + self._heaviest**-2)
        root_mass = (directions * np.sqrt(abs(masses))) @ directions.T
        damped = self._ratio_damping(root_mass) @ error_rate + self._damping * error_rate

        away = self.robot.difference(observation.q, self.reference.at(observation.time).q)
        posture = self.posture_kp * away - self.posture_kd * observation.v
        posture_in_task = directions @ (masses * (jacobian @ posture @ directions))
        wrench = self._stiffness * error + damped - posture_in_task
        return np.array(wrench @ jacobian + dynamics.inverse_dynamics(posture))

    def _ratio_damping(self, root_mass: Array) -> Array:
        """Return 2 ratio sqrt(mass stiffness) as a positive semidefinite matrix."""
        fourth_root = self._by_ratio * self._stiffness**0.25
        return np.array(2 * self.damping_ratio * fourth_root[:, None] * root_mass * fourth_root)


def _six(linear: float | Vector3 | None, angular: float | Vector3 | None) -> Array:
    """None becomes NaN."""
    return np.concatenate([np.full(3, half, dtype=float) for half in (linear, angular)])


def _plane_axes(normal: Vector3) -> Array:
    if not any(normal):
        raise InputError("must not be zero", ("target", "circle", "normal"))
    return axes_around(np.array(normal))[:, :2].T

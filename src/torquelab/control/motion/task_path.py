"""Where a frame should be over time: a pose, a circle, or timed waypoints."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pinocchio as pin

from torquelab.control.motion.approach import LEVER, duration_of, eased
from torquelab.control.motion.spline import Spline
from torquelab.control.motion.trajectory import knots_of
from torquelab.errors import InputError, unknown
from torquelab.robot.description import rotation_of
from torquelab.robot.dynamics import Pose
from torquelab.robot.hulls import axes_around
from torquelab.settings import Vector3, setting
from torquelab.signals import Array, ObjectState

STILL = np.zeros(6)
_OUTLINE_POINTS = 25  # between two waypoints, or round a circle


@dataclass(frozen=True)
class Circle:
    """It starts at the target's position."""

    radius: float = setting(description="The circle's radius [m]", above=0)
    frequency: float = setting(description="Turns in a second [Hz]")
    normal: Vector3 = setting((0.0, 0.0, 1.0), "The normal of its plane, in world axes")


@dataclass(frozen=True)
class PoseWaypoint:
    """What is left out stays as it was at the last one."""

    at: float = setting(description="When the frame should be there [s]", above=0)
    position: Vector3 | None = setting(None, "In the world [m]")
    rpy: Vector3 | None = setting(None, "Roll, pitch and yaw [rad]")
    object: str | None = setting(
        None, "Puts `position` and `rpy` in this object's frame, as it lay when the law took over"
    )


@dataclass(frozen=True)
class Target:
    """Where `impedance` or `mpc` leads a frame.

    What is left out is where the reference puts the frame at the start.
    """

    position: Vector3 | None = setting(None, "In the world [m]")
    rpy: Vector3 | None = setting(None, "Roll, pitch and yaw [rad]")
    circle: Circle | None = setting(None, "A circle that starts at `position`")
    waypoints: list[PoseWaypoint] = setting(
        list,
        "Poses to pass through from there, in place of a circle. What one leaves out stays as it "
        "was",
    )


class TaskPath:
    def __init__(self, target: Target, default: Pose, objects: Mapping[str, ObjectState]) -> None:
        self._circle, self._spline = target.circle, None
        self._start = _placed(target.position, target.rpy, default, pin.SE3.Identity())
        if target.circle:
            if target.waypoints:
                raise InputError("takes a circle or waypoints, and not both", ("target",))
            if not any(target.circle.normal):
                raise InputError("must not be zero", ("target", "circle", "normal"))
            axes = target.circle.radius * axes_around(np.array(target.circle.normal))[:, :2].T
            self._terms = terms = np.zeros((5, 9))  # of the position, and then of the twist
            terms[0, :3], terms[1:3, :3], terms[3:, 3:6] = self._start.position, axes, axes
        self._poses, self._times = [self._start], [0.0]
        for index, point in enumerate(target.waypoints):
            key, frame = ("target", "waypoints", index), pin.SE3.Identity()
            if point.at <= self._times[-1]:
                raise InputError("must come later than the one before", (*key, "at"))
            if point.object is not None:
                if point.object not in objects:
                    raise unknown("object", point.object, objects, (*key, "object"))
                seen = objects[point.object]
                frame = pin.SE3(rotation_of(seen.quaternion), seen.position)
            self._poses.append(_placed(point.position, point.rpy, self._poses[-1], frame))
            self._times.append(point.at)
        if target.waypoints:
            positions = np.array([pose.position for pose in self._poses])
            self._spline = Spline.through(self._times, knots_of(self._times, positions))
            pairs = zip(self._poses, self._poses[1:], strict=False)
            self._turns = [pin.log3(after.rotation @ before.rotation.T) for before, after in pairs]

    def at(self, time: float) -> tuple[Pose, Array, Array]:
        """The pose, its velocity and its acceleration: linear, then angular, in world axes."""
        if self._spline and time < self._times[-1]:
            return self._between_waypoints(self._spline, time)
        if not self._circle:
            return self._poses[-1], STILL, STILL
        speed = 2 * math.pi * self._circle.frequency
        cosine, sine = math.cos(speed * time), math.sin(speed * time)
        motion = np.array((1, cosine - 1, sine, -speed * sine, speed * cosine)).dot(self._terms)
        return Pose(motion[:3], self._start.rotation), motion[3:], STILL

    def outline(self, until: float) -> list[float]:
        """Return times that show the whole path, or as much of it as comes before `until`."""
        turn = 1 / abs(self._circle.frequency) if self._circle and self._circle.frequency else 0.0
        spans = pairwise([*self._times, self._times[-1] + turn])
        times = np.concatenate([np.linspace(*span, _OUTLINE_POINTS) for span in spans])
        return sorted({*times.clip(max=until).tolist()})

    def _between_waypoints(self, spline: Spline, time: float) -> tuple[Pose, Array, Array]:
        """It turns about one axis, from rest to rest."""
        position, velocity, acceleration = spline.at(time)
        index = int(np.searchsorted(self._times, time, side="right")) - 1
        span, turn = self._times[index + 1] - self._times[index], self._turns[index]
        s = (time - self._times[index]) / span
        rotation = pin.exp3(s * s * (3 - 2 * s) * turn) @ self._poses[index].rotation
        return (
            Pose(position, rotation),
            np.concatenate((velocity, 6 * s * (1 - s) / span * turn)),
            np.concatenate((acceleration, (6 - 12 * s) / span**2 * turn)),
        )


class PoseApproach:
    """Leads a frame from where it is to its path, as an Approach does the joints."""

    def __init__(self, start: Pose, target: Pose, time: float, speed: float) -> None:
        self._start, self._time = start, time
        distance, turn = (np.linalg.norm(part) for part in self._way_to(target))
        self._duration = duration_of(np.array([distance / LEVER, turn]) / speed)

    def toward(self, motion: tuple[Pose, Array, Array], time: float) -> tuple[Pose, Array, Array]:
        if (x := (time - self._time) / self._duration) >= 1:
            return motion
        share, start, (shift, turn) = eased(x), self._start, self._way_to(motion[0])
        pose = Pose(start.position + share * shift, pin.exp3(share * turn) @ start.rotation)
        return pose, share * motion[1], STILL

    def _way_to(self, target: Pose) -> tuple[Array, Array]:
        start = self._start
        return target.position - start.position, pin.log3(target.rotation @ start.rotation.T)


def _placed(position: Vector3 | None, rpy: Vector3 | None, default: Pose, frame: pin.SE3) -> Pose:
    return Pose(
        default.position if position is None else frame.act(np.array(position)),
        default.rotation if rpy is None else frame.rotation @ pin.rpy.rpyToMatrix(*rpy),
    )

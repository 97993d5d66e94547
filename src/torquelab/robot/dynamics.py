"""Kinematics and dynamics at one state."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pinocchio as pin

from torquelab.arguments import numbers
from torquelab.errors import InputError
from torquelab.robot.description import quaternion_of, rotation_of
from torquelab.robot.multibody import Multibody
from torquelab.settings import Vector3, setting
from torquelab.signals import Array

Quaternion = tuple[float, float, float, float]


@dataclass(frozen=True)
class PoseOptions:
    position: Vector3 = setting(description="In the world [m]")
    rpy: Vector3 | None = setting(None, "Roll, pitch and yaw [rad]")
    quaternion: Quaternion | None = setting(None, "x, y, z, w, in place of `rpy`")


@dataclass(eq=False)
class Pose:
    """A frame's `position` in m and its 3 by 3 `rotation`, in the world.

    A scenario writes it as `position`, with `rpy` or `quaternion`.
    """

    position: Array
    rotation: Array

    Written: ClassVar[Any] = PoseOptions

    @classmethod
    def read(cls, written: PoseOptions) -> "Pose":
        """Make one from what a scenario has written. With no rotation, it has the world's axes."""
        rotation = rotation_from(written.rpy, written.quaternion)
        return cls(np.array(written.position), np.eye(3) if rotation is None else rotation)

    def written(self) -> dict[str, list[float]]:
        """Return it as a scenario writes it."""
        return {"position": self.position.tolist(), "quaternion": self.quaternion.tolist()}

    def __array__(self, *_: object, **__: object) -> Array:
        return np.concatenate((self.position, self.quaternion))

    @property
    def placement(self) -> pin.SE3:
        """The same, as Pinocchio's SE3."""
        return pin.SE3(self.rotation, self.position)

    @property
    def quaternion(self) -> Array:
        """x, y, z, w, with w at least 0."""
        return quaternion_of(self.rotation)

    @property
    def rpy(self) -> Array:
        """Roll, pitch and yaw in rad, about the fixed x, y and z axes, as in URDF."""
        return np.array(pin.rpy.matrixToRpy(self.rotation))


def rotation_from(rpy: Vector3 | None, quaternion: Quaternion | None) -> Array | None:
    """Return the rotation that one of the two gives, if either is given."""
    if quaternion is None:
        return None if rpy is None else pin.rpy.rpyToMatrix(*rpy)
    if rpy is not None:
        raise InputError("takes 'rpy' or 'quaternion', and not both")
    if not abs(np.linalg.norm(quaternion) - 1) < 0.01:
        raise InputError("its orientation is not a unit quaternion", ("quaternion",))
    return rotation_of(np.array(quaternion))


class Dynamics:
    """The terms of M a + bias = effort + passive, made by `Robot.at`.

    Vectors are in joint order. A floating base puts six entries first: linear in world axes, then
    angular in the base's axes. Every result is a new array.

    They are the tree's terms: loops, tendons, thrusters and fluids are left out, and the entries
    of a motor on a tendon or a thruster are zero.
    """

    def __init__(self, robot: Multibody, configuration: Array, velocity: Array) -> None:
        self._robot = robot
        self._coordinates = robot.coordinates
        self._state = robot.model, robot.data, configuration
        self.configuration = configuration  # the Pinocchio model's q
        self.velocity = velocity  # and its v

    @property
    def mass_matrix(self) -> Array:
        """M(q), with the armature on its diagonal, in kg·m² or kg."""
        gathered = self._coordinates.gathered
        return gathered(gathered(pin.crba(*self._state)).T)

    @property
    def gravity(self) -> Array:
        """g(q): the effort that holds the robot still, in N·m or N."""
        return self._coordinates.gathered(pin.computeGeneralizedGravity(*self._state))

    @property
    def uncompensated_gravity(self) -> Array:
        """The part of `gravity` that the file's gravity compensation leaves to the motors."""
        lift = self._robot.passive.lift(*self._state[1:])
        return self._coordinates.gathered(pin.computeGeneralizedGravity(*self._state) - lift)

    @property
    def bias(self) -> Array:
        """C(q, v) v + g(q): gravity with the Coriolis and centrifugal terms, in N·m or N."""
        return self._coordinates.gathered(pin.nonLinearEffects(*self._state, self.velocity))

    @property
    def passive(self) -> Array:
        """The effort of the joints' damping and springs, and of gravity compensation.

        Dry friction is not included."""
        return self._coordinates.gathered(
            self._robot.passive.force(self._robot.data, self.configuration, self.velocity)
        )

    def inverse_dynamics(self, acceleration: Array) -> Array:
        """Return M a + bias - passive: the effort that gives an acceleration with nothing touching.

        Args:
            acceleration: a, in rad/s² or m/s², with six entries first for a floating base.
        """
        spread = self._coordinates.spread(self._vector("acceleration", acceleration, 0))
        effort = self._coordinates.gathered(pin.rnea(*self._state, self.velocity, spread))
        return effort - self.passive if self._robot.passive.acts else effort

    def acceleration(self, effort: Array | None = None) -> Array:
        """Return M⁻¹ (effort + passive - bias), with no limits, stops, dry friction or contact.

        Args:
            effort: of the joints alone, in N·m or N; default: zero.
        """
        force = self.passive - self.bias
        if effort is not None:
            force[self._coordinates.base_dofs :] += self._vector(
                "effort", effort, self._coordinates.base_dofs
            )
        moving = slice(len(force) - len(self._robot.description.actuators))
        acceleration = np.zeros(len(force))
        acceleration[moving] = np.linalg.solve(self.mass_matrix[moving, moving], force[moving])
        return acceleration

    def _vector(self, name: str, values: Any, skipped: int) -> Array:
        """Return a value for each independent velocity but the first `skipped`."""
        size = self._coordinates.base_dofs + len(self._coordinates.names) - skipped
        if type(values) is np.ndarray and values.shape == (size,) and values.dtype == float:
            return values
        if (array := numbers(name, values)).shape not in ((), (size,)):
            raise InputError(f"{name} must have {size} values, not the shape {array.shape}")
        return np.array(np.broadcast_to(array, size))

    def pose(self, frame: str) -> Pose:
        """Return where a link or site is in the world."""
        return next(iter(self.poses((frame,)).values()))

    def poses(self, frames: tuple[str, ...] | None = None) -> dict[str, Pose]:
        """Return the poses of some frames, by default of all, from one pass over the tree."""
        robot, poses = self._robot, {}
        if isinstance(frames, str | Mapping) or not (
            frames is None or isinstance(frames, Iterable)
        ):
            raise InputError(f"frames must be a list of names, not {reprlib.repr(frames)}")
        pin.forwardKinematics(*self._state)
        for name in robot.frames if frames is None else frames:
            found = pin.updateFramePlacement(robot.model, robot.data, robot.frame_id(name))
            poses[name] = Pose(found.translation.copy(), found.rotation.copy())
        return poses

    def jacobian(self, frame: str) -> Array:
        """Return J, of six rows, with which J v is a frame's velocity.

        That is its origin's linear velocity in m/s and then its angular velocity in rad/s, both in
        world axes. J' F is the effort that equals a force and a torque F at that origin.
        """
        frame_id = self._robot.frame_id(frame)
        columns = pin.computeFrameJacobian(*self._state, frame_id, pin.LOCAL_WORLD_ALIGNED)
        return self._coordinates.gathered(columns.reshape(6, -1))

    def drift(self, frame: str) -> Array:
        """Return dJ/dt v. A frame's acceleration is J a plus this, in the terms of `jacobian`."""
        robot = self._robot
        pin.forwardKinematics(*self._state, self.velocity, np.zeros(robot.model.nv))
        place = robot.model, robot.data, robot.frame_id(frame), pin.LOCAL_WORLD_ALIGNED
        return np.array(pin.getFrameClassicalAcceleration(*place).vector)

    @property
    def com(self) -> Array:
        """The centre of mass of all links, those fixed to the world included."""
        model = self._robot.model
        fixed, moving_mass = model.inertias[0], self._robot.moving_mass
        moment = pin.centerOfMass(*self._state) * moving_mass if moving_mass else 0
        return np.array((moment + fixed.mass * fixed.lever) / (self._robot.mass or 1))

    @property
    def centroidal_momentum(self) -> Array:
        """Linear momentum, then angular momentum about `com`, in world axes."""
        about_moving_part = pin.computeCentroidalMomentum(*self._state, self.velocity)
        linear, angular = about_moving_part.linear.copy(), about_moving_part.angular.copy()
        lever = pin.centerOfMass(*self._state) - self.com
        return np.concatenate((linear, angular + np.cross(lever, linear)))

    @property
    def energy(self) -> float:
        """Kinetic, gravitational and spring energy in J; height counts from the world's origin."""
        return self.kinetic_energy + self.potential_energy

    @property
    def kinetic_energy(self) -> float:
        """v' M v / 2, in J."""
        return float(rigid_energies(self._robot, self.configuration, self.velocity)[0])

    @property
    def potential_energy(self) -> float:
        """Of gravity and the joints' springs, in J."""
        springs = self._robot.passive.energy(self.configuration)
        return float(pin.computePotentialEnergy(*self._state) + springs)


def rigid_energies(robot: Multibody, q: Array, v: Array) -> tuple[float, float]:
    """Return the kinetic energy and gravity's, at the model's q and v. It places the links."""
    model, data = robot.model, robot.data
    bare, armature = robot.without_armature
    kinetic = pin.computeKineticEnergy(bare, data, q, v)
    rotors = 0.0 if armature is None else armature.dot(v * v) / 2
    return kinetic + rotors, pin.computePotentialEnergy(model, data)


def along(
    robot: Multibody, q: Array, v: Array | None, frames: Sequence[str] = ()
) -> tuple[Array, Array]:
    """Work through rows of the model's q and v, with as few calls as will do.

    Returns:
        The kinetic and the potential energy in each row, unless there is no v. Then, by row and
        frame, the position and the quaternion, whose w is at least 0.
    """
    model, data, numbers = robot.model, robot.data, [robot.frame_id(name) for name in frames]
    energies, poses = [], []
    for index, row in enumerate(q):
        if v is None:
            pin.forwardKinematics(model, data, row)
        else:
            energies.append(rigid_energies(robot, row, v[index]))
        for number in numbers:
            poses.append(pin.SE3ToXYZQUAT(pin.updateFramePlacement(model, data, number)))
    found, placed = np.array(energies).reshape(-1, 2), np.reshape(poses, (len(q), len(frames), 7))
    if v is not None:
        found[:, 1] += robot.passive.energy(q)
    placed[..., 3:] *= np.where(placed[..., 6:] < 0, -1, 1)
    return found, placed

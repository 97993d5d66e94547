"""A robot that is ready to simulate or control."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pinocchio as pin
from numpy.typing import ArrayLike

from torquelab.arguments import checks_arguments, numbers, vector
from torquelab.errors import InputError, listed, within
from torquelab.robot.actuator import asked_of
from torquelab.robot.description import WORLD, Description, Joint
from torquelab.robot.dynamics import Dynamics, Pose, rotation_from
from torquelab.robot.inverse_kinematics import InverseKinematics, pose_weights
from torquelab.robot.linkages import Anchor
from torquelab.robot.multibody import Multibody
from torquelab.robot.rotations import angular_rates
from torquelab.settings import JointValues, per_joint
from torquelab.signals import Array, Base, Command, Indices, ObjectState


class Robot(Multibody):
    """A robot's model: its joints, their limits, and through `at` its kinematics and dynamics.

    Arrays of joint values, here and everywhere, are in the order of `joints`.

    Attributes:
        joints: the names of the independent joints, and then of each motor on a tendon or a
            thruster. A ball joint has three, and a mimic follower none.
        frames: the names of its links, sites and named geoms.
        floating: whether its base is free. That adds six entries in front of the terms of `at`.
        mass: of all links, in kg.
        units: "rad" or "m" for each joint; its effort is then in N·m or N.
        lower, upper: the joints' stops. Every limit is infinite where there is none.
        effort_lower, effort_upper, effort_limits: what each motor can give, and the larger of the
            two in size. All are 0 for a joint with no motor.
        velocity_limits: in rad/s or m/s.
        servo_kp, servo_kd: the gains of the drives' own servo.
    """

    def __init__(self, description: Description) -> None:
        super().__init__(description)
        self.joints = self.coordinates.names
        self.objects: Mapping[str, ObjectState] = {}  # around it at the start, for a controller
        self.scene: Any = None  # likewise: the Pairs of its world
        self.start_base = self.default_base  # where the scenario puts it
        self.collides: Callable[..., bool] | None = None  # as a scenario's RobotInstance has it
        self.default_positions = self.by_joint(lambda joint: joint.default_position)
        self.lower = self.by_joint(lambda joint: joint.lower)
        self.upper = self.by_joint(lambda joint: joint.upper)
        self.effort_lower = self.by_joint(lambda joint: joint.effort_range[0])
        self.effort_upper = self.by_joint(lambda joint: joint.effort_range[1])
        self.effort_limits = np.maximum(-self.effort_lower, self.effort_upper)
        self.velocity_limits = self.by_joint(lambda joint: joint.velocity_limit)
        self.servo_kp = self.by_joint(lambda joint: joint.servo_kp)
        self.servo_kd = self.by_joint(lambda joint: joint.servo_kd)
        self.has_servo_kp, self.has_servo_kd = bool(self.servo_kp.any()), bool(self.servo_kd.any())
        self.units = tuple(self.coordinates.owners[dof].unit for dof in self.coordinates.dofs)

    def by_joint(self, value: Callable[[Joint], float]) -> Array:
        """Return `value(joint)` for each joint's description, in the order of `joints`."""
        return self.by_dof(value)[self.coordinates.dofs]

    @cached_property
    def keyframe_command(self) -> Command:
        """What the `ctrl` of the scenario's keyframe asks for. A position is NaN where none is."""
        drives = [self.coordinates.owners[dof].drive for dof in self.coordinates.dofs]
        return Command(*np.reshape([*map(asked_of, drives)], (-1, 3)).T.copy())

    @cached_property
    def base_link(self) -> str:
        """The link that floats, or WORLD."""
        return self.coordinates.owners[0].child if self.floating else WORLD

    @property
    def imu_frame(self) -> str:
        """Where its IMU is, or "" if it has none."""
        return self.description.imu or self.base_link * self.floating

    @cached_property
    def tip(self) -> str:
        """The base if it floats, else the last frame at the end of the longest chain."""
        depth = {WORLD: (0, 0)}  # moving joints, and all joints, between a link and the world
        for joint in self.description.joints:
            moving, every = depth[joint.parent]
            depth[joint.child] = moving + (joint.kind != "fixed"), every + 1
        frames = [name for name in self.frames if self.description.links[name].marks != "geom"]
        return self.base_link if self.floating else max(reversed(frames), key=depth.__getitem__)

    def at(
        self,
        q: JointValues | Array | None = None,
        v: JointValues | Array | None = None,
        base: Base | None = None,
    ) -> Dynamics:
        """Return the kinematics and dynamics at one state.

        Args:
            q: joint positions, as one number, an array, or a map by name; default: the file's.
            v: joint velocities likewise; default: zero.
            base: of a floating robot, such as `observation.base`; default: where the file puts it.
        """
        if base is not None:
            base = _checked_base(base)
        base = (base or self.default_base) if self.floating else None
        positions = self.joint_array("q", q, self.default_positions)
        configuration = self.coordinates.configuration(positions, base)
        velocity = self.coordinates.velocity(self.joint_array("v", v, 0.0), base)
        return Dynamics(self, configuration, velocity)

    @checks_arguments
    def ik(
        self,
        frame: str,
        position: ArrayLike,
        quaternion: ArrayLike | None = None,
        rpy: ArrayLike | None = None,
        q: JointValues | ArrayLike | None = None,
        *,
        avoid: bool = False,
        base: Base | None = None,
        seed: int = 0,
    ) -> Array:
        """Return joint positions within the stops that put a frame at a pose, to 1 µm.

        It looks near `q` first, and then ever farther. Only the joints that carry the frame move.

        Args:
            frame: a link or site.
            position: m, in the world.
            quaternion, rpy: x, y, z, w, or rad. With neither, the frame may end at any rotation.
            q: where it starts, as `at` takes it.
            avoid: whether to pass over poses that collide with the robot itself, or with the
                scenario's ground and fixed objects.
            base: of a floating robot; default: where the scenario starts it.
            seed: of the restarts.

        Raises:
            InputError: if it finds none. That says how near it came.
        """
        turns: Any = (
            None if given is None else tuple(vector(name, given, size).tolist())
            for name, given, size in (("rpy", rpy, 3), ("quaternion", quaternion, 4))
        )
        rotation = rotation_from(*turns)
        target = Pose(vector("position", position, 3), np.eye(3) if rotation is None else rotation)
        if seed < 0:
            raise InputError(f"seed must be at least 0, not {seed}")
        weights, base = pose_weights(rotation is not None), base and _checked_base(base)
        solver = InverseKinematics(
            self, self.parent_joint(frame), weights, base=base or self.start_base
        )
        start = self.joint_array("q", q, self.default_positions)
        return solver.solved(frame, target, start, self.collides if avoid else None, seed)

    def deliverable(self, demand: Array, effort: Array) -> Array:
        """Return a demand within the motors' limits, in N·m or N.

        Args:
            demand: what was asked of each drive.
            effort: what each gave. It widens the limits, as a servo beside a motor may give more.
        """
        lower, upper = np.minimum(self.effort_lower, effort), np.maximum(self.effort_upper, effort)
        return demand.clip(lower, upper)

    def difference(self, q: Array, target: Array) -> Array:
        """Return target - q, for one state or rows of them.

        For a ball joint it is the shortest turn from q to the target, in the child's axes.
        """
        count = len(self.joints)
        if not all(
            type(a) is np.ndarray and a.shape[-1:] == (count,) and a.dtype == float
            for a in (q, target)
        ):
            q, target = numbers("q", q, count), numbers("target", target, count)
        return self.coordinates.difference(q, target)

    def tracking(self, target: Sequence[Array], q: Array, v: Array) -> tuple[Array, Array, Array]:
        """Return the errors in position and velocity from a reference's (q, v, a), and its a.

        A reference moves a ball joint's rotation vector. Its rates become angular ones here, in the
        child's axes, so that e'' + kd e' + kp e = 0 means the same on every kind of joint.

        Args:
            target: as `reference.at(time)` gives it.
            q, v: the joints' state, in rad and rad/s or m and m/s.
        """
        position, velocity, acceleration = self._setpoint(target)
        if not _are_rows(count := len(self.joints), q, v):
            q, v = numbers("q", q, count), numbers("v", v, count)
        if not self.coordinates.balls:
            return position - q, velocity - v, acceleration
        error, (velocity, acceleration) = self.difference(q, position), self.rates(target)
        for ball in self.coordinates.balls if _moves(velocity, acceleration) else ():
            to_child = pin.exp3(error[ball])
            velocity[ball] = to_child @ velocity[ball]
            acceleration[ball] = to_child @ acceleration[ball] - pin.skew(v[ball]) @ velocity[ball]
        return error, velocity - v, acceleration

    def rates(self, target: Sequence[Array]) -> tuple[Array, Array]:
        """Return the v and a of a robot that is exactly on a target from `reference.at(time)`."""
        position, rate, second_rate = self._setpoint(target)
        velocity, acceleration = np.array(rate), np.array(second_rate)
        balls = self.coordinates.balls
        for ball in balls if balls and _moves(velocity, acceleration) else ():
            velocity[ball], acceleration[ball] = angular_rates(
                position[ball], rate[ball], second_rate[ball]
            )
        return velocity, acceleration

    def _setpoint(self, target: Sequence[Array]) -> Sequence[Array]:
        if isinstance(target, tuple) and len(target) == 3 and _are_rows(len(self.joints), *target):
            return target
        if (rows := numbers("target", target, len(self.joints))).shape[:-1] != (3,):
            raise InputError("target must be a reference's q, v and a")
        return list(rows)

    def ties_on(self, joints: Indices) -> list[str]:
        """Return the names of the loops, tendons and thrusters that act on some of the joints."""
        description, model = self.description, self.model
        named = {self.joints[index] for index in joints}
        owners = self.coordinates.owners
        ids = {model.getJointId(j.name) for j in owners if named & {*j.coordinates, _leader(j)}}
        ties = [(each.name, each) for each in description.linkages]
        ties += [(each.name, each.transmission) for each in description.actuators]  # type: ignore[misc]
        found = []
        for name, tie in ties:
            anchors = [part for part in tie.parts() if isinstance(part, Anchor)]
            # An end that is on an object is moved by none of its joints.
            ends = (
                self.parent_joint(a.link)[0] if a.link in description.links else 0 for a in anchors
            )
            chains = [set(model.supports[end]) for end in ends]
            moved = {model.getJointId(part) for part in tie.parts() if isinstance(part, str)}
            moved |= set().union(*chains) - (set.intersection(*chains) if chains[1:] else set())
            found += [name] * bool(moved & ids or len(named) == len(self.joints))
        return found

    @cached_property
    def untied_joints(self) -> list[str]:
        """Those on which no loop, tendon or thruster acts. If any does, also only motors."""
        if not (self.description.linkages or self.description.actuators):
            return list(self.joints)
        motors = np.flatnonzero(
            self.effort_limits[: len(self.joints) - len(self.description.actuators)]
        )
        return [self.joints[index] for index in motors if not self.ties_on(np.array([index]))]

    def joint_array(self, name: str, values: Any, default: Array | float) -> Array:
        """Return an argument as a new array in the order of `joints`.

        Args:
            name: of the argument, for an InputError's message.
            values: a number, an array, a map by joint name or pattern, or None.
            default: for the joints that `values` leaves out.
        """
        if _are_rows(len(self.joints), values):
            return np.array(values)
        with within(name):
            if isinstance(values, Mapping):
                keys = [*map(str, values)]
                values = dict(zip(keys, numbers(name, [*values.values()]).tolist(), strict=True))
            elif values is not None:
                values = numbers(name, values)
                values = numbers(name, values, len(self.joints)) if values.ndim else values
                if values.ndim > 1:
                    raise InputError(f"{name} must be one state, not the shape {values.shape}")
                values = values.tolist()
            return per_joint(values, self.joints, default)

    def refuse_motionless(self) -> None:
        """Raise InputError if it has neither a joint that moves nor a floating base."""
        if not self.model.nv:
            links = listed(f"'{name}'" for name in self.description.links if name != WORLD)
            raise InputError(
                f"no joint moves the links {links}; for one free body, set base: floating"
            )

    def refuse_massless(self) -> None:
        """Raise if some motion meets no inertia, which would make its acceleration infinite."""
        if not (self.mass or self.model.armature[: self.tree_dofs].all()):
            raise InputError(
                "it has no inertias at all: no link has an <inertial> with a mass, so it has no "
                "dynamics. `torquelab inspect` and `torquelab run --kinematic` give its kinematics"
            )
        # Away from zero, where two axes of a sound robot often happen to line up.
        inertia = self.at(self.default_positions + 0.3).mass_matrix
        names = [f"the floating base '{self.base_link}'"] * self.coordinates.base_dofs
        owners = (self.coordinates.owners[dof] for dof in self.coordinates.dofs)
        names += [f"joint '{joint.name}' (link '{joint.child}')" for joint in owners if joint.child]
        diagonal = inertia.diagonal().copy()
        for dof in reversed(range(len(names))):  # eliminate from the tips inwards
            pivot = inertia[dof, dof]
            if not pivot > 1e-12 * abs(diagonal[dof]) + 1e-20:
                raise InputError(
                    f"{names[dof]} moves no mass or inertia of its own. Give its links an "
                    "<inertial>, or in the scenario lock the joint or give it an armature"
                )
            inertia[:dof, :dof] -= np.outer(inertia[:dof, dof], inertia[dof, :dof]) / pivot
        for rotor in (j for j in self.description.joints if j.mimic and j.mimic.play):
            assert rotor.mimic
            dof = self.coordinates.leaders[self.dof(rotor.name)]
            if not diagonal[dof] > rotor.armature * (1 + 1e-9):
                raise InputError(f"{names[dof]} has backlash, but moves no inertia past its gear")


def _are_rows(count: int, *arrays: Any) -> bool:
    """The quick test, which a controller's own arrays pass."""
    return all(type(a) is np.ndarray and a.shape == (count,) and a.dtype == float for a in arrays)


def _checked_base(base: Base) -> Base:
    if not isinstance(base, Base):
        raise InputError(f"base must be a Base, not {reprlib.repr(base)}")
    position, quaternion, linear, angular = parts = [*vars(base).values()]
    if _are_rows(3, position, linear, angular) and _are_rows(4, quaternion):
        return base
    sized = zip(vars(base), parts, (3, 4, 3, 3), strict=True)
    return Base(*(numbers(f"base.{name}", part, size).ravel()[:size] for name, part, size in sized))


def _moves(velocity: Array, acceleration: Array) -> bool:
    return bool(np.count_nonzero(velocity) or np.count_nonzero(acceleration))  # quicker than any()


def _leader(joint: Joint) -> str:
    return joint.mimic.leader if joint.mimic else ""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from torquelab.control.base import STALLED, TARGET_POSE, Controller
from torquelab.control.motion.task_path import Target, TaskPath
from torquelab.control.optimal.foresight import Foresight
from torquelab.control.optimal.planner import Planner
from torquelab.control.optimal.sampling import Sampler
from torquelab.control.optimal.tracking_cost import Prediction, TrackingCost
from torquelab.errors import InputError, within
from torquelab.physics.linearization import smoothed
from torquelab.physics.options import PhysicsOptions
from torquelab.physics.plant import Plant
from torquelab.robot.description import Joint
from torquelab.robot.robot import Robot
from torquelab.settings import setting
from torquelab.signals import Array, Command, Observation
from torquelab.world.objects import Objects

_STEPS = 20  # of a plan
_MOST_OBJECTS = 4  # that can move; each adds twelve states
_HELD = 1e5  # N·m·s/rad, on a joint that another law drives
_STIFF = 16.0  # times its own stiffness, for a servo that it makes up
_CREEPING = 0.005  # rad/s
_WAY_POINTS = 9  # at which gravity is probed


class Mpc(Controller):
    """Receding-horizon control: at each tick it improves a plan, and applies the start of that.

    It minimises ω⁴ e² + 2 ω² ė² + ë² over the horizon, by iterative LQR on the derivatives of its
    own model, within the limits on effort, position and velocity. e is the joints' error from the
    reference, or a frame's from its target. Subclass it and define `residuals` to add to that.

    Gradients cannot swing a robot up, or keep one on its feet. So if the motors cannot simply lift
    it to the reference, or it floats, it takes the best of random plans instead.
    """

    horizon: float = setting(0.8, "How far ahead it plans [s]", minimum=0.01, maximum=10)
    samples: int = setting(
        128,
        "The random plans that it tries at once, where gradients fail",
        minimum=4,
        maximum=100_000,
    )
    bandwidth: float = setting(
        8.0, "ω, at which each joint is critically damped if nothing is in the way [rad/s]", above=0
    )
    frame: str | None = setting(None, "A link or site to lead, in place of the joints")
    target: Target = setting(
        Target, "Where that frame should be. Default: where the reference starts"
    )

    not_differentiable: ClassVar[str] = "it keeps a plan from tick to tick, and tries random ones"

    def residuals(self, plans: Prediction) -> Array:
        """Return more errors to make small, of shape (plans, steps, ...).

        One of 1 counts as much as 1 rad of a joint's error. They must be smooth in the state.

        Args:
            plans: `time` in s, and the `q`, `v` and `objects` by name of every plan at every step.
        """
        raise NotImplementedError

    @classmethod
    def has_own_cost(cls) -> bool:
        """Return whether a subclass defines `residuals`."""
        return cls.residuals is not Mpc.residuals

    @classmethod
    def _is_scored(cls, settings: Mapping[str, Any], is_given: bool, is_read: bool) -> bool:
        return not settings.get("frame") and (is_given or not cls.has_own_cost())

    @property
    def led_axes(self) -> Array:
        """1 for each axis of the frame that it leads: its rotation too, if it has six joints."""
        return np.repeat([1.0, len(self.owned) >= 6], 3)

    def setup(self) -> None:
        """Check the robot and the target. A subclass that defines `setup` must call this too."""
        robot, start = self.robot, self.reference.at(0).q
        motors = self.owned[robot.effort_limits[self.owned] > 0]
        if not len(motors):
            raise InputError("needs a joint with a motor", ("type",))
        # A plan's steps are too long for a light loop such as a gripper's, so servos hold those.
        is_tied = ~np.isin(robot.joints, robot.untied_joints)
        self._is_all_tied = bool(is_tied[motors].all())
        self._tied = np.flatnonzero(is_tied & (not self._is_all_tied))
        self._servoed, self._motors = (
            np.intersect1d(motors, self._tied),
            np.setdiff1d(motors, self._tied),
        )
        counted = self._motors if is_tied.any() else self.owned
        self._led = counted[counted < len(robot.joints) - len(robot.description.actuators)]
        self._friction = (robot.by_joint(lambda j: j.friction) * (robot.effort_limits > 0))[
            self._led
        ]
        self._path = None
        if self.frame:
            with within("frame"):
                pose = robot.at(start, base=robot.start_base).pose(self.frame)
            self._path = TaskPath(self.target, pose, robot.objects)
        elif self.target != Target():
            raise InputError("needs a 'frame' to lead there", ("target",))
        self._law: Any = None  # it is built from the next observation

    def update(self, observation: Observation) -> Array | Command:
        """Improve the plan from the observation, and return its first efforts, in N·m or N."""
        if self._law is None:
            self._start(observation)
        start = self._motion(observation)
        is_planned = isinstance(self._law, Planner)
        start = self._foresight.ahead(observation.time, start, observation.effort, is_planned)
        time = observation.time + self._delay
        if is_planned:
            return self._planned(time, start)
        target = self.reference.at(time).q
        command: Array | Command = self._law.command(target, start, observation.effort, self.random)
        self._foresight.send(command.effort if isinstance(command, Command) else command)
        return command

    def _planned(self, time: float, start: Array) -> Array | Command:
        robot, planner, motors = self.robot, self._law, self._motors
        self._cost.aim(time, start, self.reference, self._path)
        planner.solver.disturbance = self._foresight.disturbance
        effort = np.zeros(len(robot.joints))
        effort[motors] = planner.first_effort(time, start, self._cost, self.random)
        speeds = planner.next_velocities[robot.coordinates.base_dofs + self._led]
        effort[motors] -= self._braking(start, speeds)
        self._foresight.send(effort)
        # In its model, dry friction would hide what a small effort does. So it is cancelled.
        effort[self._led] += self._friction * np.tanh(speeds / _CREEPING)
        self.log(STALLED, float(planner.is_stalled))
        if self._path:
            pose = self._path.at(time - self._delay)[0]
            self.log(TARGET_POSE, np.append(pose.position, pose.quaternion))
        if not len(self._servoed):
            return effort
        target = self.reference.at(time)
        return Command(effort, target.q, target.v, *self._servo_gains)

    def _braking(self, start: Array, speeds: Array) -> Array | float:
        """Return what slows the plan's first step to the velocity limits; its cost may not."""
        robot, fastest = self.robot, self.robot.velocity_limits[self._led]
        if not (excess := speeds - speeds.clip(-fastest, fastest)).any():
            return 0.0
        first, q = robot.coordinates.base_dofs, robot.coordinates.positions(start[: robot.model.nq])
        inertia = robot.at(q).mass_matrix[np.ix_(first + self._motors, first + self._led)]
        return np.array(inertia @ excess / self._step)

    def _start(self, seen: Observation) -> None:
        robot, motors, rate = self.robot, self._motors, self.robot.description.rate
        if self.frame and any(point.object for point in self.target.waypoints):
            pose = robot.at(self.reference.at(0).q, base=robot.start_base).pose(self.frame)
            self._path = TaskPath(self.target, pose, seen.objects)
        own = robot.by_joint(lambda joint: joint.delay)[motors].min()
        delay, is_planned = math.ceil((self.delay + own) * rate - 1e-9), self._can_descend(seen.q)
        self._objects = self._known_objects() if is_planned else Objects(())
        if not is_planned and (robot.floating or len(robot.untied_joints) < len(robot.joints)):
            delay = 0  # the drives' own PD holds it meanwhile
        self._delay = delay / rate
        self._foresight = Foresight(self._plant(seen, 1 / rate), motors, delay, self.period)
        if not is_planned:
            target = self.reference.at(seen.time).q
            self._law = Sampler(
                robot, self.owned, self.horizon, self.samples, self.period, self.bandwidth, target
            )
            return
        inertia = robot.at(seen.q).mass_matrix.diagonal()[robot.coordinates.base_dofs :]
        own_gains = _STIFF * self.bandwidth**2 * inertia, _STIFF * self.bandwidth * inertia / 2
        gains = np.where(robot.servo_kp > 0, (robot.servo_kp, robot.servo_kd), own_gains)
        self._servo_gains = gains * np.isin(np.arange(len(inertia)), self._servoed)
        self._step = step = max(self.horizon / _STEPS, self.period)
        count, plant = max(round(self.horizon / step), 2), self._plant(seen, step)
        bounds = robot.effort_lower[motors], robot.effort_upper[motors]
        self._law = Planner(plant, motors, bounds, count, self.samples)
        self._cost = TrackingCost(
            plant.world,
            self._law.solver.tangent,
            self._led,
            (robot.lower, robot.upper),
            self.bandwidth,
            step * np.arange(1, count + 1, dtype=np.float64),
            self.frame,
            self.residuals if self.has_own_cost() else None,
        )

    def _can_descend(self, q: Array) -> bool:
        """Whether going downhill in the cost will do."""
        robot = self.robot
        if self.frame or self.has_own_cost():
            return True
        if robot.floating or self._is_all_tied or len(self._motors) < len(self._led):
            return False
        end = self.reference.at(self.reference.outline(math.inf)[-1]).q
        states = map(robot.at, np.linspace(q, end, _WAY_POINTS))
        loads = np.array([state.gravity - state.passive for state in states])[:, self._motors]
        # A target that cannot even be held is not worth a swing.
        is_too_heavy: Any = (abs(loads) > robot.effort_limits[self._motors]).any(axis=1)
        return bool(is_too_heavy[-1] or not is_too_heavy.any())

    def _known_objects(self) -> Objects:
        """All that are fixed, and those of the others that start nearest to its tool."""
        robot = self.robot
        every = robot.scene.world.objects if robot.scene else Objects(())
        tool = robot.at(self.reference.at(0).q, base=robot.start_base).pose(self.frame or robot.tip)
        moving = sorted(
            every.moving,
            key=lambda o: np.linalg.norm(robot.objects[o.name].position - tool.position),
        )
        left_out = {each.name for each in moving[_MOST_OBJECTS:]}
        return Objects(each for each in every.by_name.values() if each.name not in left_out)

    def _plant(self, seen: Observation, step: float) -> Plant:
        robot = self.robot
        driven = np.setdiff1d(np.flatnonzero(robot.effort_limits), self.owned)
        others = {robot.joints[index] for index in (*driven, *self._tied)}

        def as_planned(joint: Joint) -> Joint:
            joint = replace(joint, drive=tuple(replace(each, lag=0) for each in joint.drive))
            is_held = not others.isdisjoint(joint.coordinates)
            return replace(joint, damping=_HELD) if is_held else joint

        bare = Robot(replace(robot.description, linkages=())) if len(self._tied) else robot
        model = smoothed(bare, PhysicsOptions(), step, robot.scene, self._objects, as_planned)
        state = robot.at(seen.q, seen.v, seen.base)
        return Plant(model, state.configuration, state.velocity)

    def _motion(self, seen: Observation) -> Array:
        state = self.robot.at(seen.q, seen.v, seen.base)
        every: Any = seen.objects if self._objects.moving else None
        objects = [every.motion(each.name) for each in self._objects.moving]
        return np.concatenate(
            (
                state.configuration,
                *(q for q, _ in objects),
                state.velocity,
                *(v for _, v in objects),
            )
        )

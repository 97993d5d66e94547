from pathlib import Path
from typing import ClassVar, Literal

import numpy as np

from torquelab.control.base import Controller
from torquelab.control.network import Network
from torquelab.control.terms import Observer, Term
from torquelab.errors import InputError, listed, within
from torquelab.settings import JointValues, matching, per_joint, setting, topic
from torquelab.signals import Array, Command, Observation, Twist


class Policy(Controller):
    """Runs a trained network from an ONNX file: target = default_pose + action_scale × action.

    The drives hold that target with kp and kd, at the physics rate. With `action: effort`, the
    scaled action is the effort. The settings say what the training did. Here alone, a list of joint
    values is in the network's own `order`.
    """

    file: Path = setting(description="The network")
    observation: list[Term] = setting(description="The parts of its input, in order")
    order: list[str] | None = setting(None, "Its joints; default: those that have a motor")
    history: int = setting(1, "Whole observations in its input", minimum=1, maximum=1000)
    newest_first: bool = setting(False, "Within every history")
    observation_clip: float | None = setting(None, "On every number, once scaled", above=0)
    state: dict[str, str] | None = setting(None, "Recurrent outputs by input; default: in order")
    action: Literal["position", "effort"] = "position"
    action_scale: JointValues = 1.0
    action_clip: float | None = setting(None, "Before the scale", above=0)
    default_pose: JointValues = 0.0
    kp: JointValues | None = setting(None, "Default: the drives' own", minimum=0)
    kd: JointValues | None = setting(None, "Likewise", minimum=0)
    velocity: Twist = topic("cmd_vel", description="For the term `command`")

    tracks_reference: ClassVar[bool] = False
    not_differentiable: ClassVar[str] = "it is a network; a sweep gives its margins"

    def setup(self) -> None:
        robot = self.robot
        with within("order"):
            self._order = order = self._joint_order()
        self._pose, self._scale = (
            self._by_joint(key, 0.0) for key in ("default_pose", "action_scale")
        )
        self._kp, self._kd = (
            self._by_joint("kp", robot.servo_kp),
            self._by_joint("kd", robot.servo_kd),
        )
        if self.action == "position" and not self._kp[order].all():
            limp = listed(robot.joints[index] for index in order if not self._kp[index])
            raise InputError(f"needs the gain that it was trained with, for {limp}", ("kp",))
        with within("observation"):
            observer = Observer(
                robot, order, self._pose, self.observation, self.history, self.newest_first
            )
        self._network = network = Network(self.file, self.state)
        network.check(observer, [robot.joints[index] for index in order])
        if hasattr(self, "_observer"):  # a setting has changed while it runs
            observer.go_on_from(self._observer)
        self._observer: Observer = observer

    def reset(self, observation: Observation) -> None:
        self._action, self._memory = np.zeros(len(self._order)), self._network.blank_memory()
        self._start = observation.time

    def update(self, observation: Observation) -> Array | Command:
        observer = self._observer
        inputs = observer.observe(
            observation, self.velocity, self._action, observation.time - self._start
        )
        for name, excess in observer.excesses.items():
            self.log(name, excess)
        if self.observation_clip:
            inputs = inputs.clip(-self.observation_clip, self.observation_clip)
        self._action, self._memory = self._network.run(inputs, self._memory)
        if self.action_clip:
            self._action = self._action.clip(-self.action_clip, self.action_clip)
        scaled = np.zeros(len(self._scale))
        scaled[self._order] = self._scale[self._order] * self._action
        if self.action == "effort":
            return scaled
        return Command(np.zeros(len(scaled)), self._pose + scaled, kp=self._kp, kd=self._kd)

    def _joint_order(self) -> list[int]:
        robot = self.robot
        if self.order is None:
            return [index for index in self.owned.tolist() if robot.effort_limits[index]]
        own = robot.joints.some([robot.joints[index] for index in self.owned])
        names = [name for pattern in self.order for name in matching(pattern, own)]
        if repeated := [name for name in dict.fromkeys(names) if names.count(name) > 1]:
            raise InputError(f"names {listed(repeated)} twice")
        return [robot.joints.index(name) for name in names]

    def _by_joint(self, key: str, default: Array | float) -> Array:
        """A number or a map may also cover joints outside the network's, which then stay put."""
        joints, given = self.robot.joints, getattr(self, key)
        with within(key):
            if not isinstance(given, list):
                return per_joint(given, joints, default)
            values = per_joint(None, joints, default)
            values[self._order] = per_joint(given, [joints[index] for index in self._order])
            return values

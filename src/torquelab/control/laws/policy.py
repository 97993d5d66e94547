from pathlib import Path
from typing import Any, ClassVar, Literal, get_args

import numpy as np

from torquelab.control.base import VELOCITY, Controller
from torquelab.control.laws.network import Network
from torquelab.control.laws.terms import Observer, Term
from torquelab.errors import InputError, listed, unknown, within
from torquelab.settings import JointValues, matching, per_joint, setting, topic
from torquelab.signals import Array, Command, Observation, Twist

ActionKind = Literal["position", "relative", "velocity", "effort"]


class Policy(Controller):
    """Runs a trained network from an ONNX file: target = default_pose + action_scale × action.

    The drives hold that target with kp and kd, at the physics rate. `action` may make the scaled
    action a step from the measured position, a velocity or an effort. The settings say what the
    training did. Here alone, a list of joint values is in the network's own `order`.
    """

    file: Path = setting(
        description="The network, as ONNX with its weights inside; or `quadruped`, the shipped one"
    )
    observation: list[Term] = setting(description="The terms of its input, in order")
    order: list[str] | None = setting(
        None, "The network's joints, by name or pattern. Default: those that have a motor"
    )
    history: int = setting(
        1,
        "The whole observations in its input. A history starts as copies of the first",
        minimum=1,
        maximum=1000,
    )
    newest_first: bool = setting(False, "Whether every history has its newest value first")
    observation_clip: float | None = setting(
        None, "Bounds every number of the input, after its scale", above=0
    )
    state: dict[str, str] | None = setting(
        None,
        "For a recurrent network, the output that feeds each input. They start at zero. Default: "
        "the later inputs and outputs, in order",
    )
    action: ActionKind | dict[str, ActionKind] = setting(
        "position",
        "What a scaled action is; `relative` adds it to the measured position. A map by joint "
        "pattern mixes kinds",
    )
    action_scale: JointValues = setting(1.0, "Multiplies the network's output")
    action_clip: float | None = setting(
        None, "Bounds the network's output, before its scale", above=0
    )
    default_pose: JointValues | str = setting(
        0.0, "The joints' positions at an action of zero, or the name of a keyframe [rad or m]"
    )
    kp: JointValues | None = setting(
        None, "The drives' stiffness [N·m/rad or N/m]. Default: their own", minimum=0
    )
    kd: JointValues | None = setting(
        None, "The drives' damping [N·m·s/rad or N·s/m]. Default: their own", minimum=0
    )
    velocity: Twist = topic(
        "cmd_vel", description="Forward, left and turn, for the term `command` [m/s, rad/s]"
    )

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
        self._is = kinds = self._action_kinds()
        self._kp = self._kp * ~(kinds["velocity"] | kinds["effort"])
        self._kd = self._kd * ~kinds["effort"]
        needs = (
            ("kp", self._kp, kinds["position"] | kinds["relative"]),
            ("kd", self._kd, kinds["velocity"]),
        )
        for key, gain, is_needed in needs:
            if limp := listed(np.array(robot.joints)[is_needed & (gain == 0)]):
                raise InputError(f"needs the gain that it was trained with, for {limp}", (key,))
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
        if not any(term.term == "command" for term in self.observation):
            self.log(VELOCITY, np.full(6, np.nan))  # it was asked for none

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
        kinds = self._is
        position = np.where(kinds["relative"], observation.q, self._pose) + scaled
        velocity = scaled * kinds["velocity"]
        return Command(scaled * kinds["effort"], position, velocity, self._kp, self._kd)

    def _action_kinds(self) -> dict[str, Any]:
        """Return, for each kind, which joints' actions are of it."""
        names, joints = get_args(ActionKind), self.robot.joints
        given = self.action if isinstance(self.action, dict) else {"*": self.action}
        with within("action"):
            numbers = per_joint({key: names.index(kind) for key, kind in given.items()}, joints, 0)
        is_acted = np.isin(np.arange(len(joints)), self._order)
        return {name: is_acted & (numbers == number) for number, name in enumerate(names)}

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
            if isinstance(given, str):
                if given not in (keyframes := self.robot.description.keyframes):
                    raise unknown("keyframe", given, keyframes)
                return np.array([keyframes[given].q.get(joint, 0.0) for joint in joints])
            if not isinstance(given, list):
                return per_joint(given, joints, default)
            values = per_joint(None, joints, default)
            values[self._order] = per_joint(given, [joints[index] for index in self._order])
            return values

"""Who listens on the command topic, and whether that is the robot."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from torquelab.errors import InputError, listed, unknown
from torquelab.hardware.options import HardwareOptions
from torquelab.robot.robot import Robot
from torquelab.settings import own_name
from torquelab.signals import Indices

GUARD = "torquelab_ros2_control/EffortController"


@dataclass(frozen=True)
class Listener:
    """A subscription to the command topic, and what its node's parameters say.

    Attributes:
        name: of its node, in full.
        identity: differs for each subscription, also of a node that has started again.
        is_known: whether its node has answered, or cannot be asked.
        is_tool: whether it is a recorder or the command line, which drive nothing.
    """

    name: str
    identity: bytes
    is_known: bool = True
    is_tool: bool = False
    joints: tuple[str, ...] = ()
    interface: str = ""
    timeout: float = math.inf  # s of silence after which it holds the robot by itself


@dataclass(frozen=True)
class Managed:
    """A controller of the robot's controller manager."""

    type: str
    is_active: bool
    interfaces: tuple[str, ...]  # that it commands, each as JOINT/KIND


@dataclass(frozen=True)
class Survey:
    """What the graph shows around the command topic.

    Attributes:
        controllers: by their nodes' full names; None until their manager has answered.
        has_rival: whether another of these drivers publishes on it.
    """

    listeners: tuple[Listener, ...] = ()
    controllers: Mapping[str, Managed] | None = field(default_factory=dict)
    has_rival: bool = False


class Audience:
    """The array has no names and goes to every subscriber, so each is verified.

    Attributes:
        columns: the robot's joints, in the array's order. They never change once they are known.
        lack: why no robot follows the commands, or "".
        misreader: why a listener would take them for something else, or "".
        strangers: the listeners that have not said yet what they are.
        robot: the identities of the listeners that name their joints.
        controllers: those listeners that are a manager's active controllers.
        timeout: s after which the robot holds by itself.
    """

    def __init__(self, robot: Robot, options: HardwareOptions, topic: str) -> None:
        self._names, self._topic = robot.joints, topic
        self._is_told = bool(options.command_joints)
        self._joints = self._own(options.command_joints or ())
        self._named_holder = options.hold_controller
        self._holders: list[str] = []
        self._managed: Mapping[str, Managed] = {}
        self.review(Survey())

    @property
    def columns(self) -> Indices:
        return np.array([self._names.index(joint) for joint in self._joints], dtype=np.intp)

    @property
    def can_hear(self) -> bool:
        return not (self.lack or self.misreader)

    @property
    def holders(self) -> list[str]:
        """Return the controllers to give the robot back to, unless another has taken it."""
        rivals = [name for name in self._claimants() if name not in self.controllers]
        named = [name for name in self._managed if self._is_named_holder(name)]
        return [] if rivals else [name for name in named or self._holders if name in self._managed]

    def are_active(self, names: list[str]) -> bool:
        return all(name in self._managed and self._managed[name].is_active for name in names)

    def review(self, survey: Survey) -> None:
        self.survey, self.misreader = survey, ""
        self._managed = self._managed if survey.controllers is None else survey.controllers
        others = [each for each in survey.listeners if not each.is_tool]
        self.strangers = [each.name for each in others if not each.is_known]
        known = [each for each in others if each.is_known]
        for listener in known:
            try:
                self._verify(listener)
            except InputError as error:
                self.misreader = str(error)
        named = [each for each in known if each.joints or each.name in self._managed]
        robots = named or (known if self._is_told else [])
        self.robot = {each.identity for each in named}
        self.timeout = max((each.timeout for each in robots), default=math.inf)
        managed = {e.name: self._managed[e.name] for e in robots if e.name in self._managed}
        self.controllers = [name for name, each in managed.items() if each.is_active]
        if not (robots and self._joints):
            self.lack = self._absence(known)
        elif survey.controllers is None:
            self.lack = "the controller manager has not said which controllers are active"
        elif inactive := [name for name in managed if name not in self.controllers]:
            self.lack = f"{listed(inactive)} is not active"
        else:
            self.lack = ""
        if not self.controllers and (holders := list(filter(self._holds, self._claimants()))):
            self._holders = holders

    def refuse_unknown_holder(self) -> None:
        if self._named_holder and not any(map(self._is_named_holder, self._managed)):
            names = [name.rpartition("/")[2] for name in self._managed]
            raise InputError(f"hold_controller: {unknown('controller', self._named_holder, names)}")

    def _verify(self, listener: Listener) -> None:
        managed, who = self._managed.get(listener.name), f"{listener.name} takes {self._topic}"
        kinds = {name.rpartition("/")[2] for name in (managed.interfaces if managed else ())}
        kinds |= {listener.interface} - {""}
        for kind in sorted(kinds - {"effort"}):
            raise InputError(f"{who} as a {kind}, and not as efforts")
        if not listener.joints:
            return
        if not (kinds or self._is_told):
            raise InputError(
                f"{who}, but has no parameter interface_name to say that those are efforts; "
                "if they are, set command_joints"
            )
        joints = self._own(listener.joints)
        self._joints = self._joints or joints
        if joints != self._joints:
            raise InputError(
                f"{listener.name} takes its efforts for {listed(joints)}, and not for "
                f"{listed(self._joints)}"
            )

    def _absence(self, known: list[Listener]) -> str:
        if not known:
            return f"no robot listens on {self._topic}"
        return (
            f"{listed(each.name for each in known)} listens on {self._topic}, but has no parameter "
            "`joints`; if it is the robot, set command_joints"
        )

    def _claimants(self) -> list[str]:
        """Return the active controllers that command any of the joints."""
        joints = self._joints or self._names
        return [
            name
            for name, each in self._managed.items()
            if each.is_active
            and any(own_name(i.rpartition("/")[0], self._names) in joints for i in each.interfaces)
        ]

    def _holds(self, name: str) -> bool:
        """One that only passes efforts on would drop the robot."""
        each = self._managed[name]
        has_servo = any(not interface.endswith("/effort") for interface in each.interfaces)
        return has_servo or each.type == GUARD or "trajectory" in each.type.lower()

    def _is_named_holder(self, name: str) -> bool:
        return self._named_holder in (name, name.rpartition("/")[2])

    def _own(self, given: Iterable[str]) -> tuple[str, ...]:
        names = tuple(own_name(name, self._names) for name in given)
        for name in names:
            if name not in self._names:
                raise InputError(f"for {self._topic}: {unknown('joint', name, self._names)}")
            if names.count(name) > 1:
                raise InputError(f"for {self._topic}: the joint '{name}' is named twice")
        return names

"""The scenario's `controllers`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from torquelab.control.base import Controller
from torquelab.control.laws.external import External
from torquelab.control.laws.ros2_control import Ros2Control
from torquelab.control.loading.catalog import Law
from torquelab.control.motion.goals import TrajectoryOptions
from torquelab.control.motion.spline import Reference
from torquelab.errors import InputError, within
from torquelab.robot.dynamics import Pose
from torquelab.robot.model_options import ModelOptions
from torquelab.robot.robot import Robot
from torquelab.settings import JointNames, fill, matching, plain, setting, with_key, with_paths
from torquelab.settings.filling import options_of, typed_fields
from torquelab.signals import Array, Indices, Twist

# Nodes and topic folders that the launch already has.
_RESERVED_NAMES = ("simulator", "display", "rviz2", "robot_state_publisher")


@dataclass(frozen=True)
class Surroundings:
    """What a scenario gives every controller."""

    joints: JointNames
    model: Callable[[ModelOptions], Robot]
    reference: Reference
    has_reference: bool  # other than the default
    physics_rate: float
    seed: int
    path: Callable[[Path], Path]  # where a setting that is a path leads
    untied_joints: Callable[[], list[str]]  # that have a motor, and no loop or tendon


@dataclass(frozen=True)
class EntryOptions:
    """Keys of every controller that are no settings of its law, unless it declares them."""

    joints: list[str] | str | None = setting(
        None,
        "The joints that it drives, by name or pattern. Default: all; for `pd_gravity`, "
        "`computed_torque`, `impedance` and `lqr`, those that no loop or tendon ties",
    )
    playback: Path | None = setting(
        None,
        "Written by a recording: the controller's commands, or when they came. Take it out to "
        "run the law afresh",
    )


@dataclass(frozen=True)
class Entry:
    """One named controller: its law, and the settings to make an instance from."""

    name: str
    type: str
    law: Law
    settings: Mapping[str, Any]
    surroundings: Surroundings
    joints: JointNames  # that it owns
    playback: Path | None = None  # a record of when its answers came, or of its commands
    robot: str = ""  # whose it is, of several; its name then starts with that

    @classmethod
    def of(
        cls, name: str, kind: str, law: Law, given: Mapping[str, Any], surroundings: Surroundings
    ) -> "Entry":
        """Split a controller's keys into the entry's own and the law's settings."""
        with law.scoped():
            own = typed_fields(EntryOptions).keys() - typed_fields(law.type).keys()
        options = fill(EntryOptions, {key: given[key] for key in own & given.keys()})
        with within("joints"):
            joints = _owned_joints(options.joints, surroundings.joints)
        if options.joints is None and law.type.is_for_trees:
            untied = surroundings.untied_joints()
            joints = joints.some(untied) if 0 < len(untied) < len(joints) else joints
        settings = {key: value for key, value in given.items() if key not in own}
        entry = cls(name, kind, law, settings, surroundings, joints, options.playback)
        for key, hint in entry.inputs.values():
            if options_of(hint)[0] not in (Twist, Pose, float, bool):
                raise InputError("an input must be a Twist, a Pose, a float or a bool", (key,))
        return entry

    def own_name(self, name: str) -> str:
        """Return a topic or a joint without its robot's prefix."""
        return name.removeprefix(f"{self.robot}/") if self.robot else name

    def own_joints(self, trajectory: TrajectoryOptions) -> TrajectoryOptions:
        return replace(
            trajectory, joints=trajectory.joints and [*map(self.own_name, trajectory.joints)]
        )

    @cached_property
    def owned(self) -> Indices:
        every = self.surroundings.joints
        return np.array([every.index(joint) for joint in self.joints], dtype=np.intp)

    @property
    def owns_all(self) -> bool:
        return len(self.joints) == len(self.surroundings.joints)

    @cached_property
    def inputs(self) -> dict[str, tuple[str, Any]]:
        """The name and the annotation of each input, by topic."""
        with self.law.scoped():
            fields = typed_fields(self.law.type).items()
        return {f.metadata["topic"]: (n, hint) for n, (hint, f) in fields if "topic" in f.metadata}

    @property
    def is_external(self) -> bool:
        return self.law.type in (External, Ros2Control)

    @property
    def is_ros2_control(self) -> bool:
        return self.law.type is Ros2Control

    @cached_property
    def timing(self) -> tuple[float | None, float]:
        """Its rate and its delay."""
        controller = self._as_written()
        return controller.rate, controller.delay

    @cached_property
    def is_scored(self) -> bool:
        """Whether its joints are meant to follow the reference."""
        law, is_given = self.law.type, self.surroundings.has_reference
        return bool(law._is_scored(self.settings, is_given, self.law.reads_reference))

    @cached_property
    def led_axes(self) -> Array:
        """Of a law that leads a frame: 1 for each axis, linear and angular, on which it does."""
        return np.array(getattr(self._as_written(), "led_axes", np.ones(6)))

    @property
    def is_placeholder(self) -> bool:
        """Whether it stands for a law that this process has not imported."""
        return self.law.type is Controller

    def filled(self) -> Controller:
        """Return an instance that has its settings, and nothing else yet."""
        controller = self._as_written()
        vars(controller).update(_with_changed_paths(controller, self.surroundings.path))
        physics_rate = self.surroundings.physics_rate
        if controller.rate and controller.rate > physics_rate:
            message = f"{controller.rate:g} Hz is above the physics rate of {physics_rate:g} Hz"
            raise InputError(message, ("rate",))
        return controller

    def create(self) -> Controller:
        """Return a new instance that is set up."""
        controller, surroundings = self.filled(), self.surroundings
        controller.reference, controller.owned = surroundings.reference, self.owned
        controller.random = np.random.default_rng(surroundings.seed)
        self.set_up(controller)
        return controller

    def set_up(self, controller: Controller) -> None:
        with within("model"):
            controller.robot = self.surroundings.model(controller.model)
        controller.period = 1 / (controller.rate or self.surroundings.physics_rate)
        try:
            with self.law.scoped():
                controller.setup()
        except InputError:
            raise
        except Exception as error:  # the user's code may raise anything
            raise InputError(self.law.describe(error), ("type",)) from error

    def changed(self, settings: Mapping[str, Any]) -> "Entry":
        """Return the entry with other settings, or raise InputError if the law refuses them."""
        merged = dict(self.settings)
        for key, value in settings.items():
            if (name := key.partition(".")[0]) != key and name not in merged:
                merged[name] = plain(self._as_written()).get(name)
            merged = with_key(merged, key, value)
        entry = replace(self, settings=merged)
        entry.create()
        return entry

    def resolved(self) -> dict[str, Any]:
        own: dict[str, Any] = {} if self.owns_all else {"joints": list(self.joints)}
        own |= {"playback": str(self.playback)} if self.playback else {}
        return {"type": self.type, **plain(self._as_written()), **self.settings, **own}

    def paths(self, changed: Callable[[Path], Path]) -> dict[str, Any]:
        """Pass each path among its settings through `changed`, and return those settings."""
        own = {"playback": changed(self.surroundings.path(self.playback))} if self.playback else {}
        return _with_changed_paths(self.filled(), changed) | own

    def _as_written(self) -> Controller:
        with self.law.scoped():
            law: type[Controller] = self.law.type
            return fill(law, dict(self.settings), self.joints)


def _owned_joints(patterns: list[str] | str | None, joints: JointNames) -> JointNames:
    if patterns is None:
        return joints
    patterns = [patterns] if isinstance(patterns, str) else patterns
    if not (named := {joint for pattern in patterns for joint in matching(pattern, joints)}):
        raise InputError("must name a joint")
    return joints.some(named)


def _with_changed_paths(controller: Controller, changed: Callable[[Path], Path]) -> dict[str, Any]:
    return {
        name: new
        for name, value in vars(controller).items()
        if (new := with_paths(value, changed)) is not value
    }


def refuse_bad_name(name: str, why: str = "a controller's name becomes a ROS node's") -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,99}", name) or name in _RESERVED_NAMES:
        raise InputError(
            f"{why}, so it has ASCII letters, digits and "
            f"underscores, starts with a letter, and is none of {', '.join(_RESERVED_NAMES)}"
        )

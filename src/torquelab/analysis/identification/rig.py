"""The part of a scenario that some logs can speak of."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from torquelab.errors import InputError, listed
from torquelab.logs.log import JointLog
from torquelab.robot.robot import Robot
from torquelab.scenario.scenario import Scenario
from torquelab.settings import matching, plain, with_keys
from torquelab.signals import Array

Values = Mapping[tuple[str, ...], Any]  # by the parts of each one's key

_KEPT = frozenset[str](("robot", "world", "format", "seed"))
_STILL = 0.02  # rad or m
_TOUCHING, _THROUGH = 0.002, 0.02  # m
_LIGHT = 0.05  # of the robot's moving mass
_HINT = "--column OURS=THEIRS names another column"


def column(log: JointLog, robot: Robot, joint: str, part: str) -> Array | None:
    names = [joint, *(alias for alias, own in robot.joints.aliases.items() if own == joint)]
    return next((c for name in names if (c := log.of(name, part)) is not None), None)


def input_of(log: JointLog, robot: Robot, joint: str) -> tuple[Array | None, bool]:
    """Return what drove a joint, and whether that is a position for its servo."""
    effort, command, reference, position = (
        column(log, robot, joint, part) for part in ("effort", "command", "reference", "position")
    )
    if effort is not None and np.nanmax(abs(effort)) > 0:  # a driver that has none may send zeros
        return effort, False
    if command is not None and position is not None:
        return command, follows(position, command)
    is_servoed = reference is not None and robot.servo_kp[robot.joints.index(joint)] > 0
    return (reference, True) if is_servoed else (effort, False)


def follows(position: Array, command: Array) -> bool:
    """Whether a column of commands holds positions, and not efforts."""
    is_known = np.isfinite(position + command)
    spread = position[is_known].std() + _STILL if is_known.any() else 0
    return bool(is_known.any() and np.sqrt(np.mean((position - command)[is_known] ** 2)) < spread)


class Rig:
    """The robot and its world, with no laws or delays, and with joints that the logs lack locked.

    Attributes:
        given: the scenario as the user wrote it.
        robot: with the file's values.
        is_servoed: by joint, whether its input is a position.
        delays: the file's, by joint, in s. They are applied to the inputs, and not by the drives.
        remarks: on what was assumed.
    """

    def __init__(self, given: Scenario, logs: Sequence[JointLog]) -> None:
        self.given, whole, self.remarks = given, given.robot, list[str]()
        if whole.floating:
            raise InputError(
                "the base floats, and a log of joints doesn't say where it was; for a robot on a "
                "stand, pass --set robot.base=fixed"
            )
        if whole.coordinates.balls:
            raise InputError("a ball joint cannot be identified; lock it under robot.lock")
        data, options = given.document.data, given.options
        self._data = {key: value for key, value in data.items() if key in _KEPT}
        self._data["initial"] = plain(replace(options.initial, q=None, v=None))
        self._data["physics"] = plain(given.physics) | {"rate": given.clock.rate}
        self._set({("robot", "self_collision"): False, ("robot", "lock"): self._locks(logs)})
        self.robot = robot = self.scenario({}).robot
        self.is_servoed = np.array([self._is_servoed(logs, joint) for joint in robot.joints])
        self.delays = robot.by_joint(lambda joint: joint.delay)
        self._set({("robot", "joints", joint, "delay"): 0 for joint in robot.joints})
        for joint in np.array(robot.joints)[~self.is_servoed] if self.is_servoed.any() else ():
            self._set({("robot", "joints", str(joint), key): 0 for key in ("servo_kp", "servo_kd")})

    def scenario(self, values: Values) -> Scenario:
        document = replace(self.given.document, data=with_keys(self._data, values))
        return Scenario(document, self.given.sources)

    def drop_stops(self, joint: str) -> None:
        self._set({("robot", "joint_limits"): False})
        self.remarks.append(f"'{joint}' goes past the file's stops, so the fit has no stops.")

    def drop_world_unless_touched(self, poses: Array) -> None:
        """A maker's scene has a floor, which a robot on a stand may well reach through."""
        plant, least = self.scenario({}).create_plant(), np.inf
        for pose in poses if plant.contact_links else ():
            plant.live.q[:] = plant.robot.at(pose).configuration
            least = min([least, *plant.link_gaps(_TOUCHING).values()])
        if least < -_THROUGH:
            self.remarks.append(
                f"The logs reach {-least:.2g} m into the ground or an object, so the fit has none."
            )
        if not -_THROUGH <= least < _TOUCHING:
            self._set({("world", "ground"): "none", ("world", "objects"): {}})

    def _set(self, values: Values) -> None:
        self._data = with_keys(self._data, values)

    def _is_servoed(self, logs: Sequence[JointLog], joint: str) -> bool:
        robot = self.robot
        if not robot.effort_limits[index := robot.joints.index(joint)]:
            return False
        if len(kinds := {input_of(log, robot, joint)[1] for log in logs}) > 1:
            raise InputError(
                f"'{joint}' has efforts in one log, and positions to follow in another"
            )
        if True in kinds and not robot.servo_kp[index]:
            raise InputError(
                f"the commands of '{joint}' are positions, but its drive has no servo; give "
                f"robot.joints.{joint} a first guess of servo_kp and servo_kd"
            )
        return True in kinds

    def _locks(self, logs: Sequence[JointLog]) -> dict[str, float]:
        """A tool's joints are often not logged. Anything that bears more on the rest must be."""
        robot, given = self.given.robot, self.given.options.robot.lock
        joints = robot.joints[: len(robot.joints) - len(robot.description.actuators)]
        lacks = {
            joint: lack for joint in joints for log in logs if (lack := _lack(log, robot, joint))
        }
        tied = [joint for index, joint in enumerate(joints) if robot.ties_on(np.array([index]))]
        if why := next((lacks[joint] for joint in tied if joint in lacks), None):
            lacks = dict.fromkeys(tied, why) | lacks
        model, kept = robot.model, [joint for joint in joints if joint not in lacks]
        carrying = {
            parent_joint
            for joint in kept
            for parent_joint in model.supports[model.getJointId(joint)]
        }
        locks = dict(given) if isinstance(given, dict) else self._positions_of_locked(given)
        for joint, lack in lacks.items():
            logged, number = column(logs[0], robot, joint, "position"), model.getJointId(joint)
            mass = sum(model.inertias[body].mass for body in model.subtrees[number])
            # It may be there under another name.
            moves = any(
                map(_moves, _strangers(logs[0], robot).values() if logged is None else [logged])
            )
            if not kept or number in carrying or (moves and mass > _LIGHT * robot.moving_mass):
                raise InputError(f"{lack}; {_HINT}, and robot.lock takes a joint that stood still")
            start = self.given.initial_positions[robot.joints.index(joint)]
            locks[joint] = float(start if logged is None else np.nanmedian(logged))
        if lacks:
            self.remarks.append(f"The logs lack {listed(lacks)}, so the fit holds that still.")
        return locks

    def _positions_of_locked(self, patterns: list[str]) -> dict[str, float]:
        moving = [joint.name for joint in self.given.instance.builder.as_read.moving_joints()]
        welded = {j.name: j.default_position for j in self.given.robot.description.joints}
        return {name: welded[name] for each in patterns for name in matching(each, moving)}


def _moves(positions: Array) -> bool:
    return bool(np.fmax.reduce(positions) - np.fmin.reduce(positions) > _STILL)


def _strangers(log: JointLog, robot: Robot) -> dict[str, Array]:
    """Return the positions of the joints that the robot doesn't have."""
    known = {*robot.joints.aliases, *(joint.name for joint in robot.description.joints)}
    parts = ((*name.rpartition("/")[::2], values) for name, values in log.columns.items())
    return {joint: v for joint, part, v in parts if part == "position" and joint not in known}


def _lack(log: JointLog, robot: Robot, joint: str) -> str:
    """Say what a log lacks of a joint. Raises InputError if it seems to be there, but misspelt."""
    if column(log, robot, joint, "position") is None:
        lack = f"{log.path} has no column {joint}/position (it has: {listed(log.columns)})"
        if get_close_matches(joint, _strangers(log, robot), 1, 0.85):
            raise InputError(f"{lack}; {_HINT}")
        return lack
    has_motor = robot.effort_limits[robot.joints.index(joint)] > 0
    if has_motor and input_of(log, robot, joint)[0] is None:
        return f"{log.path} has no column {joint}/effort or {joint}/command"
    return ""

"""Whether a law that leads a frame can take it along its path."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, cast

import numpy as np
import pinocchio as pin

from torquelab.robot.checks import Finding
from torquelab.robot.dynamics import Pose
from torquelab.robot.inverse_kinematics import InverseKinematics
from torquelab.scenario.instance import RobotInstance
from torquelab.signals import Array

if TYPE_CHECKING:  # it would bring in SciPy
    from torquelab.control.laws.impedance import Impedance

_REACHED = 0.005  # m
_SUNK = 0.002  # m; more than the poses are off by
_TURN_WEIGHT = 0.1  # m/rad
_SPACING = 0.03  # m along the path
_MOST_POSES = 100


def pose_findings(instance: RobotInstance, controllers: list[str]) -> Iterator[Finding]:
    for name in controllers:
        if instance.controllers[name].type == "impedance" and not instance.robot.floating:
            yield from _of_law(instance, name)


def _of_law(instance: RobotInstance, name: str) -> Iterator[Finding]:
    robot, entry, plant = instance.robot, instance.controllers[name], instance.create_plant()
    law = cast("Impedance", entry.create())
    frame = law.frame or robot.tip
    # A robot with fewer joints than axes is still judged on where it can put the frame.
    turns = _TURN_WEIGHT * (len(entry.owned) >= entry.led_axes.sum())
    weights = entry.led_axes * np.repeat([1, turns], 3)
    solver = InverseKinematics(robot, robot.parent_joint(frame), weights, entry.owned)
    q, seen = instance.initial_positions, {(a.label, b.label) for a, b, _ in plant.gaps(-_SUNK)}
    path = _path(instance, law, robot.at(q).pose(frame))
    for time, target in path:
        q, error = solver.nearest(target, q, _REACHED / 10)
        if np.linalg.norm(error) > _REACHED:
            misses = [(np.linalg.norm(error), time, target, q)]
            for later, pose in path:
                q, error = solver.nearest(pose, q, _REACHED / 10)
                misses.append((np.linalg.norm(error), later, pose, q))
            _, time, target, q = max(misses, key=lambda miss: miss[0])
            yield from _out_of_reach(name, frame, time, solver.best(target, q, _REACHED / 10)[1])
            return
        if law.force or not instance.world.solid_links:  # it is meant to press
            continue
        plant.live.q[:] = robot.at(q).configuration
        for own, other, _ in plant.gaps(-_SUNK, within_robot=False):
            if own.owner is robot and not other.joint and (own.label, other.label) not in seen:
                obstacle = other.label if other.owner is None else f"'{other.label}'"
                message = f"its target leads '{own.label}' into {obstacle} at {time:.3g} s"
                yield Finding("warning", name, message)
                return


def _out_of_reach(name: str, frame: str, time: float, error: Array) -> Iterator[Finding]:
    distance, turn = np.linalg.norm(error.reshape(2, 3), axis=1)
    how = "there only from another posture, past a joint's stop or a singular pose"
    if math.hypot(distance, turn) > _REACHED:
        how = f"no nearer than {distance:.2g} m" + f" and {turn / _TURN_WEIGHT:.2g} rad" * bool(
            turn
        )
    yield Finding(
        "warning", name, f"its target is out of reach at {time:.3g} s: '{frame}' gets {how}"
    )


def _path(instance: RobotInstance, law: "Impedance", start: Pose) -> Iterator[tuple[float, Pose]]:
    """Yield poses at short spacings, from where the frame starts. They cross a jump in a line."""
    marks = law.outline(instance.options.duration or math.inf)
    gaps = [_gap(*ends) for ends in pairwise([start, *(pose for _, pose in marks)])]
    spacing, covered = max(_SPACING, sum(gaps) / _MOST_POSES), 0.0
    for (time, pose), gap in zip(marks, gaps, strict=True):
        count = int(gap / spacing)
        for index in range(1, count):
            yield time, _between(start, pose, index / count)
        covered, start = covered + gap, pose
        if covered >= spacing or pose is marks[-1][1]:
            covered = 0.0
            yield time, pose


def _gap(first: Pose, second: Pose) -> float:
    turn = np.linalg.norm(pin.log3(second.rotation @ first.rotation.T))
    return float(np.linalg.norm(second.position - first.position) + _TURN_WEIGHT * turn)


def _between(first: Pose, second: Pose, share: float) -> Pose:
    turn = pin.exp3(share * pin.log3(second.rotation @ first.rotation.T))
    return Pose(first.position + share * (second.position - first.position), turn @ first.rotation)

"""The records of a robot's drives, for the native step. native/model/drive.hpp has the same."""

import math
from collections.abc import Iterator
from types import SimpleNamespace as Record

import numpy as np

from torquelab.clock import Clock
from torquelab.physics.places import Places
from torquelab.robot.actuator import UNLIMITED, effort_takers
from torquelab.robot.description import Joint
from torquelab.robot.linkages import Anchor, Route, Thruster
from torquelab.robot.robot import Robot
from torquelab.signals import Array

_LOCKING_FRICTION = 1e9  # N·m, the brake of a joint with no effort limit


class DriveRecords:
    def __init__(self, places: Places, robot: Robot, step: float) -> None:
        self._places, self._robot, self._step = places, robot, step
        world = places.world
        earlier = world.trees[: places.trees[robot]]  # robots, whose records come before its own
        self._first_linkage = sum(len(each.description.actuators) for each in earlier)
        self._first_actuator = int(
            sum(each.by_joint(lambda j: len(j.drive)).sum() for each in earlier)
        )
        objects = [] if earlier else world.trees[len(world.robots) :]
        coordinates = self._robot.coordinates
        self._joints = [coordinates.owners[dof] for dof in coordinates.dofs]
        self._actuators = [(joint, each) for joint in self._joints for each in joint.drive]
        self._shared = {  # the joints whose own drive can't keep their bound
            (tree, joint.name): joint
            for tree in (robot, *objects)
            for joint in tree.description.moving_joints()
            if joint.total_range != UNLIMITED and not self._is_driven_alone(tree, joint)
        }

    def motors(self) -> Iterator[Record]:
        robot, clock = self._robot, Clock(1 / self._step)
        coordinates, joints = robot.coordinates, robot.description.joints
        rotors = {j.mimic.leader: j.name for j in joints if j.mimic and j.mimic.play}
        for index, joint in enumerate(self._joints):
            dof = robot.dof(rotors[joint.name]) if joint.name in rotors else coordinates.dofs[index]
            is_shared = (robot, joint.name) in self._shared
            yield Record(
                tree=self._places.trees[robot],
                dof=-1 if joint.transmission else dof,
                linkage=self._first_linkage + dof - robot.tree_dofs if joint.transmission else -1,
                has_length=isinstance(joint.transmission, Route),
                q_index=coordinates.slots[dof],
                v_index=dof,
                ball_axis=dof - robot.dof(joint.name) if joint.kind == "ball" else -1,
                delay=clock.steps(joint.delay),
                servo_kp=joint.servo_kp,
                servo_kd=joint.servo_kd,
                actuator_count=len(joint.drive),
                total=UNLIMITED if is_shared else joint.total_range,
                counts_lift=joint.counts_lift and joint.total_range != UNLIMITED and not is_shared,
                efficiency=1.0 if isinstance(joint.transmission, Thruster) else joint.efficiency,
                constant=joint.motor_constant,
                brake=min(robot.effort_limits[index], _LOCKING_FRICTION),
            )

    def actuators(self) -> Iterator[Record]:
        step = self._step
        for joint in self._joints:
            for each, shares in zip(joint.drive, _shares(joint), strict=True):
                is_curved = not isinstance(joint.transmission, Thruster)
                has_curve = is_curved and each.no_load_speed < math.inf
                derived = {
                    "setpoint_retained": _retained(each.setpoint_lag, step),
                    "retained": _retained(each.lag, step),
                    "slew": each.slew_rate * step,
                    "back_emf": each.stall_effort / each.no_load_speed if has_curve else 0.0,
                    "demand_range": each.demand_range or joint.effort_range,
                    "force_range": each.force_range or joint.effort_range,
                }
                start = {f"start_{key}": value for key, value in vars(each.start).items()}
                yield Record(**vars(each) | derived | start | shares)

    def shared_bounds(self) -> Iterator[Record]:
        tendons: dict[str, Record] = {}
        for index, (_, each) in enumerate(self._actuators, self._first_actuator):
            if each.tendon:
                name, weight, bounds = each.tendon
                empty = Record(range=bounds, terms=[], tree=-1, dof=-1, counts_lift=False)
                tendons.setdefault(name, empty).terms.append(Record(actuator=index, weight=weight))
        yield from tendons.values()
        for (tree, name), joint in self._shared.items():
            terms = [
                Record(actuator=index, weight=loads[name])
                for index, (owner, each) in enumerate(self._actuators, self._first_actuator)
                if not owner.transmission and name in (loads := each.loads or {owner.name: 1.0})
            ]
            yield Record(
                range=joint.total_range,
                terms=terms,
                tree=self._places.trees[tree],
                dof=tree.dof(name),
                counts_lift=joint.counts_lift,
            )

    def _is_driven_alone(self, tree: Robot, joint: Joint) -> bool:
        """Whether a joint has a motor, and gets the whole effort of that one and of no other."""
        if tree is not self._robot or joint.mimic or not any(joint.effort_range):
            return False
        tied = tree.description.actuators
        parts = [part for each in tied if each.transmission for part in each.transmission.parts()]
        is_pulled = any(isinstance(part, Anchor) or part == joint.name for part in parts)
        return not is_pulled and not any(each.loads for each in joint.drive)


def _shares(joint: Joint) -> Iterator[dict[str, float]]:
    """Yield each actuator's parts of a command. A gain that none has goes where the other does."""
    if len(joint.drive) == 1:
        yield dict.fromkeys(("push_share", "pull_share", "kp_share", "kd_share"), 1.0)
        return
    takers = np.array(effort_takers(joint.drive))
    lower, upper = np.where(takers, np.transpose([each.effort_range for each in joint.drive]), 0)
    kp, kd = np.transpose([(each.kp, each.kd) for each in joint.drive])
    shares = {
        "push_share": _parts(upper.clip(0), takers),
        "pull_share": _parts((-lower).clip(0), takers),
        "kp_share": _parts(kp, kd, takers),
        "kd_share": _parts(kd, kp, takers),
    }
    for index in range(len(joint.drive)):
        yield {key: float(parts[index]) for key, parts in shares.items()}


def _parts(*choices: Array) -> Array:
    """Return the first weights that aren't all zero, scaled to add up to 1."""
    weights = next(each for each in choices if each.any())
    weights = np.isinf(weights) if np.isinf(weights).any() else weights
    return np.array(weights / weights.sum())


def _retained(lag: float, step: float) -> float:
    """Return what a first-order lag keeps of its last value after one step."""
    return float(np.exp(-step / max(lag, 1e-300)))

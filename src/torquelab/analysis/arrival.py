"""Whether a run has ended where its laws were to take the robot, and what held it back."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pinocchio as pin

from torquelab.analysis.metrics import Metrics
from torquelab.analysis.symptoms import Symptom
from torquelab.analysis.travel import RECENT
from torquelab.control.base import PLANAR, STALLED, TARGET_POSE, VELOCITY
from torquelab.physics.state import Figure
from torquelab.robot.description import EFFORT_UNITS, rotation_of
from torquelab.robot.dynamics import Dynamics
from torquelab.scenario.instance import RobotInstance
from torquelab.signals import Array
from torquelab.simulation.log import Block

_FAR, _TURNED_FAR = 0.05, 0.3  # m and rad, of a frame from its target
_SLOW, _MISSED = np.array([0.15, 0.3]), 0.8  # m/s and rad/s, or that share of what is asked for
_GETTING_UP_TO_SPEED = 2.0  # s
_AT_STOP = {"rad": 1e-3, "m": 1e-4}
_LEANING_TIME = 0.2  # s
_LEANING, _LEAST_LEANING = 0.02, 0.1  # of a motor's limit; N·m or N, where there is none
_BENDING, _ROUGH = 3.0, 0.1  # rad of a joint for each of slope; the slope of rough ground
_TOUCHING = 1e-3  # m


@dataclass(frozen=True)
class _Miss:
    controller: str
    frame: str
    distance: float
    angle: float


class Arrival:
    """Add each block to the metrics first."""

    def __init__(self, instance: RobotInstance, metrics: Metrics) -> None:
        self._instance, self._robot, self._metrics = instance, instance.robot, metrics
        self._last: Block | None = None
        near = self._robot.by_joint(lambda joint: _AT_STOP[joint.unit])
        self._stops = self._robot.lower + near, self._robot.upper - near
        self._last_clear = np.zeros(len(near))  # the step at which each was last seen off its stops
        self._last_asked = 0  # the step at which a law was last given a velocity

    def add(self, block: Block) -> None:
        self._last, ends = block, np.array([window.stop - 1 for window in block.windows])
        q = self._robot.coordinates.positions(block.states.q[ends])
        is_clear = (q > self._stops[0]) & (q < self._stops[1])
        clear = (is_clear * (block.first_step + ends[:, None])).max(axis=0)
        self._last_clear = np.maximum(self._last_clear, clear)
        for name, (stamps, _) in block.entries.signals.items():
            if name.endswith(f"/{VELOCITY}") and stamps[1:]:
                self._last_asked = stamps[-1] - block.first_stamp + block.first_step

    def figures(self) -> dict[str, Any]:
        misses = list(self._pose_misses())
        return {
            "pose_error": max((miss.distance for miss in misses), default=None),
            "rotation_error": max((miss.angle for miss in misses), default=None),
        }

    def with_own(self, symptoms: list[Symptom]) -> list[Symptom]:
        """Add to the symptoms of a run that has come to its end."""
        if not self._last or self._metrics.fell:
            return symptoms
        leaning, symptoms = list(self._leaning())[:1], [*symptoms, *self._stalls()]
        misses = "; ".join((*self._of_joints(), *self._of_frames(), *self._of_velocity()))
        if misses and (obstacle := self._obstacle):
            misses, remedy = f"{misses}, and {obstacle}", "a path that leads round it"
        elif leaning:
            remedy = leaning[0].remedy
        else:
            remedy = "a gentler command" if self._robot.floating else "a law that knows of gravity"
            if any(symptom.name == "saturation" for symptom in symptoms):
                remedy = "a stronger motor"
            if self._metrics.hits:
                remedy = "a reference that keeps its links apart"
            return symptoms + [
                Symptom("off target", misses, f"{remedy}, other gains, or a longer run")
            ] * bool(misses)
        # A stronger motor would only push harder on what is in the way.
        others = [replace(s, remedy=remedy) if s.name == "saturation" else s for s in symptoms]
        return [Symptom("off target", misses, remedy)] * bool(misses) + leaning + others

    def _signal(self, name: str) -> Iterator[tuple[str, Array]]:
        """Yield the last value that each law which still drives has logged under a name."""
        assert self._last
        for driver in self._last.drivers:
            if samples := self._last.entries.signals.get(f"{driver.name}/{name}"):
                yield driver.name, np.array(samples[1][-1])

    def _stalls(self) -> Iterator[Symptom]:
        for name, is_stalled in self._signal(STALLED):
            if is_stalled.any():
                message = f"the last plan of '{name}' got no nearer to its goal"
                yield Symptom(
                    "no progress", message, "a longer horizon, or a goal that it can reach"
                )

    def _state(self) -> Dynamics:
        assert self._last
        return Dynamics(self._robot, *(part[-1].copy() for part in self._last.states[:4:2]))

    def _pose_misses(self) -> Iterator[_Miss]:
        instance = self._instance
        for name, target in self._signal(TARGET_POSE) if self._last else ():
            if frame := instance.pose_targets.get(f"{name}/{TARGET_POSE}"):
                pose, axes = self._state().pose(frame), instance.controllers[name].led_axes
                turn = pin.log3(rotation_of(target[3:]) @ pose.rotation.T)
                error = np.append(target[:3] - pose.position, turn) * axes
                yield _Miss(name, frame, *np.linalg.norm(error.reshape(2, 3), axis=1).tolist())

    def _of_frames(self) -> Iterator[str]:
        for miss in self._pose_misses():
            if miss.distance > _FAR or miss.angle > _TURNED_FAR:
                yield (
                    f"'{miss.frame}' ended {miss.distance:.3g} m and {miss.angle:.2g} rad from the "
                    f"target of '{miss.controller}'"
                )

    def _of_joints(self) -> Iterator[str]:
        robot, errors = self._robot, self._metrics.tracking.final_errors
        # A wheel is asked for a speed, and a caster for nothing.
        is_placed = (robot.servo_kp > 0) | (robot.servo_kd == 0)
        is_placed &= (robot.effort_limits > 0) | (not robot.floating)
        excess = errors * is_placed / (self._instance.settling_band + self._bending_to_ground)
        if excess.max(initial=0) > 1 and (excess := excess * ~self._is_gripping()).max() > 1:
            worst = excess.argmax()
            distance = f"{errors[worst]:.3g} {robot.units[worst]}"
            yield f"'{robot.joints[worst]}' ended {distance} from its reference"

    @property
    def _bending_to_ground(self) -> float:
        """Return the rad by which legs leave their posture, under a law that levels the base."""
        assert self._last
        ground, entries = self._instance.world.ground, self._instance.controllers
        types = {entries[each.name].type for each in self._last.drivers if each.name in entries}
        if not ground or "balance" not in types:
            return 0.0
        tilt = np.arccos(min(ground.placement.rotation[2, 2], 1))
        return _BENDING * float(tilt + _ROUGH * (ground.heights is not None))

    def _of_velocity(self) -> Iterator[str]:
        seconds = (self._metrics.steps - self._last_asked) * self._instance.clock.step_size
        travel = self._metrics.travel
        for name, twist in self._signal(VELOCITY):
            if travel and twist.shape == (6,) and seconds >= RECENT + _GETTING_UP_TO_SPEED:
                went, asked = travel.velocity(is_recent=True), twist[PLANAR]
                if (_sizes(went - asked) > np.maximum(_SLOW, _MISSED * _sizes(asked))).any():
                    yield (
                        f"'{name}' was asked for {asked.round(2).tolist()} (forward, left, turn), "
                        f"and ended at {(went.round(2) + 0.0).tolist()}"
                    )

    def _leaning(self) -> Iterator[Symptom]:
        assert self._last
        robot, steps = self._robot, self._metrics.steps - self._last_clear
        effort = self._last.states.effort[-1]
        is_held = (steps * self._instance.clock.step_size >= _LEANING_TIME) & (effort != 0)
        if not is_held.any():
            return
        state = self._state()
        q = robot.coordinates.positions(state.configuration)
        holding = 0 if robot.floating else state.gravity - state.passive
        load = (effort - holding) * np.where(q < self._stops[1], -1, 1)
        least = np.nan_to_num(_LEANING * robot.effort_limits, posinf=_LEAST_LEANING)
        for index in np.flatnonzero(is_held & (load > least) & (robot.lower < robot.upper)):
            yield Symptom(
                "on a stop",
                f"'{robot.joints[index]}' ended on its stop at {q[index]:.3g} {robot.units[index]},"
                f" and leans on it with {load[index]:.3g} {EFFORT_UNITS[robot.units[index]]}",
                "a target that the joints' stops allow, or another posture",
            )

    @cached_property
    def _contacts(self) -> list[tuple[str, str, bool, float]]:
        """Each link that ends pushed, what it touches, whether that can move, and the N."""
        assert self._last
        plant, last = self._instance.create_plant(), self._last.states
        plant.live.q[:], plant.live.object_q[:] = last.q[-1], last.object_q[-1]
        sizes = np.linalg.norm(last.report[-1, len(Figure) :].reshape(-1, 6)[:, :3], axis=1)
        forces = dict(zip(plant.contact_links, sizes.tolist(), strict=True))
        return [
            (
                own.link,
                other.label if other.owner is None else f"'{other.label}'",
                other.joint > 0,
                force,
            )
            for own, other, _ in plant.gaps(_TOUCHING, within_robot=False)
            if own.owner is self._robot and (force := forces.get(own.link))
        ]

    @property
    def _obstacle(self) -> str:
        """Say what a robot that is bolted down ends pressing on, if anything."""
        holds = self._is_gripping().any()
        pressed = [c for c in self._contacts if not ((c[2] and holds) or self._robot.floating)]
        if not pressed:
            return ""
        link, other, _, force = max(pressed, key=lambda each: each[3])
        return f"'{link}' presses on {other} with {force:.3g} N"

    def _is_gripping(self) -> Any:
        """A joint grips if it moves some of the links that touch a loose object, but not all."""
        robot = self._robot
        parent_joints = {
            robot.parent_joint(link)[0] for link, _, is_loose, _ in self._contacts if is_loose
        }
        moved = [
            sum(
                robot.model.getJointId(joint.name) in robot.model.supports[c] for c in parent_joints
            )
            for joint in (robot.coordinates.owners[dof] for dof in robot.coordinates.dofs)
        ]
        is_tied = np.array([bool(robot.ties_on(np.array([j]))) for j in range(len(moved))])
        return (len(parent_joints) > 1) & (
            np.less(moved, len(parent_joints)) & (np.greater(moved, 0) | is_tied)
        )


def _sizes(velocity: Array) -> Array:
    return np.array([np.hypot(*velocity[:2]), abs(velocity[2])])

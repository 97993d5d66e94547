"""The best of random plans, each of which corrects a law that holds the target."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from torquelab.control.optimal.regulator import Regulator
from torquelab.physics.model import Model
from torquelab.physics.options import PhysicsOptions
from torquelab.physics.plant import Plant
from torquelab.robot.dynamics import Dynamics
from torquelab.robot.robot import Robot
from torquelab.signals import Array, Command, Indices
from torquelab.world.pairs import Pairs
from torquelab.world.world import World

_NEAR = 0.2  # rad or m; once the target has gone further, it linearises again
_HOLDING_RANGE = 1.0  # rad or m; further off, the holding law would only fight a swing
_SERVO_TIME = 0.03  # s; kd over kp
_STOP_MARGIN, _STOP_WEIGHT = 0.1, 100.0  # of a range; on the way into that margin
_PROBES = 8  # poses at which it looks for gravity's greatest effort
_CORRECTION = 0.02  # rad or m; a correction is about what a servo gives for this error


_STEPS, _STEPS_PER_KNOT = 40, 4  # of a plan, which is constant over each knot
_DISTANCE_WEIGHT = 0.2  # of a radian, beside an error in energy of one peak gravity torque
_EFFORT_WEIGHT, _ARRIVAL_WEIGHT = 0.01, 0.3


class Outcome(NamedTuple):
    """Each has a row for each plan, and then a column for each step."""

    distance: Array  # from the target, summed over the joints, in rad or m
    energy_error: Array | float  # over gravity's greatest effort
    still_to_go: Array | float  # at the end, from 0 to 1
    first_efforts: Array


class Sampler:
    """A tree on a fixed base is held by a Regulator. Any other robot is held by its drives' PD.

    The best plan at the target is no correction at all. The cost is the distance to the target,
    plus, for a robot whose motors cannot simply lift it there, the error in energy.

    Attributes:
        strength: the size of a correction, for each joint; zero where it has no say.
    """

    def __init__(
        self,
        robot: Robot,
        owned: Indices,
        horizon: float,
        samples: int,
        period: float,
        bandwidth: float,
        target: Array,
    ) -> None:
        self._robot, self._owned, self._bandwidth = robot, owned, bandwidth
        self._horizon, self._samples, self._period, step = (
            horizon,
            samples,
            period,
            horizon / _STEPS,
        )
        self._plan = np.zeros((_STEPS // _STEPS_PER_KNOT, len(target)))
        self._hold_step, description = max(step, period), robot.description
        joints = tuple(replace(joint, delay=0) for joint in description.joints)
        ground = description.ground if robot.floating else None
        world = World(Robot(replace(description, joints=joints, sensors={})), ground=ground)
        model = Model(world, Pairs(world, False), PhysicsOptions(implicit_servos=True), step)
        state, is_own = robot.at(target), np.isin(np.arange(len(target)), owned)
        self._plant = Plant(model, state.configuration, state.velocity)
        self._is_tree = not (robot.floating or description.linkages or description.actuators)
        first = robot.coordinates.base_dofs
        inertia = state.mass_matrix.diagonal()[first:]
        turns = np.linspace(0, 2 * np.pi, _PROBES, endpoint=False)
        poses = ((target + turn).clip(robot.lower, robot.upper) for turn in turns)
        load = np.max([abs(robot.at(pose).gravity[first:]) for pose in poses], axis=0)
        self._weight = max(float(load.max()), 1e-9)
        self._swings = self._is_tree and bool(
            (load > robot.effort_limits)[is_own | (robot.effort_limits == 0)].any()
        )
        self._kp = bandwidth**2 * inertia + load / _NEAR
        if robot.floating:  # each joint may have to hold up the whole robot
            self._kp += (
                robot.mass * np.linalg.norm(description.gravity) * max(abs(state.com[2]), 0.5)
            )
        self._kp = self._kp * ~(is_own & self._is_tree)
        needed = self._kp * _CORRECTION if not self._is_tree else load + bandwidth**2 * inertia
        enough = np.where(np.isfinite(robot.effort_limits) & self._swings, np.inf, needed)
        self.strength = np.minimum(robot.effort_limits, enough) * is_own
        self._regulator: Regulator | None = None
        self.aim(target)

    def aim(self, target: Array) -> None:
        self._target, regulator = target, self._regulator
        if self._is_tree and not (regulator and abs(target - regulator.pose).max() <= _NEAR):
            self._regulator = Regulator(
                self._robot, self._owned, target, self._hold_step, self._bandwidth
            )

    def command(
        self, target: Array, start: Array, effort: Array, random: np.random.Generator
    ) -> Array | Command:
        """`start` is a row of q and v."""
        self.aim(target)
        plans = self._plans(random)
        path = self._predict(start, effort, (plans * self.strength).repeat(_STEPS_PER_KNOT, axis=1))
        running = _DISTANCE_WEIGHT * path.distance + path.energy_error
        costs = running.mean(axis=1) + _EFFORT_WEIGHT * abs(plans).mean(axis=(1, 2))
        best = int(np.nan_to_num(costs + _ARRIVAL_WEIGHT * path.still_to_go, nan=np.inf).argmin())
        self._plan, first = plans[best], path.first_efforts[best]
        return first if self._is_tree else self._servo(first)

    def _plans(self, random: np.random.Generator) -> Array:
        """Return them in shares of each motor's strength. The first is no correction."""
        knots = np.linspace(0, self._horizon, len(self._plan), endpoint=False)
        shifted = np.transpose(
            [np.interp(knots + self._period, knots, own) for own in self._plan.T]
        )
        spreads = np.geomspace(0.05, 4, self._samples)[:, None, None]
        plans = shifted + spreads * random.standard_normal((self._samples, *shifted.shape))
        plans[0], plans[1] = 0, shifted
        return np.array(plans.clip(-2, 2) * (self.strength > 0))

    def _predict(self, start: Array, effort: Array, corrections: Array) -> Outcome:
        """`corrections` has the shape (plans, steps, joints). The first plan always holds."""
        robot, plant, (runs, steps, _) = self._robot, self._plant, corrections.shape
        nq = robot.model.nq
        state = Dynamics(robot, start[:nq], start[nq:])
        plant.place(state.configuration, state.velocity, effort)
        motions = np.empty((runs, steps + 1, plant.layout.motion_width))
        motions[:, 0] = start
        servo = self._servo(0 * self._target) if self._kp.any() else Command(self._target)
        if self._regulator:
            efforts = self._roll_out_regulated(self._regulator, corrections, motions, servo)
        else:
            plant.rollout(with_efforts(servo, efforts := corrections), motions)
        q = robot.coordinates.positions(motions[..., :nq])
        errors = robot.difference(q[:, 1:], self._target)
        distance = abs(errors[..., self._owned if robot.floating else slice(None)]).sum(axis=2)
        margin = np.nan_to_num(_STOP_MARGIN * (robot.upper - robot.lower), posinf=0)
        clear = (
            np.minimum(robot.lower + margin, self._target),
            np.maximum(robot.upper - margin, self._target),
        )
        distance += _STOP_WEIGHT * abs(q[:, 1:] - q[:, 1:].clip(*clear)).sum(axis=2)
        if robot.floating:  # it is to stay where it is, and upright
            moved = np.linalg.norm(motions[:, 1:, :3] - motions[:, :1, :3], axis=2)
            distance += 10 * (moved + np.linalg.norm(motions[:, 1:, 3:5], axis=2))
        if not (self._swings and self._regulator):
            return Outcome(distance, 0.0, 0.0, efforts[:, 0])
        v = robot.coordinates.velocities(motions[..., nq:])
        damping = robot.passive.damping[robot.coordinates.dofs]
        work = (
            ((efforts - damping * v[:, 1:]) * (v[:, 1:] + v[:, :-1])).sum(axis=2)
            * plant.step_size
            / 2
        )
        excess = state.energy - robot.at(self._target).energy + work.cumsum(axis=1)
        last = np.concatenate((-errors[:, -1], v[:, -1]), axis=1)
        to_go = np.sqrt(
            ((last @ self._regulator.cost) * last).sum(axis=1) / self._regulator.cost.trace()
        )
        return Outcome(distance, abs(excess) / self._weight, to_go / (1 + to_go), efforts[:, 0])

    def _roll_out_regulated(
        self, regulator: Regulator, corrections: Array, motions: Array, servo: Command
    ) -> Array:
        """Fill in `motions` a step at a time, and return the efforts."""
        robot, coordinates, nq = self._robot, self._robot.coordinates, self._robot.model.nq
        efforts, pair = np.empty(corrections.shape), motions[:, :2].copy()
        holding = robot.at(self._target).inverse_dynamics(0 * self._target) * (self.strength > 0)
        lower, upper, count = robot.effort_lower, robot.effort_upper, len(holding)
        for step in range(corrections.shape[1]):
            error = robot.difference(coordinates.positions(pair[:, 0, :nq]), self._target)
            effort = holding + error @ regulator.gain[:, :count].T
            effort -= coordinates.velocities(pair[:, 0, nq:]) @ regulator.gain[:, count:].T
            effort = np.minimum(np.maximum(effort, lower), upper)
            if self._swings:
                effort[1:] *= abs(error[1:]).max(axis=1, keepdims=True) < _HOLDING_RANGE
            efforts[:, step] = effort = np.minimum(
                np.maximum(effort + corrections[:, step], lower), upper
            )
            self._plant.rollout(with_efforts(servo, effort[:, None]), pair, motions[:, step])
            pair[:, 0] = motions[:, step + 1] = pair[:, 1]
        return efforts

    def _servo(self, effort: Array) -> Command:
        return Command(effort, self._target.copy(), 0 * effort, self._kp, _SERVO_TIME * self._kp)


def with_efforts(servo: Command, efforts: Array) -> tuple[Array | None, ...]:
    """Return the parts of commands that have the same setpoints and gains."""
    rest = (None if p is None else np.broadcast_to(p, efforts.shape) for p in servo.parts[1:])
    return efforts, *rest

"""One step of a robot in free motion as next x = A x + B u, by central differences."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pinocchio as pin

from torquelab.physics.model import Model
from torquelab.physics.options import PhysicsOptions
from torquelab.physics.plant import Plant
from torquelab.robot.actuator import UNLIMITED
from torquelab.robot.description import Joint
from torquelab.robot.dynamics import Dynamics
from torquelab.robot.joint_edits import with_effort_range
from torquelab.robot.robot import Robot
from torquelab.signals import Array, Command
from torquelab.world.pairs import Pairs
from torquelab.world.world import World

NUDGE = 1e-6


def jacobian(function: Callable[[Array], Array], point: Array, nudge: float = NUDGE) -> Array:
    steps = nudge * np.eye(len(point))
    return np.column_stack([function(point + s) - function(point - s) for s in steps]) / (2 * nudge)


def unconstrained(robot: Robot, options: PhysicsOptions, step: float) -> Model:
    """Return the robot alone, with no stops, shapes, dry friction, play, limits or delays."""
    joints = map(_smooth, robot.description.joints)
    links = {name: replace(link, collisions=()) for name, link in robot.description.links.items()}
    bare = replace(robot.description, sensors={}, latches=(), suckers=())
    free = Robot(replace(bare, joints=tuple(joints), links=links))
    free.workspace = robot.workspace  # the same tree, and gigabytes if it is a long one
    world = World(free)
    return Model(world, Pairs(world), options, step)


def _smooth(joint: Joint) -> Joint:
    joint = with_effort_range(joint, UNLIMITED) if any(joint.effort_range) else joint
    drive = (
        replace(
            actuator,
            position_range=UNLIMITED,
            velocity_range=UNLIMITED,
            setpoint_range=UNLIMITED,
            no_load_speed=math.inf,
            setpoint_lag=0,
            slew_rate=math.inf,
        )
        for actuator in joint.drive
    )
    return replace(
        joint,
        lower=-math.inf,
        upper=math.inf,
        swing=math.inf,
        friction=0,
        efficiency=1,
        mimic=joint.mimic and replace(joint.mimic, play=0),
        total_range=UNLIMITED,
        delay=0,
        drive=tuple(drive),
    )


class Linearization:
    """x is the motion away from a state, the velocities, and the drives' efforts, which may lag.

    The first two have six entries for a floating base, and then the joints. u is the demand.

    Attributes:
        point, effort: the x and u at which it is taken.
    """

    def __init__(self, model: Model, state: Dynamics, effort: Array | None = None) -> None:
        """`model` is from `unconstrained`. By default, the effort leaves no acceleration."""
        self.robot = robot = model.world.robot
        self.plant = Plant(model, state.configuration, state.velocity)
        self._q, velocity = state.configuration, robot.coordinates.independent(state.velocity)
        self._count = len(velocity)
        if effort is None:
            effort = state.inverse_dynamics(0 * velocity)[robot.coordinates.base_dofs :]
        self.effort = effort
        self.point = np.concatenate((0 * velocity, velocity, effort))

    def matrices(self, command: Callable[[Array], Command] = Command) -> tuple[Array, Array]:
        """Return A and B. `command` makes what the drives get from u."""
        size = len(self.point)

        def next_state(x_and_u: Array) -> Array:
            self.place(x_and_u[:size])
            self.plant.step(command(x_and_u[size:]))
            live, independent = self.plant.live, self.robot.coordinates.independent
            motion = pin.difference(self.robot.model, self._q, live.q)
            return np.concatenate((independent(motion), independent(live.v), live.effort))

        slopes = jacobian(next_state, np.append(self.point, self.effort))
        return slopes[:, :size], slopes[:, size:]

    def without_lag(self) -> tuple[Array, Array]:
        """Return A and B with no efforts in x, but for those of drives that lag."""
        lags = np.flatnonzero(self.robot.by_joint(lambda joint: joint.lag))
        kept = np.append(np.arange(2 * self._count), 2 * self._count + lags)
        a, b = self.matrices()
        return a[np.ix_(kept, kept)], b[kept]

    def place(self, x: Array) -> None:
        count, spread = self._count, self.robot.coordinates.spread
        q = pin.integrate(self.robot.model, self._q, spread(x[:count]))
        self.plant.place(q, spread(x[count : 2 * count]), x[2 * count :])

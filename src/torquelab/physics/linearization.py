"""One step of a robot as next x = A x + B u, on a model without what would hide its response."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from torquelab.errors import DivergenceError
from torquelab.physics.model import Model
from torquelab.physics.options import PhysicsOptions
from torquelab.physics.plant import Plant
from torquelab.physics.tangent import Tangent
from torquelab.robot.actuator import UNLIMITED
from torquelab.robot.description import Joint
from torquelab.robot.dynamics import Dynamics
from torquelab.robot.joint_edits import with_effort_range
from torquelab.robot.robot import Robot
from torquelab.signals import Array, Command
from torquelab.world.objects import Objects
from torquelab.world.pairs import Pairs
from torquelab.world.world import World

NUDGE = 1e-6

_TOUCHING = 1e-4  # m
_BALANCING_STEPS = 8


def slope(function: Callable[[Array], Array], at: Array, way: Array, nudge: float = NUDGE) -> Array:
    """Return a function's derivative along a direction, by central differences."""
    return (function(at + nudge * way) - function(at - nudge * way)) / (2 * nudge)


def jacobian(function: Callable[[Array], Array], point: Array) -> Array:
    return np.column_stack([slope(function, point, way) for way in np.eye(len(point))])


def smoothed(
    robot: Robot,
    options: PhysicsOptions,
    step: float,
    scene: Pairs | None = None,
    objects: Objects | None = None,
    changed: Callable[[Joint], Joint] = lambda joint: joint,
) -> Model:
    """Return a model with no dry friction, play, limits or delays, and with stops only in loops.

    Args:
        scene: the Pairs of its world. Without them it is alone, with no shapes and no sensors.
        objects: some of that world. The robot then meets those and the ground, and not itself.
        changed: gives each joint as it is to be, besides.
    """
    description = replace(robot.description, latches=(), suckers=())
    tied = {*robot.joints} - {*robot.untied_joints}
    joints = tuple(
        changed(replace(_smooth(j), lower=j.lower, upper=j.upper) if j.name in tied else _smooth(j))
        for j in description.joints
    )
    if not scene:
        links = {name: replace(link, collisions=()) for name, link in description.links.items()}
        description = replace(description, links=links, sensors={})
    if objects or not scene:  # one that leads to an object may have lost its other end
        own = {*description.links, *(joint.name for joint in joints)}
        ties = (
            t for t in description.linkages if all(getattr(p, "link", p) in own for p in t.parts())
        )
        description = replace(description, linkages=tuple(ties))
    twin = Robot(replace(description, joints=joints))
    twin.workspace = robot.workspace  # the same tree, and gigabytes if it is a long one
    if not scene:
        return Model(world := World(twin), Pairs(world), options, step)
    whole = scene.world
    world = World(twin, objects or whole.objects, whole.ground, whole.ground_rules)
    return Model(world, scene.of_twin(world, meets_itself=objects is None), options, step)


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
    """x is the change of q and of v, the drives' efforts, which may lag, and the sensor data.

    The first two have six entries for a floating base, then the joints, and then the objects. u is
    the demand.

    Attributes:
        point, effort: the x and u at which it is taken.
    """

    def __init__(self, plant: Plant, effort: Array) -> None:
        """It is taken at the plant's q and v, and goes on using that plant."""
        self.plant, self.effort, self.tangent = plant, effort, Tangent(plant.world)
        self._motion = np.frombuffer(plant.row)[: plant.layout.motion_width]
        self._ends = np.cumsum([2 * self.tangent.size, len(effort)])
        self.point = np.concatenate((np.zeros(self._ends[0]), effort, plant.state.sensor_data))

    @classmethod
    def at(cls, model: Model, state: Dynamics, effort: Array | None = None) -> "Linearization":
        """By default, the effort is the one that leaves the least acceleration."""
        robot, plant = model.world.robot, Plant(model, state.configuration, state.velocity)
        if effort is not None:
            return cls(plant, effort)
        at_rest = 0 * robot.coordinates.independent(state.velocity)
        linear = cls(plant, state.inverse_dynamics(at_rest)[robot.coordinates.base_dofs :])
        if robot.description.linkages or robot.description.actuators or plant.gaps(_TOUCHING):
            linear._balance()
        return linear

    def matrices(self, command: Command | None = None) -> tuple[Array, Array]:
        """Return A and B under a command, which is by default its effort alone."""
        self.place(self.point)
        parts = tuple(
            None if p is None else p[None] for p in (command or Command(self.effort)).parts
        )
        slopes = self.plant.jacobians(parts, has_efforts=True, has_sensor_data=True)[0]
        if not np.isfinite(slopes).all():
            raise DivergenceError("a step from there runs away")
        return slopes[:, : len(self.point)], slopes[:, len(self.point) :]

    def without_lag(self) -> tuple[Array, Array]:
        """Return A and B with no sensor data in x, and no efforts but those of drives that lag."""
        lags = np.flatnonzero(self.plant.robot.by_joint(lambda joint: joint.lag))
        kept, (a, b) = np.append(np.arange(self._ends[0]), self._ends[0] + lags), self.matrices()
        return a[np.ix_(kept, kept)], b[kept]

    def place(self, x: Array) -> None:
        plant, (first, second) = self.plant, self._ends
        change, efforts, sensor_data = x[:first], x[first:second], x[second:]
        motion, columns = self.tangent.moved(self._motion, change), plant.layout.columns
        q, object_q, v, object_v = (motion[part] for part in columns[:4])
        plant.place(q, v, efforts, (object_q, object_v))
        if len(sensor_data):
            plant.live.sensor_data[:] = sensor_data
            plant.keep_row()

    def _balance(self) -> None:
        """Newton's method, since contacts and loops carry a part of the weight."""
        size, motors = self.tangent.size, np.flatnonzero(self.plant.robot.effort_limits)
        self.effort = self.effort * (self.plant.robot.effort_limits > 0)
        for _ in range(_BALANCING_STEPS):
            self.point[self._ends[0] : self._ends[1]] = self.effort
            b = self.matrices()[1][size : 2 * size, motors]
            after = np.concatenate(self.plant.attempt(Command(self.effort))[:4])
            gained = self.tangent.between(self._motion, after)[size:]
            self.effort[motors] -= np.linalg.lstsq(b, gained, rcond=1e-4)[0]

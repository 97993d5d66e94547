"""Where some laws bring a robot to rest, if that is not at the reference's pose."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from torquelab.errors import ControllerError, DivergenceError
from torquelab.physics.model import Model
from torquelab.physics.plant import Plant
from torquelab.scenario.entries import Entry
from torquelab.scenario.instance import RobotInstance
from torquelab.sensors.options import Biases
from torquelab.sensors.sensors import Sensors
from torquelab.signals import Array
from torquelab.simulation.host import Host
from torquelab.simulation.notes import Activation
from torquelab.simulation.shares import Share, merged

_LONGEST_WAIT, _STILL_TIME = 4.0, 0.1  # s
_STILL = 0.01  # rad/s or m/s
_DAMPING = 20.0  # 1/s
_STEADY = 1e-3  # of the demand, in a tick
# The inertia that is added, in multiples of each joint's own, and the steps for which a tick holds.
_ATTEMPTS = ((0.0, 1), (10.0, 3), (300.0, 15))
_STICKY = 10.0


def exact_sensors(instance: RobotInstance, plant: Plant) -> Sensors:
    exact = replace(instance.options.sensors, noise=False, bias=Biases(), resolution=None)
    return Sensors(plant, exact, 0, instance.clock)


def settled(
    instance: RobotInstance, model: Model, entries: Sequence[Entry], until: float
) -> Plant | None:
    """Run the laws up to a time, and then with their clock stopped until all is still.

    They may be unstable, which is what is to be judged. So they run with no delay, on a robot
    with more damping, and then with more inertia and slower integrals. None of that moves its rest.
    """
    robot = model.world.robot
    inertias = robot.at(instance.initial_positions).mass_matrix.diagonal()
    for share, hold in _ATTEMPTS:
        plant = Plant(model, instance.initial_q, instance.initial_v)
        heavier = {
            "robot.joints.*.armature": [robot.by_joint(lambda j: j.armature) + share * inertias],
            "robot.joints.*.damping": [
                robot.by_joint(lambda j: j.damping) + _DAMPING * (1 + share) ** 0.5 * inertias
            ],
        }
        plant.parameters = plant.parameter_rows(heavier, 1)[0]
        try:
            if _comes_to_rest(instance, plant, entries, until, hold):
                plant.parameters = _sticky(plant)
                return plant
        except (ControllerError, DivergenceError):
            continue
    return None


def _sticky(plant: Plant) -> Array:
    """What slid to rest is at the very edge of its friction, where it has no derivatives."""
    row, part = (
        plant.parameter_rows({}, 1)[0] * np.nan,
        plant.model.native.parameter_layout()["surface_friction"],
    )
    row[part] = [_STICKY * (geom.shape.surface.friction != 0) for geom in plant.world.geoms]
    return np.array(row)


def _comes_to_rest(
    instance: RobotInstance, plant: Plant, entries: Sequence[Entry], until: float, hold: int
) -> bool:
    clock, sensors, robot = instance.clock, exact_sensors(instance, plant), plant.robot
    hosts = [
        (Share.of(robot, each.owned), Host(replace(each, settings={**each.settings, "rate": None})))
        for each in entries
    ]
    moved, last = clock.steps(until), clock.steps(until + _LONGEST_WAIT)
    for step in range(0, last, hold):
        sensors.remember(plant.row)
        seen = sensors.observe(0, min(step / clock.rate, until))
        parts = ((share, host.answer(Activation(), seen)) for share, host in hosts)
        before = plant.state.demand
        plant.step(merged(parts, len(robot.joints)), hold)
        is_steady = abs(plant.live.demand - before).max() <= _STEADY * (1 + abs(before).max())
        if not is_steady or abs(np.append(plant.live.v, plant.live.object_v)).max() > _STILL:
            moved = max(moved, step)
        if step > moved + _STILL_TIME * clock.rate:
            return True
    return False

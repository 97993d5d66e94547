"""What there is to draw of one instant."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from torquelab.physics.model import Push
from torquelab.physics.plant import Plant
from torquelab.physics.state import Row
from torquelab.scenario.events import JOINER
from torquelab.signals import Array
from torquelab.simulation.log import Driver
from torquelab.simulation.simulation import Simulation

_POSE_SIZE = 7


@dataclass(frozen=True)
class Moment:
    nanoseconds: int
    step: int
    controller: str
    q: Array  # the robots' models'
    object_q: Array
    contacts: dict[str, Array]  # in world axes, about each link's origin
    pushes: tuple[Push, ...]
    reference: Array  # where each joint should be, or NaN if no law follows that
    poses: dict[str, Array]  # the signals that may be a position and a quaternion


def moment_of(
    plant: Plant,
    state: Row,
    nanoseconds: int,
    step: int,
    drivers: tuple[Driver, ...],
    pushes: tuple[Push, ...],
    signals: Mapping[str, Any],
) -> Moment:
    world, time = plant.world, np.array([step * plant.step_size])
    reference = np.full(len(world.joints), np.nan)
    for driver in (driver for driver in drivers if driver.is_scored):
        reference[world.in_joints[driver.robot]][driver.owned] = driver.reference.positions(time)[
            0, driver.owned
        ]
    return Moment(
        nanoseconds,
        step,
        JOINER.join(driver.name for driver in drivers),
        state.q,
        state.object_q,
        plant.wrenches(state),
        pushes,
        reference,
        {
            name: np.array(value)
            for name, value in signals.items()
            if np.shape(value) == (_POSE_SIZE,) and np.isfinite(value).all()
        },
    )


def current_moment(simulation: Simulation) -> Moment:
    plant, nanoseconds = simulation.plant, simulation.clock.nanoseconds(simulation.stamp)
    drivers, signals = simulation.schedule.drivers, simulation.log.latest_signals()
    return moment_of(
        plant, plant.state, nanoseconds, simulation.step, drivers, tuple(plant.pushes), signals
    )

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
from torquelab.simulation.log import Driver, targets_of
from torquelab.simulation.simulation import Simulation

_POSE_SIZE = 7


@dataclass(frozen=True)
class Moment:
    nanoseconds: int
    step: int
    controller: str
    q: Array  # the model's
    object_q: Array
    contacts: dict[str, Array]  # in world axes, about each link's origin
    pushes: tuple[Push, ...]
    reference: Array | None  # where the joints should be, if a law follows that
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
    positions = plant.robot.coordinates.positions(state.q)
    targets, is_scored = targets_of(drivers, np.array([step * plant.step_size]), len(positions))
    return Moment(
        nanoseconds,
        step,
        JOINER.join(driver.name for driver in drivers),
        state.q,
        state.object_q,
        plant.wrenches(state),
        pushes,
        np.where(is_scored, targets[0], positions) if is_scored.any() else None,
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

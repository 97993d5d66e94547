"""One command for the plant, from those of controllers that each own some of its joints."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from torquelab.robot.robot import Robot
from torquelab.signals import Command, Indices


class Share(NamedTuple):
    """A controller's joints, among its robot's and among the plant's."""

    robot: Robot
    owned: Any
    places: Any

    @classmethod
    def of(cls, robot: Robot, owned: Indices, first: int = 0) -> "Share":
        if len(owned) == len(robot.joints):  # a slice is far quicker
            return cls(robot, slice(None), slice(first, first + len(owned)))
        return cls(robot, owned, first + owned)


def merged(parts: Iterable[tuple[Share, Command]], joints: int) -> Command:
    """A joint that nobody owns gets no effort."""
    efforts, servos = np.zeros(joints), None
    for (robot, owned, places), command in parts:
        _, position, velocity, kp, kd = command.parts
        efforts[places] = command.effort[owned]
        if position is None and velocity is None:
            continue
        if kp is None and position is not None:
            kp = robot.servo_kp
        servos = np.zeros((4, joints)) if servos is None else servos
        for row, part in zip(
            servos, (position, velocity, kp, robot.servo_kd if kd is None else kd), strict=True
        ):
            if part is not None:
                row[places] = part[owned]
    return Command(efforts) if servos is None else Command(efforts, *servos)

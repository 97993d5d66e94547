"""states.csv: the true state and the sensors' readings, a row for each step."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from torquelab.physics.state import Figure
from torquelab.robot.dynamics import Dynamics
from torquelab.scenario.scenario import Scenario
from torquelab.sensors.sensors import Readings, Sensors
from torquelab.signals import Array
from torquelab.simulation.log import Block

_POSE = ("x", "y", "z", "qx", "qy", "qz", "qw")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a user's name as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def from_text(cell: str) -> str:
    return cell.removeprefix("'")


class TableWriter:
    def __init__(self, scenario: Scenario, sensors: Sensors, path: Path) -> None:
        self._scenario = scenario
        self._sensors = [sensor for sensor in sensors.all if sensor.is_tabled and sensor.channels]
        self._file = path.open("x", newline="", encoding="utf-8")
        self._writer = csv.writer(self._file, lineterminator="\n")
        self._has_header = False

    def add(self, block: Block, readings: list[Readings]) -> None:
        columns = self._columns(block)
        for sensor in self._sensors:
            names = (name for channel in sensor.channels for name in channel.columns)
            values = np.array([measured.of(sensor) for measured in readings])
            columns.update(zip(names, values.T, strict=True))
        if not self._has_header:
            self._has_header = True
            self._writer.writerow(map(as_text, columns))
        self._writer.writerows(np.column_stack(list(columns.values())).tolist())
        self._file.flush()

    def close(self) -> None:
        self._file.close()

    def _columns(self, block: Block) -> dict[str, Array]:
        scenario, robot = self._scenario, self._scenario.robot
        rows = np.arange(len(block))
        q, object_q, v, object_v, _, _, effort, report, *_ = block.states
        world = scenario.world
        columns: dict[str, Array] = {"time": (block.first_stamp + rows) / scenario.clock.rate}

        def add(subject: str, parts: Iterable[str], values: Array) -> None:
            columns.update(zip((f"{subject}/{part}" for part in parts), values.T, strict=True))

        targets = scenario.reference.positions((block.first_step + rows) / scenario.clock.rate)
        positions = robot.coordinates.positions(q)
        measures = positions, robot.coordinates.velocities(v), effort, targets
        for joint, values in zip(robot.joints, np.stack(measures).T, strict=True):
            add(joint, ("position", "velocity", "effort", "reference"), values)
        for ball in robot.coordinates.balls:  # their errors are no mere differences
            errors = robot.difference(positions, targets)[:, ball]
            columns.update(zip((f"{j}/error" for j in robot.joints[ball]), errors.T, strict=True))
        states = [Dynamics(robot, *state) for state in zip(q, v, strict=True)]
        poses = [state.poses(scenario.frames) for state in states]
        for frame in scenario.frames:
            add(
                frame,
                _POSE,
                np.array([[*pose[frame].position, *pose[frame].quaternion] for pose in poses]),
            )
        if robot.floating:
            add(
                "base",
                (*_POSE, "vx", "vy", "vz", "wx", "wy", "wz"),
                np.hstack((q[:, :7], v[:, :6])),
            )
        for each in world.objects.moving:
            add(each.name, _POSE, world.objects.poses(each.name, object_q, object_v))
            positions = each.mechanism.coordinates.positions(
                object_q[:, world.objects.in_q[each.name]]
            )
            add(each.name, (f"{joint}/q" for joint in each.mechanism.joints), positions)
        for index, link in enumerate(world.contact_links):
            first = len(Figure) + 6 * index
            force = "contact_force" if link in robot.description.sensors else "force"
            add(link, (f"{force}_{axis}" for axis in "xyz"), report[:, first : first + 3])
        add("solver", (figure.name.lower() for figure in Figure), report[:, : len(Figure)])
        columns["energy"] = np.array(
            [sum(world.energy(*row)) for row in zip(*block.states[:4], strict=True)]
        )
        return columns

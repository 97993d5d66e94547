"""states.csv: the true state and the sensors' readings, a row for each step."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from torquelab.physics.state import Figure
from torquelab.robot.dynamics import along
from torquelab.scenario.instance import RobotInstance
from torquelab.scenario.scenario import Scenario
from torquelab.sensors.sensors import Sensors
from torquelab.signals import Array
from torquelab.simulation.log import Block
from torquelab.world.world import prefix_of

_POSE = ("x", "y", "z", "qx", "qy", "qz", "qw")


class Table:
    """Turns blocks into rows.

    A signal goes in the row of the state that it was worked out from, and that is known only once
    the next step is taken. So each block's last row waits for the next block.
    """

    def __init__(self, scenario: Scenario, rigs: dict[str, Sensors]) -> None:
        self._scenario = scenario
        self._sensed = [  # a robot, a part of its readings, and their columns
            (
                robot,
                part,
                [prefix_of(robot) + n for channel in sensor.channels for n in channel.columns],
            )
            for robot, sensors in rigs.items()
            for sensor, part in sensors.parts.items()
            if sensor.is_tabled and sensor.channels
        ]
        self.names: list[str] = []
        self._signals: dict[tuple[str, int], int] = {}  # by name and size: the first column
        self._waiting = np.empty((0, 0))

    def add(self, block: Block, readings: dict[str, Array]) -> Array:
        """Return the rows that are now whole. They have more columns after a new signal."""
        columns = self._columns(block)
        for robot, part, names in self._sensed:
            columns.update(zip(names, readings[robot][:, part].T, strict=True))
        self.names = self.names or list(columns)
        signals = [(self._place(name, held), held) for name, held in block.signals.items()]
        rows = np.full((len(block) + 1, len(self.names)), np.nan)
        rows[1:, : len(columns)] = np.array(list(columns.values())).T
        if len(self._waiting):
            rows[0, : len(columns)] = self._waiting[0, : len(columns)]
        for first, held in signals:
            values = held.reshape(len(block), -1)
            rows[:, first : first + values.shape[1]] = np.vstack((values, values[-1]))
        start, self._waiting = 1 - len(self._waiting), rows[-1:]
        return rows[start:-1]

    def finish(self) -> Array:
        """Return the last row."""
        return self._waiting

    def _place(self, name: str, held: Array) -> int:
        if (key := (name, held[0].size)) not in self._signals:
            self._signals[key] = len(self.names)
            ends = [f"/{index}" for index in range(key[1])] if held.ndim > 1 else [""]
            while name + ends[0] in self.names:  # a controller may bear the name of a link
                name = name.replace("/", "/signals/", 1)
            self.names += [name + end for end in ends]
        return self._signals[key]

    def _columns(self, block: Block) -> dict[str, Array]:
        world, rows = self._scenario.world, np.arange(len(block))
        object_q, object_v = block.states.object_q, block.states.object_v
        columns = _Columns({"time": (block.first_stamp + rows) / self._scenario.clock.rate})
        energies = world.objects.energies(object_q, object_v, world.gravity)
        for name, instance in self._scenario.robots.items():
            energies = _add_robot(columns, prefix_of(name), instance, block.of(name)) + energies
        for each in world.objects.moving:
            columns.add(each.name, _POSE, world.objects.poses(each.name, object_q))
            positions = each.mechanism.coordinates.positions(
                object_q[:, world.objects.in_q[each.name]]
            )
            columns.add(each.name, (f"{joint}/q" for joint in each.mechanism.joints), positions)
        report = block.states.report
        for index, name in enumerate(world.contact_links):
            first, (robot, link) = len(Figure) + 6 * index, world.locate(name)
            force = "contact_force" if link in robot.description.sensors else "force"
            columns.add(name, (f"{force}_{axis}" for axis in "xyz"), report[:, first : first + 3])
        columns.add("solver", (figure.name.lower() for figure in Figure), report[:, : len(Figure)])
        columns["energy"] = energies.sum(axis=1)
        return columns


class _Columns(dict[str, Array]):
    def add(self, subject: str, parts: Iterable[str], values: Array) -> None:
        self.update(zip((f"{subject}/{part}" for part in parts), values.T, strict=True))


def _add_robot(columns: _Columns, prefix: str, instance: RobotInstance, block: Block) -> Array:
    """Return its kinetic and potential energy at each state."""
    robot, (q, _, v, _, _, demand, effort, *_) = instance.robot, block.states
    joints = [prefix + joint for joint in robot.joints]
    targets, is_scored = block.targets(
        (block.first_step + np.arange(len(block))) / instance.clock.rate
    )
    targets = np.where(is_scored, targets, np.nan)
    positions = robot.coordinates.positions(q)
    measures = positions, robot.coordinates.velocities(v), effort, targets
    for joint, values in zip(joints, np.stack(measures).T, strict=True):
        columns.add(joint, ("position", "velocity", "effort", "reference"), values)
    if block.entries.readings:  # the effort is then the robot's own word
        commands = demand.clip(robot.effort_lower, robot.effort_upper).T
        columns.update(zip((f"{joint}/command" for joint in joints), commands, strict=True))
    for ball in robot.coordinates.balls:  # their errors are no mere differences
        errors = robot.difference(positions, targets)[:, ball]
        columns.update(zip((f"{joint}/error" for joint in joints[ball]), errors.T, strict=True))
    energies, poses = along(robot, q, v, instance.frames)
    for index, frame in enumerate(instance.frames):
        columns.add(prefix + frame, _POSE, poses[:, index])
    if instance.tool in instance.frames and not robot.floating:
        places = _tool_places(instance, np.where(is_scored, targets, positions), is_scored.any())
        columns.add(prefix + instance.tool, (f"reference_{axis}" for axis in "xyz"), places)
    if robot.floating:
        parts = *_POSE, "vx", "vy", "vz", "wx", "wy", "wz"
        columns.add(f"{prefix}base", parts, np.hstack((q[:, :7], v[:, :6])))
    return energies


def _tool_places(instance: RobotInstance, targets: Array, is_scored: Any) -> Array:
    """Return where rows of joint positions put the tool."""
    robot, count = instance.robot, len(targets)
    if not is_scored:
        return np.full((count, 3), np.nan)
    rows = targets[:1] if (targets == targets[0]).all() else targets
    q = np.array([robot.coordinates.configuration(row, None) for row in rows])
    return np.broadcast_to(along(robot, q, None, [instance.tool])[1][:, 0, :3], (count, 3))


def readings_of(block: Block, rigs: dict[str, Sensors]) -> dict[str, Array]:
    """Return a row of each robot's packed readings for each state. A real one brings them."""
    if block.entries.readings:
        return {"": np.array(block.entries.readings)}
    return {name: sensors.read_all(block.rows, block.first_step) for name, sensors in rigs.items()}

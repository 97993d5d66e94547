"""What a run leaves behind, handed on in blocks so that memory stays flat."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from torquelab.control.motion.spline import Reference
from torquelab.physics.model import Push
from torquelab.physics.state import Layout, Row
from torquelab.scenario.events import JOINER
from torquelab.signals import Array, Command, Indices
from torquelab.simulation.notes import Signals

BLOCK_STEPS = 250  # or a multiple, where nothing waits for the block

Answers = tuple[list[int], list[bytes]]  # the stamps answered, and each command's parts in a row
EFFORTS_ALONE = True, False, False, False, False  # which of its parts a command has
Samples = tuple[list[int], list[Any]]  # stamps, and values; the first is what held before


class Driver(NamedTuple):
    name: str
    owned: Indices
    reference: Reference
    is_scored: bool
    robot: str = ""


@dataclass
class LogEntries:
    """All that a Block holds besides the states.

    Attributes:
        commands: by controller, and by which parts they have.
        signals: by CONTROLLER/name.
        events: each as a scenario writes it, and whether it came from outside.
        playback: for each controller that could not be run again as it is, rows of its playback.
        guests: the keys of controllers that joined from another scenario, by name.
        readings: of a real robot's sensors, packed, for each state.
        messages: of other topics that are recorded too: the topic, its type, a stamp and the bytes.
    """

    commands: dict[tuple[str, tuple[bool, ...]], Answers] = field(default_factory=dict)
    signals: dict[str, Samples] = field(default_factory=dict)
    events: list[tuple[dict[str, Any], bool]] = field(default_factory=list)
    playback: dict[str, list[list[Any]]] = field(default_factory=dict)
    guests: dict[str, dict[str, Any]] = field(default_factory=dict)
    readings: list[Array] = field(default_factory=list)
    messages: list[tuple[str, str, int, bytes]] = field(default_factory=list)


@dataclass(frozen=True)
class Block:
    """Consecutive states, all under the same controllers, references and pushes."""

    first_step: int  # since the start or the last reset
    first_stamp: int  # in steps too, but it never goes back
    drivers: tuple[Driver, ...]
    pushes: tuple[Push, ...]
    rows: Array  # one for each step
    layout: Layout
    entries: LogEntries

    def __len__(self) -> int:
        return len(self.rows)

    def __getstate__(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in self.__dataclass_fields__}

    @property
    def controller(self) -> str:
        return JOINER.join(driver.name for driver in self.drivers)

    @cached_property
    def states(self) -> Row:
        """Each part has a row for each step."""
        return self.layout.views(self.rows)

    @cached_property
    def by_robot(self) -> dict[str, "Block"]:
        """What each robot's own Block would be, with its names as it knows them."""
        entries = {name: LogEntries() for name in self.layout.robots}
        drivers: dict[str, list[Driver]] = {name: [] for name in entries}
        for (name, parts), answers in self.entries.commands.items() if entries else ():
            robot, _, own = name.partition("/")
            entries[robot].commands[own, parts] = answers
        for name, samples in self.entries.signals.items() if entries else ():
            robot, _, own = name.partition("/")
            entries[robot].signals[own] = samples
        for driver in self.drivers if entries else ():
            drivers[driver.robot].append(driver._replace(name=driver.name.partition("/")[2]))
        return {
            name: replace(self, drivers=tuple(drivers[name]), layout=layout, entries=entries[name])
            for name, layout in self.layout.robots.items()
        }

    def of(self, robot: str) -> "Block":
        return self.by_robot[robot] if robot else self

    @cached_property
    def windows(self) -> list[slice]:
        """The rows of each BLOCK_STEPS steps. What is sampled is sampled once in each."""
        cuts = range(BLOCK_STEPS + (self.first_step == 0), len(self), BLOCK_STEPS)
        return [slice(*ends) for ends in pairwise((0, *cuts, len(self)))]

    @cached_property
    def has_hits(self) -> bool:
        """Whether any of the robot's links pushed another."""
        return bool(np.count_nonzero(self.states.hits != 0))

    @cached_property
    def signals(self) -> dict[str, Array]:
        """The value of each in the step that ended at each state, or NaN before it had one."""
        stamps = np.arange(self.first_stamp, self.first_stamp + len(self))
        return {
            name: np.array(values, float)[np.searchsorted(logged, stamps) - 1]
            for name, (logged, values) in self.entries.signals.items()
        }

    def added_to(self, total: Any, values: NDArray[Any]) -> Any:
        """Return a total plus some rows, in an order that the length of blocks doesn't change."""
        for part in np.add.reduceat(values, [window.start for window in self.windows]):
            total = total + part
        return total

    def targets(self, times: Array) -> tuple[Array, NDArray[np.bool_]]:
        """Return a row of the references' positions for each time, and which are to be followed."""
        return targets_of(self.drivers, times, self.states.effort.shape[1])


def targets_of(
    drivers: tuple[Driver, ...], times: Array, joints: int
) -> tuple[Array, NDArray[np.bool_]]:
    if len(drivers) == 1 and len(drivers[0].owned) == joints:
        return drivers[0].reference.positions(times), np.full(joints, drivers[0].is_scored)
    targets, is_scored = np.zeros((len(times), joints)), np.zeros(joints, dtype=bool)
    for driver in drivers:
        targets[:, driver.owned] = driver.reference.positions(times)[:, driver.owned]
        is_scored[driver.owned] = driver.is_scored
    return targets, is_scored


class Log:
    def __init__(self, layout: Layout, block_steps: int) -> None:
        self.stamp_offset = 0  # a state's stamp is this plus its step
        self.block_end = self._block_steps = block_steps
        self.listeners: list[Callable[[Block], None]] = []
        self.is_recorded = False  # only files need the commands and the playback
        self.rows: list[bytes] = []  # each of one state or more
        self.entries = LogEntries()
        self.is_open = False  # until then, blocks wait for whoever is about to listen
        self._waiting: list[Block] = []
        self._layout = layout

    @property
    def is_heard(self) -> bool:
        return bool(self.listeners) or not self.is_open

    def start_block(self, step: int) -> None:
        self.block_end = step + self._block_steps

    def add_command(self, controller: str, step: int, command: Command) -> None:
        has = tuple([part is not None for part in command.parts])
        data = b"".join([part.tobytes() for part in command.parts if part is not None])
        self.add_commands(controller, step, [data], has)

    def add_commands(
        self, controller: str, step: int, packed: list[bytes], has: tuple[bool, ...] = EFFORTS_ALONE
    ) -> None:
        """They answer the steps from `step` on."""
        stamps, known = self.entries.commands.setdefault((controller, has), ([], []))
        stamps += range(first := self.stamp_offset + step, first + len(packed))
        known += packed

    def add_signals(self, controller: str, step: int, signals: Signals) -> None:
        known, stamp = self.entries.signals, self.stamp_offset + step
        for name, value in signals.items():
            if (samples := known.get(key := f"{controller}/{name}")) is None:
                samples = known[key] = [-2], [(np.nan * np.array(value)).tolist()]
            first = samples[1][0]
            if type(value) is float or (type(first) is list and len(first) == len(value)):  # type: ignore[arg-type]
                samples[0].append(stamp)
                samples[1].append(value)

    def latest_signals(self) -> Signals:
        return {name: values[-1] for name, (_, values) in self.entries.signals.items()}

    def end_signals(self, controller: str) -> None:
        known = self.entries.signals
        for name in [name for name in known if name.startswith(f"{controller}/")]:
            del known[name]

    def cut(self, last_step: int, drivers: tuple[Driver, ...], pushes: tuple[Push, ...]) -> None:
        """End a block, if there are states for one."""
        self.start_block(last_step)
        if self.rows:
            if self.is_heard:
                rows = np.frombuffer(b"".join(self.rows)).reshape(-1, self._layout.width)
                first = last_step + 1 - len(rows)
                firsts = first, self.stamp_offset + first
                block = Block(*firsts, drivers, pushes, rows, self._layout, self.entries)
                self._waiting.append(block)
            latest = {name: ([-2], [value]) for name, value in self.latest_signals().items()}
            self.rows, self.entries = [], LogEntries(signals=latest)
        while self._waiting and self.is_open:
            block = self._waiting.pop(0)
            for listener in self.listeners:
                listener(block)

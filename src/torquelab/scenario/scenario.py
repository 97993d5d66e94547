"""A scenario with every name looked up and every value checked."""

import zlib
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from torquelab.arguments import checks_arguments
from torquelab.clock import Clock
from torquelab.control.motion.spline import Reference
from torquelab.errors import InputError, listed, within
from torquelab.physics.model import Model
from torquelab.physics.options import PhysicsOptions
from torquelab.physics.plant import Plant
from torquelab.physics.state import Row
from torquelab.robot.robot import Robot
from torquelab.scenario.closure import Closure, has_rigid_loops
from torquelab.scenario.document import Document
from torquelab.scenario.entries import Entry
from torquelab.scenario.events import JOINER, StateOptions, names_of
from torquelab.scenario.expectations import Expectations
from torquelab.scenario.instance import RobotInstance
from torquelab.scenario.options import ScenarioOptions
from torquelab.scenario.robots import ENTRY_KEYS, robot_documents, within_entry
from torquelab.scenario.sources import Sources
from torquelab.scenario.states import Motion, changed_state
from torquelab.scenario.timeline import Timeline
from torquelab.sensors.sensors import Sensors
from torquelab.settings import fill, plain
from torquelab.signals import Array
from torquelab.world.objects import Object
from torquelab.world.pairs import Pairs
from torquelab.world.world import World, prefix_of


class Scenario:
    """Robots, their world, their controllers and the events, as `load_scenario` gives them.

    Once it is built, nothing in the file can stop the run from starting. It never changes, so any
    number of runs and threads can share it, and it can be pickled.

    With `kinematic`, it serves only to pose the robot, which then needs no inertias. With
    `plant_only`, no controller of the user's is imported: each stands there with its name alone,
    unless it has the key `joints`, which only its class can give a meaning.

    Attributes:
        name: its file's stem.
        robots: by name, each with its `robot` and its `reference`. A lone one's name is empty.
        controllers: by name, which is ROBOT/NAME if there are several robots.
        options: every key of the file, typed and with the defaults filled in. Those that are a
            robot's own are the first one's.
    """

    def __init__(
        self,
        document: Document,
        sources: Sources | None = None,
        *,
        kinematic: bool = False,
        plant_only: bool = False,
    ) -> None:
        self.document = document
        self.sources = sources or Sources(document.folder)
        self.kinematic, self._plant_only = kinematic, plant_only
        self.name = document.path.stem
        with document.locating_errors():
            self._read_robots()
            self.clock, self.physics = self._timing()
            duration = self.options.duration
            self.steps = None if duration is None else self.clock.steps(duration)
            self._place_robots()
            self._take_laws()
            with within("events"):
                self._load_events()
            with within("expect"):
                self.expectations = Expectations(self.options.expect)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Scenario, kinematic=self.kinematic), (self.document, self.sources)

    @checks_arguments
    def with_value(self, dotted_key: str, value: Any) -> "Scenario":
        """Return a new Scenario that differs in one key.

        Args:
            dotted_key: such as "controllers.pd.kp".
            value: as the file would have it, in that key's unit.
        """
        document = self.document.with_value(dotted_key, value)
        return Scenario(
            document, self.sources, kinematic=self.kinematic, plant_only=self._plant_only
        )

    @property
    def drivers(self) -> tuple[str, ...]:
        """The controllers that drive at the start or that an event switches to."""
        switches = (name for event in self.timeline.events for name in names_of(event.switch))
        return tuple(dict.fromkeys((*self.active, *switches)))

    @property
    def label(self) -> str:
        """The controllers that drive at the start, as one name."""
        return JOINER.join(self.active)

    def fingerprint(self, controller: str | None = None) -> int:
        """Return what differs between scenarios whose events do, or whose controller may."""
        parts = [self.document.data.get("events")]
        if controller:
            robot, _, name = controller.rpartition("/")
            data = self.robots.get(robot, self).document.data
            parts += [data.get(key) for key in ("robot", "initial", "reference", "seed", "physics")]
            parts.append((data.get("controllers") or {}).get(name))
        return zlib.crc32(repr(parts).encode())

    @property
    def instance(self) -> RobotInstance:
        """Its only robot. Raises InputError if it has several."""
        if "" not in self.robots:
            raise InputError(
                f"this takes a scenario with one `robot`, and not {listed(self.robots)}"
            )
        return self.robots[""]

    @property
    def robot(self) -> Robot:
        """The plant's Robot, if it has just one. A controller's own may differ from it."""
        return self.instance.robot

    @property
    def reference(self) -> Reference:
        """`reference.at(time)` gives that robot's q, v and a."""
        return self.instance.reference

    @property
    def initial_positions(self) -> Array:
        """Of its only robot's joints, in rad or m."""
        return self.instance.initial_positions

    @property
    def frames(self) -> list[str]:
        """Those whose poses are recorded."""
        return [
            prefix_of(name) + frame for name, each in self.robots.items() for frame in each.frames
        ]

    @property
    def pose_targets(self) -> dict[str, str]:
        """The frame that each impedance law leads, by the signal of its target."""
        return {
            prefix_of(name) + signal: prefix_of(name) + frame
            for name, each in self.robots.items()
            for signal, frame in each.pose_targets.items()
        }

    def seed_of(self, robot: str, seed: int) -> int:
        """Return a robot's own seed from the run's, so that like robots differ in their noise."""
        return seed if robot == next(iter(self.robots)) else zlib.crc32(f"{seed} {robot}".encode())

    def create_plant(self) -> Plant:
        """Return the physics alone, at the initial state."""
        return Plant(self.model, self.initial_q, self.initial_v)

    def with_loops_closed(self, before: Row | Motion, after: Motion) -> Motion:
        """Mend in place a state that was set, or rows of them. Raises InputError if none closes.

        Args:
            before: the state that it replaces, whose loops are closed.
            after: the new one, which is also returned.
        """
        for name, each in self.robots.items():
            if has_rigid_loops(each.model):
                closure, own = Closure(each.create_plant()), self.world.in_q[name]
                first = np.append(before.q[own], before.object_q)
                for q, object_q in zip(
                    *np.atleast_2d(after.q[..., own], after.object_q), strict=True
                ):
                    closed = closure.reclosed(first, np.append(q, object_q))
                    q[:], object_q[:] = np.split(closed, [len(q)])
        return after

    def changed_state(self, now: Row | Motion, change: StateOptions) -> Motion:
        """Return the state `now` after the `change` of an event's `state`, with loops closed."""
        return self.with_loops_closed(now, changed_state(self.world, now, change))

    def create_sensors(self, plant: Plant) -> dict[str, Sensors]:
        """Return the sensors of each robot in a plant, by the robot's name."""
        return {name: each.create_sensors(plant, name) for name, each in self.robots.items()}

    def resolved(self) -> dict[str, Any]:
        """Return its data with the defaults written out."""
        data: dict[str, Any] = plain(self.options)
        data["physics"] |= plain(self.physics) | {"rate": self.clock.rate}
        data["world"]["gravity"] = self.world.gravity.tolist()
        entries = {}
        for name, each in self.robots.items():
            laws = {own: entry.resolved() for own, entry in each.controllers.items()}
            entries[name] = {
                key: value for key, value in plain(each.options).items() if key in ENTRY_KEYS
            }
            entries[name] |= {
                "controllers": laws,
                "active": JOINER.join(each.active),
                "seed": each.seed,
            }
        if "" in entries:
            return data | entries[""]
        return {"robots": entries} | {k: v for k, v in data.items() if k not in ENTRY_KEYS[:-1]}

    def _within(self, name: str) -> AbstractContextManager[None]:
        return within_entry(self.document, name)

    def _read_robots(self) -> None:
        documents = robot_documents(self.document, self.sources) or {"": self.document}
        self.robots: dict[str, RobotInstance] = {}
        gravity = None  # the first one's, as their files may differ in it
        for name, own in documents.items():
            document = own.with_value("world.gravity", gravity) if gravity else own
            with self._within(name):
                self.robots[name] = RobotInstance(
                    document, self.sources, self.kinematic, len(documents) > 1
                )
            gravity = self.robots[name].builder.gravity
        first = next(iter(self.robots.values()))
        given = {k: v for k, v in self.document.data.items() if k in ("events", "expect", "seed")}
        self.options = first.options
        if "" not in self.robots:
            self.options = fill(ScenarioOptions, first.document.data | {"seed": 0} | given)

    def _timing(self) -> tuple[Clock, PhysicsOptions]:
        """What the scenario leaves open is as the first file has it, or the most careful."""
        given, instances = self.options.physics, self.robots.values()
        files = [each.builder.as_read for each in instances]
        is_implicit = given.implicit_servos
        for name, each in self.robots.items():
            kinds = [entry.get("type") for entry in each.options.controllers.values()]
            if kinds.count("ros2_control") > 1 or (
                "ros2_control" in kinds and is_implicit is False
            ):
                message = "there can be one of the type ros2_control, and it needs implicit_servos"
                with self._within(name):
                    raise InputError(message, ("controllers",))
            is_implicit = True if "ros2_control" in kinds else is_implicit
        if is_implicit is None:
            is_implicit = any(file.implicit_servos for file in files)
        integrator: Any = given.integrator or files[0].integrator
        clock = Clock(given.rate or max(file.rate for file in files))
        return clock, replace(given, integrator=integrator, implicit_servos=is_implicit)

    def _place_robots(self) -> None:
        builders = [each.builder for each in self.robots.values()]
        self.host = host = next((each for each in builders if each.as_read.ground), builders[0])
        host.seed = self.options.seed
        for name, each in self.robots.items():
            with self._within(name):
                _ = each.builder.robot
        names = self.robots if "" not in self.robots else host.robot.description.links
        objects = host.objects(self._file_objects(), names)
        for name, each in self.robots.items():
            with self._within(name):
                each.place(each.builder.world(objects, host), self.clock, self.physics)
        instances = self.robots.values()
        self.initial_q = np.concatenate([each.initial_q for each in instances])
        self.initial_v = np.concatenate([each.initial_v for each in instances])
        self.initial_motion = Motion(
            self.initial_q, objects.initial_q, self.initial_v, objects.initial_v
        )
        if "" in self.robots:
            self.world, self.model = self.instance.world, self.instance.model
            return
        robots = {name: each.robot for name, each in self.robots.items()}
        self.world = World(robots, objects, host.ground, host.as_read.mjcf_rules)
        pairs = Pairs.of_all(self.world, [each.model.pairs for each in instances])
        self.model = Model(self.world, pairs, self.physics, self.clock.step_size)

    def _file_objects(self) -> list[Object]:
        """Those of a file that several robots come from are there once."""
        found: dict[str, tuple[Any, Object]] = {}
        for name, instance in self.robots.items():
            with self._within(name):
                file = instance.options.robot.model
                for each in instance.builder.file_objects():
                    if (
                        found.setdefault(each.name, (file, each))[0] != file
                        or each.name in self.robots
                    ):
                        message = (
                            f"its object '{each.name}' has the name of a robot or of another object"
                        )
                        raise InputError(message, ("robot", "model"))
        return [each for _, each in found.values()]

    def _take_laws(self) -> None:
        self.controllers: dict[str, Entry] = {}
        self.active: tuple[str, ...] = ()
        for name, each in self.robots.items():
            has_own = "seed" in self.document.data.get("robots", {}).get(name, {})
            seed = each.options.seed if has_own else self.seed_of(name, self.options.seed)
            with self._within(name):
                around = self.world.around(name, self.initial_q, self.initial_v)
                each.take_laws(around, seed, self._plant_only)
            for own, entry in each.controllers.items():
                whole = prefix_of(name) + own
                self.controllers[whole] = replace(entry, name=whole, robot=name) if name else entry
            self.active += tuple(prefix_of(name) + own for own in each.active)

    def _load_events(self) -> None:
        written = self.options.events
        events = self.sources.events(written) if isinstance(written, str) else written
        self.timeline = Timeline(events, self.clock)
        if events and not self.kinematic:
            start = self.initial_motion
            self.timeline.check(self.controllers, self.model, start, self.options.duration)
            for index, event in enumerate(events):
                with within(index, "state"):
                    _ = event.state and self.changed_state(start, event.state)


@checks_arguments
def load_scenario(
    scenario: str | Path | Mapping[str, Any],
    overrides: Sequence[str] = (),
    *,
    kinematic: bool = False,
) -> Scenario:
    """Load a scenario and check all of it. Raises InputError, with the line or key of a mistake.

    Args:
        scenario: a shipped name, a file, a package:// address, or a dict with a file's keys.
        overrides: each is KEY.PATH=VALUE, where the value is YAML.
        kinematic: the robot then needs no inertias, and the scenario serves only a kinematic run.
    """
    is_data = isinstance(scenario, Mapping)
    document = Document.of_data(scenario) if is_data else Document.read(scenario)  # type: ignore[arg-type]
    return Scenario(document.with_overrides(overrides), kinematic=kinematic)

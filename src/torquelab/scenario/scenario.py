"""A scenario with every name looked up and every value checked."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from torquelab.clock import Clock
from torquelab.control.base import Controller, ModelOptions
from torquelab.control.catalog import Law
from torquelab.control.references import Targets
from torquelab.errors import InputError, listed, unknown, within
from torquelab.physics.model import Model
from torquelab.physics.plant import Plant
from torquelab.robot.description import Joint
from torquelab.robot.edits import with_scaled_masses
from torquelab.robot.robot import Robot
from torquelab.robot.srdf import LinkPair, disabled_pairs
from torquelab.robot.xml_file import parse_xml
from torquelab.scenario.document import Document
from torquelab.scenario.entries import Entry, Surroundings, refuse_bad_name
from torquelab.scenario.initial import initial_positions, initial_state
from torquelab.scenario.options import Event, ScenarioOptions, migrated
from torquelab.scenario.sources import Sources
from torquelab.scenario.worlds import WorldBuilder
from torquelab.sensors.sensors import Sensors
from torquelab.settings import fill, per_joint, plain
from torquelab.signals import Array
from torquelab.world.pairs import Gaps, Pairs


class Scenario:
    """Once this is built, nothing in the file can stop the run from starting.

    With `kinematic`, it serves only to pose the robot, which then needs no inertias. With
    `plant_only`, no controller of the user's is imported: each stands there with its name alone.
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
            self.options = options = fill(ScenarioOptions, migrated(document.data))
            self.builder = WorldBuilder(options, self.sources, kinematic)
            self.world = self.builder.world()
            self.robot = self.world.robot
            self.clock = Clock(options.physics.rate or self.robot.description.rate)
            integrator: Any = options.physics.integrator or self.robot.description.integrator
            is_implicit = options.physics.implicit_servos
            self.physics = replace(
                options.physics,
                integrator=integrator,
                implicit_servos=self.robot.description.implicit_servos
                if is_implicit is None
                else is_implicit,
            )
            self.steps = None if options.duration is None else self.clock.steps(options.duration)
            self._load_world()
            self._load_frames()
            with within("reference"):
                targets = Targets(self.robot, self.initial_positions, self._with_lengths)
                self.reference = options.reference.build(targets)
            with within("settling_band"):
                default = self.robot.by_joint(_settling_band)
                self.settling_band = per_joint(options.settling_band, self.robot.joints, default)
            with within("sensors"):
                self.create_sensors(self.create_plant())
            self._load_controllers()
            for index, event in enumerate(options.events):
                with within("events", index):
                    self._check_event(event)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Scenario, kinematic=self.kinematic), (self.document, self.sources)

    def with_value(self, dotted_key: str, value: Any) -> "Scenario":
        document = self.document.with_value(dotted_key, value)
        return Scenario(
            document, self.sources, kinematic=self.kinematic, plant_only=self._plant_only
        )

    @property
    def drivers(self) -> tuple[str, ...]:
        """The controllers that drive at the start or that an event switches to."""
        switches = (event.switch for event in self.options.events if event.switch)
        return tuple(dict.fromkeys((self.active, *switches)))

    def create_plant(self) -> Plant:
        return Plant(self.model, self.initial_q, self.initial_v)

    def create_sensors(self, plant: Plant) -> Sensors:
        return Sensors(plant, self.options.sensors, self.options.seed, self.clock)

    def resolved(self) -> dict[str, Any]:
        """Return its data with the defaults written out."""
        data: dict[str, Any] = plain(self.options)
        data["physics"] |= plain(self.physics) | {"rate": self.clock.rate}
        data["world"]["gravity"] = list(self.robot.description.gravity)
        data["controllers"] = {name: entry.resolved() for name, entry in self.controllers.items()}
        return data | {"active": self.active}

    def _load_world(self) -> None:
        options, robot = self.options, self.robot
        disabled: set[LinkPair] = set()
        if options.robot.srdf is not None:
            with within("robot", "srdf"):
                srdf = parse_xml(self.sources.srdf(options.robot.srdf))
                disabled = disabled_pairs(srdf, robot.description.links)
        pairs = Pairs(self.world, self.builder.self_collision, disabled)
        self.model = Model(self.world, pairs, self.physics, self.clock.step_size)
        if not self.kinematic:
            with within("robot", "model"):
                robot.refuse_massless()
        with within("initial"):
            self.initial_q, self.initial_v = initial_state(self.model, options.initial)
        self.initial_positions = initial_positions(robot, options.initial)
        if robot.description.loops() or robot.description.actuators:
            self.initial_positions = robot.coordinates.positions(self.initial_q)
        probe = self.create_plant()

        def find_gaps(q: Array, object_q: Array, reach: float) -> Gaps:
            probe.live.q[:], probe.live.object_q[:] = q, object_q
            return probe.gaps(reach)

        pairs.excuse_overlaps_by_design(find_gaps, self.initial_q)

    def _with_lengths(self, positions: Array) -> Array:
        """Return joint positions, with each tendon's at the length that they give it."""
        base = self.robot.coordinates.base(self.initial_q, self.initial_v)
        plant = Plant(self.model, self.robot.at(positions, base=base).configuration, self.initial_v)
        return self.robot.coordinates.positions(plant.live.q)

    def _load_frames(self) -> None:
        options = self.options
        self.tool = options.robot.tool or self.robot.tip
        with within("robot", "tool"):
            self.robot.frame_id(self.tool)
        self.frames = tuple(
            dict.fromkeys([self.tool] if options.frames is None else options.frames)
        )
        with within("frames"):
            for frame in self.frames:
                self.robot.frame_id(frame)

    def _controller_model(self, model: ModelOptions) -> Robot:
        description = self.robot.description
        if not model.payload:
            description = self.builder.robot(replace(self.options.robot, payload=None))
        if self.robot.floating:
            description = self.model.pairs.with_ground_friction(description)
        return Robot(with_scaled_masses(description, model.mass_scale))

    def _load_controllers(self) -> None:
        options = self.options
        surroundings = Surroundings(
            self.robot.joints,
            cache(self._controller_model),
            self.reference,
            self.clock.rate,
            options.seed,
            self.sources.setting_path,
        )
        self.controllers: dict[str, Entry] = {}
        for name, given in (options.controllers or {"passive": {"type": "passive"}}).items():
            with within("controllers", name):
                refuse_bad_name(name)
                settings = dict(given)
                if "type" not in settings:
                    raise InputError(
                        f"needs the key 'type' (the controllers: {listed(options.controllers)})"
                    )
                kind = str(settings.pop("type"))
                if self._plant_only and ":" in kind:
                    law = Law(Controller)
                    settings = {key: settings[key] for key in ("rate", "delay") if key in settings}
                else:
                    with within("type"):
                        law = self.sources.law(kind)
                self.controllers[name] = entry = Entry(name, kind, law, settings, surroundings)
                entry.filled() if self.kinematic else entry.create()
        self.active = options.active or next(iter(self.controllers))
        if self.active not in self.controllers:
            raise unknown("controller", self.active, self.controllers, ("active",))

    def _check_event(self, event: Event) -> None:
        duration = self.options.duration
        if duration is not None and event.at > duration:
            raise InputError(
                f"{event.at:g} s is after the end of the run, at {duration:g} s", ("at",)
            )
        if event.switch is None and event.push is None:
            raise InputError("needs 'switch' or 'push'")
        if event.switch is not None and event.switch not in self.controllers:
            raise unknown("controller", event.switch, self.controllers, ("switch",))
        if event.push:
            with within("push", "link"):
                self.world.locate(event.push.link)


def _settling_band(joint: Joint) -> float:
    """The default: 0.1 rad, or for a slide a fiftieth of its travel and at most 10 mm."""
    return 0.1 if joint.unit == "rad" else min((joint.upper - joint.lower) / 50 or 0.01, 0.01)


def load_scenario(
    scenario: str | Path, overrides: Sequence[str] = (), *, kinematic: bool = False
) -> Scenario:
    """Load a shipped scenario, a file or a package:// address. Each override is KEY.PATH=VALUE.

    With `kinematic`, the robot needs no inertias, and the scenario serves only a kinematic run.
    """
    return Scenario(Document.read(scenario).with_overrides(overrides), kinematic=kinematic)

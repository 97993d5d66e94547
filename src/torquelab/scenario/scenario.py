"""A scenario with every name looked up and every value checked."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from torquelab.arguments import checks_arguments
from torquelab.clock import Clock
from torquelab.control.base import TARGET_POSE, Controller, ModelOptions
from torquelab.control.catalog import Law
from torquelab.control.references import Hold, Targets
from torquelab.errors import InputError, listed, within
from torquelab.physics.model import Model
from torquelab.physics.plant import Plant
from torquelab.robot.description import Joint
from torquelab.robot.edits import with_scaled_masses
from torquelab.robot.robot import Robot
from torquelab.robot.srdf import LinkPair, disabled_pairs
from torquelab.robot.xml_file import parse_xml
from torquelab.scenario.document import Document
from torquelab.scenario.entries import Entry, Surroundings, refuse_bad_name
from torquelab.scenario.events import JOINER, names_of
from torquelab.scenario.expectations import Expectations
from torquelab.scenario.initial import commanded_start, initial_positions, initial_state
from torquelab.scenario.options import ScenarioOptions, migrated
from torquelab.scenario.sources import Sources
from torquelab.scenario.states import Motion
from torquelab.scenario.timeline import Timeline, refuse_shared_joints
from torquelab.scenario.worlds import WorldBuilder
from torquelab.sensors.sensors import Sensors
from torquelab.settings import fill, per_joint, plain
from torquelab.signals import Array
from torquelab.world.objects import ObjectStates
from torquelab.world.pairs import Gaps, Pairs


class Scenario:
    """A robot, its world, its controllers and its events, as `load_scenario` gives them.

    Once it is built, nothing in the file can stop the run from starting. It never changes, so any
    number of runs and threads can share it, and it can be pickled.

    With `kinematic`, it serves only to pose the robot, which then needs no inertias. With
    `plant_only`, no controller of the user's is imported: each stands there with its name alone,
    unless it has the key `joints`, which only its class can give a meaning.

    Attributes:
        name: its file's stem.
        robot: the plant's Robot. A controller's own may differ from it.
        options: every key of the file, typed and with the defaults filled in.
        reference: `reference.at(time)` gives the joints' q, v and a.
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
            kinds = [entry.get("type") for entry in options.controllers.values()]
            if kinds.count("ros2_control") > 1 or (
                "ros2_control" in kinds and is_implicit is False
            ):
                message = "there can be one of the type ros2_control, and it needs implicit_servos"
                raise InputError(message, ("controllers",))
            is_implicit = True if "ros2_control" in kinds else is_implicit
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
                start = commanded_start(self.robot, options.initial, self.initial_positions)
                targets = Targets(self.robot, *start, self._with_lengths)
                self.reference = options.reference.build(targets)
            with within("settling_band"):
                default = self.robot.by_joint(_settling_band)
                self.settling_band = per_joint(options.settling_band, self.robot.joints, default)
            with within("sensors"):
                self.create_sensors(self.create_plant())
            self._load_controllers()
            with within("events"):
                self._load_events()
            with within("expect"):
                self.expectations = Expectations(options.expect)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Scenario, kinematic=self.kinematic), (self.document, self.sources)

    @checks_arguments
    def with_value(self, dotted_key: str, value: Any) -> "Scenario":
        """Return a new Scenario that differs in one key, such as "controllers.pd.kp"."""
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
        keys = ("events", "robot", "initial", "reference", "seed", "physics")
        data = self.document.data
        parts = [data.get(key) for key in (keys if controller else keys[:1])]
        return zlib.crc32(repr((parts, self.options.controllers.get(controller or ""))).encode())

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
        return data | {"active": self.label}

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
        objects = self.world.objects
        self.initial_motion = Motion(
            self.initial_q, objects.initial_q, self.initial_v, objects.initial_v
        )
        self.initial_positions = initial_positions(robot, options.initial)
        if robot.description.loops() or robot.description.actuators:
            self.initial_positions = robot.coordinates.positions(self.initial_q)
        probe = self.create_plant()

        def find_gaps(q: Array, object_q: Array, reach: float) -> Gaps:
            probe.live.q[:], probe.live.object_q[:] = q, object_q
            return probe.gaps(reach)

        pairs.excuse_overlaps_by_design(find_gaps, self.initial_q)
        self.model.renew_pairs()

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
        # The frame that each impedance law leads, by the signal of its target.
        self.pose_targets = {
            f"{name}/{TARGET_POSE}": str(entry.get("frame") or self.robot.tip)
            for name, entry in options.controllers.items()
            if entry.get("type") == "impedance"
        }
        default = [self.tool, *self.pose_targets.values()]
        self.frames = tuple(dict.fromkeys(default if options.frames is None else options.frames))
        with within("frames"):
            for frame in options.frames or ():
                self.robot.frame_id(frame)

    def _controller_model(self, model: ModelOptions) -> Robot:
        description = self.robot.description
        if not model.payload:
            description = self.builder.robot(replace(self.options.robot, payload=None))
        if self.robot.floating:
            description = self.model.with_ground_friction(description)
        description = replace(description, ground=self.world.ground)
        robot = Robot(with_scaled_masses(description, model.mass_scale))
        robot.objects = ObjectStates(self.world.objects, *self.initial_motion[1::2])
        return robot

    def _load_controllers(self) -> None:
        options = self.options
        surroundings = Surroundings(
            self.robot.joints,
            cache(self._controller_model),
            self.reference,
            options.reference != Hold(),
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
                if self._plant_only and ":" in kind and "joints" not in settings:
                    law = Law(Controller)
                    settings = {key: settings[key] for key in ("rate", "delay") if key in settings}
                else:
                    with within("type"):
                        law = self.sources.law(kind)
                self.controllers[name] = entry = Entry.of(name, kind, law, settings, surroundings)
                entry.filled() if self.kinematic else entry.create()
        self.active = names_of(options.active) or _first_for_each_joint(self.controllers)
        with within("active"):
            refuse_shared_joints(self.active, self.controllers)

    def _load_events(self) -> None:
        written = self.options.events
        events = self.sources.events(written) if isinstance(written, str) else written
        self.timeline = Timeline(events, self.clock)
        if events and not self.kinematic:
            start = self.initial_motion
            self.timeline.check(self.controllers, self.world, start, self.options.duration)


def _first_for_each_joint(controllers: dict[str, Entry]) -> tuple[str, ...]:
    chosen, taken = [], set[str]()
    for name, entry in controllers.items():
        if taken.isdisjoint(joints := entry.joints or ("",)):
            chosen.append(name)
            taken.update(joints)
    return tuple(chosen)


def _settling_band(joint: Joint) -> float:
    """The default: 0.1 rad, or for a slide a fiftieth of its travel and at most 10 mm."""
    return 0.1 if joint.unit == "rad" else min((joint.upper - joint.lower) / 50 or 0.01, 0.01)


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

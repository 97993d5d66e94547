"""One robot of a scenario, with all that is its own: its start, reference, sensors and laws."""

from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

import numpy as np
import pinocchio as pin

from torquelab.clock import Clock
from torquelab.control.base import TARGET_POSE, Controller
from torquelab.control.loading.catalog import Law
from torquelab.control.motion.references import Hold
from torquelab.control.motion.targets import Targets
from torquelab.errors import InputError, listed, within
from torquelab.physics.model import Model
from torquelab.physics.options import PhysicsOptions
from torquelab.physics.plant import Plant
from torquelab.robot.description import Joint
from torquelab.robot.edits import with_scaled_masses
from torquelab.robot.model_options import ModelOptions
from torquelab.robot.robot import Robot
from torquelab.robot.srdf import LinkPair, disabled_pairs
from torquelab.robot.xml_file import parse_xml
from torquelab.scenario.document import Document
from torquelab.scenario.entries import Entry, Surroundings, refuse_bad_name
from torquelab.scenario.events import names_of
from torquelab.scenario.initial import commanded_start, initial_positions, initial_state
from torquelab.scenario.options import ScenarioOptions, migrated
from torquelab.scenario.sources import Sources
from torquelab.scenario.states import Motion
from torquelab.scenario.timeline import refuse_shared_joints
from torquelab.scenario.worlds import WorldBuilder
from torquelab.sensors.sensors import Sensors
from torquelab.settings import fill, per_joint
from torquelab.signals import Array
from torquelab.world.objects import Objects, ObjectStates
from torquelab.world.pairs import Chosen, Gaps, Pairs
from torquelab.world.world import World

_SUNK = 1e-4  # m


class RobotInstance:
    """It is loaded in stages, since each needs the one before it of all the robots.

    Its `world` has this robot alone with the objects. So what concerns one robot is worked out
    the same way, and as quickly, however many others there are.
    """

    def __init__(
        self, document: Document, sources: Sources, kinematic: bool, has_company: bool
    ) -> None:
        self.document, self.sources, self.kinematic = document, sources, kinematic
        self.options = fill(ScenarioOptions, migrated(document.data))
        self.builder = WorldBuilder(self.options, sources, kinematic, has_company)
        self._models: dict[str, Robot] = {}  # of its controllers
        self._first_gaps: dict[float, dict[tuple[str, str], float]] = {}  # by clearance

    def place(self, world: World, clock: Clock, physics: PhysicsOptions) -> None:
        """Work out where it starts."""
        self.world, self.robot, self.clock, self.physics = world, world.robot, clock, physics
        self._load_world()
        self._load_frames()
        self.robot.start_base = self.robot.coordinates.base(self.initial_q, 0 * self.initial_v)
        self.robot.collides = self.collides

    def take_laws(self, around: Objects, seed: int, plant_only: bool) -> None:
        """Load its reference and its controllers. `around` has the other robots too."""
        options, self._around, self.seed = self.options, around, seed
        with within("reference"):
            start = commanded_start(self.robot, options.initial, self.initial_positions)
            targets = Targets(self.robot, *start, self._with_lengths, self._placement, self.logged)
            self.reference = options.reference.build(targets)
        with within("settling_band"):
            default = self.robot.by_joint(_settling_band)
            self.settling_band = per_joint(options.settling_band, self.robot.joints, default)
        with within("sensors"):
            self.create_sensors(self.create_plant())
        self._load_controllers(plant_only)

    def create_plant(self) -> Plant:
        return Plant(self.model, self.initial_q, self.initial_v)

    def create_sensors(self, plant: Plant, name: str = "") -> Sensors:
        """`name` is its own in the plant."""
        return Sensors(plant, self.options.sensors, self.seed, self.clock, name)

    def collides(self, q: Array, clearance: float = 0.0) -> bool:
        """Whether some joint positions put a link into another or into what is fixed.

        Shapes that overlap at the start are left out. The rest must stay `clearance` m apart, or
        half as far as they start.
        """
        if clearance not in self._first_gaps:
            self._first_gaps[clearance] = self._gaps(self.initial_q, 2 * clearance)
        first, state = self._first_gaps[clearance], self.robot.at(q, base=self.robot.start_base)
        return any(
            pair not in first or (first[pair] >= -_SUNK and gap < first[pair] / 2 - _SUNK)
            for pair, gap in self._gaps(state.configuration, clearance).items()
        )

    def logged(self, file: Path) -> tuple[Array, Array]:
        """Return a file's times, and a row of the joints' positions for each, with NaN for none."""
        log, joints = self.sources.log(file), self.robot.joints
        columns = [log.of(joint, "position") for joint in joints]
        if all(column is None for column in columns):
            raise InputError(
                f"{file} has no column JOINT/position for any of {listed(joints)} "
                f"(it has: {listed(log.columns)})"
            )
        lacking = [j for j, column in zip(joints, columns, strict=True) if column is None]
        known = {*joints, *joints.followers, *joints.aliases}
        for name in (c.removesuffix("/position") for c in log.columns if c.endswith("/position")):
            if name not in known and (meant := get_close_matches(name, lacking, 1, 0.9)):
                raise InputError(f"{file} has a column of '{name}', and none of '{meant[0]}'")
        return log.times, np.column_stack([log.times * np.nan if c is None else c for c in columns])

    @cached_property
    def _probe(self) -> Plant:
        return self.create_plant()

    def _gaps(self, q: Array, reach: float) -> dict[tuple[str, str], float]:
        with self._probe.spare() as plant:
            plant.live.q[:] = q
            found = sorted(plant.gaps(reach - _SUNK), key=lambda each: -each[2])
        return {
            (a.label, b.label): gap
            for a, b, gap in found
            if a.owner is self.robot and (b.owner is self.robot or not b.joint)
        }

    def _placement(self, frame: str) -> pin.SE3:
        return self.world.pose(frame, *self.initial_motion[:2])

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

        def find_gaps(q: Array, object_q: Array, reach: float, chosen: Chosen) -> Gaps:
            probe.live.q[:], probe.live.object_q[:] = q, object_q
            return probe.gaps(reach, chosen=chosen)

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
        # The frame that each law of a pose leads, by the signal of its target.
        self.pose_targets = {
            f"{name}/{TARGET_POSE}": str(entry.get("frame") or self.robot.tip)
            for name, entry in options.controllers.items()
            if entry.get("type") == "impedance"
            or (entry.get("type") == "mpc" and entry.get("frame"))
        }
        default = [self.tool, *self.pose_targets.values()]
        self.frames = tuple(dict.fromkeys(default if options.frames is None else options.frames))
        with within("frames"):
            for frame in options.frames or ():
                self.robot.frame_id(frame)

    def builder_of(self, model: ModelOptions) -> WorldBuilder:
        """Return what has read the files of a controller's model."""
        robot = model.applied_to(self.options.robot)
        return self.builder.of_other(robot) if model.has_own_files else self.builder

    def _controller_model(self, model: ModelOptions) -> Robot:
        if (key := repr(model)) not in self._models:
            try:
                self._models[key] = self._built_model(model)
            except InputError as error:
                error.key = error.key[error.key[:1] == ("robot",) :]
                raise
        return self._models[key]

    def _built_model(self, model: ModelOptions) -> Robot:
        description, options = self.robot.description, model.applied_to(self.options.robot)
        if options != self.options.robot:
            description = self.builder_of(model).description(options)
        if self.robot.floating:
            description = self.model.with_ground_friction(description)
        description = replace(description, ground=self.world.ground, rate=self.clock.rate)
        robot = Robot(with_scaled_masses(description, model.mass_scale))
        if robot.joints != self.robot.joints:
            raise InputError(
                f"must have the plant's joints in their order, {listed(self.robot.joints)}, and "
                f"not {listed(robot.joints)}"
            )
        robot.objects = ObjectStates(self._around, self._around.initial_q, self._around.initial_v)
        if robot.floating == self.robot.floating:
            robot.start_base = self.robot.start_base
        robot.collides = self.robot.collides
        # The pairs are by the numbers of the plant's shapes.
        robot.scene = None if model.has_own_files else self.model.pairs
        return robot

    def _load_controllers(self, plant_only: bool) -> None:
        options = self.options
        surroundings = Surroundings(
            self.robot.joints,
            self._controller_model,
            self.reference,
            options.reference != Hold(),
            self.clock.rate,
            self.seed,
            self.sources.setting_path,
            lambda: self.robot.untied_joints,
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
                if plant_only and ":" in kind and "joints" not in settings:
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

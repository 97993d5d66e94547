"""Build the World that a scenario's `robot`, `world` and `initial` describe."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from torquelab.errors import InputError, listed, within
from torquelab.robot.description import Description, Keyframe, Shape
from torquelab.robot.edits import at_keyframe, edited
from torquelab.robot.options import RobotOptions
from torquelab.robot.robot import Robot
from torquelab.robot.scene_file import only_robot, parted, separate_robots
from torquelab.scenario.initial import file_object, mounted
from torquelab.scenario.options import ScenarioOptions
from torquelab.scenario.sources import Sources
from torquelab.sensors.mounted import with_mounts
from torquelab.settings import plain
from torquelab.world import solids
from torquelab.world.ground import ground_of
from torquelab.world.objects import Object, Objects, from_options
from torquelab.world.options import MOST_OBJECTS, ObjectOptions
from torquelab.world.world import World

_CASTING = ("range", "lidar", "depth", "height_scan")
_KINDS = ("box", "sphere", "cylinder", "capsule", "ellipsoid", "mesh", "model")


def own_scene(whole: Description, options: RobotOptions) -> Description:
    """Leave out a file's other robots."""
    with within("body"):
        if options.body is None and (bodies := separate_robots(whole)):
            raise InputError(f"the file has several robots, so name one of {listed(bodies)}")
        return whole if options.body is None else only_robot(whole, options.body)


class WorldBuilder:
    """One robot, and what its file and the scenario put around it.

    With `kinematic`, nothing needs an inertia, and the robot need not meet itself.

    Attributes:
        as_read: its file with the attachments, as a run's folder keeps it.
    """

    def __init__(
        self, options: ScenarioOptions, sources: Sources, kinematic: bool, has_company: bool
    ) -> None:
        self._options, self._sources, self._kinematic = options, sources, kinematic
        self._has_company, self.seed = has_company, options.seed  # the second is of the terrain
        with within("robot"):
            bare = sources.robot(options.robot)
        if len(options.world.objects) + len(bare.objects) > MOST_OBJECTS:
            raise InputError(f"the limit is {MOST_OBJECTS} objects", ("world", "objects"))
        self._bare, self.gravity = bare, options.world.gravity or bare.gravity
        has_objects = bool(options.world.objects or bare.objects or has_company)
        self.self_collision = options.robot.self_collision and not kinematic
        # Meshes are read only if something can touch them, and searched for hollows only if one
        # can be in a hollow.
        ground = None if has_objects else self.ground
        has_bumps = ground is not None and ground.heights is not None
        is_concave = has_objects or (not bare.mjcf_rules and (self.self_collision or has_bumps))
        kinds = {mount.kind for mount in bare.sensors.values()}
        casts = any(getattr(options.sensors, key) or key in kinds for key in _CASTING)
        self.as_read = bare
        with within("robot"):
            if has_objects or ground or self.self_collision or casts:
                self.as_read = sources.robot(options.robot, is_concave)
            scene = own_scene(replace(self.as_read, gravity=self.gravity), options.robot)
        if scene.mjcf_rules:
            keyframe = scene.keyframes.get(options.initial.keyframe or "", Keyframe())
            scene = at_keyframe(scene, keyframe, is_posed=options.initial.q is not None)
        self._robot, self._file_objects = parted(scene, set(_robot_joints(options, scene)))

    def of_other(self, robot: RobotOptions) -> "WorldBuilder":
        """Return the builder of another robot in the same scenario."""
        options = replace(self._options, robot=robot)
        return WorldBuilder(options, self._sources, self._kinematic, self._has_company)

    @cached_property
    def ground(self) -> Shape | None:
        with within("world", "ground"):
            return ground_of(
                self._bare.ground, self._options.world.ground, self.seed, self._sources.heights
            )

    def description(self, options: RobotOptions) -> Description:
        with within("robot"):
            description = edited(self._robot, options)
        with within("sensors"):
            description = with_mounts(description, self._options.sensors)
        with within("initial"):
            return mounted(description, self._options.initial.base)

    @cached_property
    def robot(self) -> Robot:
        description = self.description(self._options.robot)
        with within("robot", "model"):
            robot = Robot(description)
            robot.refuse_motionless()
        return robot

    def file_objects(self) -> list[Object]:
        with within("robot", "model"):
            keyframe = self._options.initial.keyframe
            return [
                file_object(name, Robot(tree), keyframe)
                for name, tree in self._file_objects.items()
            ]

    def objects(self, from_files: list[Object], other_names: Collection[str]) -> Objects:
        """Add the scenario's own."""
        objects, taken = list(from_files), {*other_names, *(each.name for each in from_files)}
        for name, options in self._options.world.objects.items():
            with within("world", "objects", name):
                if name in taken or name in ("base", "solver", ""):
                    raise InputError(
                        "its name is already that of a link, a robot, an object or a column"
                    )
                objects.append(self._object(name, options))
        return Objects(objects)

    def world(self, objects: Objects, host: "WorldBuilder") -> World:
        """Return its robot alone, on the ground of `host`."""
        world = World(self.robot, objects, host.ground, host.as_read.mjcf_rules, self._has_company)
        if not self._kinematic:
            with within("robot", "model"):
                world.refuse_unusable_shapes()
            with within("world", "ground"):
                _refuse_untouchable(world, host.ground)
        return world

    def object_as_read(self, options: ObjectOptions) -> Description:
        if options.mesh is not None:
            with within("mesh"):
                return self._sources.mesh(options.mesh, options.scale)
        if options.model is not None:
            with within("model"):
                return self._sources.solid(options.model, options.arguments, True)
        return solids.primitive(options)

    def _object(self, name: str, options: ObjectOptions) -> Object:
        kinds = [kind for kind in _KINDS if getattr(options, kind) is not None]
        if len(kinds) != 1:
            raise InputError(f"needs exactly one of {listed(_KINDS)}")
        for key, kind in (("scale", "mesh"), ("arguments", "model"), ("q", "model")):
            if kinds != [kind] and getattr(options, key) != getattr(ObjectOptions(), key):
                raise InputError(f"is only for a {kind}", (key,))
        description = replace(self.object_as_read(options), gravity=self.gravity, ground=None)
        for link in description.links.values():
            for shape in (shape for shape in link.collisions if shape.fault):
                raise InputError(shape.fault, ("model",))
        made = from_options(name, description, options)
        if options.model is not None and not any(
            link.collisions for link in description.links.values()
        ):
            raise InputError("nothing can touch it, as it has no collision shape", ("model",))
        if kinds[0] in ("mesh", "model") and len(made.v) and not self._kinematic:
            made.mechanism.refuse_massless()
        return made


def _robot_joints(options: ScenarioOptions, scene: Description) -> Iterator[str]:
    """Yield what may be joints that the scenario treats as the robot's."""

    def keys(value: Any) -> Iterator[str]:
        if isinstance(value, dict):
            yield from value
        for item in (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        ):
            yield from keys(item)

    if not options.robot.separate_objects:
        yield from (joint.name for joint in scene.moving_joints())
    yield from (*options.robot.lock, *options.robot.joints)
    sections = options.initial, options.reference, options.sensors.std
    for section in (*options.controllers.values(), *map(plain, sections)):
        yield from keys(list(section.values()))


def _refuse_untouchable(world: World, ground: Shape | None) -> None:
    """A robot that is bolted down may have a ground just to look at."""
    robot = world.robot
    can_travel = robot.floating or "m" in robot.units
    if (
        ground
        and can_travel
        and not world.solid_links
        and (robot.floating or not world.objects.moving)
    ):
        raise InputError(
            "nothing can touch it, as no moving link has a collision shape; give the links "
            "<collision> elements, or set world.ground: none"
        )

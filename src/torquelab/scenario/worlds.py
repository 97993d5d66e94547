"""Build the World that a scenario's `robot`, `world` and `initial` describe."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from torquelab.errors import InputError, listed, within
from torquelab.robot.description import Description, Keyframe, Shape
from torquelab.robot.edits import at_keyframe, edited
from torquelab.robot.options import RobotOptions
from torquelab.robot.robot import Robot
from torquelab.robot.scene_file import parted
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

_KINDS = ("box", "sphere", "cylinder", "capsule", "ellipsoid", "mesh", "model")


class WorldBuilder:
    """With `kinematic`, nothing needs an inertia, and the robot need not meet itself."""

    def __init__(self, options: ScenarioOptions, sources: Sources, kinematic: bool) -> None:
        self._options, self._sources, self._kinematic = options, sources, kinematic
        with within("robot", "model"):
            bare = sources.description(options.robot.model, options.robot.arguments)
        if len(options.world.objects) + len(bare.objects) > MOST_OBJECTS:
            raise InputError(f"the limit is {MOST_OBJECTS} objects", ("world", "objects"))
        with within("world", "ground"):
            self._ground = ground_of(
                bare.ground, options.world.ground, options.seed, sources.heights
            )
        has_objects = bool(options.world.objects or bare.objects)
        self.self_collision = options.robot.self_collision and not kinematic
        # Meshes are read only if something can touch them, and searched for hollows only if one
        # can be in a hollow.
        has_bumps = self._ground is not None and self._ground.heights is not None
        is_concave = has_objects or (not bare.mjcf_rules and (self.self_collision or has_bumps))
        self.as_read = bare
        if has_objects or self._ground or self.self_collision or options.sensors.range:
            self.as_read = sources.solid(options.robot.model, options.robot.arguments, is_concave)
        self._gravity = options.world.gravity or bare.gravity
        scene = replace(self.as_read, gravity=self._gravity)
        if scene.mjcf_rules:
            keyframe = scene.keyframes.get(options.initial.keyframe or "", Keyframe())
            scene = at_keyframe(scene, keyframe, is_posed=options.initial.q is not None)
        self._robot, self._file_objects = parted(scene, set(_robot_joints(options, scene)))

    def robot(self, options: RobotOptions) -> Description:
        with within("robot"):
            description = edited(self._robot, options)
        with within("sensors"):
            description = with_mounts(description, self._options.sensors)
        with within("initial"):
            return mounted(description, self._options.initial.base)

    def world(self) -> World:
        description = self.robot(self._options.robot)
        with within("robot", "model"):
            robot = Robot(description)
            robot.refuse_motionless()
            objects = [
                file_object(name, Robot(tree), self._options.initial.keyframe)
                for name, tree in self._file_objects.items()
            ]
        for name, options in self._options.world.objects.items():
            with within("world", "objects", name):
                if name in (*description.links, *self._file_objects, "base", "solver") or not name:
                    raise InputError("its name is already that of a link, an object or a column")
                objects.append(self._object(name, options))
        world = World(robot, Objects(objects), self._ground)
        if not self._kinematic:
            with within("robot", "model"):
                world.refuse_unusable_shapes()
            with within("world", "ground"):
                _refuse_untouchable(world, self._ground)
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
        description = replace(self.object_as_read(options), gravity=self._gravity, ground=None)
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
    """Yield what may be joints that the scenario treats as the robot's. In format 1, all were."""

    def keys(value: Any) -> Iterator[str]:
        if isinstance(value, dict):
            yield from value
        for item in (
            value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        ):
            yield from keys(item)

    if options.format == 1:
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

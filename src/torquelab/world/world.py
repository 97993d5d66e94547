"""All that there is in a run, and the shapes with which it can touch."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError, listed, refuse_features, unknown
from torquelab.robot.description import WORLD, MjcfRules, Shape
from torquelab.robot.dynamics import Dynamics, rigid_energies
from torquelab.robot.linkages import Anchor
from torquelab.robot.robot import Robot
from torquelab.settings import JointNames
from torquelab.signals import Array, slices
from torquelab.world.objects import Object, Objects

GROUND = "the ground"


@dataclass(frozen=True, eq=False)
class Geom:
    """A collision shape, on a link of the robot or of an object, or as the ground."""

    shape: Shape
    owner: Robot | None  # None for the ground
    link: str  # as its owner names it
    label: str  # as the summary does
    joint: int  # of the owner's Pinocchio model, that moves it; 0 if none does
    placement: pin.SE3  # on that joint


def prefix_of(robot: str) -> str:
    """Return what goes before a name inside one of several robots. A lone one's name is empty."""
    return robot and f"{robot}/"


def _joined(parts: list[Array]) -> Array:
    return np.concatenate(parts, axis=-1) if parts[1:] else parts[0]


class World:
    """The robots, the objects and the ground. A controller knows only its own robot.

    Attributes:
        robots: by name. A lone one's is empty.
        joints: of all the robots, each with its prefix.
        in_q, in_v, in_joints: where each robot's are among those of all the robots.
    """

    def __init__(
        self,
        robots: Robot | Mapping[str, Robot],
        objects: Objects | None = None,
        ground: Shape | None = None,
        ground_rules: MjcfRules | None = None,
        has_company: bool = False,
    ) -> None:
        """With `has_company`, it stands for one robot of several, which the others can touch."""
        self.robots = {"": robots} if isinstance(robots, Robot) else dict(robots)
        self._has_company = has_company
        self.objects, self.ground = objects or Objects(()), ground
        self.prefixes = {robot: prefix_of(name) for name, robot in self.robots.items()}
        every = list(self.robots.values())
        self.ground_rules = ground_rules or every[0].description.mjcf_rules
        self.gravity = np.array(every[0].description.gravity)
        self.fluid = every[0].description.fluid
        self.joints = every[0].joints if "" in self.robots else self._all_joints()
        sizes = [(robot.model.nq, robot.model.nv, len(robot.joints)) for robot in every]
        self.in_q, self.in_v, self.in_joints = (
            dict(zip(self.robots, slices(*own), strict=True)) for own in zip(*sizes, strict=True)
        )
        # All that moves, in the order of a state's q and v.
        self.trees = [*every, *(each.mechanism for each in self.objects.moving)]
        self.geoms = list(self._geoms())
        own = [geom for geom in self.geoms if geom.owner in self.prefixes]
        self.has_scenery = len(own) < len(self.geoms)
        # The robots' links that move and have shapes, and those of them that the world can push.
        self.solid_links = tuple(dict.fromkeys(geom.label for geom in own if geom.joint))
        is_touched = self.has_scenery or has_company or len(every) > 1
        self.contact_links = self.solid_links if is_touched else ()
        # Whether an MJCF asks for a softness other than MuJoCo's own.
        self.is_soft = any(g.shape.geom and g.shape.geom.contact.is_soft for g in self.geoms)
        self._frames = {
            prefix + link: (robot, link)
            for robot, prefix in self.prefixes.items()
            for link in robot.description.links
        } | {
            each.frame(link): (each.mechanism, link)
            for each in self.objects.by_name.values()
            for link in each.mechanism.frames
            if link != WORLD
        }

    @cached_property
    def robot(self) -> Robot:
        """Raises InputError if it has several."""
        if "" not in self.robots:
            raise InputError(
                f"this takes a scenario with one `robot`, and not {listed(self.robots)}"
            )
        return self.robots[""]

    def locate(self, frame: str) -> tuple[Robot, str]:
        """Return whose link a name is, and what it is called there."""
        if frame not in self._frames:
            links = (
                prefix + name for robot, prefix in self.prefixes.items() for name in robot.frames
            )
            raise unknown("link, site or object", frame, (*links, *self.objects.by_name))
        return self._frames[frame]

    def pose(self, frame: str, q: Array, object_q: Array) -> pin.SE3:
        """Return where a link of a robot or of an object is."""
        owner, link = self.locate(frame)
        parts = [q[self.in_q[name]] for name, robot in self.robots.items() if robot is owner]
        objects = self.objects
        parts += [
            object_q[objects.in_q[n]] for n, o in objects.by_name.items() if o.mechanism is owner
        ]
        return Dynamics(owner, parts[0].copy(), np.zeros(owner.model.nv)).pose(link).placement

    def around(self, robot: str, q: Array, v: Array) -> Objects:
        """Return the objects as one robot sees them: the other robots first, at q and v."""
        others = [
            Object(name, each, q[self.in_q[name]], v[self.in_v[name]])
            for name, each in self.robots.items()
            if name != robot
        ]
        return Objects([*others, *self.objects.by_name.values()]) if others else self.objects

    def rules_of(self, geom: Geom) -> MjcfRules | None:
        """Return those of the MJCF that it is from."""
        if not geom.shape.geom:
            return None
        return geom.owner.description.mjcf_rules if geom.owner else self.ground_rules

    def holder(self, owner: Robot, part: Anchor | str) -> Robot:
        """Return whose link or joint a part of one of `owner`'s linkages is.

        In an MJCF, a linkage can join the robot and the objects of the file.
        """
        objects = (each.mechanism for each in self.objects.by_name.values())
        return next(
            mechanism
            for mechanism in chain([owner], self.prefixes, objects)
            if (description := mechanism.description).mjcf_rules is owner.description.mjcf_rules
            and (
                part.link in description.links
                if isinstance(part, Anchor)
                else any(joint.name == part for joint in description.joints)
            )
        )

    def positions(self, q: Array) -> Array:
        """Return those of all the robots' joints, for one q or rows of them."""
        return _joined(
            [r.coordinates.positions(q[..., self.in_q[n]]) for n, r in self.robots.items()]
        )

    def velocities(self, v: Array) -> Array:
        return _joined(
            [r.coordinates.velocities(v[..., self.in_v[n]]) for n, r in self.robots.items()]
        )

    def energy(self, q: Array, object_q: Array, v: Array, object_v: Array) -> tuple[float, float]:
        """Return the kinetic and the potential energy of all that moves, in J."""
        kinetic = potential = 0.0
        for name, robot in self.robots.items():
            own = rigid_energies(robot, own_q := q[self.in_q[name]], v[self.in_v[name]])
            kinetic += own[0]
            potential += own[1] + float(robot.passive.energy(own_q))
        if len(object_q):
            more = self.objects.energies(object_q[None], object_v[None], self.gravity)[0].tolist()
            return kinetic + more[0], potential + more[1]
        return kinetic, potential

    def _all_joints(self) -> JointNames:
        return JointNames(p + joint for robot, p in self.prefixes.items() for joint in robot.joints)

    def faults(self) -> list[str]:
        """Say which of the robot's collision meshes could not be read."""
        shapes = (s for link in self.robot.description.links.values() for s in link.collisions)
        return [shape.fault for shape in shapes if shape.fault]

    def refuse_unusable_shapes(self) -> None:
        """With nothing else to touch, the robot can do without a shape, and is only warned."""
        if (self.has_scenery or self._has_company) and (faults := self.faults()):
            raise InputError(f"{faults[0]}, to touch the ground or an object")
        if not self.has_scenery or (self.ground and self.ground.surface.friction is not None):
            return
        links = defaultdict(list)
        for geom in self.geoms:
            if geom.shape.surface.refusal:
                links[geom.shape.surface.refusal].append(f"link '{geom.label}'")
        try:
            refuse_features(links.items())
        except InputError as error:
            raise InputError(f"{error}; give a friction under robot.links instead") from error

    def _geoms(self) -> Iterator[Geom]:
        objects = self.objects.by_name.values()
        owners: list[tuple[Robot, Callable[[str], str]]] = [
            (robot, prefix.__add__) for robot, prefix in self.prefixes.items()
        ]
        for owner, label in owners + [(each.mechanism, each.frame) for each in objects]:
            for name, link in owner.description.links.items():
                for shape in link.collisions:
                    if shape.kind != "mesh" or shape.is_hull:
                        joint, placement = owner.parent_joint(name)
                        yield Geom(
                            shape, owner, name, label(name), joint, placement * shape.placement
                        )
        if self.ground:
            yield Geom(self.ground, None, WORLD, GROUND, 0, self.ground.placement)

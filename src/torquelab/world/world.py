"""All that there is in a run, and the shapes with which it can touch."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError, refuse_features, unknown
from torquelab.robot.description import WORLD, MjcfRules, Shape
from torquelab.robot.dynamics import rigid_energies
from torquelab.robot.linkages import Anchor
from torquelab.robot.robot import Robot
from torquelab.signals import Array
from torquelab.world.objects import Objects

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


class World:
    """The robot, the objects and the ground. A controller knows only the first."""

    def __init__(self, robot: Robot, objects: Objects | None = None, ground: Shape | None = None):
        self.robot, self.objects, self.ground = robot, objects or Objects(()), ground
        self.gravity = np.array(robot.description.gravity)
        # All that moves, in the order of a state's q and v.
        self.trees = [robot, *(each.mechanism for each in self.objects.moving)]
        self.geoms = list(self._geoms())
        own = [geom for geom in self.geoms if geom.owner is robot]
        self.has_scenery = len(own) < len(self.geoms)
        # The robot's links that move and have shapes, and those of them that the world can push.
        self.solid_links = tuple(dict.fromkeys(geom.link for geom in own if geom.joint))
        self.contact_links = self.solid_links if self.has_scenery else ()
        # Whether an MJCF asks for a softness other than MuJoCo's own.
        self.is_soft = any(g.shape.geom and g.shape.geom.contact.is_soft for g in self.geoms)
        self._frames = {name: (robot, name) for name in robot.description.links} | {
            each.frame(link): (each.mechanism, link)
            for each in self.objects.by_name.values()
            for link in each.mechanism.frames
            if link != WORLD
        }

    def locate(self, frame: str) -> tuple[Robot, str]:
        """Return whose link a name is, and what it is called there."""
        if frame not in self._frames:
            raise unknown(
                "link, site or object", frame, (*self.robot.frames, *self.objects.by_name)
            )
        return self._frames[frame]

    def rules_of(self, geom: Geom) -> MjcfRules | None:
        """Return those of the MJCF that it is from."""
        return (geom.owner or self.robot).description.mjcf_rules if geom.shape.geom else None

    def holder(self, owner: Robot, part: Anchor | str) -> Robot:
        """Return whose link or joint a part of one of `owner`'s linkages is.

        In an MJCF, a linkage can join the robot and the objects of the file.
        """
        mechanisms = (
            owner,
            self.robot,
            *(each.mechanism for each in self.objects.by_name.values()),
        )
        return next(
            mechanism
            for mechanism in mechanisms
            if (description := mechanism.description).mjcf_rules is owner.description.mjcf_rules
            and (
                part.link in description.links
                if isinstance(part, Anchor)
                else any(joint.name == part for joint in description.joints)
            )
        )

    def energy(self, q: Array, object_q: Array, v: Array, object_v: Array) -> tuple[float, float]:
        """Return the kinetic and the potential energy of all that moves, in J."""
        kinetic, potential = rigid_energies(self.robot, q, v)
        potential += float(self.robot.passive.energy(q))
        if len(object_q):
            more = self.objects.energies(object_q[None], object_v[None], self.gravity)[0].tolist()
            return kinetic + more[0], potential + more[1]
        return kinetic, potential

    def faults(self) -> list[str]:
        """Say which of the robot's collision meshes could not be read."""
        shapes = (s for link in self.robot.description.links.values() for s in link.collisions)
        return [shape.fault for shape in shapes if shape.fault]

    def refuse_unusable_shapes(self) -> None:
        """With nothing else to touch, the robot can do without a shape, and is only warned."""
        if self.has_scenery and (faults := self.faults()):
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
        owners: list[tuple[Robot, Callable[[str], str]]] = [(self.robot, str)]
        for owner, label in owners + [(each.mechanism, each.frame) for each in objects]:
            for name, link in owner.description.links.items():
                for shape in link.collisions:
                    if shape.kind != "mesh" or shape.is_hull:
                        joint, placement = owner.carrier(name)
                        yield Geom(
                            shape, owner, name, label(name), joint, placement * shape.placement
                        )
        if self.ground:
            yield Geom(self.ground, None, WORLD, GROUND, 0, self.ground.placement)

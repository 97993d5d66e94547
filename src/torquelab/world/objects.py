"""The things besides the robot: fixed, loose, or with passive joints."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from torquelab.errors import InputError, within
from torquelab.robot.description import WORLD, Description, placement, quaternion_of
from torquelab.robot.dynamics import Dynamics, along
from torquelab.robot.edits import edited, with_base_at, with_scaled_masses, with_surface
from torquelab.robot.hulls import reach_of
from torquelab.robot.options import RobotOptions
from torquelab.robot.robot import Robot
from torquelab.robot.rotations import matrices
from torquelab.settings import per_joint
from torquelab.signals import Array, Base, ObjectState, slices
from torquelab.world.options import ObjectOptions


@dataclass(frozen=True)
class Object:
    """Its mechanism is a Robot that nothing drives. `q` and `v` are that model's start."""

    name: str
    mechanism: Robot
    q: Array
    v: Array

    @cached_property
    def root(self) -> str:
        """The link whose pose is the object's."""
        links = self.mechanism.description.links
        return next(name for name, link in links.items() if name != WORLD and not link.hidden)

    def frame(self, link: str) -> str:
        """Return the name of one of its links, among all that is in the world."""
        return self.name if link == self.root else f"{self.name}/{link}"

    def state(self, q: Array, v: Array) -> ObjectState:
        """Of one q and v, or of any along their first axes."""
        coordinates = self.mechanism.coordinates
        base = coordinates.base(q, v) if self.mechanism.base_link == self.root else None
        if base is None and q.ndim > 1:
            rows = [vars(self.state(*own)).values() for own in zip(q, v, strict=True)]
            return ObjectState(*map(np.array, zip(*rows, strict=True)))
        if base is None:
            dynamics = Dynamics(self.mechanism, q, v)
            pose = dynamics.pose(self.root)
            twist = (
                dynamics.jacobian(self.root) @ coordinates.independent(v) if len(v) else np.zeros(6)
            )
            base = Base(pose.position, pose.quaternion, twist[:3], twist[3:] @ pose.rotation)
        return ObjectState(**vars(base), q=coordinates.positions(q), v=coordinates.velocities(v))


def from_options(name: str, description: Description, options: ObjectOptions) -> Object:
    """Make an object of the scenario from what its shape or file gave."""
    description = edited(
        description, RobotOptions("", base="fixed" if options.fixed else "floating")
    )
    links = {name: with_surface(link, options) for name, link in description.links.items()}
    if color := options.color:
        links = {
            name: replace(
                link, visuals=tuple(replace(s, color=(*color, 1.0)) for s in link.visuals)
            )
            for name, link in links.items()
        }
    # Its geoms are numbered like those of any other copy of the file, so it gets its own rules.
    rules = description.mjcf_rules and replace(description.mjcf_rules)
    description = replace(
        description, links=links, mjcf_rules=rules, actuators=(), latches=(), suckers=()
    )
    mass = sum(link.inertia.mass for link in links.values())
    if options.mass and mass:
        description = with_scaled_masses(description, options.mass / mass)
    pose = placement(options.position or (0, 0, 0), options.rpy)
    mechanism = Robot(with_base_at(description, pose))
    if options.fixed and any((*options.linear_velocity, *options.angular_velocity)):
        raise InputError("a fixed object has no velocity", ("fixed",))
    with within("q"):
        default = mechanism.default_positions.clip(mechanism.lower, mechanism.upper)
        positions = per_joint(options.q, mechanism.joints, default)
    velocities = np.array(options.linear_velocity), np.array(options.angular_velocity)
    base = Base(pose.translation.copy(), quaternion_of(pose.rotation), *velocities)
    start = mechanism.at(positions, base=base)
    if not (options.fixed or options.position):
        start.configuration[2] -= _lowest_height(mechanism, start)
    return Object(name, mechanism, start.configuration, start.velocity)


def _lowest_height(mechanism: Robot, state: Dynamics) -> float:
    placed = (
        (shape, pose.placement * shape.placement)
        for link, pose in state.poses().items()
        for shape in mechanism.description.links[link].collisions
        if not shape.fault
    )
    heights = (at.translation[2] - reach_of(shape, -at.rotation[2:])[0] for shape, at in placed)
    return float(min(heights, default=0))


class Objects:
    """All of them, by name. Their q and v follow each other in two arrays, or in rows of those."""

    def __init__(self, objects: Iterable[Object]) -> None:
        self.by_name = {each.name: each for each in objects}
        every = list(self.by_name.values())
        self.moving = [each for each in every if len(each.v)]
        self.initial_q = np.concatenate([np.empty(0), *(each.q for each in every)])
        self.initial_v = np.concatenate([np.empty(0), *(each.v for each in every)])
        self.in_q = dict(zip(self.by_name, slices(*(len(o.q) for o in every)), strict=True))
        self.in_v = dict(zip(self.by_name, slices(*(len(o.v) for o in every)), strict=True))
        # There can be thousands of lone bodies, so their energy is worked out all at once.
        lone = [each for each in self.moving if each.mechanism.floating and len(each.v) == 6]
        self._jointed = [
            each for each in self.moving if len(each.v) != 6 or not each.mechanism.floating
        ]
        starts = np.array([[self.in_q[o.name].start, self.in_v[o.name].start] for o in lone], int)
        starts = starts.reshape(-1, 2)
        self._lone_q, self._lone_v = starts[:, :1] + np.arange(7), starts[:, 1:] + np.arange(6)
        inertias = [each.mechanism.model.inertias[2] for each in lone]
        self._masses = np.array([inertia.mass for inertia in inertias])
        self._levers = np.array([inertia.lever for inertia in inertias]).reshape(-1, 3)
        self._moments = np.array([inertia.inertia for inertia in inertias]).reshape(-1, 3, 3)

    def poses(self, name: str, q: Array) -> Array:
        """Return an object's position and quaternion for each row of q."""
        each, own = self.by_name[name], q[:, self.in_q[name]]
        if each.mechanism.base_link == each.root:
            return own[:, :7]
        return along(each.mechanism, own, None, [each.root])[1][:, 0]

    def energies(self, q: Array, v: Array, gravity: Array) -> Array:
        """Return the kinetic and the potential energy in J, for each row of q and v."""
        found = np.zeros((len(q), 2))
        for each in self._jointed:
            found += along(each.mechanism, q[:, self.in_q[each.name]], v[:, self.in_v[each.name]])[
                0
            ]
        if len(self._masses):
            poses, (linear, spin) = q[:, self._lone_q], np.split(v[:, self._lone_v], 2, axis=2)
            centres = poses[..., :3]
            if self._levers.any():
                centres = centres + _rotated(poses[..., 3:], self._levers)
                linear = linear + _rotated(poses[..., 3:], np.cross(spin, self._levers))
            found[:, 0] += np.square(linear).sum(axis=2) @ self._masses / 2
            found[:, 0] += np.einsum("rni,nij,rnj->r", spin, self._moments, spin) / 2
            found[:, 1] -= centres @ gravity @ self._masses
        return found


def _rotated(quaternions: Array, vectors: Array) -> Array:
    return np.array((matrices(quaternions) @ vectors[..., None])[..., 0])


class ObjectStates(Mapping[str, ObjectState]):
    """Each is worked out when it is asked for, as a controller may want one of thousands."""

    def __init__(self, objects: Objects, q: Array, v: Array) -> None:
        self._objects, self.q, self.v = objects, q, v

    def __getitem__(self, name: str) -> ObjectState:
        return self._objects.by_name[name].state(*self.motion(name))

    def motion(self, name: str) -> tuple[Array, Array]:
        """Return the q and v of its model."""
        return self.q[..., self._objects.in_q[name]], self.v[..., self._objects.in_v[name]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._objects.by_name)

    def __len__(self) -> int:
        return len(self._objects.by_name)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

"""A World in the form that the native step takes. native/model has the same records."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace as Record
from typing import Any

import numpy as np
import pinocchio as pin

from torquelab.physics.drives import DriveRecords
from torquelab.physics.layouts import layout_of
from torquelab.physics.linkages import linkage_records
from torquelab.physics.native_module import native
from torquelab.physics.options import INTEGRATORS, PhysicsOptions
from torquelab.physics.parameters import Parameters
from torquelab.physics.places import Places, native_shape
from torquelab.physics.sensors import force_sensors, inertial_units, touch_sensors
from torquelab.physics.surfaces import Meeting, SurfaceRecords, friction_along
from torquelab.robot.description import Description
from torquelab.robot.edits import with_surface
from torquelab.robot.linkages import Anchor
from torquelab.robot.options import SurfaceOptions
from torquelab.robot.robot import Robot
from torquelab.signals import Array
from torquelab.world.pairs import Pairs
from torquelab.world.world import Geom, World

_JOINTS = {"revolute": 0, "prismatic": 1, "ball": 2, "floating": 2, "translation": 3}


@dataclass(frozen=True)
class Push:
    """A force at the centre of mass of a link or an object, and a torque, both in world axes."""

    link: str
    wrench: Array


class Model:
    """All that stays the same from step to step. Any number of Plants, on any threads, share it."""

    def __init__(self, world: World, pairs: Pairs, options: PhysicsOptions, step: float) -> None:
        self.world, self.pairs, self.step_size = world, pairs, step
        self.places = places = Places(world)
        robots, linkages = world.robots.values(), list(linkage_records(places))
        self.linkages = [linkage for linkage, _ in linkages]  # in the native order
        self._surfaces = surfaces = SurfaceRecords(world, pairs)
        self._numbers = {geom: number for number, geom in enumerate(world.geoms)}
        self._solid_links = {link: number for number, link in enumerate(world.solid_links)}
        drives = [DriveRecords(places, robot, step) for robot in robots]
        whole = Record(
            step=step,
            gravity=world.gravity,
            fluid=world.fluid,
            integrator=INTEGRATORS.index(options.integrator or INTEGRATORS[0]),
            implicit_servos=bool(options.implicit_servos),
            iterations=options.iterations,
            tolerance=options.tolerance,
            trees=map(self._tree, world.trees),
            geoms=map(self._geom, world.geoms),
            motors=(record for each in drives for record in each.motors()),
            actuators=(record for each in drives for record in each.actuators()),
            shared_bounds=(record for each in drives for record in each.shared_bounds()),
            linkages=[record for _, record in linkages],
            force_sensors=(record for robot in robots for record in force_sensors(places, robot)),
            touch_sensors=(record for robot in robots for record in touch_sensors(places, robot)),
            imus=(record for robot in robots for record in inertial_units(places, robot)),
            links=(
                places.anchor(o, Anchor(link)) for o, link in map(world.locate, world.solid_links)
            ),
            materials=surfaces.materials(),
            files=surfaces.files(),
            apart=surfaces.apart(),
        )
        self.native = native.Model(whole)
        self.layout = layout_of(world, self.native.layout())

    @cached_property
    def parameters(self) -> Parameters:
        """Gravity compensation, drag and the yield of an MJCF's contacts keep the first masses."""
        return Parameters(self.world, self.native.parameter_layout())

    def renew_pairs(self) -> None:
        """Call when its pairs have changed. Plants that are made afterwards see that."""
        self.native = self.native.with_apart(self._surfaces.apart())

    def meeting(self, first: Geom, second: Geom) -> Meeting | None:
        """Return None if they pass through each other."""
        found = self.native.surface(self._numbers[first], self._numbers[second])
        return Meeting(*found) if found else None

    def with_ground_friction(self, description: Description) -> Description:
        """For the controllers, give the robot's shapes their friction on the ground."""
        world, links = self.world, dict(description.links)
        floors = [geom for geom in world.geoms if geom.owner is not world.robot and not geom.joint]
        for name in links.keys() & world.contact_links if floors else ():
            own = (geom for geom in world.geoms if geom.owner is world.robot and geom.link == name)
            meetings = filter(None, (self.meeting(geom, floors[-1]) for geom in own))
            frictions = [each.friction * (each.condim > 1) for each in meetings]
            options = SurfaceOptions(friction=min(frictions, default=0.0))
            links[name] = (
                with_surface(links[name], options)
                if frictions
                else replace(links[name], collisions=())
            )
        return replace(description, links=links)

    def pushes_on(self, pushes: list[Push]) -> Iterator[Record]:
        """Leave out those on what never moves."""
        for push in pushes:
            owner, link = self.world.locate(push.link)
            if owner.parent_joint(link)[0]:
                yield self._push(owner, link, push.wrench)

    def _push(self, owner: Robot, link: str, wrench: Array) -> Record:
        anchor = self.places.anchor(owner, Anchor(link))
        point = anchor.placement.act(owner.description.links[link].inertia.lever)
        return Record(**vars(anchor), point=point, force=wrench[:3], torque=wrench[3:])

    def _tree(self, owner: Robot) -> Record:
        model, coordinates = owner.model, owner.coordinates
        bodies = []
        for index in range(1, model.njoints - len(owner.description.actuators)):
            joint = coordinates.owners[model.idx_vs[index]]
            bodies.append(
                Record(
                    parent=model.parents[index] - 1,
                    joint=_JOINTS["translation" if owner.floating and index == 1 else joint.kind],
                    axis=joint.axis,
                    placement=model.jointPlacements[index],
                    inertia=model.inertias[index],
                )
            )
        owners = coordinates.owners[: owner.tree_dofs]
        # A rotor with backlash is a follower only to a controller's model.
        leaders = [j.mimic.leader if j.mimic and not j.mimic.play else None for j in owners]
        numbers = np.cumsum([leader is None for leader in leaders]) - 1
        dofs = [
            Record(
                **vars(joint),
                leader=numbers[owner.dof(leader) if leader else dof],
                scale=coordinates.scales[dof],
            )
            for dof, (joint, leader) in enumerate(zip(owners, leaders, strict=True))
        ]
        limits = [
            Record(dof=dof, lower=j.lower, upper=j.upper, softness=j.stop)
            for dof, j in enumerate(owners)
            if not j.mimic and (j.lower, j.upper) != (-np.inf, np.inf)
        ]
        lift = np.append(-self.world.gravity, np.zeros(3))  # per kg
        pushes = [
            self._push(owner, name, link.gravity_compensation * link.inertia.mass * lift)
            for name, link in owner.description.links.items()
            if link.gravity_compensation and owner.parent_joint(name)[0]
        ]
        return Record(
            bodies=bodies,
            dofs=dofs,
            limits=limits,
            pushes=pushes,
            drag_boxes=self._drag_boxes(owner),
            is_robot=owner in self.world.prefixes,
            linked_motor_count=len(owner.description.actuators),
        )

    def _drag_boxes(self, owner: Robot) -> Iterator[Record]:
        """Yield, for each link in a fluid, the box that has its mass and inertia."""
        fluid = self.world.fluid
        for name, link in (
            owner.description.links.items() if fluid.density or fluid.viscosity else ()
        ):
            if (inertia := link.inertia).mass > 0 and owner.parent_joint(name)[0]:
                moments, axes = np.linalg.eigh(inertia.inertia)
                if link.principal_axes is not None:
                    axes = link.principal_axes
                    moments = (axes.T @ inertia.inertia @ axes).diagonal()
                centre = pin.SE3(axes * np.linalg.det(axes), inertia.lever)
                sides = np.sqrt(6 * (moments.sum() - 2 * moments).clip(0) / inertia.mass)
                yield Record(**vars(self.places.anchor(owner, Anchor(name, centre))), sides=sides)

    def _geom(self, geom: Geom) -> Record:
        world, own = self.world, geom.shape.geom
        is_robot = geom.owner in world.prefixes
        rules = world.rules_of(geom)
        return Record(
            shape=native_shape(geom.shape),
            tree=self.places.trees[geom.owner] if geom.owner and geom.joint else -1,
            body=geom.joint - 1,
            placement=pin.SE3(geom.placement),
            margin=rules.widest_margin(own) if own and rules else 0.0,
            robot=self.places.trees[geom.owner] if geom.owner and is_robot else -1,
            link=self._solid_links[geom.label] if is_robot and geom.joint else -1,
            frame=self.places.link(geom.owner, geom.link),
            belt=_belt(geom),
            grain=self._grain(geom),
        )

    def _grain(self, geom: Geom) -> Record | None:
        """The rollers of a wheel lie the same way at the ground, however far it has turned."""
        surface, owner, joint = geom.shape.surface, geom.owner, geom.joint
        if surface.friction_direction is None:
            return None
        axes = _own_axes(geom)
        if owner and joint:
            own = owner.coordinates.owners[owner.model.idx_vs[joint]]
            if own.kind == "revolute" and own.upper - own.lower >= 2 * np.pi:
                axes, joint = (
                    owner.model.jointPlacements[joint].rotation @ axes,
                    owner.model.parents[joint],
                )
        x = axes @ surface.friction_direction / np.linalg.norm(surface.friction_direction)
        frame = Record(
            tree=self.places.trees[owner] if owner and joint else -1,
            body=joint - 1,
            link=-1,
            placement=Record(rotation=np.outer(x, [1, 0, 0]), translation=np.zeros(3)),
        )
        return Record(frame=frame, along=friction_along(surface), across=surface.cross_friction)


def _own_axes(geom: Geom) -> Array:
    """Return those of its link, or of the ground, on the joint that carries it."""
    placement = geom.owner.parent_joint(geom.link)[1] if geom.owner else geom.placement
    return np.array(placement.rotation)


def _belt(geom: Geom) -> Any:
    if (velocity := geom.shape.surface.surface_velocity) is None:
        return geom.shape.surface.geom_twist
    return np.append(_own_axes(geom) @ velocity @ geom.placement.rotation, np.zeros(3))

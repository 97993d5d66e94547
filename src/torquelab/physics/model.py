"""A World in the form that the native step takes. native/model.hpp has the same records."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace as Record
from typing import Any

import numpy as np
import pinocchio as pin

from torquelab.physics.native_module import native
from torquelab.physics.options import INTEGRATORS, PhysicsOptions
from torquelab.physics.state import Layout
from torquelab.robot.description import Shape, Softness
from torquelab.robot.hulls import axle_of
from torquelab.robot.robot import Robot
from torquelab.signals import Array
from torquelab.world.pairs import Pairs
from torquelab.world.world import Geom, World

_JOINTS = {"revolute": 0, "prismatic": 1, "ball": 2, "floating": 2, "translation": 3}
_SHAPES = ("sphere", "ellipsoid", "capsule", "cylinder", "box", "mesh", "heightfield", "plane")
_FRICTION_AXES = {1: 0, 3: 2, 4: 3, 6: 5}
_LOCKING_FRICTION = 1e9  # N·m, the brake of a joint with no effort limit


@dataclass(frozen=True)
class Push:
    """A force at the centre of mass of a link or an object, and a torque, both in world axes."""

    link: str
    wrench: Array


class Model:
    """All that stays the same from step to step. Any number of Plants, on any threads, share it."""

    def __init__(self, world: World, pairs: Pairs, options: PhysicsOptions, step: float) -> None:
        self.world, self.pairs, self.step_size = world, pairs, step
        self.layout = Layout(world)
        robot = world.robot
        owners = [robot, *(each.mechanism for each in world.objects.moving)]
        self._trees = {owner: number for number, owner in enumerate(owners)}
        self.native = native.Model(
            step,
            world.gravity,
            INTEGRATORS.index(options.integrator or INTEGRATORS[0]),
            options.iterations,
            options.tolerance,
            map(self._tree, owners),
            map(self._geom, world.geoms),
            _motors(robot, step),
            (
                Record(body=joint - 1, origin=placement.translation)
                for joint, placement in map(robot.carrier, world.solid_links)
            ),
            partial(_surface, world.geoms, pairs, step),
        )

    def pushes_on(self, pushes: list[Push]) -> Iterator[Record]:
        """Leave out those on what never moves."""
        for push in pushes:
            owner, link = self.world.locate(push.link)
            if owner.carrier(link)[0]:
                yield self._push(owner, link, push.wrench)

    def _push(self, owner: Robot, link: str, wrench: Array) -> Record:
        joint, placement = owner.carrier(link)
        point = placement.act(owner.description.links[link].inertia.lever)
        tree, body = self._trees[owner], joint - 1
        return Record(tree=tree, body=body, point=point, force=wrench[:3], torque=wrench[3:])

    def _tree(self, owner: Robot) -> Record:
        model, coordinates = owner.model, owner.coordinates
        bodies = []
        for index in range(1, model.njoints):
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
        gearing = zip(coordinates.leaders.tolist(), coordinates.scales.tolist(), strict=True)
        dofs = [
            Record(**vars(joint), leader=leader, scale=scale)
            for joint, (leader, scale) in zip(coordinates.owners, gearing, strict=True)
        ]
        ranges = [
            Record(
                dof=dof, lower=j.lower, upper=j.upper, recovery=_recovery(j.stop, self.step_size)
            )
            for dof, j in enumerate(coordinates.owners)
            if not j.mimic and (j.lower, j.upper) != (-np.inf, np.inf)
        ]
        lift = np.append(-self.world.gravity, np.zeros(3))  # per kg
        pushes = [
            self._push(owner, name, link.gravity_compensation * link.inertia.mass * lift)
            for name, link in owner.description.links.items()
            if link.gravity_compensation and owner.carrier(name)[0]
        ]
        return Record(bodies=bodies, dofs=dofs, ranges=ranges, pushes=pushes)

    def _geom(self, geom: Geom) -> Record:
        world, own = self.world, geom.shape.geom
        is_robot = geom.owner is world.robot
        rules = (geom.owner or world.robot).description.mjcf_rules
        return Record(
            shape=_shape(geom.shape),
            tree=self._trees[geom.owner] if geom.owner and geom.joint else -1,
            body=geom.joint - 1,
            placement=pin.SE3(geom.placement),
            margin=rules.widest_margin(own) if own and rules else 0.0,
            is_robot=is_robot,
            link=world.solid_links.index(geom.link) if is_robot and geom.joint else -1,
        )


def _motors(robot: Robot, step: float) -> Iterator[Record]:
    for index, dof in enumerate(robot.coordinates.dofs.tolist()):
        joint = robot.coordinates.owners[dof]
        yield Record(
            dof=dof,
            lower=joint.effort_range[0],
            upper=joint.effort_range[1],
            retained=np.exp(-step / max(joint.lag, 1e-300)),  # of the effort, after one step
            servo_kp=joint.servo_kp,
            servo_kd=joint.servo_kd,
            brake=min(robot.effort_limits[index], _LOCKING_FRICTION),
        )


def _shape(shape: Shape) -> Any:
    if shape.kind == "heightfield":
        return native.Shape.heightfield(shape.heights, *(2 * shape.size[:2]))
    if shape.kind != "mesh":
        return native.Shape.primitive(_SHAPES.index(shape.kind), shape.size)
    true = vars(shape.concavity).values() if shape.concavity else (None, None, 0.0)
    return native.Shape.hull(shape.vertices, shape.triangles, axle_of(shape), *true)


def _recovery(softness: Softness, step: float) -> Record:
    """As in MuJoCo, no constraint recovers in less than two steps."""
    return Record(**vars(softness) | {"time_constant": max(softness.time_constant or 0, 2 * step)})


def _surface(
    geoms: list[Geom], pairs: Pairs, step: float, first: int, second: int
) -> Record | None:
    a, b = geoms[first], geoms[second]
    meeting = pairs.meeting(a, b)
    if meeting is None:
        return None
    return Record(
        **vars(meeting),
        friction_axes=_FRICTION_AXES[meeting.condim] if meeting.friction else 0,
        recovery=_recovery(meeting.softness, step),
        # An MJCF's robot is drawn to meet itself and its ground by its hulls.
        uses_hulls=pairs.share_a_file(a, b) and (a.owner is b.owner or b.owner is None),
    )

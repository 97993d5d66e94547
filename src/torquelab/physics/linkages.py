"""The records of a World's loops and tendons, for the native step."""

import math
from collections.abc import Iterator
from dataclasses import replace
from types import SimpleNamespace as Record

from torquelab.physics.places import Places
from torquelab.robot.description import Joint
from torquelab.robot.linkages import Gearing, Linkage, Loop, Route, Tendon, Thruster
from torquelab.robot.robot import Robot

_LOOP_SIZES = {"ball": 3, "hinge": 5, "weld": 6}
_ROUTE_POINTS = ("site", "sphere", "cylinder", "pulley")


def linkage_records(places: Places) -> Iterator[tuple[Linkage | None, Record]]:
    """Yield those of the motors first, and each with the description's linkage if it is one."""
    world = places.world
    for robot in world.prefixes:
        for actuator in robot.description.actuators:
            assert actuator.transmission
            yield None, _record(_geometry(places, robot, actuator.transmission))
    for owner in (*world.prefixes, *(each.mechanism for each in world.objects.by_name.values())):
        for linkage in (*owner.description.linkages, *owner.description.latches):
            shape = linkage.route if isinstance(linkage, Tendon) else linkage
            named = replace(linkage, name=world.prefixes.get(owner, "") + linkage.name)
            yield named, _record(_geometry(places, owner, shape), linkage)
        for joint in owner.description.moving_joints():
            if joint.swing < math.inf:
                swing = Record(kind="swing", tree=places.trees[owner], dof=owner.dof(joint.name))
                stop = Tendon(joint.name, Route(), (-math.inf, joint.swing), joint.stop)
                yield None, _record(swing, stop)
            if joint.mimic and (play := joint.mimic.play):
                slip = Route({joint.name: 1.0, joint.mimic.leader: -1.0})
                teeth = Tendon(joint.name, slip, (-play / 2, play / 2))
                yield None, _record(_geometry(places, owner, slip), teeth)


def _record(geometry: Record, linkage: Linkage | None = None) -> Record:
    tendon = linkage if isinstance(linkage, Tendon) else Tendon("", Route())
    springs = linkage.softness if isinstance(linkage, Loop | Gearing) else ()
    return Record(**vars(tendon), geometry=geometry, softness=springs)


def _geometry(places: Places, owner: Robot, shape: Loop | Gearing | Route | Thruster) -> Record:
    if isinstance(shape, Loop):
        first, second = (places.anchor(owner, end) for end in (shape.first, shape.second))
        return Record(kind="loop", first=first, second=second, size=_LOOP_SIZES[shape.kind])
    if isinstance(shape, Gearing):
        follower, leader = (_route(places, owner, side) for side in (shape.follower, shape.leader))
        return Record(kind="gearing", follower=follower, leader=leader, polynomial=shape.polynomial)
    if isinstance(shape, Thruster):
        anchor = places.anchor(owner, shape.anchor)
        return Record(kind="thruster", anchor=anchor, wrench=shape.wrench)
    return _route(places, owner, shape)


def _route(places: Places, owner: Robot, route: Route) -> Record:
    joints, offset = [], route.offset
    for name, coefficient in route.coefficients.items():
        holder = places.world.holder(owner, name)
        joint: Joint = next(joint for joint in holder.description.joints if joint.name == name)
        if joint.kind == "fixed":  # the scenario has locked it
            offset += coefficient * joint.default_position
        else:
            tree, dof = places.trees[holder], holder.dof(name)
            joints.append(Record(tree=tree, dof=dof, coefficient=coefficient))
    path = [
        Record(
            kind=_ROUTE_POINTS.index(point.kind),
            anchor=places.anchor(owner, point.anchor),
            size=point.size,
            side=point.side and places.anchor(owner, point.side),
        )
        for point in route.path
    ]
    return Record(kind="route", offset=offset, joints=joints, path=path)

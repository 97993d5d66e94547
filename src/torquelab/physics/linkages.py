"""The records of a World's loops, tendons and motors, for the native step."""

import math
from collections.abc import Iterator
from types import SimpleNamespace as Record

import numpy as np

from torquelab.clock import Clock
from torquelab.physics.places import Places
from torquelab.robot.description import UNLIMITED, Joint
from torquelab.robot.linkages import Gearing, Linkage, Loop, Route, Tendon, Thruster
from torquelab.robot.robot import Robot

_LOOP_SIZES = {"ball": 3, "hinge": 5, "weld": 6}
_ROUTE_POINTS = ("site", "sphere", "cylinder", "pulley")
_LOCKING_FRICTION = 1e9  # N·m, the brake of a joint with no effort limit


def linkage_records(places: Places) -> Iterator[tuple[Linkage | None, Record]]:
    """Yield those of the motors first, and each with the description's linkage if it is one."""
    robot = places.world.robot
    for actuator in robot.description.actuators:
        assert actuator.transmission
        yield None, _record(_geometry(places, robot, actuator.transmission))
    for owner in (robot, *(each.mechanism for each in places.world.objects.by_name.values())):
        for linkage in owner.description.linkages:
            shape = linkage.route if isinstance(linkage, Tendon) else linkage
            yield linkage, _record(_geometry(places, owner, shape), linkage)
        for joint in owner.description.moving_joints():
            if joint.swing < math.inf:
                swing = Record(kind="swing", tree=places.trees[owner], dof=owner.dof(joint.name))
                stop = Tendon(joint.name, Route(), (-math.inf, joint.swing), joint.stop)
                yield None, _record(swing, stop)
            if joint.mimic and (play := joint.mimic.play):
                slip = Route({joint.name: 1.0, joint.mimic.leader: -1.0})
                teeth = Tendon(joint.name, slip, (-play / 2, play / 2))
                yield None, _record(_geometry(places, owner, slip), teeth)


def motor_records(robot: Robot, tree: int, step: float) -> Iterator[Record]:
    coordinates, clock = robot.coordinates, Clock(1 / step)
    rotors = {j.mimic.leader: j.name for j in robot.description.joints if j.mimic and j.mimic.play}
    for index, own_dof in enumerate(coordinates.dofs.tolist()):
        joint = coordinates.owners[own_dof]
        dof = robot.dof(rotors[joint.name]) if joint.name in rotors else own_dof
        has_curve = joint.no_load_speed < math.inf and not isinstance(joint.transmission, Thruster)
        yield Record(
            tree=tree,
            dof=-1 if joint.transmission else dof,
            linkage=dof - robot.tree_dofs if joint.transmission else -1,
            has_length=isinstance(joint.transmission, Route),
            q_index=coordinates.slots[dof],
            v_index=dof,
            ball_axis=dof - robot.dof(joint.name) if joint.kind == "ball" else -1,
            delay=clock.steps(joint.delay),
            servo_kp=joint.servo_kp,
            servo_kd=joint.servo_kd,
            setpoint_retained=_retained(joint.setpoint_lag, step),
            retained=_retained(joint.lag, step),
            stall=joint.stall_effort,
            back_emf=joint.stall_effort / joint.no_load_speed if has_curve else 0.0,
            demand=joint.demand_range or joint.effort_range,
            activation=joint.activation_range,
            effort=joint.effort_range,
            shared=joint.shared_range if any(joint.effort_range) else UNLIMITED,
            efficiency=1.0 if isinstance(joint.transmission, Thruster) else joint.efficiency,
            brake=min(robot.effort_limits[index], _LOCKING_FRICTION),
        )


def _retained(lag: float, step: float) -> float:
    """Return what a first-order lag keeps of its last value after one step."""
    return float(np.exp(-step / max(lag, 1e-300)))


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

"""Convert a compiled MJCF file's bodies and joints into a Description."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import pinocchio as pin

from torquelab.robot.description import (
    WORLD,
    Description,
    Fluid,
    Joint,
    Keyframe,
    Link,
    motion,
    placement,
)
from torquelab.robot.mjcf.compiled import Compiled, pose
from torquelab.robot.mjcf.drives import Drives, driven_bodies
from torquelab.robot.mjcf.geoms import (
    ground_geom,
    is_solid,
    read_ground,
    read_rules,
    read_shapes,
    site_zone,
)
from torquelab.robot.mjcf.linkages import (
    active_equalities,
    bodies_of,
    find_followers,
    read_latches,
    read_linkages,
)
from torquelab.robot.mjcf.refusals import refuse_unsupported
from torquelab.robot.mjcf.sensors import FileSensors, ray_frame, read_mounts
from torquelab.robot.softness import Softness

_KINDS: dict[int, Any] = {
    mujoco.mjtJoint.mjJNT_FREE.value: "floating",
    mujoco.mjtJoint.mjJNT_BALL.value: "ball",
    mujoco.mjtJoint.mjJNT_SLIDE.value: "prismatic",
    mujoco.mjtJoint.mjJNT_HINGE.value: "revolute",
}


def read_mjcf(text: str, folder: Path) -> Description:
    """Convert the text of a file in `folder`."""
    compiled = Compiled(text, folder)
    model, ground, robot_roots = compiled.model, ground_geom(compiled), _robot_roots(compiled)
    followers = find_followers(compiled, robot_roots)
    drives, sensors = Drives(compiled, followers), read_mounts(compiled)
    moving = [drives.with_drive(index, _joint(compiled, index)) for index in range(model.njnt)]
    objects = _object_roots(compiled, ground, robot_roots)
    built_in = FileSensors(compiled, objects)
    refuse_unsupported(compiled, drives, built_in)
    for index, (_, mimic) in followers.items():
        moving[index] = replace(moving[index], mimic=mimic)
    links: dict[str, Link] = {}
    joints: list[Joint] = []
    obstacles: dict[str, Any] = {}  # the shapes of each geom that stands in the world on its own
    for body in range(model.nbody):
        name = compiled.name("body", body)
        chain = list(_chain_to(compiled, body, moving)) if body else []
        links.update({joint.child: Link(joint.child, hidden=True) for joint in chain})
        geoms = [g for g in np.flatnonzero(model.geom_bodyid == body).tolist() if g != ground]
        for geom in [geom for geom in geoms if body == 0 and is_solid(compiled, geom)]:
            geoms.remove(geom)
            obstacles[compiled.frame_name("geom", geom)] = read_shapes(compiled, [geom])
        links[name] = Link(
            name,
            _inertia(compiled, body),
            *read_shapes(compiled, geoms),
            gravity_compensation=float(model.body_gravcomp[body])
            * all(compiled.lift_reaches(body) if model.body_gravcomp[body] else ()),
            principal_axes=pose(np.zeros(3), model.body_iquat[body]).rotation.copy(),
        )
        joints += chain
        for frame, origin in _frames(compiled, body, {each.frame for each in sensors.values()}):
            links[frame.name] = frame
            joints.append(Joint(f"{frame.name}_mount", "fixed", name, frame.name, origin))
    for name, (visuals, collisions) in obstacles.items():
        joints.append(Joint(f"{name}_mount", "fixed", WORLD, name, collisions[0].placement))
        drawn, solid = (
            tuple(replace(shape, placement=pin.SE3.Identity()) for shape in shapes)
            for shapes in (visuals, collisions)
        )
        links[name] = Link(name, pin.Inertia.Zero(), drawn, solid)
    is_rk4 = model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4
    delays, rates = built_in.timings()
    fluid = Fluid(model.opt.density, model.opt.viscosity, tuple(model.opt.wind.tolist()))
    return Description(
        compiled.title,
        links,
        tuple(joints),
        keyframes={
            compiled.name("key", key): _keyframe(compiled, key, moving, drives)
            for key in range(model.nkey)
        },
        gravity=tuple((model.opt.gravity * compiled.enabled("gravity")).tolist()),
        rate=round(1 / model.opt.timestep, 9),
        ground=None if ground is None else read_ground(compiled, ground),
        objects=(*(compiled.name("body", root) for root in objects), *obstacles),
        mjcf_rules=read_rules(compiled),
        integrator="rk4" if is_rk4 else "semi_implicit_euler",
        implicit_servos=not is_rk4 and model.opt.integrator != mujoco.mjtIntegrator.mjINT_EULER,
        fluid=fluid if compiled.has_passive_forces else Fluid(),
        linkages=tuple(read_linkages(compiled, followers)),
        actuators=tuple(drives.others),
        latches=tuple(read_latches(compiled)),
        suckers=tuple(drives.suckers()),
        sensors=sensors,
        sensor_delays=delays,
        sensor_rates=rates,
        imu=built_in.site_of("GYRO", "ACCELEROMETER"),
        accelerometer=built_in.site_of("ACCELEROMETER"),
        noise=built_in.by_kind(model.sensor_noise),
        cutoffs=built_in.by_kind(model.sensor_cutoff, are_cutoffs=True),
        folder=folder,
        base_is_placed=True,
    )


def _robot_roots(compiled: Compiled) -> set[int]:
    """The robot is every tree with an actuator. With none, it is every tree that has a joint other
    than a free one, or else the first that moves. A tree that is hinged to the world joins it if an
    equality ties the two, as the rocker of a four-bar does. A free load on a cable does not."""
    model = compiled.model
    roots = model.body_rootid[model.jnt_bodyid]  # by joint
    is_free = model.jnt_type == mujoco.mjtJoint.mjJNT_FREE
    driven, pulled = ({*model.body_rootid[bodies]} & {*roots} for bodies in driven_bodies(compiled))
    driven = (driven | (pulled & {*roots[~is_free]})) or {*sorted(pulled)[:1]}
    robot = driven or {*roots[~is_free]} or {*roots[:1]}
    hinged = {*roots} - {*roots[is_free]}
    ties = [
        {*model.body_rootid[bodies_of(compiled, e)]} & hinged
        for e in active_equalities(compiled)
        if model.eq_type[e] <= mujoco.mjtEq.mjEQ_TENDON.value
    ]
    while joining := [tie for tie in ties if tie & robot and not tie <= robot]:
        robot = robot.union(*joining)
    return robot


def _object_roots(compiled: Compiled, ground: int | None, robot: set[int]) -> list[int]:
    """Any other tree that moves or is solid is an object."""
    model = compiled.model
    solid = [geom for geom in range(model.ngeom) if geom != ground and is_solid(compiled, geom)]
    others = {*model.body_rootid[[*model.jnt_bodyid, *model.geom_bodyid[solid]]]} - robot - {0}
    return sorted(others)


def _frames(compiled: Compiled, body: int, sensed: set[str]) -> Iterator[tuple[Link, pin.SE3]]:
    """Yield a body's sites and its geoms that have names, each with its place there."""
    model = compiled.model
    for site in np.flatnonzero(model.site_bodyid == body).tolist():
        name, origin = (
            compiled.frame_name("site", site),
            pose(model.site_pos[site], model.site_quat[site]),
        )
        if ray_frame(name) in sensed:
            yield (
                Link(ray_frame(name), marks="site"),
                origin * placement((0, 0, 0), (0, -np.pi / 2, 0)),
            )
        yield Link(name, marks="site", zone=site_zone(compiled, site)), origin
    for geom in np.flatnonzero(model.geom_bodyid == body).tolist() if body else ():
        if model.geom(geom).name:
            frame = Link(compiled.frame_name("geom", geom), marks="geom", geom=geom)
            yield frame, pose(model.geom_pos[geom], model.geom_quat[geom])


def _inertia(compiled: Compiled, body: int) -> pin.Inertia:
    model = compiled.model
    principal = pin.Inertia(model.body_mass[body], np.zeros(3), np.diag(model.body_inertia[body]))
    return pose(model.body_ipos[body], model.body_iquat[body]).act(principal)


def _chain_to(compiled: Compiled, body: int, moving: list[Joint]) -> Iterator[Joint]:
    """Yield the joints that lead to a body. In MJCF it may have several, off its origin."""
    model = compiled.model
    name, parent = compiled.name("body", body), compiled.name("body", model.body_parentid[body])
    body_in_parent = pose(model.body_pos[body], model.body_quat[body])
    indices = np.flatnonzero(model.jnt_bodyid == body).tolist()
    for index in indices:
        joint = moving[index]
        anchor = placement(model.jnt_pos[index])
        ends_at_body = index == indices[-1] and not model.jnt_pos[index].any()
        child = name if ends_at_body else f"{joint.name}_anchor"
        # The body is where the file draws it when the joint is at `ref`, not at zero.
        origin = body_in_parent * anchor * motion(joint, -joint.default_position)
        yield replace(joint, parent=parent, child=child, origin=origin)
        parent, body_in_parent = child, anchor.inverse()
    if parent != name:
        yield Joint(f"{name}_mount", "fixed", parent, name, body_in_parent)


def _joint(compiled: Compiled, index: int) -> Joint:
    model = compiled.model
    dof, slot = model.jnt_dofadr[index], model.jnt_qposadr[index]
    joint = Joint(
        compiled.name("joint", index),
        _KINDS[model.jnt_type[index]],
        parent="",
        child="",
        axis=model.jnt_axis[index].copy(),
        armature=float(model.dof_armature[dof]),
        damping=float(model.dof_damping[dof]) * compiled.enabled("damper"),
        friction=float(model.dof_frictionloss[dof])
        * compiled.enabled("frictionloss", "constraint"),
        stiffness=float(model.jnt_stiffness[index]) * compiled.enabled("spring"),
        stop=Softness.of_mjcf(
            model.jnt_solref[index].tolist(),
            model.jnt_solimp[index].tolist(),
            float(model.dof_invweight0[dof]),
        ),
    )
    is_limited = model.jnt_limited[index] and compiled.enabled("limit", "constraint")
    if joint.kind == "ball" and is_limited:
        joint = replace(joint, swing=float(model.jnt_range[index].max() - model.jnt_margin[index]))
    if joint.kind in ("revolute", "prismatic"):
        default, spring = float(model.qpos0[slot]), float(model.qpos_spring[slot])
        joint = replace(joint, default_position=default, spring_position=spring)
        if is_limited:
            lower, upper = model.jnt_range[index] + model.jnt_margin[index] * np.array([1, -1])
            joint = replace(joint, lower=float(lower), upper=float(upper))
    return joint


def _keyframe(compiled: Compiled, key: int, moving: list[Joint], drives: Drives) -> Keyframe:
    model = compiled.model
    moved = compiled.moved_mocap_bodies(key).items()
    mounts = {compiled.name("body", body): place for body, place in moved}
    suction = {each.name: each.start for each in drives.suckers(key)}
    keyframe = Keyframe(drives=drives.starts(key), mounts=mounts, suction=suction)
    for index, joint in enumerate(moving):
        q = model.key_qpos[key, model.jnt_qposadr[index] :]
        v = model.key_qvel[key, model.jnt_dofadr[index] :]
        if joint.kind == "floating":
            keyframe.bases[joint.name] = pose(q[:3], q[3:7]), v[:6].copy()
        if joint.kind == "ball":
            q = pin.log3(pose(np.zeros(3), q[:4]).rotation)
        keyframe.q.update(zip(joint.coordinates, q.tolist(), strict=False))
        keyframe.v.update(zip(joint.coordinates, v.tolist(), strict=False))
    return keyframe

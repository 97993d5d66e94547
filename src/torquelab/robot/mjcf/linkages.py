"""An MJCF's equalities and tendons, as mimic joints and linkages."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import mujoco
import numpy as np

from torquelab.robot.actuator import UNLIMITED
from torquelab.robot.description import Mimic, placement
from torquelab.robot.linkages import Anchor, Gearing, Linkage, Loop, Route, RoutePoint, Tendon
from torquelab.robot.mjcf.compiled import Compiled, pose
from torquelab.robot.softness import Softness

_EQ, _WRAP = mujoco.mjtEq, mujoco.mjtWrap
# An equality that is no softer than MuJoCo's default stands for a rigid one.
_RIGID_TIME_CONSTANT, _RIGID_IMPEDANCE = 0.02, 0.9

Followers = dict[int, tuple[int, Mimic]]  # by joint: the equality, and how it follows its leader


def active_equalities(compiled: Compiled) -> list[int]:
    is_active = compiled.model.eq_active0 * compiled.enabled("equality", "constraint")
    return [int(equality) for equality in np.flatnonzero(is_active)]


def bodies_of(compiled: Compiled, equality: int) -> list[int]:
    """Return the bodies whose motion an equality ties."""
    model = compiled.model
    ends = [end for end in (model.eq_obj1id[equality], model.eq_obj2id[equality]) if end >= 0]
    if model.eq_type[equality] == _EQ.mjEQ_TENDON:
        return [body for end in ends for body in bodies_along(compiled, end)]
    if model.eq_type[equality] == _EQ.mjEQ_JOINT:
        return list(model.jnt_bodyid[ends])
    is_on_sites = model.eq_objtype[equality] == mujoco.mjtObj.mjOBJ_SITE
    return list(model.site_bodyid[ends] if is_on_sites else ends)


def bodies_along(compiled: Compiled, tendon: int) -> list[int]:
    model = compiled.model
    owners = {
        _WRAP.mjWRAP_JOINT.value: model.jnt_bodyid,
        _WRAP.mjWRAP_SITE.value: model.site_bodyid,
    }
    return [
        owners.get(kind, model.geom_bodyid)[index]
        for kind, index, _ in wraps(compiled, tendon)
        if kind != _WRAP.mjWRAP_PULLEY
    ]


def wraps(compiled: Compiled, tendon: int) -> list[tuple[int, int, float]]:
    """Return the type, the element and the parameter of each part of a tendon."""
    model = compiled.model
    parts = slice(model.tendon_adr[tendon], model.tendon_adr[tendon] + model.tendon_num[tendon])
    arrays = model.wrap_type, model.wrap_objid, model.wrap_prm
    return list(zip(*(array[parts].tolist() for array in arrays), strict=True))


def find_followers(compiled: Compiled, robot_roots: Collection[int]) -> Followers:
    """Of joints that rigid, linear equalities join, one with a motor leads, or else the first."""
    model = compiled.model
    edges: dict[
        int, list[tuple[int, int, float, float]]
    ] = {}  # to (equality, joint, a, b): a q + b
    for equality in active_equalities(compiled):
        first, second = int(model.eq_obj1id[equality]), int(model.eq_obj2id[equality])
        constant, ratio, *higher = model.eq_data[equality, :5].tolist()
        if model.eq_type[equality] != _EQ.mjEQ_JOINT or second < 0 or any(higher) or not ratio:
            continue
        roots = {*model.body_rootid[bodies_of(compiled, equality)]}
        if _is_rigid(compiled, equality) and (len(roots) == 1 or roots <= set(robot_roots)):
            own, other = model.qpos0[model.jnt_qposadr[[first, second]]].tolist()
            offset = own + constant - ratio * other
            edges.setdefault(second, []).append((equality, first, ratio, offset))
            edges.setdefault(first, []).append((equality, second, 1 / ratio, -offset / ratio))
    driven = model.actuator_trnid[
        model.actuator_trntype <= mujoco.mjtTrn.mjTRN_JOINTINPARENT.value, 0
    ]
    followers: Followers = {}
    seen: set[int] = set()
    for leader in sorted(edges, key=lambda joint: (joint not in driven, joint)):
        waiting = (
            [] if leader in seen else [(leader, Mimic(compiled.name("joint", leader), 1.0, 0.0))]
        )
        seen.add(leader)
        for joint, mimic in waiting:
            for equality, other, ratio, offset in edges[joint]:
                if other not in seen:
                    seen.add(other)
                    followers[other] = equality, Mimic("", ratio, offset).through(mimic)
                    waiting.append((other, followers[other][1]))
    return followers


def read_linkages(compiled: Compiled, followers: Followers) -> Iterator[Linkage]:
    model = compiled.model
    as_mimics = {equality for equality, _ in followers.values()}
    for equality in active_equalities(compiled):
        if model.eq_type[equality] in (_EQ.mjEQ_CONNECT.value, _EQ.mjEQ_WELD.value):
            yield _loop(compiled, equality)
        elif equality not in as_mimics:
            yield _gearing(compiled, equality)
    for tendon in (_tendon(compiled, index) for index in range(model.ntendon)):
        if tendon.range != UNLIMITED or tendon.stiffness or tendon.damping or tendon.friction:
            yield tendon


def read_latches(compiled: Compiled) -> Iterator[Loop]:
    """Yield the welds and connects that the file leaves switched off."""
    model = compiled.model
    is_loop = np.isin(model.eq_type, (_EQ.mjEQ_CONNECT.value, _EQ.mjEQ_WELD.value))
    for equality in np.flatnonzero(is_loop & ~model.eq_active0.astype(bool)).tolist():
        loop = _loop(compiled, equality)
        yield replace(loop, softness=loop.softness or (Softness(), Softness()))


def site_anchor(compiled: Compiled, site: int) -> Anchor:
    model = compiled.model
    body = compiled.name("body", model.site_bodyid[site])
    return Anchor(body, pose(model.site_pos[site], model.site_quat[site]))


def route_of(compiled: Compiled, tendon: int, offset: float = 0.0) -> Route:
    model = compiled.model
    coefficients: dict[str, float] = {}
    path = []
    for kind, index, parameter in wraps(compiled, tendon):
        if kind == _WRAP.mjWRAP_JOINT:
            name = compiled.name("joint", index)
            coefficients[name] = coefficients.get(name, 0.0) + parameter
        elif kind == _WRAP.mjWRAP_SITE:
            path.append(RoutePoint("site", site_anchor(compiled, index)))
        elif kind == _WRAP.mjWRAP_PULLEY:
            path.append(RoutePoint("pulley", Anchor(compiled.name("body", 0)), parameter))
        else:
            body = compiled.name("body", model.geom_bodyid[index])
            anchor = Anchor(body, pose(model.geom_pos[index], model.geom_quat[index]))
            side = site_anchor(compiled, round(parameter)) if parameter >= 0 else None
            solid: Any = "sphere" if kind == _WRAP.mjWRAP_SPHERE else "cylinder"
            path.append(RoutePoint(solid, anchor, float(model.geom_size[index, 0]), side))
    return Route(coefficients, tuple(path), offset)


def _tendon(compiled: Compiled, index: int) -> Tendon:
    model = compiled.model
    lower, upper = UNLIMITED
    if model.tendon_limited[index] and compiled.enabled("limit", "constraint"):
        lower, upper = (
            model.tendon_range[index] + model.tendon_margin[index] * np.array([1, -1])
        ).tolist()
    motors = (model.actuator_trntype == mujoco.mjtTrn.mjTRN_TENDON) & (
        model.actuator_trnid[:, 0] == index
    )
    gears = model.actuator_gear[model.actuator_outadr[motors], 0]
    damping = model.tendon_damping[index] + gears**2 @ model.actuator_damping[motors]
    softness = model.tendon_solref_lim[index].tolist(), model.tendon_solimp_lim[index].tolist()
    return Tendon(
        compiled.name("tendon", index),
        route_of(compiled, index),
        (lower, upper),
        Softness.of_mjcf(*softness, float(model.tendon_invweight0[index])),
        float(model.tendon_stiffness[index]) * compiled.enabled("spring"),
        tuple(model.tendon_lengthspring[index].tolist()),
        float(damping) * compiled.enabled("damper"),
        float(model.tendon_frictionloss[index]) * compiled.enabled("frictionloss", "constraint"),
    )


def _is_rigid(compiled: Compiled, equality: int) -> bool:
    (time_constant, ratio), solimp = (
        compiled.model.eq_solref[equality],
        compiled.model.eq_solimp[equality],
    )
    is_quick = 0 < time_constant * max(ratio, 1) <= _RIGID_TIME_CONSTANT
    return bool(is_quick and solimp[:2].min() >= _RIGID_IMPEDANCE)


def _softness(compiled: Compiled, equality: int, *inverse_masses: float) -> tuple[Softness, ...]:
    solref, solimp = (
        compiled.model.eq_solref[equality].tolist(),
        compiled.model.eq_solimp[equality].tolist(),
    )
    springs = (Softness.of_mjcf(solref, solimp, float(each)) for each in inverse_masses)
    return () if _is_rigid(compiled, equality) else tuple(springs)


def _loop(compiled: Compiled, equality: int) -> Loop:
    model = compiled.model
    data, bodies = model.eq_data[equality], bodies_of(compiled, equality)
    is_weld = model.eq_type[equality] == _EQ.mjEQ_WELD
    if model.eq_objtype[equality] == mujoco.mjtObj.mjOBJ_SITE:
        sites = model.eq_obj1id[equality], model.eq_obj2id[equality]
        first, second = (site_anchor(compiled, site) for site in sites)
    else:
        own, other = (compiled.name("body", body) for body in bodies)
        first = Anchor(own, pose(data[3:6], data[6:10]) if is_weld else placement(data[:3]))
        second = Anchor(other, placement(data[:3] if is_weld else data[3:6]))
    linear, angular = model.body_invweight0[bodies].sum(axis=0)
    # MuJoCo's coordinate for the turn is half the angle, times `torquescale`.
    scale = data[10] / 2 * is_weld
    softness = _softness(compiled, equality, linear, angular / (scale or 1) ** 2)
    return Loop(
        compiled.name("equality", equality), "weld" if scale else "ball", first, second, softness
    )


def _gearing(compiled: Compiled, equality: int) -> Gearing:
    """Both lengths count from those in the pose as drawn."""
    model = compiled.model
    routes, inverse_mass = [Route(), Route()], 0.0
    for side, end in enumerate((model.eq_obj1id[equality], model.eq_obj2id[equality])):
        if end >= 0 and model.eq_type[equality] == _EQ.mjEQ_TENDON:
            routes[side] = route_of(compiled, end, -float(model.tendon_length0[end]))
            inverse_mass += model.tendon_invweight0[end]
        elif end >= 0:
            drawn = float(model.qpos0[model.jnt_qposadr[end]])
            routes[side] = Route({compiled.name("joint", end): 1.0}, offset=-drawn)
            inverse_mass += model.dof_invweight0[model.jnt_dofadr[end]]
    polynomial = tuple(model.eq_data[equality, :5].tolist())
    softness = _softness(compiled, equality, inverse_mass)
    return Gearing(compiled.name("equality", equality), routes[0], routes[1], polynomial, softness)

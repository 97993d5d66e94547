"""MJCF geoms as shapes and as the ground."""

from dataclasses import replace
from typing import Any

import mujoco
import numpy as np
import pinocchio as pin

from torquelab.errors import InputError
from torquelab.robot.description import Ground, Shape, Surface
from torquelab.robot.mjcf.compiled import Compiled, pose, softness

_LAST_VISIBLE_GROUP = 2  # MuJoCo's viewer shows groups 0 to 2
_GROUND_TYPES = (mujoco.mjtGeom.mjGEOM_PLANE, mujoco.mjtGeom.mjGEOM_HFIELD)
_FRICTION_MIXES: dict[int, Any] = {
    mujoco.mjtFricMix.mjFRICMIX_MAX.value: np.maximum,
    mujoco.mjtFricMix.mjFRICMIX_GEOMETRIC.value: lambda a, b: np.sqrt(a * b),
    mujoco.mjtFricMix.mjFRICMIX_MIN.value: np.minimum,
}


def ground_geom(compiled: Compiled) -> int | None:
    grounds = (g for g in _solid_scenery(compiled) if _is_ground_type(compiled, g))
    return next(grounds, None)


def obstacles(compiled: Compiled) -> list[int]:
    ground = ground_geom(compiled)
    return [geom for geom in _solid_scenery(compiled) if geom != ground]


def read_ground(compiled: Compiled, geom: int) -> Ground:
    model = compiled.model
    local = pose(model.geom_pos[geom], model.geom_quat[geom])
    placement = compiled.body_in_world(model.geom_bodyid[geom]) * local
    if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_PLANE:
        return Ground(placement)
    field = model.hfield(model.geom_dataid[geom])
    half_x, half_y, height, _ = field.size.tolist()
    return Ground(placement, height * field.data.astype(float), (2 * half_x, 2 * half_y))


def read_shapes(
    compiled: Compiled, body: int, ground: int | None
) -> tuple[tuple[Shape, ...], tuple[Shape, ...]]:
    """Return a body's visible shapes, and those that can touch the ground."""
    model = compiled.model
    visuals, collisions = [], []
    for geom in np.flatnonzero(model.geom_bodyid == body).tolist():
        if _is_ground_type(compiled, geom):
            continue
        shape = _shape(compiled, geom)
        if model.geom_group[geom] <= _LAST_VISIBLE_GROUP:
            visuals.append(_for_display(compiled, geom, shape))
        if _can_touch(compiled, geom, geom if ground is None else ground, alone=ground is None):
            collisions.append(replace(shape, surface=_surface(compiled, geom, ground)))
    return tuple(visuals), tuple(collisions)


def _is_ground_type(compiled: Compiled, geom: int) -> bool:
    return int(compiled.model.geom_type[geom]) in _GROUND_TYPES


def _solid_scenery(compiled: Compiled) -> list[int]:
    """Return the geoms that are no part of the robot and that a moving part could hit."""
    model = compiled.model
    robot_roots = set(model.body_rootid[model.jnt_bodyid])
    moving = [g for g in range(model.ngeom) if not compiled.is_static(model.geom_bodyid[g])]
    return [
        geom
        for geom, body in enumerate(model.geom_bodyid)
        if (model.body_rootid[body] not in robot_roots or _is_ground_type(compiled, geom))
        and any(_can_touch(compiled, geom, other) for other in moving)
    ]


def _pair(compiled: Compiled, first: int, second: int) -> int | None:
    pairs = zip(compiled.model.pair_geom1, compiled.model.pair_geom2, strict=True)
    return next((index for index, pair in enumerate(pairs) if set(pair) == {first, second}), None)


def _can_touch(compiled: Compiled, first: int, second: int, alone: bool = False) -> bool:
    model = compiled.model
    if alone:  # the file has no ground, but a scenario may add one
        return bool(model.geom_contype[first] or model.geom_conaffinity[first])
    if not compiled.enabled("contact", "constraint"):
        return False
    if _pair(compiled, first, second) is not None:
        return True
    low, high = sorted(model.geom_bodyid[[first, second]].tolist())
    masks_meet = model.geom_contype[[first, second]] & model.geom_conaffinity[[second, first]]
    return bool(masks_meet.any()) and (low << 16) + high not in model.exclude_signature


def _surface(compiled: Compiled, geom: int, ground: int | None) -> Surface:
    """Combine a geom's contact settings with the ground's, by MuJoCo's documented rules."""
    model = compiled.model
    if ground is not None and (pair := _pair(compiled, geom, ground)) is not None:
        friction = model.pair_friction[pair][[0, 2, 3]]
        condim, solref, margin = (
            model.pair_dim[pair],
            model.pair_solref[pair],
            model.pair_margin[pair],
        )
    else:
        both = np.array([geom] if ground is None else [geom, ground])
        margin = model.geom_margin[both].sum()
        both = both[model.geom_priority[both] == model.geom_priority[both].max()]
        condim = model.geom_condim[both].max()
        friction = _FRICTION_MIXES[int(model.opt.fricmix)](*model.geom_friction[both[[0, -1]]])
        solrefs = model.geom_solref[both]
        is_direct = (solrefs[:, 0] <= 0).any()
        solref = solrefs.min(axis=0) if is_direct else solrefs.mean(axis=0)
    sliding, torsional, rolling = friction.tolist()
    return Surface(int(condim), sliding, torsional, rolling, softness(solref), float(margin))


def _shape(compiled: Compiled, geom: int) -> Shape:
    model = compiled.model
    kind: Any = mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_").lower()
    placement, size = pose(model.geom_pos[geom], model.geom_quat[geom]), model.geom_size[geom]
    if kind == "mesh":
        return _mesh(compiled, model.geom_dataid[geom], placement)
    sizes = {"sphere": [0, 0, 0], "capsule": [0, 0, 1], "cylinder": [0, 0, 1]}
    if kind not in (*sizes, "box", "ellipsoid"):
        raise InputError(f"geom '{compiled.name('geom', geom)}' is of the unsupported type {kind}")
    return Shape(kind, placement, size[sizes.get(kind, [0, 1, 2])])


def _mesh(compiled: Compiled, mesh: int, placement: pin.SE3) -> Shape:
    """MuJoCo moves a mesh into its frame of inertia. This is in the frame of the mesh's file."""
    model = compiled.model
    first = model.mesh_vertadr[mesh]
    moved = model.mesh_vert[first : first + model.mesh_vertnum[mesh]].astype(float)
    frame = pose(model.mesh_pos[mesh], model.mesh_quat[mesh])
    return Shape(
        "mesh",
        placement * frame.inverse(),
        model.mesh_scale[mesh].copy(),
        file=compiled.mesh_files.get(model.mesh(mesh).name),
        vertices=moved @ frame.rotation.T + frame.translation,
    )


def _for_display(compiled: Compiled, geom: int, shape: Shape) -> Shape:
    model = compiled.model
    material = model.geom_matid[geom]
    has_own_color = material < 0 or not np.array_equal(model.geom_rgba[geom], [0.5, 0.5, 0.5, 1])
    rgba = model.geom_rgba[geom] if has_own_color else model.mat_rgba[material]
    return replace(
        shape, color=tuple(rgba.tolist()), vertices=None if shape.file else shape.vertices
    )

"""MJCF geoms as shapes, and the file's rules for how they meet."""

from dataclasses import replace
from typing import Any

import mujoco
import numpy as np
import pinocchio as pin

from torquelab.errors import InputError
from torquelab.robot.description import MjcfContact, MjcfGeom, MjcfRules, Shape, Surface
from torquelab.robot.mjcf.compiled import Compiled, pose

_LAST_VISIBLE_GROUP = 2  # MuJoCo's viewer shows groups 0 to 2
_GROUND_TYPES = (mujoco.mjtGeom.mjGEOM_PLANE, mujoco.mjtGeom.mjGEOM_HFIELD)
# Which of MuJoCo's sizes make a Shape's.
_SIZES = {
    "sphere": [0, 0, 0],
    "capsule": [0, 0, 1],
    "cylinder": [0, 0, 1],
    "box": [0, 1, 2],
    "ellipsoid": [0, 1, 2],
}
_DRAWN_PLANE = np.array([10.0, 10.0, 0.0])


def is_solid(compiled: Compiled, geom: int) -> bool:
    model = compiled.model
    has_masks = model.geom_contype[geom] or model.geom_conaffinity[geom]
    is_paired = geom in model.pair_geom1 or geom in model.pair_geom2
    return bool(has_masks or is_paired) and compiled.enabled("contact", "constraint")


def ground_geom(compiled: Compiled) -> int | None:
    """Return the first plane or heightfield that is solid."""
    grounds = np.flatnonzero(np.isin(compiled.model.geom_type, _GROUND_TYPES)).tolist()
    return next((geom for geom in grounds if is_solid(compiled, geom)), None)


def read_ground(compiled: Compiled, geom: int) -> Shape:
    (shape,) = read_shapes(compiled, [geom])[1]
    body = compiled.body_in_world(compiled.model.geom_bodyid[geom])
    return replace(shape, placement=body * shape.placement)


def read_shapes(
    compiled: Compiled, geoms: list[int]
) -> tuple[tuple[Shape, ...], tuple[Shape, ...]]:
    """Return the shapes of those that are visible, and of those that are solid."""
    visuals, collisions = [], []
    for geom in geoms:
        is_visible = compiled.model.geom_group[geom] <= _LAST_VISIBLE_GROUP
        if is_solid(compiled, geom):
            collisions.append(_solid(compiled, geom))
        if is_visible and (is_solid(compiled, geom) or compiled.model.geom_type[geom] > 1):
            visuals.append(_for_display(compiled, geom))
    return tuple(visuals), tuple(collisions)


def read_rules(compiled: Compiled) -> MjcfRules:
    model = compiled.model
    pairs = {
        MjcfRules.key_of(model.pair_geom1[pair], model.pair_geom2[pair]): _contact(
            model.pair_dim[pair],
            model.pair_friction[pair][[0, 2, 3]],
            model.pair_solref[pair],
            model.pair_solimp[pair],
            model.pair_margin[pair],
        )
        for pair in range(model.npair)
    }
    is_pyramid = model.opt.cone == mujoco.mjtCone.mjCONE_PYRAMIDAL
    return MjcfRules(
        pairs,
        excludes=tuple(
            divmod(signature, 1 << 16) for signature in model.exclude_signature.tolist()
        ),
        spares_parents=compiled.enabled("filterparent"),
        friction_mix=mujoco.mjtFricMix(model.opt.fricmix).name.removeprefix("mjFRICMIX_").lower(),
        pyramid_impratio=float(model.opt.impratio) if is_pyramid else None,
    )


def _solid(compiled: Compiled, geom: int) -> Shape:
    model, shape = compiled.model, replace(_shape(compiled, geom), geom=_geom(compiled, geom))
    if not model.geom_surfacevel[geom].any():
        return shape
    own = shape.placement.actInv(pose(model.geom_pos[geom], model.geom_quat[geom]))
    twist = own.act(pin.Motion(model.geom_surfacevel[geom].copy())).vector
    return replace(shape, surface=Surface(geom_twist=tuple(twist.tolist())))


def _contact(condim: int, friction: Any, solref: Any, solimp: Any, margin: float) -> MjcfContact:
    values = (tuple(array.tolist()) for array in (friction, solref, solimp))
    return MjcfContact(int(condim), float(margin), *values)


def _geom(compiled: Compiled, geom: int) -> MjcfGeom:
    model = compiled.model
    body = int(model.geom_bodyid[geom])
    weld = int(model.body_weldid[body])
    return MjcfGeom(
        geom,
        body,
        weld,
        weld_parent=int(model.body_weldid[model.body_parentid[weld]]),
        contype=int(model.geom_contype[geom]),
        conaffinity=int(model.geom_conaffinity[geom]),
        priority=int(model.geom_priority[geom]),
        inverse_mass=float(model.body_invweight0[body, 0]),
        contact=_contact(
            model.geom_condim[geom],
            model.geom_friction[geom],
            model.geom_solref[geom],
            model.geom_solimp[geom],
            model.geom_margin[geom],
        ),
    )


def _shape(compiled: Compiled, geom: int) -> Shape:
    model = compiled.model
    kind = _kind(model.geom_type[geom])
    placement, size = pose(model.geom_pos[geom], model.geom_quat[geom]), model.geom_size[geom]
    if kind == "mesh":
        return _mesh(compiled, model.geom_dataid[geom], placement)
    if kind == "plane":
        return Shape("plane", placement, _DRAWN_PLANE)
    if kind == "hfield":
        field = model.hfield(model.geom_dataid[geom])
        heights = field.size[2] * field.data.astype(float)
        return Shape("heightfield", placement, field.size[:3].copy(), heights=heights)
    if kind not in _SIZES:
        raise InputError(f"geom '{compiled.name('geom', geom)}' is of the unsupported type {kind}")
    return Shape(kind, placement, size[_SIZES[kind]])


def site_zone(compiled: Compiled, site: int) -> Shape | None:
    kind = _kind(compiled.model.site_type[site])
    size = compiled.model.site_size[site]
    return Shape(kind, pin.SE3.Identity(), size[_SIZES[kind]]) if kind in _SIZES else None


def _kind(geom_type: int) -> Any:
    return mujoco.mjtGeom(geom_type).name.removeprefix("mjGEOM_").lower()


def _mesh(compiled: Compiled, index: int, placement: pin.SE3) -> Shape:
    """MuJoCo moves a mesh into its frame of inertia. This is in the frame of the mesh's file."""
    model = compiled.model
    moved = model.mesh_vert[model.mesh_vertadr[index] :][: model.mesh_vertnum[index]].astype(float)
    frame = pose(model.mesh_pos[index], model.mesh_quat[index])
    return Shape(
        "mesh",
        placement * frame.inverse(),
        model.mesh_scale[index].copy(),
        file=compiled.mesh_file(index),
        vertices=moved @ frame.rotation.T + frame.translation,
        triangles=model.mesh_face[model.mesh_faceadr[index] :][: model.mesh_facenum[index]].copy(),
    )


def _for_display(compiled: Compiled, geom: int) -> Shape:
    model, shape = compiled.model, _shape(compiled, geom)
    material = model.geom_matid[geom]
    has_own_color = material < 0 or not np.array_equal(model.geom_rgba[geom], [0.5, 0.5, 0.5, 1])
    rgba = model.geom_rgba[geom] if has_own_color else model.mat_rgba[material]
    shape = replace(shape, color=tuple(rgba.tolist()))
    return replace(shape, vertices=None, triangles=None) if shape.file else shape

"""What an MJCF file can hold that would change the motion and is not simulated."""

from collections.abc import Iterator

import mujoco
import numpy as np

from torquelab.errors import refuse_features
from torquelab.robot.mjcf.compiled import Compiled
from torquelab.robot.mjcf.drives import Drives
from torquelab.robot.mjcf.geoms import ground_geom
from torquelab.robot.mjcf.linkages import active_equalities
from torquelab.robot.mjcf.sensors import FileSensors

# Arrays of the compiled model that must be zero: (array, kind of element, feature).
_MUST_BE_ZERO = (
    ("jnt_stiffnesspoly", "joint", "nonlinear springs"),
    ("jnt_springyield", "joint", "plastic springs"),
    ("geom_adhesion", "geom", "adhesion"),
    ("pair_adhesion", "pair", "adhesion"),
    ("geom_fluid", "geom", "the ellipsoid model of fluid forces"),
    ("tendon_armature", "tendon", "a tendon's armature"),
    ("tendon_stiffnesspoly", "tendon", "nonlinear springs"),
    ("tendon_springyield", "tendon", "plastic springs"),
    ("tendon_dampingpoly", "tendon", "nonlinear damping"),
    ("tendon_capnum", "tendon", "capstan friction"),
    ("tendon_tensionref", "tendon", "a tendon's tensionref"),
    ("actuator_dampingpoly", "actuator", "nonlinear damping"),
)


def refuse_unsupported(compiled: Compiled, drives: Drives, sensors: FileSensors) -> None:
    of_drives = ((key, compiled.named("actuator", found)) for key, found in drives.refusals.items())
    uneven = compiled.named("sensor", sensors.unevenly_timed())
    of_sensors = "parts of one sensor with different delays or intervals", uneven
    refuse_features([*_unsupported(compiled), *of_drives, of_sensors])


def _unsupported(compiled: Compiled) -> Iterator[tuple[str, list[str]]]:
    model, named = compiled.model, compiled.named
    others = [
        e for e in active_equalities(compiled) if model.eq_type[e] > mujoco.mjtEq.mjEQ_TENDON.value
    ]
    yield "equalities on deformable bodies", named("equality", others)
    for array, kind, feature in _MUST_BE_ZERO:
        yield feature, named(kind, np.nonzero(getattr(model, array))[0])
    yield "nonlinear damping", named("joint", model.dof_jntid[np.nonzero(model.dof_dampingpoly)[0]])
    (spools,) = np.nonzero(model.wrap_type == mujoco.mjtWrap.mjWRAP_SPOOL)
    yield "spools", named("tendon", np.searchsorted(model.tendon_adr, spools, side="right") - 1)
    is_free = model.jnt_type == mujoco.mjtJoint.mjJNT_FREE
    yield "springs on free joints", named("joint", np.flatnonzero(is_free * model.jnt_stiffness))
    along, across, _, rolling_along, rolling_across = model.pair_friction.T
    is_uneven = (model.pair_dim > 1) & (along != across)
    is_uneven |= (model.pair_dim > 4) & (rolling_along != rolling_across)
    yield "friction that differs by direction", named("pair", np.flatnonzero(is_uneven))
    yield "a ground that a keyframe moves", named("body", _moved_grounds(compiled))
    yield (
        "actuatorgravcomp on only some joints, with no actuation",
        named("body", _partly_lifted(compiled)),
    )
    starts_asleep = model.tree_sleep_policy == mujoco.mjtSleepPolicy.mjSLEEP_INIT
    can_sleep = bool(model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_SLEEP.value)
    yield "bodies that start asleep", named("body", model.tree_bodyadr[starts_asleep & can_sleep])
    yield "other contact mixing", ["option solmix"] * bool(model.opt.solmix)
    overrides = model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_OVERRIDE.value
    yield "contact overrides", ["flag override"] * bool(overrides)
    yield "deformable bodies", [f"flex {index}" for index in range(model.nflex)]
    others = sorted({*range(model.nplugin)} - {*model.actuator_plugin})
    yield "plugins", [f"plugin instance {index}" for index in others]


def _moved_grounds(compiled: Compiled) -> list[int]:
    model, ground = compiled.model, ground_geom(compiled)
    body = 0 if ground is None else int(model.body_rootid[model.geom_bodyid[ground]])
    moved = (compiled.moved_mocap_bodies(key) for key in range(model.nkey))
    return [body] if any(body in bodies for bodies in moved) else []


def _partly_lifted(compiled: Compiled) -> list[int]:
    """Return the bodies whose gravity compensation reaches some of their joints and not others."""
    lifted = np.flatnonzero(compiled.model.body_gravcomp).tolist()
    return [body for body in lifted if len(compiled.lift_reaches(body)) > 1]

"""What an MJCF file can hold that would change the motion and is not simulated."""

from collections.abc import Iterator

import mujoco
import numpy as np

from torquelab.errors import refuse_features
from torquelab.robot.mjcf.compiled import Compiled
from torquelab.robot.mjcf.drives import Drives
from torquelab.robot.mjcf.linkages import active_equalities
from torquelab.robot.mjcf.sensors import unevenly_timed

# Arrays of the compiled model that must be zero: (array, kind of element, feature).
_MUST_BE_ZERO = (
    ("jnt_stiffnesspoly", "joint", "nonlinear springs"),
    ("jnt_springyield", "joint", "plastic springs"),
    ("geom_adhesion", "geom", "adhesion"),
    ("pair_adhesion", "pair", "adhesion"),
    ("geom_surfacevel", "geom", "moving surfaces"),
    ("geom_fluid", "geom", "the ellipsoid model of fluid forces"),
    ("tendon_armature", "tendon", "a tendon's armature"),
    ("tendon_stiffnesspoly", "tendon", "nonlinear springs"),
    ("tendon_springyield", "tendon", "plastic springs"),
    ("tendon_dampingpoly", "tendon", "nonlinear damping"),
    ("tendon_capnum", "tendon", "capstan friction"),
    ("tendon_tensionref", "tendon", "a tendon's tensionref"),
    ("actuator_dampingpoly", "actuator", "nonlinear damping"),
)


def refuse_unsupported(compiled: Compiled, drives: Drives) -> None:
    of_drives = ((key, compiled.named("actuator", found)) for key, found in drives.refusals.items())
    refuse_features([*_unsupported(compiled), *of_drives])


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
    is_motor = (model.actuator_actadr >= 0) & ~model.actuator_biasprm.any(axis=1)
    started = [
        a for a in np.flatnonzero(is_motor) if model.key_act[:, model.actuator_actadr[a]].any()
    ]
    yield "a motor's activation in a keyframe", named("actuator", started)
    along, across, _, rolling_along, rolling_across = model.pair_friction.T
    is_uneven = (model.pair_dim > 1) & (along != across)
    is_uneven |= (model.pair_dim > 4) & (rolling_along != rolling_across)
    yield "friction that differs by direction", named("pair", np.flatnonzero(is_uneven))
    yield (
        "parts of one sensor with different delays or intervals",
        named("sensor", unevenly_timed(compiled)),
    )
    yield "mocap bodies that a keyframe moves", named("body", _moved_mocap_bodies(compiled))
    starts_asleep = model.tree_sleep_policy == mujoco.mjtSleepPolicy.mjSLEEP_INIT
    can_sleep = bool(model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_SLEEP.value)
    yield "bodies that start asleep", named("body", model.tree_bodyadr[starts_asleep & can_sleep])
    yield "other contact mixing", ["option solmix"] * bool(model.opt.solmix)
    overrides = model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_OVERRIDE.value
    yield "contact overrides", ["flag override"] * bool(overrides)
    yield "deformable bodies", [f"flex {index}" for index in range(model.nflex)]
    others = sorted({*range(model.nplugin)} - {*model.actuator_plugin})
    yield "plugins", [f"plugin instance {index}" for index in others]


def _moved_mocap_bodies(compiled: Compiled) -> list[int]:
    """Return those that a keyframe moves, and that carry a joint or can be hit."""
    model = compiled.model
    solid = model.geom_bodyid[(model.geom_contype | model.geom_conaffinity) != 0]
    carriers = model.body_rootid[np.concatenate((model.jnt_bodyid, solid))]
    positions = model.key_mpos.reshape(model.nkey, model.nmocap, 3)
    quaternions = model.key_mquat.reshape(model.nkey, model.nmocap, 4)
    return [
        body
        for body, mocap in enumerate(model.body_mocapid)
        if mocap >= 0
        and body in carriers
        and not (
            np.allclose(positions[:, mocap], model.body_pos[body])
            and np.allclose(quaternions[:, mocap], model.body_quat[body])
        )
    ]

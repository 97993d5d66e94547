"""What an MJCF file can hold that would change the motion and is not simulated."""

from collections import Counter
from collections.abc import Iterator

import mujoco
import numpy as np

from torquelab.errors import refuse_features
from torquelab.robot.mjcf import drives
from torquelab.robot.mjcf.compiled import Compiled
from torquelab.robot.mjcf.sensors import USED_SENSORS, sensors_of

# Arrays of the compiled model that must be zero: (array, kind of element, feature).
_MUST_BE_ZERO = (
    ("jnt_actgravcomp", "joint", "gravity compensation that counts against a motor's limit"),
    ("jnt_stiffnesspoly", "joint", "nonlinear springs"),
    ("jnt_springyield", "joint", "plastic springs"),
    ("geom_adhesion", "geom", "adhesion"),
    ("pair_adhesion", "pair", "adhesion"),
    ("geom_surfacevel", "geom", "moving surfaces"),
    ("actuator_delay", "actuator", "actuator delay"),
    ("actuator_dampingpoly", "actuator", "nonlinear damping"),
)


def refuse_unsupported(compiled: Compiled) -> None:
    refuse_features(_unsupported(compiled))


def _unsupported(compiled: Compiled) -> Iterator[tuple[str, list[str]]]:
    model, named = compiled.model, compiled.named
    equalities = np.flatnonzero(model.eq_active0 * compiled.enabled("equality", "constraint"))
    yield "closed loops and other equality constraints", named("equality", equalities)
    for array, kind, feature in _MUST_BE_ZERO:
        yield feature, named(kind, np.nonzero(getattr(model, array))[0])
    yield "nonlinear damping", named("joint", model.dof_jntid[np.nonzero(model.dof_dampingpoly)[0]])
    yield "tendons", named("tendon", range(model.ntendon))
    is_free = model.jnt_type == mujoco.mjtJoint.mjJNT_FREE
    is_ball = model.jnt_type == mujoco.mjtJoint.mjJNT_BALL
    yield "ranges on ball joints", named("joint", np.flatnonzero(is_ball & model.jnt_limited))
    yield "springs on free joints", named("joint", np.flatnonzero(is_free * model.jnt_stiffness))
    yield from _unsupported_drives(compiled)
    along, across, _, rolling_along, rolling_across = model.pair_friction.T
    is_uneven = (model.pair_dim > 1) & (along != across)
    is_uneven |= (model.pair_dim > 4) & (rolling_along != rolling_across)
    yield "friction that differs by direction", named("pair", np.flatnonzero(is_uneven))
    used = [sensor for sensor, _ in sensors_of(compiled, USED_SENSORS)]
    late = [s for s in used if model.sensor_delay[s] or model.sensor_interval[s, 0]]
    yield "a sensor's delay or interval", named("sensor", late)
    yield "mocap bodies that a keyframe moves", named("body", _moved_mocap_bodies(compiled))
    starts_asleep = model.tree_sleep_policy == mujoco.mjtSleepPolicy.mjSLEEP_INIT
    can_sleep = bool(model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_SLEEP.value)
    yield "bodies that start asleep", named("body", model.tree_bodyadr[starts_asleep & can_sleep])
    yield (
        "fluid forces",
        [f"option {key}" for key in ("density", "viscosity") if getattr(model.opt, key)],
    )
    yield "other contact mixing", ["option solmix"] * bool(model.opt.solmix)
    overrides = model.opt.enableflags & mujoco.mjtEnableBit.mjENBL_OVERRIDE.value
    yield "contact overrides", ["flag override"] * bool(overrides)
    yield "deformable bodies", [f"flex {index}" for index in range(model.nflex)]
    yield "plugins", [f"plugin instance {index}" for index in range(model.nplugin)]


def _unsupported_drives(compiled: Compiled) -> Iterator[tuple[str, list[str]]]:
    model, named = compiled.model, compiled.named
    every = range(model.nactuator)
    odd = [actuator for actuator in every if not _is_joint_drive(compiled, actuator)]
    yield "actuators other than a motor or servo on a hinge or slide", named("actuator", odd)
    powered = [a for a in every if a not in odd and drives.is_powered(compiled, a)]
    lagged = [actuator for actuator in powered if drives.lag_of(compiled, actuator)]
    clipped = (a for a in lagged if model.actuator_actlimited[a] or model.actuator_forcelimited[a])
    yield "a range that applies after a motor's lag", named("actuator", list(clipped))
    started = [a for a in lagged if model.key_act[:, model.actuator_actadr[a]].any()]
    yield "a motor's activation in a keyframe", named("actuator", started)
    lags = {(model.actuator_trnid[a, 0], drives.lag_of(compiled, a)) for a in powered}
    counts = Counter(joint for joint, _ in lags)
    mixed = [joint for joint, count in counts.items() if count > 1]
    yield "motors with different lags on one joint", named("joint", mixed)


def _is_joint_drive(compiled: Compiled, actuator: int) -> bool:
    model = compiled.model
    transmissions = (mujoco.mjtTrn.mjTRN_JOINT, mujoco.mjtTrn.mjTRN_JOINTINPARENT)
    scalar_joints = (mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_SLIDE)
    return (
        int(model.actuator_trntype[actuator]) in transmissions
        and int(model.jnt_type[model.actuator_trnid[actuator, 0]]) in scalar_joints
        and (drives.is_motor(compiled, actuator) or drives.is_servo(compiled, actuator))
    )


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

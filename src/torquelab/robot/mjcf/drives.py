"""MJCF actuators, as each joint's effort range, lag, armature and damping."""

import math
from dataclasses import replace

import mujoco
import numpy as np

from torquelab.robot.description import Joint
from torquelab.robot.mjcf.compiled import Compiled
from torquelab.signals import Array

_UNLIMITED = np.array([-math.inf, math.inf])
_LAGS = (mujoco.mjtDyn.mjDYN_FILTER, mujoco.mjtDyn.mjDYN_FILTEREXACT)


def with_drives(compiled: Compiled, index: int, joint: Joint) -> Joint:
    """Give a joint what its actuators add. In a file with no actuators, every joint is driven."""
    model = compiled.model
    effort_range = np.zeros(2) if model.nactuator else _UNLIMITED
    for actuator in actuators_on(compiled, index):
        gear = gear_of(compiled, actuator)
        damping = gear**2 * model.actuator_damping[actuator] * compiled.enabled("damper")
        armature = gear**2 * model.actuator_armature[actuator]
        joint = replace(joint, armature=joint.armature + armature, damping=joint.damping + damping)
        if is_powered(compiled, actuator):
            effort_range = effort_range + np.sort(gear * _force_range(compiled, actuator))
            joint = replace(joint, lag=lag_of(compiled, actuator))
    if model.jnt_actfrclimited[index]:
        effort_range = effort_range.clip(*model.jnt_actfrcrange[index])
    return replace(joint, effort_range=(float(effort_range[0]), float(effort_range[1])))


def actuators_on(compiled: Compiled, joint: int) -> list[int]:
    actuators: list[int] = np.flatnonzero(compiled.model.actuator_trnid[:, 0] == joint).tolist()
    return actuators


def gear_of(compiled: Compiled, actuator: int) -> float:
    return float(compiled.model.actuator_gear[compiled.model.actuator_outadr[actuator], 0])


def is_powered(compiled: Compiled, actuator: int) -> bool:
    """Whether it can give any force. The file may switch off all actuators, or a group."""
    model = compiled.model
    group = int(model.actuator_group[actuator])
    is_off = 0 <= group <= 30 and model.opt.disableactuator >> group & 1
    has_gain = model.actuator_gainprm[actuator, 0] or not is_motor(compiled, actuator)
    is_geared = gear_of(compiled, actuator)
    return bool(compiled.enabled("actuation") and not is_off and has_gain and is_geared)


def is_motor(compiled: Compiled, actuator: int) -> bool:
    """Whether its force is a fixed multiple of its control, perhaps after a lag."""
    model = compiled.model
    bias = model.actuator_biastype[actuator]
    is_unbiased = bias == mujoco.mjtBias.mjBIAS_NONE or (
        bias == mujoco.mjtBias.mjBIAS_AFFINE and not model.actuator_biasprm[actuator, :3].any()
    )
    return bool(
        is_unbiased
        and model.actuator_gaintype[actuator] == mujoco.mjtGain.mjGAIN_FIXED
        and int(model.actuator_dyntype[actuator]) in (mujoco.mjtDyn.mjDYN_NONE, *_LAGS)
    )


def is_servo(compiled: Compiled, actuator: int) -> bool:
    """Whether its control is a setpoint. Any other bias is a spring or damper beside a motor."""
    model = compiled.model
    gain_type, bias_type = model.actuator_gaintype[actuator], model.actuator_biastype[actuator]
    if (gain_type, bias_type) != (mujoco.mjtGain.mjGAIN_FIXED, mujoco.mjtBias.mjBIAS_AFFINE):
        return bool(gain_type == mujoco.mjtGain.mjGAIN_PID)
    offset, stiffness, damping = -model.actuator_biasprm[actuator, :3]
    gain = model.actuator_gainprm[actuator, 0]
    return bool(gain > 0 and not offset and math.isclose(gain, stiffness or damping, rel_tol=1e-3))


def lag_of(compiled: Compiled, actuator: int) -> float:
    is_lagged = is_motor(compiled, actuator) and compiled.model.actuator_dyntype[actuator]
    return float(compiled.model.actuator_dynprm[actuator, 0]) if is_lagged else 0.0


def _force_range(compiled: Compiled, actuator: int) -> Array:
    """A servo's control range is one of positions, so only its force range bounds the effort."""
    model = compiled.model
    control = model.actuator_ctrladr[actuator]
    force = _UNLIMITED
    is_clamped = model.actuator_ctrllimited[control] and compiled.enabled("clampctrl")
    if is_motor(compiled, actuator) and is_clamped:
        force = np.sort(model.actuator_gainprm[actuator, 0] * model.actuator_ctrlrange[control])
    if model.actuator_forcelimited[actuator]:
        force = force.clip(*model.actuator_forcerange[actuator])
    return force

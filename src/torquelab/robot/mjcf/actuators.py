"""What one of an MJCF's actuators is, in terms of its own length and force."""

import math
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from torquelab.robot.description import UNLIMITED
from torquelab.robot.mjcf.compiled import Compiled

_DYN, _GAIN, _BIAS = mujoco.mjtDyn, mujoco.mjtGain, mujoco.mjtBias
_FILTERS = (_DYN.mjDYN_FILTER.value, _DYN.mjDYN_FILTEREXACT.value)
PID_PLUGIN = "mujoco.pid"

Range = tuple[float, float]


@dataclass(frozen=True)
class Actuator:
    """Its fields mean what a Joint's do."""

    demand_range: Range = UNLIMITED
    activation_range: Range = UNLIMITED
    force_range: Range = UNLIMITED
    servo_kp: float = 0.0
    servo_kd: float = 0.0
    lag: float = 0.0
    setpoint_lag: float = 0.0
    stall_effort: float = math.inf
    no_load_speed: float = math.inf
    damping: float = 0.0  # which acts whatever is commanded
    refusal: str = ""  # what it does that is not simulated
    remark: str = ""

    @property
    def effort_range(self) -> Range:
        lower, upper = np.clip(
            np.clip(self.demand_range, *self.activation_range), *self.force_range
        )
        return float(lower), float(upper)


def read_actuator(compiled: Compiled, index: int) -> Actuator:
    model = compiled.model
    gain_type = model.actuator_gaintype[index]
    if model.actuator_plugin[index] >= 0:
        actuator = _plugin(compiled, index)
    elif gain_type == _GAIN.mjGAIN_DCMOTOR:
        actuator = _dc_motor(compiled, index)
    elif gain_type == _GAIN.mjGAIN_PID:
        _, kp, kd = (-model.actuator_biasprm[index, :3]).tolist()
        actuator = _servo(kp, kd, has_more=bool(model.actuator_actnum[index]))
    elif (
        gain_type == _GAIN.mjGAIN_FIXED
        and model.actuator_biastype[index] <= _BIAS.mjBIAS_AFFINE.value
    ):
        actuator = _affine(compiled, index)
    else:
        actuator = Actuator(refusal="muscles, and other actuators whose gain varies")
    if model.actuator_forcelimited[index]:
        actuator = replace(actuator, force_range=tuple(model.actuator_forcerange[index].tolist()))
    return actuator


def is_powered(compiled: Compiled, index: int) -> bool:
    """Whether it can give any force. The file may switch off all actuators, or a group."""
    model = compiled.model
    group = int(model.actuator_group[index])
    is_off = 0 <= group <= 30 and model.opt.disableactuator >> group & 1
    has_gain = model.actuator_gainprm[index].any() or model.actuator_biastype[index]
    is_geared = model.actuator_gear[model.actuator_outadr[index]].any()
    return bool(compiled.enabled("actuation") and not is_off and has_gain and is_geared)


def gear_of(compiled: Compiled, index: int) -> float:
    return float(compiled.model.actuator_gear[compiled.model.actuator_outadr[index], 0])


def scaled(bounds: Range, factor: float) -> Range:
    lower, upper = sorted(factor * bound for bound in bounds) if factor else (0.0, 0.0)
    return float(lower), float(upper)


def _control_range(compiled: Compiled, index: int) -> Range:
    model = compiled.model
    control = model.actuator_ctrladr[index] + model.actuator_ctrlnum[index] - 1
    is_clamped = model.actuator_ctrllimited[control] and compiled.enabled("clampctrl")
    return tuple(model.actuator_ctrlrange[control].tolist()) if is_clamped else UNLIMITED


def _servo(kp: float, kd: float, has_more: bool) -> Actuator:
    remark = "its servo is taken as a PD, with no integral or slew limit" * has_more
    return Actuator(servo_kp=kp, servo_kd=kd, remark=remark)


def _affine(compiled: Compiled, index: int) -> Actuator:
    """force = gain × control + offset - stiffness × length - damping × speed"""
    model = compiled.model
    gain, dynamics = float(model.actuator_gainprm[index, 0]), model.actuator_dyntype[index]
    biases = model.actuator_biasprm[index, :3] * (
        model.actuator_biastype[index] == _BIAS.mjBIAS_AFFINE
    )
    offset, stiffness, damping = (biases * [1, -1, -1] + 0.0).tolist()
    lag = float(model.actuator_dynprm[index, 0]) if dynamics in _FILTERS else 0.0
    is_plain = dynamics == _DYN.mjDYN_NONE or dynamics in _FILTERS
    # Its control is a setpoint, in whatever unit: a gripper's often runs from 0 to 255.
    is_servo = gain and (
        stiffness > 0 or (not offset and math.isclose(gain, damping, rel_tol=1e-3))
    )
    if (
        is_servo
        and min(stiffness, damping) >= 0
        and (is_plain or dynamics == _DYN.mjDYN_INTEGRATOR)
    ):
        return Actuator(servo_kp=stiffness, servo_kd=damping, setpoint_lag=lag)
    if offset or stiffness or damping < 0 or (damping and model.actuator_forcelimited[index]):
        return Actuator(refusal="an actuator's bias that is no servo's or damper's")
    if not is_plain:
        return Actuator(refusal="an activation that is no filter")
    activation = (
        tuple(model.actuator_actrange[index]) if model.actuator_actlimited[index] else UNLIMITED
    )
    return Actuator(
        scaled(_control_range(compiled, index), gain),
        scaled(activation, gain),
        lag=lag,
        damping=damping,
    )


def _dc_motor(compiled: Compiled, index: int) -> Actuator:
    """force = K / R × (voltage - K × speed). The drive sets the voltage, as far as it goes."""
    model = compiled.model
    resistance, constant, _, _, kp, ki, kd, supply = model.actuator_gainprm[index, :8].tolist()
    lag, current_slew, heating, _, _, bristles, _, slew = model.actuator_dynprm[index, :8].tolist()
    if current_slew or heating or bristles or model.actuator_biasprm[index, 0]:
        return Actuator(refusal="a dcmotor's cogging, heating, LuGre friction or limit on di/dt")
    if not model.actuator_ctrlnum[index]:
        return Actuator(
            force_range=(0.0, 0.0), demand_range=(0.0, 0.0), damping=constant**2 / resistance
        )
    inputs = int(model.actuator_ctrlspec[index])
    has_terminals = inputs & mujoco.mjtCtrlInput.mjINPUT_VOLTAGE.value
    has_controller = inputs != has_terminals
    lower, upper = _control_range(compiled, index) if has_terminals else (0.0, 0.0)
    if lower != -upper:
        return Actuator(refusal="a dcmotor whose voltage range is not symmetric")
    voltage = upper + ((supply or math.inf) if has_controller else 0.0)
    motor = replace(_servo(kp, kd, bool(ki or slew)), lag=lag)
    if voltage == math.inf:
        return replace(motor, remark="no ctrlrange or Vmax bounds its voltage, and so its speed")
    return replace(
        motor, stall_effort=constant / resistance * voltage, no_load_speed=voltage / constant
    )


def _plugin(compiled: Compiled, index: int) -> Actuator:
    name, settings = compiled.plugin_of(index)
    if name != PID_PLUGIN:
        return Actuator(refusal="plugins")
    kp, ki, kd, slew = (float(settings.get(key) or 0) for key in ("kp", "ki", "kd", "slewmax"))
    return _servo(kp, kd, bool(ki or slew))

"""What one of an MJCF's actuators is, in terms of its own length and force."""

import math
from dataclasses import replace
from typing import Any

import mujoco
import numpy as np

from torquelab.robot.actuator import UNLIMITED, Actuator, Range, Start, clipped, scaled
from torquelab.robot.mjcf.compiled import Compiled
from torquelab.signals import Array

_DYN, _GAIN, _BIAS = mujoco.mjtDyn, mujoco.mjtGain, mujoco.mjtBias
_FILTERS = (_DYN.mjDYN_FILTER.value, _DYN.mjDYN_FILTEREXACT.value)
_INPUTS = ("POS", "VEL", "FF", "VOLTAGE")  # in the order of their controls
_PID_PLUGIN = "mujoco.pid"
_FEWEST_COUNTS = 100
_TRACE_OF_DAMPING = 1e-9  # s. A velocity reaches a drive only with a kd.


class NotSimulatedError(Exception):
    """Its text is the feature."""


def read_actuator(compiled: Compiled, index: int, key: int | None) -> Actuator:
    """It starts as the keyframe `key` has it."""
    model, source = compiled.model, _Source(compiled, index, key)
    gain_type, bias_type = model.actuator_gaintype[index], model.actuator_biastype[index]
    if model.actuator_plugin[index] >= 0:
        actuator = _plugin(source)
    elif gain_type == _GAIN.mjGAIN_DCMOTOR:
        actuator = _dc_motor(source)
    elif gain_type == _GAIN.mjGAIN_PID:
        actuator = _pid(source)
    elif gain_type == _GAIN.mjGAIN_FIXED and bias_type <= _BIAS.mjBIAS_AFFINE.value:
        actuator = _affine(source)
    else:
        raise NotSimulatedError("muscles, and other actuators whose gain varies")
    if not source.is_commanded:
        actuator = replace(actuator, start=replace(actuator.start, position=math.nan))
    limit = _range(model.actuator_forcelimited[index], model.actuator_forcerange[index])
    return replace(actuator, demand_range=actuator.demand_range or UNLIMITED, force_range=limit)


def is_powered(compiled: Compiled, index: int) -> bool:
    """Whether it can give any force. The file may switch off all actuators, or a group."""
    model = compiled.model
    group = int(model.actuator_group[index])
    is_off = 0 <= group <= 30 and model.opt.disableactuator >> group & 1
    if is_off and model.actuator_plugin[index] >= 0:  # MuJoCo switches off only a part of it
        raise NotSimulatedError("a plugin in a disabled group")
    has_gain = model.actuator_gainprm[index].any() or model.actuator_biastype[index]
    is_geared = model.actuator_gear[model.actuator_outadr[index]].any()
    return bool(compiled.enabled("actuation") and not is_off and has_gain and is_geared)


def gear_of(compiled: Compiled, index: int) -> float:
    return float(compiled.model.actuator_gear[compiled.model.actuator_outadr[index], 0])


def at_joint(own: Actuator, gear: float, length: float = 0.0) -> Actuator:
    """Return its figures at a joint, where its length is gear × q + `length`."""

    def position(value: float) -> float:
        return (value - length) / gear

    shift, start = position(0), own.start
    holds_velocity = own.has_velocity_input and not own.kp
    setpoint_shift = 0.0 if holds_velocity else shift
    figures: dict[str, Any] = {
        key: gear**2 * getattr(own, key) for key in ("kp", "kd", "ki", "stiffness", "damping")
    }
    efforts = ("feedforward_range", "demand_range", "activation_range", "force_range")
    figures |= {key: scaled(getattr(own, key), gear) for key in efforts}
    return replace(
        own,
        **figures,
        most_integral=abs(gear) * own.most_integral,
        position_range=scaled(own.position_range, 1 / gear, shift),
        velocity_range=scaled(own.velocity_range, 1 / gear),
        slew_rate=own.slew_rate / abs(gear),
        setpoint_range=scaled(own.setpoint_range, 1 / gear, setpoint_shift),
        idle_position=position(own.idle_position),
        stall_effort=abs(gear) * own.stall_effort,
        no_load_speed=own.no_load_speed / abs(gear),
        offset=gear * (own.offset - own.stiffness * length),
        start=Start(
            gear * start.effort,
            position(start.position),
            start.velocity / gear,
            start.setpoint / gear + setpoint_shift,
            gear * start.activation,
            gear * start.integral,
        ),
    )


def _range(is_limited: bool, bounds: Array) -> Range:
    return (float(bounds[0]), float(bounds[1])) if is_limited else UNLIMITED


class _Source:
    """An actuator's arrays in the compiled model, and its controls and state at the start."""

    def __init__(self, compiled: Compiled, index: int, key: int | None) -> None:
        self.compiled, self.index, model = compiled, index, compiled.model
        self.gains = model.actuator_gainprm[index].tolist()
        self.dynamics = int(model.actuator_dyntype[index])
        self.dynamic_figures = model.actuator_dynprm[index].tolist()
        is_affine = model.actuator_biastype[index] == _BIAS.mjBIAS_AFFINE
        biases = model.actuator_biasprm[index, :3] * is_affine * [1, -1, -1] + 0.0
        self.offset, self.stiffness, self.damping = biases.tolist()
        self.state_range = _range(model.actuator_actlimited[index], model.actuator_actrange[index])
        controls = model.actuator_ctrladr[index] + np.arange(model.actuator_ctrlnum[index])
        states = model.actuator_actadr[index] + np.arange(model.actuator_actnum[index])
        is_clamped = model.actuator_ctrllimited * compiled.enabled("clampctrl")
        self.ranges = [_range(is_clamped[i], model.actuator_ctrlrange[i]) for i in controls]
        self.is_commanded = key is not None and compiled.has_controls[key]
        given = 0.0 * controls if key is None else model.key_ctrl[key, controls]
        self.controls = [float(np.clip(u, *r)) for u, r in zip(given, self.ranges, strict=True)]
        self.states = (0.0 * states if key is None else model.key_act[key, states]).tolist()

    def inputs(self) -> dict[str, tuple[float, Range]]:
        """Return the control and the range of each input of a `pid` or a `dcmotor`."""
        bits = self.compiled.model.actuator_ctrlspec[self.index]
        names = [n for n in _INPUTS if bits & getattr(mujoco.mjtCtrlInput, f"mjINPUT_{n}").value]
        if len(names) != len(self.controls):
            raise NotSimulatedError("an actuator's input that is no setpoint, effort or voltage")
        return dict(zip(names, zip(self.controls, self.ranges, strict=True), strict=True))


def _affine(source: _Source) -> Actuator:
    """force = gain × control + offset - stiffness × length - damping × speed"""
    gain, offset, stiffness, damping = (
        source.gains[0],
        source.offset,
        source.stiffness,
        source.damping,
    )
    (control,), (bounds,) = source.controls, source.ranges
    state = source.states[-1] if source.states else 0.0
    lag = source.dynamic_figures[0] if source.dynamics in _FILTERS else 0.0
    is_plain = source.dynamics == _DYN.mjDYN_NONE or source.dynamics in _FILTERS
    can_servo = gain != 0 and stiffness > 0 and damping >= 0
    ratio, rest = (gain / stiffness, offset / stiffness) if can_servo else (math.nan, math.nan)
    if can_servo and source.dynamics == _DYN.mjDYN_INTEGRATOR:
        return Actuator(
            takes_effort=False,
            kp=stiffness,
            kd=max(damping, _TRACE_OF_DAMPING * stiffness),
            velocity_range=scaled(bounds, ratio),
            has_velocity_input=True,
            integrates=True,
            setpoint_range=scaled(source.state_range, ratio, rest),
            idle_position=ratio * state + rest,
            start=Start(0.0, ratio * state + rest, ratio * control, ratio * state + rest),
        )
    if not is_plain:
        raise NotSimulatedError("an activation that is no filter and no servo's integrator")
    if can_servo and _takes_setpoint(ratio, bounds):
        return Actuator(
            takes_effort=False,
            kp=stiffness,
            kd=damping,
            position_range=scaled(bounds, ratio, rest),
            setpoint_lag=lag,
            setpoint_range=scaled(source.state_range, ratio, rest),
            idle_position=rest,
            start=Start(position=ratio * control + rest, setpoint=_if(lag, ratio * state + rest)),
        )
    if gain > 0 and not (offset or stiffness) and math.isclose(gain, damping, rel_tol=1e-3):
        return Actuator(
            takes_effort=False,
            kd=damping,
            velocity_range=bounds,
            has_velocity_input=True,
            setpoint_lag=lag,
            setpoint_range=source.state_range,
            idle_position=0.0,
            start=Start(velocity=control, setpoint=_if(lag, state)),
        )
    # A motor with a bias. Given a position, it drives against its spring until that rests there.
    asked = Start(position=ratio * control + rest) if can_servo else Start(gain * control)
    return Actuator(
        takes_effort=gain != 0,
        kp=stiffness * can_servo,
        kd=damping * can_servo,
        demand_range=scaled(bounds, gain),
        lag=lag,
        activation_range=scaled(source.state_range, gain),
        offset=offset,
        stiffness=stiffness,
        damping=damping,
        start=replace(asked, activation=gain * state),
    )


def _takes_setpoint(ratio: float, bounds: Range) -> bool:
    """Its control is a length, or is in counts, as a gripper's 0 to 255 is.

    Only such a servo lets go when a command has no position. Any other spring stays.
    """
    is_in_counts = _FEWEST_COUNTS <= bounds[1] - bounds[0] < math.inf and abs(ratio) < 1
    return math.isclose(ratio, 1, rel_tol=1e-3) or is_in_counts


def _if(condition: float, value: float) -> float:
    return value if condition else math.nan


def _on_board(
    source: _Source, kp: float, ki: float, kd: float, slew_rate: float, most_integral: float
) -> Actuator:
    """The controller of a `pid` or a `dcmotor`. A setpoint that is no input is zero."""
    inputs = source.inputs()
    if "POS" not in inputs and (kp or ki or slew_rate):
        raise NotSimulatedError("a kp, ki or slew limit with no position input")
    if ki and not kp:
        raise NotSimulatedError("a servo with a ki and no kp")
    if source.state_range != UNLIMITED or min(kp, ki, kd) < 0 or source.offset:
        raise NotSimulatedError("a pid with an actrange, an offset or a negative gain")
    (position, positions), (velocity, velocities), (effort, efforts) = (
        inputs.get(name, (0.0, UNLIMITED)) for name in _INPUTS[:3]
    )
    has_setpoint = "POS" in inputs or "VEL" in inputs
    return Actuator(
        takes_effort="FF" in inputs or "VOLTAGE" in inputs,
        kp=kp,
        kd=kd * has_setpoint,
        ki=ki,
        most_integral=ki * most_integral or math.inf,
        feedforward_range=efforts,
        position_range=positions,
        velocity_range=velocities,
        has_velocity_input="VEL" in inputs,
        slew_rate=slew_rate or math.inf,
        idle_position=_if(has_setpoint, 0.0),
        damping=kd * (not has_setpoint),
        start=Start(
            effort,
            _if(kp, position),
            velocity,
            setpoint=source.states[0] if slew_rate else math.nan,
            integral=ki * source.states[bool(slew_rate)] if ki else 0.0,
        ),
    )


def _pid(source: _Source) -> Actuator:
    if source.dynamics not in (_DYN.mjDYN_NONE.value, _DYN.mjDYN_PID.value):
        raise NotSimulatedError("a pid with a filter")
    has_state = source.dynamics == _DYN.mjDYN_PID
    most_integral, slew_rate = source.dynamic_figures[:2] if has_state else (0.0, 0.0)
    ki = source.gains[0] * has_state
    return _on_board(source, source.stiffness, ki, source.damping, slew_rate, most_integral)


def _dc_motor(source: _Source) -> Actuator:
    """force = K / R × (voltage - K × speed). The drive sets the voltage, as far as it goes."""
    resistance, constant, _, _, kp, ki, kd, supply = source.gains[:8]
    lag, current_slew, heating, _, _, bristles, _, slew_rate, most = source.dynamic_figures[:9]
    cogging = source.compiled.model.actuator_biasprm[source.index, 0]
    if current_slew or heating or bristles or cogging:
        raise NotSimulatedError("a dcmotor's cogging, heating, LuGre friction or limit on di/dt")
    inputs = source.inputs() if source.controls else {}
    has_controller = bool(inputs.keys() - {"VOLTAGE"})
    if has_controller and "VOLTAGE" in inputs:
        raise NotSimulatedError("a dcmotor with both a controller and a voltage input")
    control, (lower, upper) = inputs.get("VOLTAGE", (0.0, (0.0, 0.0)))
    if lower != -upper:
        raise NotSimulatedError("a dcmotor whose voltage range is not symmetric")
    motor = Actuator(start=Start(constant / resistance * control))
    if has_controller:
        motor = _on_board(source, kp, ki, kd, slew_rate, most)
        integral = float(np.clip(motor.start.integral, -motor.most_integral, motor.most_integral))
        motor = replace(motor, start=replace(motor.start, integral=integral))
    if motor.damping or (lag and not inputs):
        raise NotSimulatedError("a dcmotor that only damps, with a kd or an inductance")
    if not inputs:
        shorted = constant**2 / resistance
        return Actuator(takes_effort=False, demand_range=(0.0, 0.0), damping=shorted)
    voltage = (supply or math.inf) if has_controller else upper
    return replace(
        motor,
        lag=lag,
        stall_effort=constant / resistance * voltage,
        no_load_speed=voltage / constant,
        start=replace(motor.start, activation=constant * source.states[-1] if lag else 0.0),
    )


def _plugin(source: _Source) -> Actuator:
    name, settings = source.compiled.plugin_of(source.index)
    if name != _PID_PLUGIN:
        raise NotSimulatedError("plugins")
    if source.dynamics != _DYN.mjDYN_NONE or source.state_range != UNLIMITED:
        raise NotSimulatedError("a mujoco.pid plugin with a filter, an integrator or an actrange")
    kp, ki, kd, most, slew_rate = (float(each or 0) for each in settings[:5])
    most = most or math.inf
    if not kp or min(kp, ki, kd) < 0:
        raise NotSimulatedError("a mujoco.pid plugin with no kp or a negative gain")
    model, index = source.compiled.model, source.index
    is_on_tendon = model.actuator_trntype[index] == mujoco.mjtTrn.mjTRN_TENDON
    # What MuJoCo makes of these depends on the order of its own loops.
    if model.actuator_delay[index] or (
        is_on_tendon and model.tendon_actfrclimited[model.actuator_trnid[index, 0]]
    ):
        raise NotSimulatedError("a mujoco.pid plugin with a delay or under a tendon's force limit")
    if slew_rate and model.opt.integrator == mujoco.mjtIntegrator.mjINT_RK4:
        raise NotSimulatedError("a mujoco.pid plugin with a slewmax under RK4")
    control = model.actuator_ctrladr[index]  # which the plugin clips whatever the flags say
    return Actuator(
        takes_effort=False,
        kp=kp,
        kd=kd,
        ki=ki,
        most_integral=most,
        position_range=_range(
            model.actuator_ctrllimited[control], model.actuator_ctrlrange[control]
        ),
        slew_rate=slew_rate or math.inf,
        start=Start(
            position=source.controls[0],
            setpoint=math.inf,
            integral=float(np.clip(ki * source.states[0], -most, most)) if ki else 0.0,
        ),
    )


def bounded(actuator: Actuator, limit: Range) -> Actuator:
    return replace(actuator, force_range=clipped(limit, actuator.force_range or UNLIMITED))

"""An MJCF's actuators, as the drives of its joints and as motors on tendons and sites."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import mujoco
import numpy as np

from torquelab.robot.description import UNLIMITED, WORLD, Joint, Mimic
from torquelab.robot.linkages import Route, Thruster
from torquelab.robot.mjcf.actuators import (
    Actuator,
    Range,
    gear_of,
    is_powered,
    read_actuator,
    scaled,
)
from torquelab.robot.mjcf.compiled import Compiled
from torquelab.robot.mjcf.linkages import Followers, bodies_along, route_of, site_anchor, wraps

_TRN = mujoco.mjtTrn
_ON_JOINTS = (_TRN.mjTRN_JOINT.value, _TRN.mjTRN_JOINTINPARENT.value)


class Drives:
    """A motor drives a joint if it is on it, on a follower of it, or on a tendon as long as it.

    Any other gets an entry of its own among the joints.
    """

    def __init__(self, compiled: Compiled, followers: Followers) -> None:
        self._compiled, self._model, self._followers = compiled, compiled.model, followers
        self.refusals: dict[str, list[int]] = defaultdict(list)  # actuators, by feature
        self.remarks: list[tuple[str, str]] = []
        self.others: list[Joint] = []
        # By joint: each actuator, with its force's leverage there.
        self._on_joints: dict[str, list[tuple[int, Actuator, float]]] = defaultdict(list)
        for index in range(self._model.nactuator):
            if refusal := self._transmission_refusal(index):
                self.refusals[refusal].append(index)
            elif is_powered(compiled, index):
                self._add(index, read_actuator(compiled, index))

    def with_drive(self, index: int, joint: Joint) -> Joint:
        """In a file with no actuators, every joint is driven."""
        model, compiled = self._model, self._compiled
        for actuator in range(model.nactuator):
            if (
                model.actuator_trntype[actuator] in _ON_JOINTS
                and model.actuator_trnid[actuator, 0] == index
            ):
                squared = gear_of(compiled, actuator) ** 2
                damping = float(squared * model.actuator_damping[actuator]) * compiled.enabled(
                    "damper"
                )
                armature = float(squared * model.actuator_armature[actuator])
                joint = replace(
                    joint, armature=joint.armature + armature, damping=joint.damping + damping
                )
        own = self._on_joints.get(joint.name, [])
        joint = self._driven(joint, own) if model.nactuator else joint
        if model.jnt_actgravcomp[index]:
            return replace(joint, shared_range=self._joint_limit(index))
        is_direct = all(
            model.actuator_trnid[i, 0] == index and model.actuator_trntype[i] in _ON_JOINTS
            for i, _, _ in own
        )
        return _clipped(joint, self._joint_limit(index)) if is_direct else joint

    def _transmission_refusal(self, index: int) -> str:
        model = self._model
        kind, (target, other) = model.actuator_trntype[index], model.actuator_trnid[index]
        scalar_joints = (mujoco.mjtJoint.mjJNT_HINGE.value, mujoco.mjtJoint.mjJNT_SLIDE.value)
        if kind in _ON_JOINTS:
            return "actuators on ball or free joints" * (
                model.jnt_type[target] not in scalar_joints
            )
        if kind == _TRN.mjTRN_BODY:
            return "adhesion"
        if model.actuator_armature[index] or (
            kind == _TRN.mjTRN_SITE and model.actuator_damping[index]
        ):
            return "armature or damping of an actuator that is not on a joint"
        is_known = kind == _TRN.mjTRN_TENDON or (kind == _TRN.mjTRN_SITE and other < 0)
        return "" if is_known else "actuators through a slider-crank or between two sites"

    def _add(self, index: int, actuator: Actuator) -> None:
        model, compiled = self._model, self._compiled
        name, gear = compiled.name("actuator", index), gear_of(compiled, index)
        kind, target = model.actuator_trntype[index], int(model.actuator_trnid[index, 0])
        if actuator.remark:
            self.remarks.append((name, actuator.remark))
        if actuator.refusal:
            self.refusals[actuator.refusal].append(index)
        elif kind == _TRN.mjTRN_SITE:
            wrench = tuple(model.actuator_gear[model.actuator_outadr[index]].tolist())
            thruster = Thruster(site_anchor(compiled, target), wrench)
            if actuator.servo_kp or actuator.servo_kd or actuator.no_load_speed < math.inf:
                self.refusals["a servo or dcmotor on a site"].append(index)
            self._add_other(index, actuator, 1.0, thruster, is_linear=any(wrench[:3]))
        elif kind in _ON_JOINTS:
            mimic = self._mimic(target)
            if target in self._followers:
                actuator = _bounded(actuator, scaled(self._joint_limit(target), 1 / gear))
            self._on_joints[mimic.leader].append((index, actuator, gear * mimic.multiplier))
        else:
            self._add_on_tendon(index, actuator, target)

    def _add_on_tendon(self, index: int, actuator: Actuator, tendon: int) -> None:
        model, gear = self._model, gear_of(self._compiled, index)
        parts = wraps(self._compiled, tendon)
        joints = [
            (joint, ratio)
            for kind, joint, ratio in parts
            if kind == mujoco.mjtWrap.mjWRAP_JOINT and ratio
        ]
        if model.tendon_actfrclimited[tendon]:
            actuator = _bounded(actuator, tuple(model.tendon_actfrcrange[tendon].tolist()))
        for joint, ratio in joints:
            actuator = _bounded(actuator, scaled(self._joint_limit(joint), 1 / (gear * ratio)))
        lengths = [Mimic("", ratio, 0.0).through(self._mimic(joint)) for joint, ratio in joints]
        if (
            len({length.leader for length in lengths}) == 1
            and math.isclose(sum(length.multiplier for length in lengths), 1)
            and math.isclose(sum(length.offset for length in lengths), 0, abs_tol=1e-12)
        ):
            self._on_joints[lengths[0].leader].append((index, actuator, gear))
            return
        is_linear = all(model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE for joint, _ in joints)
        self._add_other(index, actuator, gear, route_of(self._compiled, tendon), is_linear)

    def _add_other(
        self,
        index: int,
        actuator: Actuator,
        gear: float,
        transmission: Route | Thruster,
        is_linear: bool,
    ) -> None:
        if actuator.damping:
            self.refusals["an actuator's bias that is no servo's"].append(index)
        tendon = self._model.actuator_trnid[index, 0]
        joint = Joint(
            self._name(index),
            "prismatic" if is_linear else "revolute",
            WORLD,
            child="",
            default_position=float(self._model.tendon_length0[tendon])
            if isinstance(transmission, Route)
            else 0.0,
            transmission=transmission,
        )
        self.others.append(self._driven(joint, [(index, actuator, gear)]))

    def _driven(self, joint: Joint, motors: list[tuple[int, Actuator, float]]) -> Joint:
        """Forces and gains add up, and a joint's motors must agree in all else."""
        model = self._model

        def total(key: str) -> Any:
            ranges = [scaled(getattr(actuator, key), gear) for _, actuator, gear in motors]
            return tuple(np.reshape(ranges, (-1, 2)).sum(axis=0).tolist())

        def gain(key: str) -> float:
            return float(sum(gear**2 * getattr(actuator, key) for _, actuator, gear in motors))

        joint = replace(
            joint,
            effort_range=total("effort_range"),
            servo_kp=gain("servo_kp"),
            servo_kd=gain("servo_kd"),
            damping=joint.damping + gain("damping"),
            aliases=tuple(
                self._name(index)
                for index, _, _ in motors
                if not joint.transmission and model.actuator_trntype[index] == _TRN.mjTRN_TENDON
            ),
        )
        if not motors:
            return joint
        index, first, gear = motors[0]
        timings = {(a.lag, a.setpoint_lag, model.actuator_delay[i]) for i, a, _ in motors}
        has_curve = any(actuator.no_load_speed < math.inf for _, actuator, _ in motors)
        if len(timings) > 1 or (has_curve and len(motors) > 1):
            feature = "motors with different lags, delays or speeds on one joint"
            self.refusals[feature] += [index for index, _, _ in motors]
        return replace(
            joint,
            lag=first.lag,
            setpoint_lag=first.setpoint_lag,
            delay=float(model.actuator_delay[index]),
            stall_effort=abs(gear) * first.stall_effort,
            no_load_speed=first.no_load_speed / abs(gear),
            demand_range=total("demand_range") if first.lag else None,
            activation_range=total("activation_range") if first.lag else UNLIMITED,
        )

    def _mimic(self, joint: int) -> Mimic:
        itself = Mimic(self._compiled.name("joint", joint), 1.0, 0.0)
        return self._followers[joint][1] if joint in self._followers else itself

    def _joint_limit(self, joint: int) -> Range:
        is_limited = self._model.jnt_actfrclimited[joint]
        return tuple(self._model.jnt_actfrcrange[joint].tolist()) if is_limited else UNLIMITED

    def _name(self, index: int) -> str:
        """MJCF lets an actuator share its name with a joint."""
        name = self._compiled.name("actuator", index)
        is_taken = mujoco.mj_name2id(self._model, mujoco.mjtObj.mjOBJ_JOINT, name) >= 0
        return f"{name}_actuator" if is_taken else name


def driven_bodies(compiled: Compiled) -> list[int]:
    model, bodies = compiled.model, []
    for kind, target in zip(model.actuator_trntype, model.actuator_trnid[:, 0], strict=True):
        if kind == _TRN.mjTRN_TENDON:
            bodies += bodies_along(compiled, target)
        elif kind in _ON_JOINTS or kind == _TRN.mjTRN_SITE:
            bodies.append((model.jnt_bodyid if kind in _ON_JOINTS else model.site_bodyid)[target])
    return bodies


def _clip(bounds: Range, limit: Range) -> Range:
    lower, upper = np.clip(bounds, *limit).tolist()
    return lower, upper


def _bounded(actuator: Actuator, limit: Range) -> Actuator:
    return replace(actuator, force_range=_clip(actuator.force_range, limit))


def _clipped(joint: Joint, limit: Range) -> Joint:
    return replace(joint, effort_range=_clip(joint.effort_range, limit))

"""An MJCF's actuators, as the drives of its joints and as motors on tendons and sites."""

import math
from collections import defaultdict
from dataclasses import replace

import mujoco
import numpy as np

from torquelab.robot.actuator import (
    UNLIMITED,
    Actuator,
    Range,
    Start,
    clipped,
    effort_takers,
    scaled,
)
from torquelab.robot.description import WORLD, Joint, Mimic, Sucker
from torquelab.robot.linkages import Route, Thruster
from torquelab.robot.mjcf.actuators import (
    NotSimulatedError,
    at_joint,
    bounded,
    gear_of,
    is_powered,
    read_actuator,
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
        self._on_joints: dict[str, list[int]] = defaultdict(list)  # actuators, by joint
        self._read: dict[int, Actuator] = {}
        self._adhesions: list[int] = []
        others = []
        for index in range(self._model.nactuator):
            try:
                self._refuse_transmission(index)
                if self._model.actuator_trntype[index] == _TRN.mjTRN_BODY:
                    self._adhesions += [index] * is_powered(compiled, index)
                elif is_powered(compiled, index):
                    leader, self._read[index] = self._placed(index, None)
                    others += [] if leader else [self._other(index)]
                    self._on_joints[leader or others[-1].name].append(index)
            except NotSimulatedError as feature:
                self.refusals[str(feature)].append(index)
        self.others = [self._driven(joint) for joint in others]

    def with_drive(self, index: int, joint: Joint) -> Joint:
        """In a file with no actuators, every joint is driven."""
        model, compiled = self._model, self._compiled
        is_on_it = np.isin(model.actuator_trntype, _ON_JOINTS) & (
            model.actuator_trnid[:, 0] == index
        )
        squares = model.actuator_gear[model.actuator_outadr[is_on_it], 0] ** 2
        damping = float(squares @ model.actuator_damping[is_on_it]) * compiled.enabled("damper")
        joint = replace(
            joint,
            armature=joint.armature + float(squares @ model.actuator_armature[is_on_it]),
            damping=joint.damping + damping,
            total_range=self._joint_limit(index) if compiled.enabled("actuation") else UNLIMITED,
            counts_lift=bool(model.jnt_actgravcomp[index]),
        )
        joint = self._driven(joint) if model.nactuator else joint
        shares = [each.loads.get(joint.name, 0) if each.loads else 1 for each in joint.drive]
        if joint.counts_lift or not any(joint.effort_range) or len({*shares}) > 1 or not shares[0]:
            return joint
        limit = scaled(joint.total_range, 1 / shares[0])
        return replace(joint, effort_range=clipped(joint.effort_range, limit))

    def starts(self, key: int) -> dict[str, tuple[Start, ...]]:
        """Return a keyframe's controls and activations, for each joint's actuators."""
        return {
            joint: tuple(self._placed(index, key)[1].start for index in indices)
            for joint, indices in self._on_joints.items()
        }

    def suckers(self, key: int | None = None) -> list[Sucker]:
        """Each starts as a keyframe's control has it."""
        model, found = self._model, []
        for index in self._adhesions:
            slot = model.actuator_ctrladr[index]
            asked = [np.inf, 0.0 if key is None else model.key_ctrl[key, slot]]
            forces = model.actuator_gainprm[index, 0] * np.clip(
                asked, *model.actuator_ctrlrange[slot]
            )
            if model.actuator_forcelimited[index]:
                forces = forces.clip(*model.actuator_forcerange[index])
            link = self._compiled.name("body", model.actuator_trnid[index, 0])
            found.append(Sucker(self._name(index), link, *forces.tolist()))
        return found

    def _refuse_transmission(self, index: int) -> None:
        model = self._model
        kind, (target, other) = model.actuator_trntype[index], model.actuator_trnid[index]
        scalar_joints = (mujoco.mjtJoint.mjJNT_HINGE.value, mujoco.mjtJoint.mjJNT_SLIDE.value)
        if kind in _ON_JOINTS:
            if model.jnt_type[target] not in scalar_joints:
                raise NotSimulatedError("actuators on ball or free joints")
        elif kind == _TRN.mjTRN_BODY:
            if model.actuator_dyntype[index] or model.actuator_delay[index]:
                raise NotSimulatedError("adhesion with a lag or a delay")
        elif model.actuator_armature[index] or (
            kind == _TRN.mjTRN_SITE and model.actuator_damping[index]
        ):
            raise NotSimulatedError("armature or damping of an actuator that is not on a joint")
        elif not (kind == _TRN.mjTRN_TENDON or (kind == _TRN.mjTRN_SITE and other < 0)):
            raise NotSimulatedError("actuators through a slider-crank or between two sites")

    def _placed(self, index: int, key: int | None) -> tuple[str, Actuator]:
        """Return the joint that an actuator drives, if it is one, and its figures there."""
        model, compiled = self._model, self._compiled
        kind, target = model.actuator_trntype[index], int(model.actuator_trnid[index, 0])
        if kind == _TRN.mjTRN_SITE:
            own = read_actuator(compiled, index, key)
            if own.kp or own.kd or own.damping or own.no_load_speed < math.inf:
                raise NotSimulatedError("a servo, damper or dcmotor on a site")
            return "", own
        gear, joints = gear_of(compiled, index), self._joints_under(index)
        own = read_actuator(compiled, index, key)
        lengths = [Mimic("", ratio, 0.0).through(self._mimic(joint)) for joint, ratio in joints]
        ratio, shift = (sum(getattr(x, part) for x in lengths) for part in ("multiplier", "offset"))
        is_joints = kind in _ON_JOINTS or (
            len({length.leader for length in lengths}) == 1
            and math.isclose(ratio, 1)
            and math.isclose(shift, 0, abs_tol=1e-12)
        )
        if kind == _TRN.mjTRN_TENDON:
            own = self._under_tendon_limit(own, target, gear)
        if not is_joints:
            return "", at_joint(own, gear)
        loads: dict[str, float] = defaultdict(float)
        for joint, coefficient in joints:
            loads[compiled.name("joint", joint)] += coefficient / ratio
        leader, ratio = lengths[0].leader, ratio if kind in _ON_JOINTS else 1.0
        own = at_joint(own, gear * ratio, gear * shift)
        return leader, own if loads == {leader: 1} else replace(own, loads=dict(loads))

    def _joints_under(self, index: int) -> list[tuple[int, float]]:
        """Return the joints whose positions add up to an actuator's length, with their ratios."""
        target = int(self._model.actuator_trnid[index, 0])
        if self._model.actuator_trntype[index] in _ON_JOINTS:
            return [(target, 1.0)]
        parts = wraps(self._compiled, target)
        return [
            (j, ratio) for kind, j, ratio in parts if kind == mujoco.mjtWrap.mjWRAP_JOINT and ratio
        ]

    def _under_tendon_limit(self, own: Actuator, tendon: int, gear: float) -> Actuator:
        model = self._model
        if not model.tendon_actfrclimited[tendon]:
            return own
        limit = tuple(model.tendon_actfrcrange[tendon].tolist())
        is_on_it = (model.actuator_trntype == _TRN.mjTRN_TENDON) & (
            model.actuator_trnid[:, 0] == tendon
        )
        if np.count_nonzero(is_on_it) == 1:
            return bounded(own, limit)
        return replace(own, tendon=(self._compiled.name("tendon", tendon), 1 / gear, limit))

    def _other(self, index: int) -> Joint:
        model, target = self._model, int(self._model.actuator_trnid[index, 0])
        transmission: Route | Thruster
        if model.actuator_trntype[index] == _TRN.mjTRN_SITE:
            wrench = tuple(model.actuator_gear[model.actuator_outadr[index]].tolist())
            transmission, length = Thruster(site_anchor(self._compiled, target), wrench), 0.0
            is_linear = any(wrench[:3])
        else:
            transmission, length = route_of(self._compiled, target), model.tendon_length0[target]
            kinds = (model.jnt_type[joint] for joint, _ in self._joints_under(index))
            is_linear = all(kind == mujoco.mjtJoint.mjJNT_SLIDE for kind in kinds)
        return Joint(
            self._name(index),
            "prismatic" if is_linear else "revolute",
            WORLD,
            child="",
            default_position=float(length),
            transmission=transmission,
        )

    def _driven(self, joint: Joint) -> Joint:
        model, indices = self._model, self._on_joints.get(joint.name)
        if not indices:
            return replace(joint, effort_range=(0.0, 0.0))
        # MuJoCo delays a control by no more than the samples that it keeps.
        kept = model.actuator_history[indices, 0] * model.opt.timestep
        delays = np.minimum(model.actuator_delay[indices], kept).tolist()
        if len({*delays}) > 1:
            self.refusals["actuators with different delays on one joint"] += indices
        drive = tuple(self._read[index] for index in indices)
        servos = [each for each in drive if each.kp and not each.takes_effort]
        if any(each.integrates for each in servos) and not all(each.integrates for each in servos):
            self.refusals["an intvelocity beside a position servo"] += indices
        if any(each.has_velocity_input for each in drive):  # a velocity is then meant for that one
            still = {"velocity_range": (0.0, 0.0)}
            drive = tuple(a if a.has_velocity_input else replace(a, **still) for a in drive)  # type: ignore[arg-type]
        ranges = np.array([each.effort_range for each in drive])[effort_takers(drive)]
        is_aliased = model.actuator_trntype == _TRN.mjTRN_TENDON
        return replace(
            joint,
            drive=drive,
            effort_range=tuple(ranges.sum(axis=0).tolist()),
            servo_kp=sum(each.kp for each in drive),
            servo_kd=sum(each.kd for each in drive),
            delay=delays[0],
            aliases=tuple(
                self._name(i) for i in indices if is_aliased[i] and not joint.transmission
            ),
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


def driven_bodies(compiled: Compiled) -> tuple[list[int], list[int]]:
    """Return those that an actuator is on, and those that one only pulls at by a cable."""
    model = compiled.model
    driven: list[int] = []
    pulled: list[int] = []
    for kind, target in zip(model.actuator_trntype, model.actuator_trnid[:, 0], strict=True):
        if kind == _TRN.mjTRN_TENDON:
            is_fixed = model.wrap_type[model.tendon_adr[target]] == mujoco.mjtWrap.mjWRAP_JOINT
            (driven if is_fixed else pulled).extend(bodies_along(compiled, target))
        elif kind in _ON_JOINTS or kind == _TRN.mjTRN_SITE:
            driven.append((model.jnt_bodyid if kind in _ON_JOINTS else model.site_bodyid)[target])
    return driven, pulled

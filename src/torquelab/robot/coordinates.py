"""The map between the joint values that users see and the model's q and v.

Users see one number per independent joint, and a rotation vector for a ball joint. The model also
has a floating base, a coordinate for each mimic joint, and quaternions.
"""

from collections.abc import Sequence

import numpy as np
import pinocchio as pin

from torquelab.robot.description import Joint
from torquelab.robot.rotations import composed, quaternions, rotation_vector
from torquelab.settings import JointNames
from torquelab.signals import Array, Base


class Coordinates:
    def __init__(self, model: pin.Model, joints: Sequence[Joint]) -> None:
        self.base_dofs = 6 if joints and joints[0].kind == "floating" else 0
        self.names = JointNames(name for joint in joints for name in joint.coordinates)
        self.names.aliases = {alias: joint.name for joint in joints for alias in joint.aliases}
        self.names.followers = {j.name: j.mimic.leader for j in joints if j.mimic}
        self.owners: list[Joint] = []  # the joint behind each entry of v
        self._nq = model.nq
        self._balls: list[tuple[slice, slice]] = []  # where each is in q, and in v
        slots: list[int] = []  # for each entry of v, its entry of q
        for joint in joints:
            size = {"floating": 6, "ball": 3}.get(joint.kind, 1)
            first = 0 if joint.kind == "floating" else model.idx_qs[model.getJointId(joint.name)]
            if joint.kind == "ball":
                self._balls.append((slice(first, first + 4), slice(len(slots), len(slots) + 3)))
            self.owners += [joint] * size
            slots += range(first, first + size)
        self.slots = np.array(slots, dtype=int)
        self.dofs = np.flatnonzero([bool(joint.coordinates) for joint in self.owners])
        self.joint_slots = self.slots[self.dofs]
        firsts = np.searchsorted(self.dofs, [in_v.start for _, in_v in self._balls]).tolist()
        self.balls = [slice(first, first + 3) for first in firsts]  # among the joints' values
        self._ball_places = [
            ((..., in_q), (..., ball))
            for (in_q, _), ball in zip(self._balls, self.balls, strict=True)
        ]
        self.is_of_ball = np.array([self.owners[dof].kind == "ball" for dof in self.dofs], bool)
        # A floating base turns on a ball too, after its three translations.
        self.first_ball_dofs = [3] * bool(self.base_dofs) + [in_v.start for _, in_v in self._balls]
        self._link_followers()
        self.is_plain = not self._balls and self.coupling is None
        self.first_slot = 7 if self.base_dofs else 0

    def _link_followers(self) -> None:
        """Each entry of v is `scales` times the independent velocity numbered `leaders`."""
        self._independent = independent = np.flatnonzero(
            [joint.mimic is None for joint in self.owners]
        )
        self.leaders = np.zeros(len(self.owners), dtype=int)
        self.leaders[independent] = range(len(independent))
        self.scales, self._offsets = np.ones(len(self.owners)), np.zeros(len(self.owners))
        for dof, joint in enumerate(self.owners):
            if joint.mimic:
                self.leaders[dof] = self.base_dofs + self.names.index(joint.mimic.leader)
                self.scales[dof], self._offsets[dof] = joint.mimic.multiplier, joint.mimic.offset
        self.coupling: Array | None = None  # v = coupling @ independent velocities
        if len(independent) < len(self.owners):
            self.coupling = np.eye(len(independent))[self.leaders] * self.scales[:, None]

    def unrolled(self, q: Array) -> Array:
        """Return q, or rows of q, as one position per entry of v. The base's are meaningless."""
        positions = q[..., self.slots]
        for in_q, in_v in self._balls:
            positions[..., in_v] = rotation_vector(q[..., in_q])
        return positions

    def positions(self, q: Array) -> Array:
        if self.is_plain:
            return q[..., self.first_slot :].copy()
        positions = self.along_axes(q)
        for in_q, ball in self._ball_places:
            positions[ball] = rotation_vector(q[in_q])
        return positions

    def along_axes(self, q: Array) -> Array:
        """Like `positions`, but it may be a view, and those of a ball joint mean nothing."""
        if self.is_plain:
            return q[..., self.first_slot :]
        return q[self.joint_slots] if q.ndim == 1 else q[..., self.joint_slots]

    def difference(self, positions: Array, targets: Array) -> Array:
        """Return the motion that takes joint positions, or rows of them, to their targets."""
        difference: Array = targets - positions
        for ball in self.balls:
            difference[..., ball] = composed(-positions[..., ball], targets[..., ball])
        return difference

    def moved(self, positions: Array, motion: Array) -> Array:
        """The inverse of `difference`."""
        moved: Array = positions + motion
        for ball in self.balls:
            moved[..., ball] = composed(positions[..., ball], motion[..., ball])
        return moved

    def velocities(self, v: Array) -> Array:
        return v[..., self.base_dofs :].copy() if self.is_plain else v.take(self.dofs, -1)

    def base(self, q: Array, v: Array) -> Base | None:
        if not self.base_dofs:
            return None
        return Base(q[..., :3].copy(), q[..., 3:7].copy(), v[..., :3].copy(), v[..., 3:6].copy())

    def configuration(self, positions: Array, base: Base | None) -> Array:
        if self.is_plain:
            return (
                np.concatenate((base.position, base.quaternion, positions)) if base else positions
            )
        unrolled = (
            self.spread(np.concatenate((np.zeros(self.base_dofs), positions))) + self._offsets
        )
        q = np.zeros(self._nq)
        q[self.slots] = unrolled
        for in_q, in_v in self._balls:
            q[in_q] = pin.exp3_quat(unrolled[in_v])
        if base:
            q[:7] = np.concatenate((base.position, base.quaternion))
        return q

    def velocity(self, velocities: Array, base: Base | None) -> Array:
        if base:
            velocities = np.concatenate((base.linear_velocity, base.angular_velocity, velocities))
        return self.spread(velocities)

    def put_positions(self, positions: Array, q: Array) -> None:
        """Write rows of joint positions into rows of the model's q, and leave the base alone."""
        unrolled = self._of_each_dof(positions) + self._offsets[self.base_dofs :]
        q[:, self.slots[self.base_dofs :]] = unrolled
        for (in_q, _), ball in zip(self._balls, self.balls, strict=True):
            q[:, in_q] = quaternions(positions[:, ball])

    def put_velocities(self, velocities: Array, v: Array) -> None:
        v[:, self.base_dofs :] = self._of_each_dof(velocities)

    def _of_each_dof(self, values: Array) -> Array:
        joints = slice(self.base_dofs, None)
        return values[:, self.leaders[joints] - self.base_dofs] * self.scales[joints]

    def spread(self, independent: Array) -> Array:
        """Turn independent velocities or accelerations into the model's."""
        return independent if self.coupling is None else self.coupling @ independent

    def independent(self, v: Array) -> Array:
        """Return the model's velocities without those of mimic joints."""
        return v if self.coupling is None else v[self._independent]

    def gathered(self, forces: Array) -> Array:
        """Turn the model's forces, or a Jacobian's columns, into the independent joints'."""
        return forces if self.coupling is None else forces @ self.coupling

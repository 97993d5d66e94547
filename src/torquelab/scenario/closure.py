"""Close a start's loops, moving as little as it can of what the scenario has set."""

from collections.abc import Sequence

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError
from torquelab.physics.model import Model
from torquelab.physics.plant import Plant
from torquelab.robot.descent import descend
from torquelab.robot.linkages import Gearing, Loop
from torquelab.signals import Array, Mask, slices

_CLOSED = 1e-11  # m or rad
_ROUNDED = 2e-3  # by which a file's numbers may miss, in a direction that no joint can mend
_STRIDE = 0.1  # rad or m that a joint moves at once, so that a loop stays in its assembly mode
_RESTARTS = 8


def has_rigid_loops(model: Model) -> bool:
    return any(isinstance(each, Loop | Gearing) and not each.softness for each in model.linkages)


class Closure:
    """Works on the q and v of the robot and then of the objects."""

    def __init__(self, plant: Plant) -> None:
        self._plant, self._trees = plant, plant.world.trees
        self._in_q = slices(*(tree.model.nq for tree in self._trees))
        self._in_v = slices(*(tree.model.nv for tree in self._trees))
        joints = [joint for tree in self._trees for joint in tree.coordinates.owners]
        self._is_base = np.array([joint.kind == "floating" for joint in joints])
        self._is_own = np.arange(len(joints)) < plant.robot.model.nv
        self._is_driven = self._is_own & [any(joint.effort_range) for joint in joints]
        self._leads = np.array([not (joint.mimic or joint.transmission) for joint in joints])
        self._lower, self._upper = np.array([(joint.lower, joint.upper) for joint in joints]).T
        self._slots = np.concatenate(
            [
                part.start + tree.coordinates.slots
                for tree, part in zip(self._trees, self._in_q, strict=True)
            ]
        )
        # Each entry of v is a multiple of its leader's.
        self._scales = np.concatenate([tree.coordinates.scales for tree in self._trees])
        self._leaders = np.concatenate(
            [
                part.start
                + np.flatnonzero([not j.mimic for j in tree.coordinates.owners])[
                    tree.coordinates.leaders
                ]
                for tree, part in zip(self._trees, self._in_v, strict=True)
            ]
        )

    def positions(self, default: Array, wanted: Array, is_given: Mask) -> Array:
        """Return `wanted` with its loops closed.

        The robot's joints that are given go there from `default` in strides, and take the rest
        along. Raises InputError if no pose closes the loops.
        """
        choices = self._choices(is_given)
        if self._error(wanted) > _ROUNDED and is_given.any():
            robot, given = self._plant.robot, self._by_dof(is_given)
            q = self._first_closed(default, self._choices(is_given & False))
            goal = robot.coordinates.positions(wanted[self._in_q[0]])
            start = robot.coordinates.positions(q[self._in_q[0]])
            for left in range(
                int(abs(goal - start)[is_given].max().clip(max=100) / _STRIDE) + 1, 0, -1
            ):
                rest = pin.difference(robot.model, q[self._in_q[0]], wanted[self._in_q[0]])
                if robot.floating:
                    rest[:6] = 0
                q = self._moved(q, given * np.pad(rest, (0, len(given) - len(rest))) / left)
                q = self._closed(q, choices[1])
            wanted = q
        closed = self._first_closed(wanted, choices)
        if not (supports := self._supports_of_sunk(wanted, closed)).any():
            return closed
        try:
            return self._first_closed(wanted, [choice & ~supports for choice in choices])
        except InputError:
            return closed  # `check` tells of the overlap

    def reclosed(self, before: Array, after: Array) -> Array:
        """Return a q that was set, with any loop closed that this has pulled apart."""
        if self._error(after) <= _ROUNDED:
            return after
        old, new = (
            self._plant.robot.coordinates.positions(q[self._in_q[0]]) for q in (before, after)
        )
        return self.positions(before, after, old != new)

    def _supports_of_sunk(self, before: Array, after: Array) -> Mask:
        """Return the robot's dofs that have carried a link into something."""
        plant, depths = self._plant, []
        for q in (before, after):
            plant.live.q[:], plant.live.object_q[:] = np.split(q, [self._in_q[0].stop])
            depths.append(plant.link_gaps())
        model, supports = plant.robot.model, np.zeros(len(self._leads), dtype=bool)
        for link, gap in depths[1].items():
            if gap < depths[0].get(link, 0.0) - _ROUNDED:
                for joint in list(model.supports[plant.robot.parent_joint(link)[0]])[1:]:
                    supports[model.idx_vs[joint] :][: model.nvs[joint]] = True
        return np.array(supports & (abs(after - before)[self._slots] > _ROUNDED))

    def velocities(self, q: Array, v: Array, is_given: Mask) -> Array:
        """Return the nearest to `v` that keeps the loops closed."""
        _, _, is_redundant, jacobian = self._plant.loop_errors(q)
        jacobian = jacobian[~is_redundant]
        for movable in self._choices(is_given):
            allowed = v + self._solved(jacobian, -jacobian @ v, movable)
            if abs(jacobian @ allowed).max(initial=0) < 1e-9 * (1 + abs(v).max()):
                break
        return allowed

    def _by_dof(self, by_joint: Mask) -> Mask:
        mask = np.zeros(len(self._leads), dtype=bool)
        mask[self._plant.robot.coordinates.dofs] = by_joint
        return mask

    def _choices(self, is_given: Mask) -> list[Mask]:
        """Return what may move: first the least, and at last everything."""
        joints, free = ~self._is_base, ~self._by_dof(is_given)
        passive = joints & ~self._is_driven
        choices = (
            passive & free,
            joints & free,
            joints & free | passive,
            joints,
            joints | ~self._is_own,
            joints | True,
        )
        return [choice & self._leads for choice in choices]

    def _first_closed(self, q: Array, choices: Sequence[Mask]) -> Array:
        random = np.random.default_rng(0)
        is_tied = np.zeros(len(self._leads), dtype=bool)
        is_tied[self._leaders[self._plant.loop_errors(q)[3].any(axis=0)]] = True
        for restart in range(_RESTARTS):  # links in a straight line can't tell which way to bend
            for movable in choices:
                nudge = random.normal(size=len(movable)) * _STRIDE * restart
                nudge *= movable & is_tied & ~self._is_base
                closed = self._closed(self._moved(q, nudge.clip(*self._room(q))), movable)
                names, errors, is_redundant, _ = self._plant.loop_errors(closed)
                if (abs(errors) <= np.where(is_redundant, _ROUNDED, 100 * _CLOSED)).all():
                    return closed
        worst = abs(errors).argmax()
        raise InputError(
            f"no pose within the joints' stops closes the loop '{names[worst]}': it stays "
            f"{abs(errors[worst]):.3g} m or rad apart"
        )

    def _closed(self, q: Array, movable: Mask) -> Array:
        def measure(q: Array) -> tuple[Array, Array]:
            _, errors, is_redundant, jacobian = self._plant.loop_errors(q)
            return -errors * ~is_redundant, self._on_leaders(jacobian) * movable * ~is_redundant[
                :, None
            ]

        return descend(measure, self._moved, self._room, q, _CLOSED, stride=2 * _STRIDE)[0]

    def _room(self, q: Array) -> tuple[Array, Array]:
        """Return how far each dof may move down and up."""
        positions = q[self._slots]
        return np.minimum(self._lower - positions, 0), np.maximum(self._upper - positions, 0)

    def _error(self, q: Array) -> float:
        return float(abs(self._plant.loop_errors(q)[1]).max())

    def _solved(self, jacobian: Array, change: Array, movable: Mask) -> Array:
        """Return the least motion of the movable leaders that best gives a change."""
        motion = (
            np.linalg.lstsq(self._on_leaders(jacobian) * movable, change, rcond=1e-8)[0] * movable
        )
        return np.array(motion[self._leaders] * self._scales)

    def _on_leaders(self, jacobian: Array) -> Array:
        on_leaders = np.zeros_like(jacobian)
        np.add.at(on_leaders.T, self._leaders, (jacobian * self._scales).T)
        return on_leaders

    def _moved(self, q: Array, motion: Array) -> Array:
        moved, motion = q.copy(), motion[self._leaders] * self._scales
        for tree, in_q, in_v in zip(self._trees, self._in_q, self._in_v, strict=True):
            if motion[in_v].any():
                moved[in_q] = pin.integrate(tree.model, q[in_q], motion[in_v])
        return moved

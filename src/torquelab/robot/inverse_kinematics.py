"""Joint positions that put a frame at a pose, within the joints' stops."""

from collections.abc import Callable

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError
from torquelab.robot.descent import descend
from torquelab.robot.dynamics import Pose
from torquelab.robot.multibody import Multibody
from torquelab.signals import Array, Base, Indices

Collides = Callable[[Array], bool]  # from joint positions

EXACT = 1e-7  # m, and rad times the next
TURN_WEIGHT = 0.3  # m/rad

_RESTARTS = 100
_HASTY = 0.01  # a restart that gains less in a step makes way for the next


class InverseKinematics:
    """Errors are linear and then angular, in world axes, and each is multiplied by its weight."""

    def __init__(
        self,
        robot: Multibody,
        place: tuple[int, pin.SE3],
        weights: Array,
        joints: Indices | None = None,
        base: Base | None = None,
        margin: float = 0.0,
    ) -> None:
        """It moves those of `joints` that carry the place, as `Robot.parent_joint` gives that.

        They keep `margin` from their stops, in rad or m, or else a quarter of their range.
        """
        self._robot, self._place, self._weights = robot, place, weights
        self._base = (base or robot.default_base) if robot.floating else None
        coordinates, model = robot.coordinates, robot.model
        carries = np.zeros(model.nv)
        for joint in list(model.supports[place[0]])[1:]:
            carries[model.idx_vs[joint] :][: model.nvs[joint]] = 1
        is_moved = (
            coordinates.gathered(carries * np.sign(coordinates.scales))[coordinates.base_dofs :]
            != 0
        )
        if joints is not None:
            is_moved &= np.isin(np.arange(len(is_moved)), joints)
        self.joints = np.flatnonzero(is_moved)
        owners = [coordinates.owners[dof] for dof in coordinates.dofs[self.joints]]
        lower, upper = np.reshape([(joint.lower, joint.upper) for joint in owners], (-1, 2)).T
        inset = np.minimum(margin, (upper - lower) / 4)
        self._lower, self._upper = lower + inset, upper - inset
        self._turns = np.array([joint.kind == "revolute" for joint in owners], dtype=bool)
        self._columns = self.joints + coordinates.base_dofs

    def nearest(
        self, target: Pose, q: Array, tolerance: float = EXACT, stalled: float = 1e-4
    ) -> tuple[Array, Array]:
        """Go downhill from q. Return where that ends, and the weighted error there."""
        q = q.copy()
        q[self.joints] = q[self.joints].clip(self._lower, self._upper)
        return descend(
            lambda q: self._error(target, q), self._moved, self._room, q, tolerance, stalled
        )

    def best(
        self,
        target: Pose,
        q: Array,
        tolerance: float = EXACT,
        collides: Collides | None = None,
        seed: int = 0,
    ) -> tuple[Array, Array, bool]:
        """Like `nearest`, but start again from seeded positions, ever farther from q.

        It goes on while it falls short or collides, and also returns whether it ends clear.
        """
        joints, random, found = self.joints, np.random.default_rng(seed), []
        for restart in range(_RESTARTS):
            start, spread = q.copy(), min(0.25 * restart, 1) * np.pi
            ends = np.clip([q[joints] - spread, q[joints] + spread], self._lower, self._upper)
            if restart > 4:  # all of a turn, wherever the stops allow it
                ends = np.clip([ends[1] - 2 * np.pi, ends[0] + 2 * np.pi], self._lower, self._upper)
            start[joints] = random.uniform(*ends)
            reached, error = self.nearest(
                target, start, tolerance, _HASTY if restart else _HASTY / 10
            )
            if error.dot(error) <= tolerance**2:
                reached = self._unwound(reached, q)
                if not (collides and collides(reached)):
                    return reached, error, True
            found.append((error.dot(error), restart, reached))
        reached, error = self.nearest(target, min(found)[2], tolerance)
        return reached, error, not (collides and collides(reached))

    def solved(
        self, frame: str, target: Pose, q: Array, collides: Collides | None = None, seed: int = 0
    ) -> Array:
        """Like `best`, but raise InputError if there is no solution."""
        if not len(self.joints):
            raise InputError(f"no joint moves '{frame}'")
        q, error, is_clear = self.best(target, q, EXACT, collides, seed)
        distance, turn = np.linalg.norm(error.reshape(2, 3), axis=1)
        where = f"'{frame}' at {(target.position.round(4) + 0.0).tolist()}"
        if np.hypot(distance, turn) > 10 * EXACT:
            angle = f" and {turn / TURN_WEIGHT:.2g} rad" * bool(self._weights[3:].any())
            raise InputError(
                f"{where} is out of reach: it gets no nearer than {distance:.2g} m{angle}"
            )
        if not is_clear:
            raise InputError(f"each pose that was found for {where} collides")
        return q

    def _unwound(self, q: Array, start: Array) -> Array:
        """Take off the whole turns that the stops allow."""
        own = q[self.joints]
        nearer = own - 2 * np.pi * np.rint((own - start[self.joints]) / (2 * np.pi))
        is_free = self._turns & (nearer >= self._lower) & (nearer <= self._upper)
        q[self.joints] = np.where(is_free & (self._robot.coordinates.coupling is None), nearer, own)
        return q

    def _room(self, q: Array) -> tuple[Array, Array]:
        own = q[self.joints]
        return self._lower - own, self._upper - own

    def _moved(self, q: Array, motion: Array) -> Array:
        whole = np.zeros(len(q))
        whole[self.joints] = motion
        return self._robot.coordinates.moved(q, whole)

    def _error(self, target: Pose, q: Array) -> tuple[Array, Array]:
        robot, coordinates, (joint, placement) = self._robot, self._robot.coordinates, self._place
        model, data = robot.model, robot.data
        pin.computeJointJacobians(model, data, coordinates.configuration(q, self._base))
        pose = data.oMi[joint] * placement
        jacobian = pin.getFrameJacobian(model, data, joint, placement, pin.LOCAL_WORLD_ALIGNED)
        columns = coordinates.gathered(jacobian.reshape(6, -1))[:, self._columns]
        turn = pin.log3(target.rotation.dot(pose.rotation.T))
        error = np.concatenate((target.position - pose.translation, turn))
        return self._weights * error, self._weights[:, None] * columns


def pose_weights(has_rotation: bool) -> Array:
    return np.repeat([1, TURN_WEIGHT * has_rotation], 3)

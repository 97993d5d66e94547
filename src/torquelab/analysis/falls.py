"""Whether a floating robot has fallen."""

import math
from functools import cached_property
from itertools import chain, compress

import numpy as np
import pinocchio as pin
from numpy.typing import NDArray

from torquelab.physics.state import Figure
from torquelab.robot.description import Shape, rotation_of
from torquelab.robot.dynamics import Dynamics
from torquelab.robot.hulls import axes_around, reach_of
from torquelab.scenario.instance import RobotInstance
from torquelab.signals import Array
from torquelab.simulation.log import Block

_TIPPED = 1.0  # rad
_COLLAPSED = 0.75  # of the height at which the trunk stood
_FOLDED = 1 / 3  # likewise, for a trunk that lies on its own limbs; a squat stays above it
_ROUND = 0.9  # an outline's least width over its greatest; an octagon has 0.92

Placed = tuple[Shape, pin.SE3]


class Falls:
    """It has if, while on the ground, it is tipped over or has sunk onto its trunk.

    The trunk is all that is rigidly joined to the base. A caster or skid on it touches with no
    sinking. A robot that is round about an axis rolls about it, and tips only if that axis does.
    """

    def __init__(self, instance: RobotInstance) -> None:
        self._instance, self._robot = instance, (robot := instance.robot)
        self._links = instance.world.contact_links
        self._can_fall = robot.floating and bool(self._links)
        if not (self._can_fall and robot.default_base):
            return
        self._start = instance.initial_q[3:7]
        up = rotation_of(self._start)[2]  # as all that follows, in the base's frame
        # One that starts lying down and gets up has not fallen.
        self._uprights = np.array([up, rotation_of(robot.default_base.quaternion)[2]])
        self._uprights = self._uprights[: 2 if robot.joints else 1]
        trunk = robot.parent_joint(robot.base_link)[0]
        self._trunk_links = [
            index for index, link in enumerate(self._links) if robot.parent_joint(link)[0] == trunk
        ]
        forces = 6 * np.array(self._trunk_links, dtype=int)[:, None] + np.arange(3)
        self._trunk_columns = len(Figure) + forces.ravel()
        self._centre = robot.model.inertias[trunk].lever
        self._has_limbs = len(self._trunk_links) < len(self._links)

    @cached_property
    def _shapes(self) -> list[list[Placed]]:
        """Each link's, as the robot starts. One that stays upright never needs them."""
        q, links = self._instance.initial_q.copy(), self._robot.description.links
        q[:7] = 0, 0, 0, 0, 0, 0, 1
        poses = Dynamics(self._robot, q, self._instance.initial_v).poses(self._links)
        return [
            [(shape, frame * shape.placement) for shape in links[link].collisions]
            for link, frame in ((link, pose.placement) for link, pose in poses.items())
        ]

    @cached_property
    def _trunk(self) -> list[Placed]:
        return [each for index in self._trunk_links for each in self._shapes[index]]

    @cached_property
    def _stance(self) -> float:
        return float(self._height([*chain(*self._shapes)], self._uprights[:1])[0])

    @cached_property
    def _rolling_axes(self) -> list[Array]:
        return _rolling_axes([*chain(*self._shapes)])

    def windows_upright(self, block: Block) -> int:
        """Return how many of a block's windows come before the one in which it has fallen."""
        may_be_down = self._can_fall and self._is_down(block, slice(None))
        may_be_folded = self._can_fall and block.has_hits
        for count, window in enumerate(block.windows):
            if (may_be_down and self._is_down(block, window)) or (
                may_be_folded and self._lies_on_its_limbs(block, window.stop - 1)
            ):
                return count
        return len(block.windows)

    def _is_down(self, block: Block, rows: slice) -> bool:
        report, turns = block.states.report[rows], block.states.q[rows, 3:7]
        on_trunk = report[:, self._trunk_columns] != 0
        has_turned = np.count_nonzero(abs(turns.dot(self._start)) <= math.cos(_TIPPED / 2))
        if not (has_turned or np.count_nonzero(on_trunk)):
            return False
        is_on_trunk = on_trunk.any(axis=1)
        x, y, z, w = turns.T
        ups = np.column_stack((2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)))
        if self._has_limbs and is_on_trunk.any():
            heights = self._height(self._trunk, ups[is_on_trunk])
            if heights.min() < _COLLAPSED * self._stance:
                return True
        return bool(report[self._is_tipped(ups), len(Figure) :].any())

    def _lies_on_its_limbs(self, block: Block, row: int) -> bool:
        """Legs that fold under the trunk keep it just off the ground."""
        states, links = block.states, self._robot.description.links
        if not (
            states.hits[row, self._trunk_links].any() and states.report[row, len(Figure) :].any()
        ):
            return False
        q = states.q[row]
        up = rotation_of(q[3:7])[2]
        if self._height(self._trunk, up[None])[0] >= _FOLDED * self._stance:
            return False  # its own shapes alone reach down that far
        poses = Dynamics(self._robot, q, states.v[row]).poses(self._links)
        shapes = [
            (s, at.placement * s.placement) for n, at in poses.items() for s in links[n].collisions
        ]
        centre = q[2] + up @ self._centre
        return bool(centre + _reach(shapes, -np.eye(3)[2:])[0] < _FOLDED * self._stance)

    def _is_tipped(self, ups: Array) -> NDArray[np.bool_]:
        if len(self._rolling_axes) > 1:
            return np.zeros(len(ups), dtype=bool)
        if len(self._rolling_axes) == 0:
            return np.array((ups @ self._uprights.T).max(axis=1) < np.cos(_TIPPED))
        elevations = np.arcsin(
            (np.vstack((self._uprights[0], ups)) @ self._rolling_axes[0]).clip(-1, 1)
        )
        return np.array(abs(elevations[1:] - elevations[0]) > _TIPPED)

    def _height(self, shapes: list[Placed], ups: Array) -> Array:
        """Return how far the trunk's centre of mass is above the lowest point of some shapes."""
        return np.array(_reach(shapes, -ups) + ups @ self._centre)


def _reach(shapes: list[Placed], directions: Array) -> Array:
    reaches = [
        reach_of(shape, directions @ pose.rotation) + directions @ pose.translation
        for shape, pose in shapes
    ]
    return np.array(np.max(reaches, axis=0))


def _rolling_axes(shapes: list[Placed]) -> list[Array]:
    """Return none, one for a wheel, or several for a ball or an egg."""
    largest, pose = max(shapes, key=lambda placed: reach_of(placed[0], np.eye(3)).prod())
    axes = list(pose.rotation.T)
    if largest.vertices is not None:
        axes = list((pose.rotation @ np.linalg.eigh(np.cov(largest.vertices.T))[1]).T)
    if largest.kind == "ellipsoid" and len(shapes) == 1:
        return axes
    for count in (2, 24):  # the first rules out nearly all
        angles = np.linspace(0, 2 * np.pi, 2 * count, endpoint=False)
        circle = np.column_stack((np.cos(angles), np.sin(angles), 0 * angles))
        if axes:
            across = np.vstack([circle @ axes_around(axis).T for axis in axes])
            widths = _reach(shapes, across).reshape(len(axes), 2, count).sum(axis=1)
            axes = [*compress(axes, widths.min(axis=1) > _ROUND * widths.max(axis=1))]
    return axes

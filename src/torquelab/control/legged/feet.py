"""Find a legged robot's feet and their soles from its collision shapes."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pinocchio as pin
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.spatial import ConvexHull

from torquelab.robot.description import Shape
from torquelab.robot.dynamics import Dynamics, Pose
from torquelab.robot.hulls import axes_around, reach_of
from torquelab.robot.robot import Robot
from torquelab.signals import Array

_UP = np.array([0.0, 0.0, 1.0])
_LEVEL_WITH_LOWEST = 0.15  # of the height of the centre of mass: a foot is at most this far up
_STEEPEST_SOLE = math.radians(35)
_SOLE_THICKNESS = 1e-4  # m
_MOST_CORNERS = 8
_BOX = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_RIM = np.array(
    [(math.cos(a), math.sin(a), z) for a in np.arange(8) * math.pi / 4 for z in (-1, 1)]
)
_POINT = 5e-3  # m; a sole that is no longer than this takes no moment
_TIP = 0.15  # of a shin's length
_LEAST_FLAT_AREA = 5e-4  # m²
_SPECK = 1e-4 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])  # m; gives a point or line an area


@dataclass(frozen=True)
class Foot:
    """A sole has its origin at its centre, and its z along the normal.

    Attributes:
        links: those whose contact is this foot's.
        joint, placement: the model's joint that carries it, and where the sole is on that. A round
            foot has the centre of its curvature there.
        corners: m, anticlockwise in the sole's x and y.
        radius: of a round foot; None if it is flat.
    """

    links: frozenset[str]
    joint: int
    placement: pin.SE3
    friction: float
    corners: Array
    radius: float | None

    @cached_property
    def size(self) -> int:
        """Of the wrench that it can take: 3 on a point, and else 6."""
        return 3 if np.ptp(self.corners, axis=0).max() < _POINT else 6

    @cached_property
    def outline(self) -> list[tuple[float, float]]:
        """Its corners, as plain numbers."""
        return [(x, y) for x, y in self.corners.tolist()]

    @cached_property
    def spread(self) -> Array:
        """Its product with a twist in the sole's axes has the norm of the corners' mean motion."""
        if self.size == 3:
            return np.eye(3)
        maps = [np.hstack((np.eye(3), -pin.skew(np.array([x, y, 0.0])))) for x, y in self.corners]
        return np.linalg.cholesky(np.mean([each.T @ each for each in maps], axis=0)).T


def solid_links(robot: Robot) -> list[str]:
    links = robot.description.links.items()
    return [
        name
        for name, link in links
        if any(map(_spans, link.collisions)) and robot.parent_joint(name)[0]
    ]


def find_feet(robot: Robot, state: Dynamics) -> list[Foot]:
    """A foot is a link near the lowest point of the robot, with no such link beyond it."""
    poses = state.poses()
    points = {name: _points(robot, name, poses[name]) for name in solid_links(robot)}
    heights = {name: (centres[:, 2] - radii).min() for name, (centres, radii) in points.items()}
    lowest = min(heights.values())
    level = lowest + _LEVEL_WITH_LOWEST * (state.com[2] - lowest)
    parent_joints = {name: robot.parent_joint(name)[0] for name in points}
    low = [name for name in points if heights[name] <= level]
    ends = [
        parent_joint
        for parent_joint in sorted({parent_joints[name] for name in low})
        if not any(
            parent_joints[name] in set(robot.model.subtrees[parent_joint]) - {parent_joint}
            for name in low
        )
    ]
    feet = []
    for parent_joint in ends:
        links = [name for name in low if parent_joints[name] == parent_joint]
        link = min(links, key=heights.__getitem__)
        centres, radii = (
            np.concatenate(parts) for parts in zip(*map(points.get, links), strict=True)
        )
        foot = _foot(robot, link, poses[link], centres, radii)
        if not foot.radius and _has_no_ankle(robot, parent_joint, ends):
            knee = (poses[link].placement * robot.parent_joint(link)[1].inverse()).translation
            foot = _foot(robot, link, poses[link], *_tip(centres, radii, knee))
        feet.append(foot)
    return feet


def _has_no_ankle(robot: Robot, end: int, ends: list[int]) -> bool:
    """Such a leg can't keep a sole flat, even if its shin lies along the ground now."""
    shared = {joint for other in ends if other != end for joint in robot.model.supports[other]}
    return len(ends) >= 4 and len(set(robot.model.supports[end]) - shared) <= 3


def _tip(centres: Array, radii: Array, knee: Array) -> tuple[Array, Array]:
    """Return the ball that best stands for the far end of a shin."""
    reaches = np.linalg.norm(centres - knee, axis=1) + radii
    is_far = reaches > (1 - _TIP) * reaches.max()
    middle = centres[is_far].mean(axis=0)
    offsets = centres[is_far] - middle
    fit = np.linalg.lstsq(
        np.c_[2 * offsets, np.ones(len(offsets))], (offsets**2).sum(axis=1), rcond=1e-6
    )[0]
    centre = fit[:3] * (np.linalg.norm(fit[:3]) < _TIP * reaches.max())
    radius = (np.linalg.norm(offsets - centre, axis=1) + radii[is_far]).mean()
    return (middle + centre)[None], np.array([radius])


def _points(robot: Robot, link: str, pose: Pose) -> tuple[Array, Array]:
    """Return the centres, in the world, and the radii of the balls that span a link's shapes."""
    centres, radii = [], []
    for shape in filter(_spans, robot.description.links[link].collisions):
        placement = pose.placement * shape.placement
        down = -placement.rotation[2:]
        if shape.kind in ("box", "mesh"):
            points, radius = _BOX * shape.size if shape.vertices is None else shape.vertices, 0.0
        elif shape.kind == "cylinder" and abs(down[0, 2]) > math.cos(_STEEPEST_SOLE):
            points, radius = _RIM * shape.size, 0.0
        elif shape.kind in ("cylinder", "capsule"):
            points, radius = np.outer([-1, 1], [0, 0, shape.size[2]]), shape.size[0]
        else:
            points, radius = np.zeros((1, 3)), reach_of(shape, down)[0]
        centres.append(points @ placement.rotation.T + placement.translation)
        radii.append(np.full(len(points), radius))
    return np.concatenate(centres), np.concatenate(radii)


def _spans(shape: Shape) -> bool:
    return shape.kind != "mesh" or shape.is_hull


def _foot(robot: Robot, link: str, pose: Pose, centres: Array, radii: Array) -> Foot:
    """The sole is the largest face that looks roughly down."""
    normals = [_UP]
    if len(centres) > 3:
        inwards = -ConvexHull(centres, qhull_options="QJ").equations[:, :3]
        normals += list(
            np.unique(inwards[inwards[:, 2] > math.cos(_STEEPEST_SOLE)].round(4), axis=0)
        )
    # Rounded, so that a tie goes to the first, which is straight down.
    faces = [_face(centres, radii, normal) for normal in normals]
    largest = max(faces, key=lambda face: round(face.area, 5))
    is_flat = largest.area > _LEAST_FLAT_AREA
    axes, lowest, corners, _ = largest if is_flat else faces[0]
    normal = axes[:, 2]
    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
    radius = 0.0 if is_flat else float(radii[lowest].mean())
    centre = axes @ [*middle, (centres[lowest] @ normal - radii[lowest]).mean() + radius]
    frictions = [shape.surface.friction for shape in robot.description.links[link].collisions]
    joint, on_joint = robot.parent_joint(link)
    if not is_flat and np.ptp(corners, axis=0).max() >= _POINT:  # a line, which x is to run along
        along = np.linalg.eigh(np.cov(corners.T))[1][:, 1]
        turn = np.array([along, [-along[1], along[0]]]).T
        axes, corners, middle = axes @ block_diag(turn, 1), corners @ turn, middle @ turn
    return Foot(
        frozenset(name for name in solid_links(robot) if robot.parent_joint(name)[0] == joint),
        joint,
        on_joint * pose.placement.actInv(pin.SE3(axes, centre)),
        min(1.0 if friction is None else friction for friction in frictions),
        corners - middle,
        None if is_flat else radius,
    )


class _Face(NamedTuple):
    axes: Array
    lowest: NDArray[np.bool_]  # which balls reach it
    corners: Array
    area: float


def _face(centres: Array, radii: Array, normal: Array) -> _Face:
    axes, depths = axes_around(normal), centres @ normal / np.linalg.norm(normal) - radii
    lowest = depths < depths.min() + _SOLE_THICKNESS
    points = ((centres[lowest] @ axes)[:, None, :2] + _SPECK).reshape(-1, 2)
    chosen, area = _outline(points)
    return _Face(axes, lowest, points[chosen], area)


def _outline(points: Array) -> tuple[list[int], float]:
    """Return up to eight of the 2D points that enclose the most, anticlockwise, and their area."""
    hull = ConvexHull(points, qhull_options="QJ")
    kept = hull.vertices.tolist()
    while len(kept) > 4:
        before, after = (np.roll(points[kept], shift, axis=0) - points[kept] for shift in (1, -1))
        areas = abs(before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0])
        if len(kept) <= _MOST_CORNERS and areas.min() > 1e-3 * hull.volume:
            break
        del kept[areas.argmin()]
    return kept, float(hull.volume)

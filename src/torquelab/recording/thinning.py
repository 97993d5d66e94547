"""A table of any length as curves that fit in a page, with no peak lost."""

from collections.abc import Iterator, Mapping

import numpy as np

from torquelab.robot.rotations import matrices
from torquelab.signals import Array

MOST_VALUES = 1_400_000  # which keeps a report under 15 MB
LARGEST_ERROR = "/largest_error"  # no joint's name is empty

_MOST_ROWS, _FEWEST_ROWS = 20_000, 200


class Thinner:
    """It keeps each column's lowest and highest value in every bucket of rows.

    The buckets double whenever there are too many. Columns that a report derives are added first,
    since they cannot be worked out from what is kept.
    """

    def __init__(self, pose_targets: Mapping[str, str]) -> None:
        self._pose_targets = pose_targets
        self._names: dict[str, int] = {}
        self._kept: list[Array] = []  # two rows for each bucket
        self._count, self._bucket = 0, 2
        self._open = np.empty((0, 0))  # the rows of a bucket that is not full

    def add(self, names: list[str], rows: Array) -> None:
        """Later rows may have more columns."""
        if not len(rows):
            return
        given = dict(zip(names, rows.T, strict=True))
        with np.errstate(all="ignore"):
            derived = dict(_derived(given, self._pose_targets))
        places = [self._names.setdefault(name, len(self._names)) for name in (*names, *derived)]
        whole = np.full((len(self._open) + len(rows), len(self._names)), np.nan)
        whole[: len(self._open), : self._open.shape[1]] = self._open
        whole[len(self._open) :, places] = np.column_stack((rows, *derived.values()))
        end = len(whole) - len(whole) % self._bucket
        self._kept.append(extremes(whole[:end], self._bucket))
        self._open, self._count = whole[end:], self._count + len(self._kept[-1])
        while self._count > min(max(MOST_VALUES // len(self._names), _FEWEST_ROWS), _MOST_ROWS):
            self._kept = [extremes(self._stacked(self._kept), 4)]
            self._count, self._bucket = len(self._kept[0]), 2 * self._bucket

    def columns(self) -> dict[str, Array]:
        if not self._names:
            return {}
        rows = self._stacked([*self._kept, extremes(self._open, self._bucket)])
        return dict(zip(self._names, rows.T, strict=True))

    def _stacked(self, parts: list[Array]) -> Array:
        rows, start = np.full((sum(map(len, parts)), len(self._names)), np.nan), 0
        for part in parts:
            rows[start : (start := start + len(part)), : part.shape[1]] = part
        return rows


def extremes(rows: Array, bucket: int) -> Array:
    """Return two rows for each bucket: each column's extremes, in the order of its trend."""
    if bucket <= 2 or not len(rows):
        return rows
    if spare := -len(rows) % bucket:
        rows = np.vstack((rows, rows[-1:].repeat(spare, axis=0)))
    buckets = rows.reshape(-1, bucket, rows.shape[1])
    ends = np.fmin.reduce(buckets, axis=1), np.fmax.reduce(buckets, axis=1)
    falls = buckets[:, -1] < buckets[:, 0]
    pairs = np.stack((np.where(falls, *ends[::-1]), np.where(falls, *ends)), axis=1)
    return pairs.reshape(-1, rows.shape[1])


def _derived(
    given: dict[str, Array], pose_targets: Mapping[str, str]
) -> Iterator[tuple[str, Array]]:
    def stacked(subject: str, *parts: str) -> Array:
        return np.column_stack([given[f"{subject}/{part}"] for part in parts])

    errors = []
    for joint in (name[: -len("/reference")] for name in given if name.endswith("/reference")):
        if f"{joint}/position" in given:
            error = given[f"{joint}/reference"] - given[f"{joint}/position"]
            errors.append(given.get(f"{joint}/error", error))  # a ball joint has its own
            if errors[-1] is error:
                yield f"{joint}/error", error
    if errors:
        yield LARGEST_ERROR, np.fmax.reduce(np.abs(errors))
    targets = {
        name[: -len("/reference_x")]: stacked(name[: -len("/reference_x")], *_REFERENCE)
        for name in given
        if name.endswith("/reference_x")
    }
    for signal, frame in pose_targets.items():
        if f"{signal}/0" in given and f"{frame}/x" in given:
            pose = stacked(signal, *"0123456")
            targets[frame] = np.where(
                np.isnan(pose[:, :1]), targets.get(frame, np.nan), pose[:, :3]
            )
            likeness = (pose[:, 3:] * stacked(frame, *_QUATERNION)).sum(axis=1)
            yield f"{frame}/error_angle", 2 * np.arccos(abs(likeness).clip(max=1))
    for frame, target in targets.items():
        names = (f"{frame}/error_{axis}" for axis in "xyz")
        yield from zip(names, (target - stacked(frame, *"xyz")).T, strict=True)
    if "base/vx" in given:
        axes = matrices(stacked("base", *_QUATERNION))
        yaw = np.arctan2(axes[:, 1, 0], axes[:, 0, 0])
        velocity = (given["base/vx"] + 1j * given["base/vy"]) * np.exp(-1j * yaw)
        yield "base/roll", np.arctan2(axes[:, 2, 1], axes[:, 2, 2])
        yield "base/pitch", -np.arcsin(axes[:, 2, 0].clip(-1, 1))
        yield from (
            ("base/yaw", yaw),
            ("base/forward", velocity.real),
            ("base/left", velocity.imag),
        )
        yield "base/turn", (axes[:, 2] * stacked("base", "wx", "wy", "wz")).sum(axis=1)


_QUATERNION = "qx", "qy", "qz", "qw"
_REFERENCE = "reference_x", "reference_y", "reference_z"

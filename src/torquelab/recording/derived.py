"""Columns that a report works out from those of states.csv: errors, and the base's attitude."""

from collections.abc import Iterator, Mapping

import numpy as np

from torquelab.robot.rotations import matrices
from torquelab.signals import Array

LARGEST_ERROR = "/largest_error"  # no joint's name is empty

_QUATERNION = "qx", "qy", "qz", "qw"
_REFERENCE = "reference_x", "reference_y", "reference_z"


def derived_columns(
    given: dict[str, Array], pose_targets: Mapping[str, str]
) -> Iterator[tuple[str, Array]]:
    """`pose_targets` has the frame that each signal of a target pose is for."""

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
    for base in (name[:-3] for name in given if f"/{name}".endswith("/base/vx")):
        axes = matrices(stacked(base, *_QUATERNION))
        yaw = np.arctan2(axes[:, 1, 0], axes[:, 0, 0])
        velocity = (given[f"{base}/vx"] + 1j * given[f"{base}/vy"]) * np.exp(-1j * yaw)
        parts = {
            "roll": np.arctan2(axes[:, 2, 1], axes[:, 2, 2]),
            "pitch": -np.arcsin(axes[:, 2, 0].clip(-1, 1)),
            "yaw": yaw,
            "forward": velocity.real,
            "left": velocity.imag,
            "turn": (axes[:, 2] * stacked(base, "wx", "wy", "wz")).sum(axis=1),
        }
        yield from ((f"{base}/{part}", values) for part, values in parts.items())

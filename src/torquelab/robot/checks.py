"""What is wrong or doubtful in a robot's model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from torquelab.robot.description import Description
from torquelab.robot.robot import Robot

_TINY_INERTIA = 1e-5  # kg·m²: a held kd of 0.02 N·m·s/rad is already unstable on it at 1 kHz
_FAR_ABOVE = 1.5


@dataclass(frozen=True)
class Finding:
    severity: Literal["error", "warning", "info"]  # an error is a fault
    subject: str
    message: str

    def __str__(self) -> str:
        return f"{self.severity}: {self.subject}: {self.message}"


def model_findings(robot: Robot) -> Iterator[Finding]:
    for name, link in robot.description.links.items():
        least, middle, greatest = moments = np.linalg.eigvalsh(link.inertia.inertia)
        # Files round their numbers, and a thin plate or rod is right on the boundary.
        if least < -1e-6 * greatest or least + middle < (1 - 1e-3) * greatest:
            reason = (
                "one is negative"
                if least < 0
                else "the two smaller add up to less than the largest"
            )
            listed = ", ".join(f"{moment:.3g}" for moment in moments)
            yield Finding(
                "error",
                name,
                f"no body can have this inertia: of its principal moments {listed}, {reason}",
            )
    inertias = robot.at().mass_matrix.diagonal()[robot.coordinates.base_dofs :]
    turns = robot.by_joint(lambda j: j.kind != "prismatic" and not (j.armature or j.transmission))
    for index in np.flatnonzero(turns * (inertias < _TINY_INERTIA) * (robot.effort_limits > 0)):
        yield Finding(
            "warning",
            robot.joints[index],
            f"it turns a tiny inertia of {inertias[index]:.2g} kg·m² and has no armature, so only "
            "very low gains are stable; set its armature under robot.joints",
        )
    for subject, remark in robot.description.remarks:
        yield Finding("warning", subject, remark)


def effort_findings(first: Description, second: Description) -> Iterator[Finding]:
    """Compare the effort limits in two files of one robot."""
    theirs = {joint.name: joint.effort_range[1] for joint in second.moving_joints()}
    shared = [
        joint for joint in first.moving_joints() if joint.name in theirs and joint.coordinates
    ]
    if not shared:
        yield Finding("warning", second.name, "the two files have no joint name in common")
    for joint in shared:
        own, other = joint.effort_range[1], theirs[joint.name]
        if min(own, other) > 0 and max(own, other) > _FAR_ABOVE * min(own, other):
            yield Finding(
                "warning",
                joint.name,
                f"its effort limit is {own:g} in the first file and {other:g} in the second, so a "
                "controller tuned on the higher may saturate the real motor",
            )

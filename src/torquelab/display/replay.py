"""A recorded run as poses over time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pinocchio as pin

from torquelab.display.markers import Mark
from torquelab.robot.description import WORLD, Description, Joint, Shape
from torquelab.robot.robot import Robot


@dataclass(frozen=True)
class Frame:
    time: float
    positions: dict[str, float]  # by joint
    transforms: dict[str, pin.SE3]  # by child, for objects and joints with no single position
    marks: Callable[[], list[Mark]]


@dataclass(frozen=True)
class Cast:
    """All that has a shape."""

    description: Description
    ground: Shape | None
    objects: dict[str, list[Shape]]  # by the frame that carries them
    collisions: dict[str, tuple[Shape, ...]]  # the robot's, by link


@dataclass(frozen=True)
class Replay(Cast):
    frames: list[Frame]
    path: Path
    note: str  # what is not drawn as it was, and why

    def poses(self, frame: Frame) -> dict[str, pin.SE3]:
        """Return those of the robot's links and of the objects' frames."""
        robot, positions, mounts = self._robot, dict(frame.positions), {WORLD: pin.SE3.Identity()}
        for joint in robot.description.joints:
            mounts[joint.child] = mounts[joint.parent]
            if joint.child in frame.transforms:
                moved = frame.transforms[joint.child]
                if joint.parent == WORLD and joint.kind == "fixed":
                    mounts[joint.child] = moved * joint.origin.inverse()
                else:
                    turn = pin.log3(joint.origin.actInv(moved).rotation)
                    positions |= zip(joint.coordinates, turn, strict=True)
        state = robot.at(np.array([positions.get(name, 0.0) for name in robot.joints]))
        links = {
            name: mounts[name] * pose.placement for name, pose in state.poses(tuple(mounts)).items()
        }
        return links | {name: frame.transforms.get(name, mounts[WORLD]) for name in self.objects}

    @cached_property
    def _robot(self) -> Robot:
        return Robot(
            replace(self.description, joints=tuple(map(_posable, self.description.joints)))
        )


def _posable(joint: Joint) -> Joint:
    """TF carries a base. Any other floating joint stands for a ball, which URDF has no word for."""
    if joint.kind != "floating":
        return joint
    return replace(joint, kind="fixed" if joint.parent == WORLD else "ball")

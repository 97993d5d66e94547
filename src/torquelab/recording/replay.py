"""A bag as the poses of a robot's links over time."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError
from torquelab.recording import messages
from torquelab.recording.bag_reading import Bag, opened_bag
from torquelab.recording.kept import kept_description
from torquelab.robot.description import WORLD, Description, motion, rotation_of
from torquelab.robot.reading import locate_robot, read_description
from torquelab.robot.urdf.reader import read_urdf
from torquelab.robot.urdf.writer import unpublished_mount
from torquelab.robot.xml_file import parse_xml
from torquelab.signals import Array

_FRAME_RATE = 50  # Hz
_MOST_FRAMES = 20_000


@dataclass(frozen=True)
class Frame:
    time: float
    positions: dict[str, float]  # by joint
    transforms: dict[str, pin.SE3]  # by child link, for the joints that have no single position


@dataclass(frozen=True)
class Replay:
    description: Description
    frames: list[Frame]
    ground: Any  # the Marker that draws it, or None

    def poses(self, frame: Frame) -> dict[str, pin.SE3]:
        poses = {WORLD: pin.SE3.Identity()}
        for joint in self.description.joints:
            relative = frame.transforms.get(joint.child, joint.origin)
            if joint.kind in ("revolute", "prismatic"):
                position = frame.positions.get(
                    joint.mimic.leader if joint.mimic else joint.name, 0.0
                )
                if joint.mimic:
                    position = joint.mimic.multiplier * position + joint.mimic.offset
                relative = joint.origin * motion(joint, position)
            poses[joint.child] = poses[joint.parent] * relative
        return poses


def read_replay(path: Path, robot: str | None) -> Replay:
    if not (path / "states.csv").is_file() and (runs := sorted(path.glob("*/states.csv"))):
        raise InputError(
            f"{path} holds several runs; choose one: {', '.join(str(run.parent) for run in runs)}"
        )
    description = read_description(locate_robot(robot, Path.cwd()), {}) if robot else None
    with opened_bag(path) as bag:
        description = description or _description(bag, path)
        first_markers = next(bag.messages(bag.topic(messages.MARKERS, "markers")), None)
        ground = (
            next((m for m in first_markers[2].markers if m.ns == "ground"), None)
            if first_markers
            else None
        )
        return Replay(description, _frames(bag, description), ground)


def _description(bag: Bag, path: Path) -> Description:
    for _, _, message in bag.messages(bag.topic(messages.STRING, "robot_description")):
        kept = kept_description(path)
        return read_urdf(parse_xml(message.data), kept.folder if kept else path.resolve())
    raise InputError("it has no robot_description; name the robot's file with --robot")


def _frames(bag: Bag, description: Description) -> list[Frame]:
    free = {joint.child for joint in description.joints if joint.kind in ("floating", "ball")}
    if mount := unpublished_mount(description):
        free.add(mount.child)
    states = bag.state_topic()
    frames: list[Frame] = []
    positions: dict[str, float] = {}
    transforms: dict[str, pin.SE3] = {}
    start, interval = None, 1 / _FRAME_RATE
    frame_topics = [bag.topic(messages.TRANSFORMS, name) for name in ("tf", "tf_static") if free]
    for topic, nanoseconds, message in bag.messages(states, *frame_topics):
        start = nanoseconds if start is None else start
        time = (nanoseconds - start) / 1e9
        if topic == states:
            positions.update(zip(message.name, message.position.tolist(), strict=False))
        else:
            transforms.update(
                {
                    t.child_frame_id: _se3(t.transform)
                    for t in message.transforms
                    if t.child_frame_id in free
                }
            )
        if not frames or time >= frames[-1].time + interval - 1e-9:
            frames.append(Frame(time, {}, {}))
        if time == frames[-1].time:
            frames[-1] = Frame(time, dict(positions), dict(transforms))
        if len(frames) > _MOST_FRAMES:
            frames, interval = frames[::2], 2 * interval
    return frames


def xyz(vector: Any) -> Array:
    return np.array([vector.x, vector.y, vector.z])


def _se3(transform: Any) -> pin.SE3:
    rotation = transform.rotation
    return pin.SE3(rotation_of(np.append(xyz(rotation), rotation.w)), xyz(transform.translation))

"""Read a bag as a Replay."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

from torquelab import messages
from torquelab.display.markers import MESH, PRIMITIVES, TRIANGLE_LIST
from torquelab.display.replay import Frame, Replay
from torquelab.display.scenery import GROUND, OBJECT
from torquelab.errors import InputError
from torquelab.recording.bag_reading import Bag, opened_bag
from torquelab.recording.kept import kept_description
from torquelab.robot.description import Description, Shape, rotation_of
from torquelab.robot.reading import locate_robot, read_description
from torquelab.robot.urdf.reader import read_urdf
from torquelab.robot.urdf.writer import unpublished_mount
from torquelab.robot.xml_file import parse_xml
from torquelab.signals import Array

_FRAME_RATE = 50  # Hz
_MOST_FRAMES = 20_000


def read_replay(path: Path, robot: str | None) -> Replay:
    if not (path / "states.csv").is_file() and (runs := sorted(path.glob("*/states.csv"))):
        raise InputError(
            f"{path} holds several runs; choose one: {', '.join(str(run.parent) for run in runs)}"
        )
    description = read_description(locate_robot(robot, Path.cwd()), {}) if robot else None
    with opened_bag(path) as bag:
        description = description or _description(bag, path)
        first_markers = next(bag.messages(bag.topic(messages.MARKERS, "markers")), None)
        ground, objects = None, defaultdict(list)
        for marker in first_markers[2].markers if first_markers else ():
            if marker.ns == GROUND:
                ground = _shape(marker)
            elif marker.ns.startswith(OBJECT):
                objects[marker.header.frame_id].append(_shape(marker))
        return Replay(description, _frames(bag, description, set(objects)), ground, dict(objects))


def _shape(marker: Any) -> Shape:
    place, scale = _se3(marker.pose.position, marker.pose.orientation), _xyz(marker.scale)
    color = marker.color.r, marker.color.g, marker.color.b, marker.color.a
    if marker.type == MESH:
        return Shape(
            "mesh", place, scale, color, file=Path(marker.mesh_resource.removeprefix("file://"))
        )
    if marker.type == TRIANGLE_LIST:
        points = np.array([_xyz(point) for point in marker.points])
        triangles = np.arange(len(points)).reshape(-1, 3)
        return Shape("mesh", place, scale, color, vertices=points, triangles=triangles)
    kinds: dict[int, Any] = {number: kind for kind, number in PRIMITIVES.items()}
    return Shape(kinds[marker.type], place, scale / 2, color)


def _description(bag: Bag, path: Path) -> Description:
    for _, _, message in bag.messages(bag.topic(messages.STRING, "robot_description")):
        kept = kept_description(path)
        return read_urdf(parse_xml(message.data), kept.folder if kept else path.resolve())
    raise InputError("it has no robot_description; name the robot's file with --robot")


def _frames(bag: Bag, description: Description, objects: set[str]) -> list[Frame]:
    free = objects | {
        joint.child for joint in description.joints if joint.kind in ("floating", "ball")
    }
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
                    t.child_frame_id: _se3(t.transform.translation, t.transform.rotation)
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


def _xyz(vector: Any) -> Array:
    return np.array([vector.x, vector.y, vector.z])


def _se3(position: Any, rotation: Any) -> pin.SE3:
    return pin.SE3(rotation_of(np.append(_xyz(rotation), rotation.w)), _xyz(position))

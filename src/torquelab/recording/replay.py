"""Read a bag as a Replay."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import pinocchio as pin

from torquelab import messages
from torquelab.display.markers import Mark
from torquelab.display.replay import Cast, Frame, Replay
from torquelab.display.scene import FRAME_RATE
from torquelab.display.scenery import shapes_of
from torquelab.errors import InputError
from torquelab.recording.bag_reading import Bag, opened_bag
from torquelab.recording.joint_states import JointStates
from torquelab.recording.kept import kept_description
from torquelab.recording.stored_shapes import with_stored_shapes
from torquelab.robot.description import Description, rotation_of
from torquelab.robot.reading import locate_robot, read_description
from torquelab.robot.urdf.reader import read_urdf
from torquelab.robot.urdf.writer import unpublished_mount
from torquelab.robot.xml_file import parse_xml

_MOST_FRAMES = 20_000


def read_replay(path: Path, robot: str | None) -> Replay:
    if not (path / "states.csv").is_file() and (runs := sorted(path.glob("*/states.csv"))):
        raise InputError(
            f"{path} holds several runs; choose one: {', '.join(str(run.parent) for run in runs)}"
        )
    kept = None if robot else kept_description(path)
    description = read_description(locate_robot(robot, Path.cwd()), {}) if robot else None
    with opened_bag(path) as bag:
        description = description or _description(bag, kept.folder if kept else path.resolve())
        first = next(bag.messages(bag.topic(messages.MARKERS, "markers")), None)
        ground, objects = shapes_of(map(asdict, first[2].markers) if first else ())
        frames = _frames(bag, description, set(objects))
    collisions = {name: link.collisions for name, link in (kept or description).links.items()}
    cast, note = with_stored_shapes(Cast(description, ground, objects, collisions), kept, path)
    return Replay(**vars(cast), frames=frames, path=path.resolve(), note=note)


def _description(bag: Bag, folder: Path) -> Description:
    for _, _, message in bag.messages(bag.topic(messages.STRING, "robot_description")):
        return read_urdf(parse_xml(message.data), folder)
    raise InputError("it has no robot_description; name the robot's file with --robot")


def _frames(bag: Bag, description: Description, objects: set[str]) -> list[Frame]:
    """Each has the latest transforms and markers. Those are decoded only when they are shown."""
    free = objects | {j.child for j in description.joints if j.kind in ("floating", "ball")}
    if mount := unpublished_mount(description):
        free.add(mount.child)
    markers = bag.topic(messages.MARKERS, "markers")
    frame_topics = [bag.topic(messages.TRANSFORMS, name) for name in ("tf", "tf_static") if free]
    others = bag.raw(markers, *frame_topics)
    frames, transforms, drawn, upcoming = [], dict[str, pin.SE3](), b"", next(others, None)
    # Of our own bags, what is on TF alone would lag in any frame between two of theirs.
    is_on_tf = markers and (objects or description.joints[0].kind == "floating")
    for nanoseconds, time, positions in _samples(bag, FRAME_RATE if is_on_tf else 2 * FRAME_RATE):
        while upcoming and upcoming[1] <= nanoseconds:
            if upcoming[0] == markers:
                drawn = upcoming[2]
            else:
                placed = bag.decode(upcoming[2], messages.TRANSFORMS).transforms
                transforms = transforms | {
                    each.child_frame_id: _se3(each.transform)
                    for each in placed
                    if each.child_frame_id in free
                }
            upcoming = next(others, None)
        frames.append(Frame(time, positions, transforms, partial(_marks, bag, drawn)))
    return frames


def _samples(bag: Bag, rate: float) -> Iterator[tuple[int, float, dict[str, float]]]:
    """Yield the time of recording in ns, the s from the start, and the joints' positions."""
    states, start, due = JointStates(bag), None, 0
    seen, total = 0, bag.count(bag.state_topic())
    interval = max(round(1e9 / rate), bag.duration // _MOST_FRAMES)
    for recorded, rows in states:
        start = int(recorded[0]) if start is None else start
        columns = {
            name.removesuffix("/position"): index
            for index, name in enumerate(states.names)
            if name.endswith("/position")
        }
        picked = []
        while (row := int(recorded.searchsorted(start + due))) < len(rows):
            picked.append(row)
            due = ((int(recorded[row]) - start) // interval + 1) * interval
        seen += len(rows)
        if seen == total and len(rows) - 1 not in picked:  # it ends at the last state
            picked.append(len(rows) - 1)
        for nanoseconds, values in zip(
            recorded[picked].tolist(), rows[picked].tolist(), strict=True
        ):
            positions = {name: values[i] for name, i in columns.items() if values[i] == values[i]}
            yield nanoseconds, (nanoseconds - start) / 1e9, positions


def _marks(bag: Bag, raw: bytes) -> list[Mark]:
    markers = bag.decode(raw, messages.MARKERS).markers if raw else ()
    return [Mark.of(asdict(marker)) for marker in markers]


def _se3(transform: Any) -> pin.SE3:
    values = messages.numbers(transform.translation, transform.rotation)
    return pin.SE3(rotation_of(values[3:]), values[:3])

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
from torquelab.errors import InputError, listed
from torquelab.logs.bag_reading import Bag, opened_bag
from torquelab.logs.joint_states import JointStates
from torquelab.recording.kept import kept_descriptions
from torquelab.recording.stored_shapes import with_stored_shapes
from torquelab.robot.description import Description, rotation_of
from torquelab.robot.reading import locate_robot, read_description
from torquelab.robot.renaming import side_by_side
from torquelab.robot.urdf.reader import read_urdf
from torquelab.robot.urdf.writer import unpublished_mount
from torquelab.robot.xml_file import parse_xml
from torquelab.world.world import prefix_of

_MOST_FRAMES = 20_000


def read_replay(path: Path, robot: str | None) -> Replay:
    if not (path / "states.csv").is_file() and (runs := sorted(path.glob("*/states.csv"))):
        raise InputError(
            f"{path} holds several runs; choose one: {', '.join(str(run.parent) for run in runs)}"
        )
    kept = {} if robot else kept_descriptions(path)
    given = read_description(locate_robot(robot, Path.cwd()), {}) if robot else None
    with opened_bag(path) as bag:
        topics = bag.robots()
        robots = {
            name: given
            or _description(bag, name, kept[name].folder if name in kept else path.resolve())
            for name in topics
        }
        first = next(bag.messages(bag.topic(messages.MARKERS, "markers")), None)
        ground, objects = shapes_of(map(asdict, first[2].markers) if first else ())
        frames = _frames(bag, topics, robots, set(objects))
        notes = ["The recording was cut off."] * bag.is_cut_off
    description, solid = side_by_side(robots), side_by_side(kept) if kept else None
    joints = [
        name for joint in description.joints if joint.kind != "ball" for name in joint.coordinates
    ]
    absent = [name for name in joints if name not in frames[-1].positions]
    if absent and absent == joints:
        found = listed(frames[-1].positions)
        raise InputError(f"{path} has none of the robot's joints ({listed(joints)}), but {found}")
    notes += [f"The recording lacks {listed(absent)}, drawn at zero."] * bool(absent)
    collisions = {name: link.collisions for name, link in (solid or description).links.items()}
    cast, note = with_stored_shapes(Cast(description, ground, objects, collisions), solid, path)
    return Replay(
        **vars(cast), frames=frames, path=path.resolve(), note=" ".join([note, *notes]).strip()
    )


def _description(bag: Bag, robot: str, folder: Path) -> Description:
    topic = bag.topic(messages.STRING, f"{prefix_of(robot)}robot_description")
    for _, _, message in bag.messages(topic):
        return read_urdf(parse_xml(message.data), folder)
    raise InputError("it has no robot_description; name the robot's file with --robot")


def _frames(
    bag: Bag, topics: dict[str, str], robots: dict[str, Description], objects: set[str]
) -> list[Frame]:
    """Each has the latest transforms and markers. Those are decoded only when they are shown."""
    free = objects | {
        prefix_of(name) + joint.child
        for name, each in robots.items()
        for joint in each.joints
        if joint.kind in ("floating", "ball") or joint is unpublished_mount(each)
    }
    markers = bag.topic(messages.MARKERS, "markers")
    frame_topics = [bag.topic(messages.TRANSFORMS, name) for name in ("tf", "tf_static") if free]
    others = bag.raw(markers, *frame_topics)
    frames, transforms, drawn, upcoming = [], dict[str, pin.SE3](), b"", next(others, None)
    # Of our own bags, what is on TF alone would lag in any frame between two of theirs.
    floats = any(each.joints[0].kind == "floating" for each in robots.values())
    rate = FRAME_RATE if markers and (objects or floats) else 2 * FRAME_RATE
    streams = (_samples(bag, topic, prefix_of(name), rate) for name, topic in topics.items())
    for samples in zip(*streams, strict=False):
        nanoseconds, time, _ = samples[0]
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
        positions = {name: value for *_, own in samples for name, value in own.items()}
        frames.append(Frame(time, positions, transforms, partial(_marks, bag, drawn)))
    return frames


def _samples(
    bag: Bag, topic: str, prefix: str, rate: float
) -> Iterator[tuple[int, float, dict[str, float]]]:
    """Yield the time of recording in ns, the s from the start, and the joints' positions."""
    states, start, due = JointStates(bag, topic), None, 0
    seen, total = 0, bag.count(topic)
    interval = max(round(1e9 / rate), bag.duration // _MOST_FRAMES)
    for recorded, rows in states:
        start = int(recorded[0]) if start is None else start
        columns = {
            prefix + name.removesuffix("/position"): index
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

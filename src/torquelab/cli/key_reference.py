"""docs/reference.md: every key of a scenario and every launch argument, from the records."""

from typing import Any, get_args

from torquelab.control.base import Controller
from torquelab.control.laws.force import ForceOptions
from torquelab.control.laws.terms import Term
from torquelab.control.loading.catalog import BUILT_IN, built_in
from torquelab.control.motion.goals import TrajectoryOptions
from torquelab.control.motion.references import ReferenceOptions
from torquelab.control.motion.task_path import Target
from torquelab.physics.holds import GripOptions
from torquelab.physics.options import PhysicsOptions
from torquelab.robot import options as robot
from torquelab.robot.dynamics import Pose, PoseOptions
from torquelab.robot.model_options import ModelOptions
from torquelab.ros.options import LaunchOptions, RobotLaunchOptions, SimulatorOptions
from torquelab.scenario.entries import EntryOptions
from torquelab.scenario.events import BodyState, Event, PushOptions, StateOptions
from torquelab.scenario.options import InitialOptions, ScenarioOptions
from torquelab.scenario.robots import ENTRY_KEYS
from torquelab.sensors import options as sensors
from torquelab.settings import JointValues
from torquelab.settings.markdown import Tables
from torquelab.signals import Twist
from torquelab.world.options import GroundOptions, ObjectOptions, WorldOptions

_OPENING = """\
<!-- Do not edit. Change the setting in the source, and run
     torquelab schema --markdown > docs/reference.md -->
# Reference of keys

This page lists every key of a scenario, and every argument of the launch files.
[Write a scenario](scenarios.md) shows how they fit together.

In a key, `NAME` stands for a name that you choose, and `N` for a place in a list. Of two units, the
first is for a joint that turns and the second for one that slides. Bounds hold for each number of a
value. Paths start at the scenario's folder."""

# The page's parts. Each maps the heading of a section to the type that the section explains.
_PARTS: dict[str, dict[str, Any]] = {
    "The scenario": {
        "top level": ScenarioOptions,
        "initial": InitialOptions,
        "physics": PhysicsOptions,
    },
    "The robot": {
        "robot": robot.RobotOptions,
        "joint": robot.JointOptions,
        "link": robot.LinkOptions,
        "frame": robot.FrameOptions,
        "attachment": robot.Attachment,
        "payload": robot.Payload,
    },
    "The world": {
        "world": WorldOptions,
        "ground": GroundOptions,
        "object": ObjectOptions,
        "surface": robot.SurfaceOptions,
    },
    "The sensors": {
        "sensors": sensors.SensorOptions,
        "noise": sensors.Deviations,
        "biases": sensors.Biases,
        "delays": sensors.Delays,
        "rates": sensors.Rates,
        "force_torque": sensors.ForceTorqueOptions,
        "touch": sensors.TouchOptions,
        "range": sensors.RangeOptions,
        "lidar": sensors.LidarOptions,
        "depth": sensors.DepthOptions,
        "height_scan": sensors.HeightScanOptions,
    },
    "The references": {
        "reference": ReferenceOptions,
        **{kind.type: kind for kind in get_args(ReferenceOptions)},
    },
    "The controllers": {
        "controller": Controller,
        "model": ModelOptions,
        **{name: built_in(name) for name in BUILT_IN},
        "target": Target,
        "force": ForceOptions,
        "term": Term,
    },
    "The events": {
        "event": Event,
        "push": PushOptions,
        "grip": GripOptions,
        "trajectory": TrajectoryOptions,
        "state": StateOptions,
        "body": BodyState,
    },
    "Values": {"joint values": JointValues, "twist": Twist, "pose": Pose},
    "Launch arguments": {
        "scenario.launch.py": LaunchOptions,
        "robot.launch.py": RobotLaunchOptions,
        "simulator parameters": SimulatorOptions,
    },
}


def key_reference() -> str:
    """Return the page as Markdown."""
    headings = {kind: heading for part in _PARTS.values() for heading, kind in part.items()}
    tables = Tables(headings)
    own = _own_sections(tables)
    contents = (
        f"- **{title}:** " + ", ".join(map(tables.link, part.values()))
        for title, part in _PARTS.items()
    )
    blocks = [_OPENING, "\n".join(contents)]
    for title, part in _PARTS.items():
        blocks.append(f"## {title}")
        for heading, kind in part.items():
            blocks += [f"### {heading}", own.get(kind) or tables.section(kind)]
    return "\n\n".join(blocks)


def _own_sections(tables: Tables) -> dict[Any, str]:
    """Return the sections that a record's docstring and fields alone don't give."""
    entry_keys = ", ".join(f"`{key}`" for key in ENTRY_KEYS)
    return {
        ScenarioOptions: f"{tables.section(ScenarioOptions)}\n\n"
        "For several robots, give `robots` in place of `robot`. It maps each robot's name to these "
        f"keys, which then leave the top level, but for `seed`: {entry_keys}.",
        ReferenceOptions: "Its `type` is one of the headings below, by default `hold`. It starts "
        "at the initial position, or where the `ctrl` of the keyframe sends a servo. A joint that "
        "a `target` leaves out stays there.",
        Controller: "Each entry of `controllers` needs a `type`. That is a built-in law below, or "
        "your own as `file.py:Class` or `module:Class`. Every type takes these keys.\n\n"
        + tables.table(EntryOptions, Controller),
        JointValues: "One number for all joints, a list in joint order, or a map by joint name. A "
        'key of the map may be a pattern, such as `"*_knee_joint"`. Later patterns win over '
        "earlier ones, and a joint's own name wins over any. A gain with no default must cover "
        "every joint.",
        Twist: "A velocity in m/s and rad/s, written as `{linear: [x, y, z], angular: [x, y, z]}` "
        "or as `[forward, left, turn]`. It is zero by default.",
        Pose: tables.table(PoseOptions),
    }

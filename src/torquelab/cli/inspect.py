"""Print a robot's kinematics and dynamics at one state."""

import math
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from torquelab.cli.common import (
    add_json,
    add_overrides,
    add_xacro_arguments,
    print_json,
    xacro_arguments,
)
from torquelab.errors import InputError
from torquelab.process import lasting_imports, prints_to_stderr

if TYPE_CHECKING:
    from torquelab.robot.dynamics import Dynamics
    from torquelab.robot.robot import Robot

_BASE_COORDINATES = ("base/x", "base/y", "base/z", "base/rx", "base/ry", "base/rz")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("robot", help="a shipped name, or a URDF, xacro or MJCF file")
    for name, meaning in (
        ("q", "positions"),
        ("v", "velocities"),
        ("effort", "efforts, for the acceleration that they cause"),
        ("acceleration", "accelerations, for the effort that they take"),
    ):
        parser.add_argument(
            f"--{name}", metavar="A,B,...", help=f"{meaning}; in joint order, or as NAME=A,NAME=B"
        )
    parser.add_argument("--keyframe", metavar="NAME", help="of an MJCF file")
    add_overrides(parser)
    add_xacro_arguments(parser)
    add_json(parser)


def execute(options: Namespace) -> int:
    with lasting_imports():
        import numpy as np

        from torquelab.scenario.document import Document
        from torquelab.scenario.scenario import Scenario

    document = Document.of_robot(options.robot, xacro_arguments(options.arg))
    # With no stops, the default position is the file's own and not the nearest within range.
    document = document.with_value("robot.joint_limits", False)
    document = document.with_value("initial.keyframe", options.keyframe)
    with prints_to_stderr():
        scenario = Scenario(document.with_overrides(options.overrides), kinematic=True)
    robot, q, v = scenario.robot, scenario.initial_q, scenario.initial_v
    coordinates = robot.coordinates
    positions = _values(options, "q", robot, coordinates.positions(q))
    velocities = _values(options, "v", robot, coordinates.velocities(v))
    effort, acceleration = (_values(options, key, robot, 0.0) for key in ("effort", "acceleration"))
    state = robot.at(positions, velocities, coordinates.base(q, v))
    facts = _kinematics(robot, state)
    remarks = [f"{subject}: {remark}" for subject, remark in robot.description.remarks]
    if robot.description.linkages or robot.description.actuators:
        remarks.append("these are the tree's dynamics, without its loops, tendons and thrusters")
    try:
        robot.refuse_massless()
        facts |= _dynamics(state, effort, np.pad(acceleration, (coordinates.base_dofs, 0)))
    except InputError as error:
        if robot.mass:
            raise
        remarks.append(str(error))
    except np.linalg.LinAlgError as error:
        raise InputError("at this --q, some motion meets no inertia") from error
    sys.stderr.writelines(f"warning: {remark}\n" for remark in remarks)
    if options.json:
        print_json(facts)
    else:
        print("\n".join(_tables(facts)))
    return 0


def _values(options: Namespace, name: str, robot: "Robot", default: Any) -> Any:
    from torquelab.settings import per_joint

    text: str | None = getattr(options, name)
    words = [] if text is None else text.strip("[] ").replace(",", " ").split()
    try:
        numbers = [float(word.rpartition("=")[2]) for word in words]
        if not all(abs(number) < 1e100 for number in numbers):
            raise InputError("every value must be a finite number")
        by_name = dict(zip((word.rpartition("=")[0] for word in words), numbers, strict=True))
        return per_joint(numbers if "" in by_name else by_name, robot.joints, default)
    except (ValueError, InputError) as error:
        raise InputError(f"--{name}: {error}") from error


def _kinematics(robot: "Robot", state: "Dynamics") -> dict[str, Any]:
    parts = ("position", "quaternion", "rotation", "rpy")
    return {
        "joints": robot.joints,
        "coordinates": (*_BASE_COORDINATES[: robot.coordinates.base_dofs], *robot.joints),
        "q": robot.coordinates.positions(state.configuration).tolist(),
        "mass": robot.mass,
        "effort_limits": [
            limit if limit < math.inf else None for limit in robot.effort_limits.tolist()
        ],
        "frames": {
            name: {part: getattr(pose, part).tolist() for part in parts}
            for name, pose in state.poses().items()
        },
    }


def _dynamics(state: "Dynamics", effort: Any, acceleration: Any) -> dict[str, Any]:
    return {
        "com": state.com.tolist(),
        "centroidal_momentum": state.centroidal_momentum.tolist(),
        "mass_matrix": state.mass_matrix.tolist(),
        "gravity": state.gravity.tolist(),
        "bias": state.bias.tolist(),
        "acceleration": state.acceleration(effort).tolist(),
        "inverse_dynamics": state.inverse_dynamics(acceleration).tolist(),
    }


def _tables(facts: dict[str, Any]) -> Iterator[str]:
    from torquelab.analysis.summary import aligned

    def numbers(values: Any) -> list[str]:
        return ["-" if value is None else f"{round(value, 6) + 0:.6f}" for value in values]

    if has_dynamics := "mass_matrix" in facts:
        com, momentum = (" ".join(numbers(facts[key])) for key in ("com", "centroidal_momentum"))
        yield f"mass {facts['mass']:.6g} kg, centre of mass {com} m"
        yield f"centroidal momentum, linear then angular: {momentum}\n"

    def table(heading: list[str], names: Any, rows: Any) -> list[str]:
        body = [[name, *numbers(row)] for name, row in zip(names, rows, strict=True)]
        return aligned([heading, *body] if heading else body)

    names, frames = facts["coordinates"], facts["frames"]
    keys = ["q", "gravity", "bias", "acceleration", "inverse_dynamics", "effort_limits"]
    keys = [key for key in keys if key in facts]
    columns = [[None] * (len(names) - len(facts[key])) + facts[key] for key in keys]
    yield from table(["joint", *keys], names, zip(*columns, strict=True))
    if has_dynamics:
        yield "\nmass matrix"
        yield from table([], names, facts["mass_matrix"])
    yield ""
    poses = (pose["position"] + pose["quaternion"] + pose["rpy"] for pose in frames.values())
    heading = ["frame", "x", "y", "z", "qx", "qy", "qz", "qw", "roll", "pitch", "yaw"]
    yield from table(heading, frames, poses)

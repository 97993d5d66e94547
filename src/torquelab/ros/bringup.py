"""A scenario for a bringup that has only a robot description."""

from pathlib import Path
from typing import Any

from torquelab.hardware.interfaces import systems
from torquelab.robot.description import WORLD
from torquelab.robot.reading import locate_robot, read_description
from torquelab.scenario.document import yaml_text


def robot_file(description: str, folder: Path) -> Path:
    """Return the file that it names, or write its text to one."""
    if not description.lstrip().startswith("<"):
        return locate_robot(description, Path.cwd()).resolve()
    (file := folder / "robot.urdf").write_text(description, encoding="utf-8")
    return file


def write_scenario_around(robot: Path, folder: Path) -> Path:
    """As in Gazebo, a URDF with no link `world` stands free on the ground."""
    description = read_description(robot, {})
    data: dict[str, Any] = {"robot": {"model": str(robot)}}
    if description.urdf and description.links[WORLD].hidden:
        data["robot"]["base"], data["world"] = "floating", {"ground": "plane"}
    if found := systems(description.urdf):
        data["controllers"] = {"ros2_control": {"type": "ros2_control"}}
        places = "sensor[state_interface/@name='orientation.x']/param[@name='frame_id']/text()"
        places += " | ../gazebo[sensor/@type='imu']/@reference"
        frames = (str(frame).strip() for system in found for frame in system.xpath(places))
        data["sensors"] = {"imu": next((f for f in frames if f in description.links), None)}
    (file := folder / f"{robot.name.partition('.')[0]}.yaml").write_text(yaml_text(data), "utf-8")
    return file

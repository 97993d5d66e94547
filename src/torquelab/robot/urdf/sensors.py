"""The force-torque sensors, lidars and depth cameras that a URDF declares for other tools."""

import math
import re
from collections.abc import Iterator
from typing import Any

from torquelab.errors import InputError
from torquelab.robot.description import Joint, Link, SensorMount, placement
from torquelab.robot.urdf.attributes import about, parsed
from torquelab.robot.xml_file import Element

_KIND = "force_torque"
_RAY_KINDS = dict.fromkeys(("ray", "gpu_ray", "lidar", "gpu_lidar"), "lidar")
_RAY_KINDS |= dict.fromkeys(("depth", "depth_camera", "rgbd", "rgbd_camera"), "depth")
_RAY_PATHS: dict[
    str, dict[str, tuple[str, ...]]
] = {  # within <ray>, <lidar> or <camera>, by the scenario's key
    "lidar": {
        "rays": ("scan/horizontal/samples",),
        "angles": ("scan/horizontal/min_angle", "scan/horizontal/max_angle"),
        "rings": ("scan/vertical/samples",),
        "elevations": ("scan/vertical/min_angle", "scan/vertical/max_angle"),
        "nearest": ("range/min",),
        "reach": ("range/max",),
        "bias": ("noise/mean",),
    },
    "depth": {
        "size": ("image/width", "image/height"),
        "fov": ("horizontal_fov",),
        "nearest": ("clip/near",),
        "reach": ("clip/far",),
        "bias": ("noise/mean",),
    },
}
_FLANGE = "tool0"  # by ROS-Industrial's convention


def force_sensors(
    robot: Element, links: dict[str, Link], joints: list[Joint], remarks: list[tuple[str, str]]
) -> dict[str, SensorMount]:
    """Return them by name. What is assumed or left out is added to `remarks`."""
    children = {joint.name: joint.child for joint in joints}
    found: dict[str, SensorMount] = {}
    for element, place in _in_gazebo(robot):
        name = element.get("name") or place
        with about(element):
            rate = _number(element, "update_rate | updateRate") or None
            found[name] = SensorMount(
                _KIND, children.get(place, place), std=_std(element), rate=rate
            )
        if _word(element, "force_torque/frame") == "parent" or _is_posed(element):
            remarks.append((name, f"it reads in the frame of '{found[name].frame}'"))
    interfaces = "state_interface[starts-with(@name, 'force.') or starts-with(@name, 'torque.')]"
    for element in robot.xpath(f"ros2_control/sensor[@name and {interfaces}]"):
        name = element.get("name")
        frame = _word(element, "param[@name='frame_id']")
        if name not in found:
            found[name] = SensorMount(_KIND, frame if frame in links else _flange(name, links))
    for name in [name for name, sensor in found.items() if sensor.frame not in links]:
        remarks.append(
            (name, f"the file gives this sensor no frame; set sensors.{_KIND}.{name}.frame")
        )
        del found[name]
    return found


def ray_sensors(
    robot: Element, links: dict[str, Link], remarks: list[tuple[str, str]]
) -> dict[str, SensorMount]:
    """Return Gazebo's lidars and depth cameras, by name."""
    found = {}
    for element in robot.xpath("gazebo[@reference]/sensor"):
        kind, link = _RAY_KINDS.get(element.get("type")), element.getparent().get("reference")
        name = element.get("name") or link
        if kind and link not in links:
            remarks.append((name, f"it is left out, as there is no link '{link}'"))
        elif kind:
            with about(element):
                place = parsed(_word(element, "pose") or "0 0 0 0 0 0", 6, "<pose>")
                place[3:] *= (
                    math.pi / 180 if _word(element, "pose/@degrees") in ("true", "1") else 1
                )
                if _word(element, "pose/@relative_to") not in ("", link):
                    raise InputError(f"its <pose> must be relative to its own link, '{link}'")
                found[name + f"_{link}" * (name in found)] = SensorMount(
                    kind,
                    link,
                    std=(_number(element, "*/noise/stddev"),),
                    rate=_number(element, "update_rate") or None,
                    origin=placement(place[:3], place[3:]),
                    settings=dict(_ray_settings(element, _RAY_PATHS[kind])),
                )
    return found


def _ray_settings(element: Element, paths: dict[str, tuple[str, ...]]) -> Iterator[tuple[str, Any]]:
    for key, own in paths.items():
        texts = [_word(element, f"*/depth_camera/{p}") or _word(element, f"*/{p}") for p in own]
        if all(texts):
            values = parsed(" ".join(texts), len(own), f"<{own[0].rpartition('/')[2]}>").tolist()
            yield key, tuple(values) if own[1:] else values[0]


def _in_gazebo(robot: Element) -> Iterator[tuple[Element, str]]:
    """Yield each sensor or plugin, with the joint or link that it is on."""
    for sensor in robot.xpath(f"gazebo[@reference]/sensor[@type='{_KIND}']"):
        yield sensor, sensor.getparent().get("reference")
    for plugin in robot.xpath("gazebo/plugin[contains(@filename, 'gazebo_ros_ft_sensor')]"):
        yield plugin, _word(plugin, "joint_name | jointName | body_name")


def _flange(sensor: str, links: dict[str, Link]) -> str:
    """Return the flange that has the longest prefix in common with a sensor, as in a dual arm."""
    flanges = (name for name in links if name.endswith(_FLANGE))
    own = (name for name in flanges if sensor.startswith(name.removesuffix(_FLANGE)))
    return max(own, key=len, default="")


def _std(element: Element) -> tuple[float, ...]:
    every = _number(element, "gaussian_noise | gaussianNoise")
    paths = (
        f"force_torque/{part}/{axis}/noise/stddev" for part in ("force", "torque") for axis in "xyz"
    )
    return tuple(_number(element, path) or every for path in paths)


def _is_posed(element: Element) -> bool:
    is_own_frame = _word(element, "force_torque/frame") == "sensor"
    return is_own_frame and bool(re.search("[1-9]", _word(element, "pose")))


def _word(element: Element, path: str) -> str:
    return str(element.xpath(f"normalize-space({path})"))


def _number(element: Element, path: str) -> float:
    return abs(float(parsed(_word(element, path) or "0", 1, f"<{path.split()[0]}>")[0]))

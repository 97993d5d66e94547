"""Read a URDF into a Description."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError, listed, unknown
from torquelab.robot.description import (
    WORLD,
    Color,
    Description,
    Joint,
    Link,
    Mimic,
    Shape,
    inertia_of,
    placement,
)
from torquelab.robot.hulls import axes_around
from torquelab.robot.linkages import Anchor, Loop
from torquelab.robot.packages import find_file
from torquelab.robot.urdf import extensions
from torquelab.robot.urdf.attributes import about, child, magnitude, number, numbers
from torquelab.robot.urdf.sensors import force_sensors, ray_sensors
from torquelab.robot.xml_file import Element, xml_text
from torquelab.signals import Array

_JOINT_TYPES = ("revolute", "continuous", "prismatic", "fixed", "floating", "planar")
_LOOP_TYPES: dict[str, Any] = {
    "revolute": "hinge",
    "continuous": "hinge",
    "ball": "ball",
    "spherical": "ball",
    "fixed": "weld",
}


def read_urdf(robot: Element, folder: Path) -> Description:
    """Convert the <robot> element of a file in `folder`."""
    colors = {m.get("name"): _color(m) for m in robot.iter("material") if _color(m)}
    links: dict[str, Link] = {}
    joints: list[Joint] = []
    remarks: list[tuple[str, str]] = []
    for element in _uniquely_named(robot, "link"):
        with about(element):
            link = extensions.with_gravity(_link(element, folder, colors), element)
            links[link.name] = extensions.with_surface(link, element)
    for element in _uniquely_named(robot, "joint"):
        with about(element):
            joint = _joint(element, links)
            if element.get("type") == "planar":
                joints += _planar_chain(joint, links)
                continue
            if joint.lower == joint.upper == 0:
                joint = replace(joint, lower=-math.inf, upper=math.inf)
                remarks.append((joint.name, "its lower and upper limits are both 0: no stops"))
            joints.append(extensions.with_extensions(joint, robot))
    loops = []
    for element in _uniquely_named(robot, "loop_joint"):
        with about(element):
            loops.append(_loop(element, links))
    sensors = force_sensors(robot, links, joints, remarks)
    sensors = ray_sensors(robot, links, remarks) | sensors
    root = _root(links, joints)
    if root != WORLD:
        if WORLD in links:
            raise InputError(f"the link '{WORLD}' must be the root, but '{root}' is")
        links[WORLD] = Link(WORLD, hidden=True)
        joints.append(Joint(f"{WORLD}_to_{root}", "fixed", WORLD, root))
    description = Description(
        robot.get("name", "robot"),
        links,
        _depth_first(joints),
        linkages=tuple(loops),
        sensors=sensors,
        remarks=tuple(remarks),
        urdf=xml_text(robot),
        folder=folder,
        gravity=extensions.gravity_of(robot),
    )
    return extensions.with_directions_turned(robot, description)


def _uniquely_named(robot: Element, tag: str) -> list[Element]:
    elements: list[Element] = robot.findall(tag)
    for name, count in Counter(element.get("name") for element in elements).items():
        if not name:
            raise InputError(f"a <{tag}> has no name")
        if count > 1:
            raise InputError(f"{count} {tag}s are named '{name}'")
    return elements


def _origin(element: Element) -> pin.SE3:
    return _pose(child(element, "origin"))


def _pose(origin: Element) -> pin.SE3:
    xyz = numbers(origin, "xyz", 3, "0 0 0")
    if "quat_xyzw" in origin.attrib:
        return pin.SE3(pin.Quaternion(numbers(origin, "quat_xyzw", 4)).normalized(), xyz)
    return placement(xyz, numbers(origin, "rpy", 3, "0 0 0"))


def _link(element: Element, folder: Path, colors: dict[str | None, Color | None]) -> Link:
    visuals = []
    for visual in element.findall("visual"):
        material = visual.find("material")
        color = None if material is None else _color(material) or colors.get(material.get("name"))
        visuals += [replace(shape, color=color) for shape in _shapes(visual, folder)]
    collisions = [shape for c in element.findall("collision") for shape in _shapes(c, folder)]
    inertia = _inertia(child(element, "inertial"))
    return Link(element.attrib["name"], inertia, tuple(visuals), tuple(collisions))


def _inertia(inertial: Element) -> pin.Inertia:
    if not len(inertial):
        return pin.Inertia.Zero()
    mass = magnitude(child(inertial, "mass"), "value", None)
    tensor = child(inertial, "inertia")
    xx, yy, zz = (number(tensor, name, None if mass else "0") for name in ("ixx", "iyy", "izz"))
    xy, xz, yz = (number(tensor, name, "0") for name in ("ixy", "ixz", "iyz"))
    about_centre = inertia_of(
        mass, np.zeros(3), np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    )
    return _origin(inertial).act(about_centre)


def _color(material: Element) -> Color | None:
    try:
        red, green, blue, alpha = numbers(child(material, "color"), "rgba", 4).tolist()
    except InputError:
        return None
    return red, green, blue, alpha


def _shapes(holder: Element, folder: Path) -> Iterator[Shape]:
    origin = _origin(holder)
    for solid in child(holder, "geometry"):
        if solid.tag == "box":
            yield Shape("box", origin, numbers(solid, "size", 3) / 2)
        elif solid.tag == "sphere":
            yield Shape("sphere", origin, np.full(3, magnitude(solid, "radius", None)))
        elif solid.tag in ("cylinder", "capsule"):
            radius, length = magnitude(solid, "radius", None), magnitude(solid, "length", None)
            size = np.array([radius, radius, length / 2])
            yield Shape("cylinder" if solid.tag == "cylinder" else "capsule", origin, size)
        elif solid.tag == "mesh":
            address = solid.get("filename", "")
            file = find_file(address, folder) or address
            yield Shape("mesh", origin, numbers(solid, "scale", 3, "1 1 1"), file=file)
        elif holder.tag == "collision":
            raise unknown("collision geometry", solid.tag, ("box", "sphere", "cylinder", "mesh"))


def _joint(element: Element, links: dict[str, Link]) -> Joint:
    kind = element.get("type")
    if kind not in _JOINT_TYPES:
        raise unknown("type", kind, _JOINT_TYPES)
    above, below = (child(element, end).get("link", "") for end in ("parent", "child"))
    for link in (above, below):
        if link not in links:
            raise unknown("link", link, links)
    joint = Joint(element.attrib["name"], "fixed", above, below, _origin(element))
    if kind in ("fixed", "floating"):
        return replace(joint, kind="floating") if kind == "floating" else joint
    dynamics, limit = child(element, "dynamics"), child(element, "limit")
    # Exporters write 0 or -1 for a limit that nobody filled in.
    effort, velocity = (
        max(_limit(limit, name, "0"), 0) or math.inf for name in ("effort", "velocity")
    )
    joint = replace(
        joint,
        kind="prismatic" if kind == "prismatic" else "revolute",
        axis=_axis(element),
        effort_range=(-effort, effort),
        velocity_limit=velocity,
        damping=magnitude(dynamics, "damping"),
        friction=magnitude(dynamics, "friction"),
        armature=magnitude(dynamics, "armature"),
        mimic=_mimic(child(element, "mimic")),
    )
    if kind in ("continuous", "planar"):
        return joint
    lower, upper = _limit(limit, "lower", "0"), _limit(limit, "upper", "0")
    if lower > upper:
        raise InputError(f"its lower limit {lower:g} is above its upper limit {upper:g}")
    return replace(joint, lower=lower, upper=upper)


def _axis(joint: Element) -> Array:
    axis = numbers(child(joint, "axis"), "xyz", 3, "1 0 0")
    if not axis.any():
        raise InputError("its axis is zero")
    return np.array(axis / np.linalg.norm(axis))


def _loop(element: Element, links: dict[str, Link]) -> Loop:
    """Its axis is the same in the frame on each link."""
    if (kind := element.get("type")) not in _LOOP_TYPES:
        raise unknown("type", kind, _LOOP_TYPES)
    for tag in ("limit", "dynamics", "origin"):
        if element.find(tag) is not None:
            raise InputError(f"a <{tag}> on a joint that closes a loop is not simulated")
    is_hinge = _LOOP_TYPES[kind] == "hinge"
    turn = pin.SE3(axes_around(_axis(element)) if is_hinge else np.eye(3), np.zeros(3))

    def anchor(tag: str) -> Anchor:
        end = child(element, tag)
        if "link" not in end.attrib:
            raise InputError(f"needs <{tag} link=...>")
        if end.get("link") not in links:
            raise unknown("link", end.get("link"), links)
        return Anchor(end.get("link"), _pose(end) * _origin(end) * turn)

    return Loop(element.get("name"), _LOOP_TYPES[kind], anchor("link1"), anchor("link2"))


def _limit(limit: Element, name: str, default: str) -> float:
    text = limit.get(name, "").strip().lower()
    return float(text) if text in ("inf", "+inf", "-inf") else number(limit, name, default)


def _mimic(mimic: Element) -> Mimic | None:
    if not mimic.attrib:
        return None
    multiplier, offset = number(mimic, "multiplier", "1"), number(mimic, "offset", "0")
    return Mimic(mimic.get("joint", ""), multiplier, offset)


def _planar_chain(joint: Joint, links: dict[str, Link]) -> list[Joint]:
    """Spell a planar joint as two slides and a turn about its axis, adding links between them."""
    first = np.roll(np.eye(3)[np.argmax(abs(joint.axis))], 1)
    first -= joint.axis * (first @ joint.axis)
    first /= np.linalg.norm(first)
    x, y, angle = (f"{joint.name}_{part}" for part in ("x", "y", "angle"))
    links.update({name: Link(name, hidden=True) for name in (x, y)})
    inner = replace(joint, origin=pin.SE3.Identity())
    return [
        replace(joint, name=x, kind="prismatic", child=x, axis=first),
        replace(
            inner, name=y, kind="prismatic", parent=x, child=y, axis=np.cross(joint.axis, first)
        ),
        replace(inner, name=angle, parent=y),
    ]


def _root(links: dict[str, Link], joints: list[Joint]) -> str:
    parents = Counter(joint.child for joint in joints)
    for link, count in parents.items():
        if count > 1:
            raise InputError(f"link '{link}' has {count} parents; close a loop with <loop_joint>")
    roots = [link for link in links if link not in parents]
    if not roots:
        raise InputError("it has no links" if not links else "its links form a closed loop")
    if len(roots) > 1:
        raise InputError(f"no joint connects the links {listed(roots)}; a robot has one root")
    return roots[0]


def _depth_first(joints: list[Joint]) -> tuple[Joint, ...]:
    children = defaultdict(list)
    for joint in reversed(joints):
        children[joint.parent].append(joint)
    ordered, waiting = [], children.pop(WORLD, [])
    while waiting:
        ordered.append(waiting.pop())
        waiting += children.pop(ordered[-1].child, [])
    if children:
        raise InputError(f"the links {listed(children)} form a closed loop")
    return tuple(ordered)

"""Write `robot_description`: the user's own URDF, changed only where the simulated robot differs.

A robot that has no URDF, being read from an MJCF, gets one that is written whole.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pinocchio as pin
from lxml import etree

from torquelab.robot.description import WORLD, Description, Joint, Link, Shape, placement
from torquelab.robot.packages import find_file
from torquelab.robot.urdf.reader import read_urdf
from torquelab.robot.xml_file import Element, parse_xml, xml_text

_FAR = 1e9  # URDF demands finite limits


def published_urdf(description: Description) -> str:
    if description.urdf:
        robot = parse_xml(description.urdf)
        as_written = read_urdf(robot, description.folder)
        _anchor_files(robot, description.folder)
    else:
        robot, as_written = etree.Element("robot", name=description.name), None
    mount = unpublished_mount(description)
    for link in description.links.values():
        if not (mount and link.name == WORLD):
            _write_link(robot, link, as_written.links.get(link.name) if as_written else None)
    originals = {joint.name: joint for joint in as_written.joints} if as_written else {}
    for planar in robot.findall("joint[@type='planar']"):  # joint_states has its three parts
        robot.remove(planar)
    for joint in description.joints:
        if joint is not mount:
            _write_joint(robot, joint, originals.get(joint.name))
    return xml_text(robot)


def unpublished_mount(description: Description) -> Joint | None:
    """Return the joint from the world to the root of a URDF that has no such link.

    It is published on TF alone, so that the URDF keeps the root that its SRDF and its users expect.
    """
    return description.joints[0] if description.urdf and description.links[WORLD].hidden else None


def drawable(shape: Shape) -> Iterator[Shape]:
    """URDF has no capsule or ellipsoid, and no mesh without a file."""
    if shape.kind == "capsule":
        yield replace(shape, kind="cylinder")
        for end in (-shape.size[2], shape.size[2]):
            centre = shape.placement * placement((0, 0, end))
            yield replace(shape, kind="sphere", placement=centre, size=np.full(3, shape.size[0]))
    elif shape.kind in ("plane", "heightfield"):
        slab = np.append(shape.size[:2], 0.01)
        yield replace(
            shape, kind="box", placement=shape.placement * placement((0, 0, -0.01)), size=slab
        )
    elif shape.kind == "ellipsoid":
        yield replace(shape, kind="box")
    elif shape.kind != "mesh" or isinstance(shape.file, Path):
        yield shape
    elif shape.vertices is not None:
        low, high = shape.vertices.min(axis=0), shape.vertices.max(axis=0)
        middle = shape.placement * placement((low + high) / 2)
        yield replace(shape, kind="box", placement=middle, size=(high - low) / 2)


def drawn_shapes(link: Link) -> list[Shape]:
    """Return a link's visuals, or its collision shapes if it has none that can be drawn."""
    visuals, collisions = (
        [part for shape in shapes for part in drawable(shape)]
        for shapes in (link.visuals, link.collisions)
    )
    return visuals or collisions


def _anchor_files(robot: Element, folder: Path) -> None:
    """A topic has no folder for a relative path to start from."""
    for element in robot.xpath(".//mesh[@filename] | .//texture[@filename]"):
        address = element.get("filename")
        if not address.startswith("package://") and (file := find_file(address, folder)):
            element.set("filename", f"file://{file}")


def _text(values: Iterable[float]) -> str:
    return " ".join(repr(float(value)) for value in values)


def _attributes(names: str, values: Iterable[float]) -> dict[str, str]:
    return dict(zip(names.split(), _text(values).split(), strict=True))


def _named(robot: Element, tag: str, name: str) -> Element | None:
    return next(iter(robot.xpath(f"{tag}[@name=$name]", name=name)), None)


def _replace(parent: Element, tag: str, attributes: dict[str, str] | None) -> Element:
    """Put a new <tag> in place of any that is there. With no attributes, just remove."""
    for old in parent.findall(tag):
        parent.remove(old)
    return None if attributes is None else etree.SubElement(parent, tag, attributes)


def _origin(origin: pin.SE3) -> dict[str, str]:
    return {"xyz": _text(origin.translation), "rpy": _text(pin.rpy.matrixToRpy(origin.rotation))}


def _write_link(robot: Element, link: Link, original: Link | None) -> None:
    element = _named(robot, "link", link.name)
    if element is None:
        element, original = etree.SubElement(robot, "link", name=link.name), Link(link.name)
        for shape in drawn_shapes(link):
            _add_shape(etree.SubElement(element, "visual"), shape)
        for shape in (part for whole in link.collisions for part in drawable(whole)):
            _add_shape(etree.SubElement(element, "collision"), replace(shape, color=None))
    inertia = link.inertia
    if original is None or inertia != original.inertia:
        inertial = _replace(element, "inertial", {})
        etree.SubElement(inertial, "origin", _origin(placement(inertia.lever)))
        etree.SubElement(inertial, "mass", _attributes("value", [inertia.mass]))
        moments = inertia.inertia[np.triu_indices(3)]
        etree.SubElement(inertial, "inertia", _attributes("ixx ixy ixz iyy iyz izz", moments))


def _add_shape(holder: Element, shape: Shape) -> None:
    etree.SubElement(holder, "origin", _origin(shape.placement))
    attributes = {
        "box": {"size": _text(2 * shape.size)},
        "sphere": _attributes("radius", shape.size[:1]),
        "cylinder": _attributes("radius length", (shape.size[0], 2 * shape.size[2])),
        "mesh": {"filename": f"file://{shape.file}", "scale": _text(shape.size)},
    }
    etree.SubElement(etree.SubElement(holder, "geometry"), shape.kind, attributes[shape.kind])
    if shape.color:
        rgba = _text(shape.color)
        material = etree.SubElement(holder, "material", name=f"rgba {rgba}")
        etree.SubElement(material, "color", rgba=rgba)


def _write_joint(robot: Element, joint: Joint, original: Joint | None) -> None:
    element = _named(robot, "joint", joint.name)
    if element is None:
        element, original = etree.SubElement(robot, "joint", name=joint.name), None
    (kind, parts), (old_kind, old_parts) = _spelled(joint), _spelled(original)
    if kind != old_kind:
        element.set("type", kind)
    for tag in parts | old_parts:
        if parts.get(tag) != old_parts.get(tag) or (tag == "limit" and kind != old_kind):
            _replace(element, tag, parts.get(tag))


def _spelled(joint: Joint | None) -> tuple[str, dict[str, dict[str, str]]]:
    """Return a joint's type in URDF, and the attributes of each element inside it."""
    if joint is None:
        return "", {}
    parts = {
        "parent": {"link": joint.parent},
        "child": {"link": joint.child},
        "origin": _origin(joint.origin),
    }
    if joint.kind in ("fixed", "floating", "ball"):
        # URDF has no ball. robot_state_publisher leaves a floating joint to the display node.
        return "fixed" if joint.kind == "fixed" else "floating", parts
    effort = max(-joint.effort_range[0], joint.effort_range[1])
    limits = np.clip([joint.lower, joint.upper, effort, joint.velocity_limit], -_FAR, _FAR)
    parts["axis"] = {"xyz": _text(joint.axis)}
    parts["limit"] = _attributes("lower upper effort velocity", limits)
    if any(dynamics := (joint.damping, joint.friction, joint.armature)):
        parts["dynamics"] = _attributes("damping friction armature", dynamics)
    if mimic := joint.mimic:
        gearing = _attributes("multiplier offset", (mimic.multiplier, mimic.offset))
        parts["mimic"] = {"joint": mimic.leader, **gearing}
    return joint.kind, parts

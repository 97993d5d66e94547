"""What ros2_control, Gazebo, Bullet, Drake and MuJoCo add to a URDF, and that bears on its motion.

Each such element is applied here or refused by name. Plugins and the settings of another
simulator's solver are passed over.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from torquelab.errors import InputError, refuse_features, unknown
from torquelab.robot.description import WORLD, Description, Joint, Link, Mimic
from torquelab.robot.urdf.attributes import about, parsed
from torquelab.robot.xml_file import Element, prefixed_tag

_LOOPS = "constraints other than <loop_joint>"
_REFUSED_IN_ROBOT = {
    "constraint": _LOOPS,
    "drake:ball_constraint": _LOOPS,
    "drake:tendon_constraint": _LOOPS,
    "drake:joint": "joints that are not URDF's",
    "drake:linear_bushing_rpy": "springs between links",
    "drake:linear_spring_damper": "springs between links",
}
# Gazebo's settings that are refused when they are on: tag -> feature.
_REFUSED_IN_GAZEBO = {
    "static": "a robot that cannot move",
    "kinematic": "links that ignore forces",
    "dampingFactor": "drag on links",
}
# By the path from a <link> or its <gazebo>. Where several give one field, the last counts.
_ODE = "collision/surface/friction/ode"
_SURFACE_FIELDS = {
    "contact/lateral_friction": "friction",
    "contact/spinning_friction": "torsional_friction",
    "contact/rolling_friction": "rolling_friction",
    "collision/drake:proximity_properties/drake:mu_static": "friction",
    "collision/drake:proximity_properties/drake:mu_dynamic": "friction",
    "collision/surface/friction/ode/mu": "friction",
    "mu1": "friction",
}


def refuse_unsupported(robot: Element) -> None:
    found: dict[str, list[str]] = defaultdict(list)
    for feature, name in _unsupported(robot):
        found[feature].append(name)
    refuse_features(found.items())


def _unsupported(robot: Element) -> Iterator[tuple[str, str]]:
    for element in robot:
        if (tag := prefixed_tag(element)) in _REFUSED_IN_ROBOT:
            yield _REFUSED_IN_ROBOT[tag], f"<{tag}> '{element.get('name', '')}'"
    for joint in robot.findall("gazebo/joint"):
        yield _LOOPS, f"<gazebo><joint> '{joint.get('name', '')}'"
    for gazebo in robot.findall("gazebo"):
        for setting in gazebo.iterchildren(*_REFUSED_IN_GAZEBO):
            owner = gazebo.get("reference", robot.get("name"))
            if _is_on(setting) and not _is_welded_to_world(robot, gazebo.get("reference")):
                yield _REFUSED_IN_GAZEBO[setting.tag], f"<gazebo><{setting.tag}> of '{owner}'"
    for tag, feature in (("equality", _LOOPS), ("tendon", "tendons")):
        yield from ((feature, f"<mujoco><{tag}>") for _ in robot.findall(f"mujoco/{tag}/*")[:1])
    for key in ("density", "viscosity"):
        source = f"<mujoco><option {key}>"
        if any(parsed(text, 1, source)[0] for text in robot.xpath(f"mujoco/option/@{key}")):
            yield "fluid forces", source


def _is_welded_to_world(robot: Element, link: str | None) -> bool:
    """Nothing can move such a link anyway."""
    fixed = "joint[@type='fixed' and child/@link=$link]/parent/@link"
    chain = [link]
    while link and link != WORLD and link not in chain[:-1]:
        chain.append(link := next(iter(robot.xpath(fixed, link=link)), None))
    return link == WORLD


def gravity_of(robot: Element) -> tuple[float, float, float]:
    for text in robot.xpath("mujoco/option/@gravity"):
        x, y, z = parsed(text, 3, f'<mujoco><option gravity="{text}">').tolist()
        return x, y, z
    return Description.gravity


def with_gravity(link: Link, element: Element) -> Link:
    """Gazebo can switch gravity off for a link, or with no reference for all."""
    holders = element.xpath("../gazebo[@reference=$name or not(@reference)]", name=link.name)
    switches = [s for holder in holders for s in holder.iterchildren("gravity", "turnGravityOff")]
    is_weightless = any(_is_on(switch) != (switch.tag == "gravity") for switch in switches)
    return replace(link, gravity_compensation=1.0) if is_weightless else link


def with_surface(link: Link, element: Element) -> Link:
    """Give a link's collision shapes the friction that the file states for it."""
    if not link.collisions:
        return link
    holders = [element, *element.xpath("../gazebo[@reference=$name]", name=link.name)]

    def values(path: str) -> list[float]:
        return [_value(found) for holder in holders for found in _descendants(holder, path)]

    given: dict[str, Any] = {
        field: value for path, field in _SURFACE_FIELDS.items() for value in values(path)
    }
    if min(given.values(), default=0) < 0:
        raise InputError("a friction must not be negative")
    given = {field: value for field, value in given.items() if value or field == "friction"}
    directions = [parsed(_text(each), 3, "<fdir1>") for each in _friction_directions(element)]
    along, across = (
        given.get("friction", 1.0),
        (values("mu2") or values(f"{_ODE}/mu2") or [1.0])[-1],
    )  # Gazebo's defaults
    if directions and directions[-1].any() and along != across:
        direction = tuple(directions[-1].tolist())
        given |= {
            "friction": along,
            "cross_friction": max(across, 0),
            "friction_direction": direction,
        }
    refusal = ""
    if any(values("contact/restitution")):
        refusal = "a coefficient of restitution (<contact><restitution>)"
    shapes = (
        replace(shape, surface=replace(shape.surface, refusal=refusal, **given))
        for shape in link.collisions
    )
    return replace(link, collisions=tuple(shapes))


def with_directions_turned(robot: Element, description: Description) -> Description:
    """Put each friction direction that is `expressed_in` another link into its own link's axes."""
    axes, links = {WORLD: np.eye(3)}, dict(description.links)
    for joint in description.joints:
        axes[joint.child] = axes[joint.parent] @ joint.origin.rotation
    for element in robot.findall("link"):
        given = (item for each in _friction_directions(element) for item in each.items())
        for frame in [value for key, value in given if key.endswith("expressed_in")][-1:]:
            if frame not in axes:
                raise unknown("link in <fdir1 expressed_in>", frame, description.links)
            link = links[element.get("name")]
            turn = axes[link.name].T @ axes[frame]
            shapes = (
                replace(
                    s, surface=replace(s.surface, friction_direction=tuple((turn @ way).tolist()))
                )
                if (way := s.surface.friction_direction)
                else s
                for s in link.collisions
            )
            links[link.name] = replace(link, collisions=tuple(shapes))
    return replace(description, links=links)


def _friction_directions(link: Element) -> list[Element]:
    path = f"(. | ../gazebo[@reference=$name])/fdir1 | ../gazebo[@reference=$name]/{_ODE}/fdir1"
    return list(link.xpath(path, name=link.get("name")))


def with_extensions(joint: Joint, robot: Element) -> Joint:
    """Give a joint its spring, its rotor's inertia, and what <ros2_control> says of it."""
    if joint.kind not in ("revolute", "prismatic"):
        return joint
    for gazebo in robot.xpath("gazebo[@reference=$name]", name=joint.name):
        joint = replace(
            joint,
            stiffness=_last(gazebo.findall("springStiffness"), joint.stiffness),
            spring_position=_last(gazebo.findall("springReference"), joint.spring_position),
        )
    for actuator in robot.xpath("transmission[joint/@name=$name]/actuator", name=joint.name):
        gear = _last(_descendants(actuator, "drake:gear_ratio"), 1.0)
        rotor = _last(_descendants(actuator, "drake:rotor_inertia"), 0.0)
        joint = replace(joint, armature=joint.armature + gear**2 * rotor)
    for element in robot.xpath("ros2_control/joint[@name=$name]", name=joint.name):
        with about(element.getparent()):
            joint = _with_hardware(joint, element)
    return joint


def _with_hardware(joint: Joint, element: Element) -> Joint:
    def parameters(name: str, holder: str = ".") -> list[Element]:
        return list(element.findall(f"{holder}/param[@name='{name}']"))

    def initial(interface: str) -> list[Element]:
        return parameters("initial_value", f"state_interface[@name='{interface}']")

    effort = "command_interface[@name='effort']"
    lower, upper = joint.effort_range
    switches = (*element.findall("limits"), *element.findall(f"{effort}/limits"))
    if all(switch.get("enable", "").lower() != "false" for switch in switches):
        lower = max(lower, _last(parameters("min", effort), -math.inf))
        upper = min(upper, _last(parameters("max", effort), math.inf))
    if lower > upper:
        raise InputError(
            f"no effort is within both its bounds and the <limit>: {lower:g}, {upper:g}"
        )
    mimic = joint.mimic
    for leader in () if mimic else parameters("mimic"):
        mimic = Mimic(_text(leader), _last(parameters("multiplier"), 1.0), 0.0)
    return replace(
        joint,
        effort_range=(lower, upper),
        default_position=_last(parameters("initial_position") + initial("position"), 0.0),
        default_velocity=_last(initial("velocity"), 0.0),
        mimic=mimic,
    )


def _descendants(element: Element, path: str) -> list[Element]:
    found = [element]
    for tag in path.split("/"):
        found = [inner for outer in found for inner in outer if prefixed_tag(inner) == tag]
    return found


def _text(element: Element) -> str:
    """Gazebo takes a value as the text or as an attribute."""
    return str(element.get("value", element.text or "")).strip()


def _value(element: Element) -> float:
    text = _text(element)
    source = f"<{prefixed_tag(element)}> {element.get('name', '')}".strip()
    is_unbounded = element.get("name") in ("min", "max") and text.lower().lstrip("+-") == "inf"
    return float(text if is_unbounded else parsed(text, 1, f"{source} '{text}'")[0])


def _last(elements: list[Element], default: float) -> float:
    given = [element for element in elements if _text(element)]
    return _value(given[-1]) if given else default


def _is_on(element: Element) -> bool:
    word = _text(element).lower()
    return word in ("true", "yes") or (word not in ("false", "no", "") and _value(element) != 0)

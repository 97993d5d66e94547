"""Join another file's robot, such as a gripper, to a frame of this one."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pinocchio as pin

from torquelab.errors import InputError, unknown
from torquelab.robot.description import (
    WORLD,
    Description,
    Joint,
    Keyframe,
    Link,
    MjcfGeom,
    MjcfRules,
    Shape,
    placement,
)
from torquelab.robot.options import Attachment
from torquelab.robot.renaming import prefixed


def attached(host: Description, name: str, part: Description, options: Attachment) -> Description:
    """The part's world becomes a link on that frame. If it floated, its base is put there."""
    if options.frame not in host.links:
        frames = (frame for frame, link in host.links.items() if not link.hidden)
        raise unknown("link, site or geom", options.frame, frames, ("frame",))
    root = f"{name}/{WORLD}"
    bolted = (
        replace(joint, kind="fixed", origin=pin.SE3.Identity())
        if joint.kind == "floating"
        else joint
        for joint in part.joints
    )
    part = prefixed(replace(part, joints=tuple(bolted)), f"{name}/", root)
    mount = Joint(
        f"{name}/attachment", "fixed", options.frame, root, placement(options.position, options.rpy)
    )
    for clash in sorted(set(_names(host)) & {mount.name, *_names(part)}):
        raise InputError(f"the robot already has something named '{clash}'")
    body = _rigid_with(host, options.frame)
    rules, links = _with_rules_joined(host, part, body)
    # Joints stay depth first, and the host's keep their order.
    carried = host.beyond(body[0])
    end = max(i + 1 for i, joint in enumerate(host.joints) if joint.child in carried)
    return replace(
        host,
        links=host.links | links | {root: replace(links[root], hidden=True)},
        joints=(*host.joints[:end], mount, *part.joints, *host.joints[end:]),
        keyframes=_keyframes(host, part, name),
        rate=max(host.rate, part.rate),
        implicit_servos=host.implicit_servos or part.implicit_servos,
        mjcf_rules=rules,
        imu=host.imu or part.imu,
        accelerometer=host.accelerometer if host.imu else part.accelerometer,
        noise=_joined(host.noise, part.noise),
        cutoffs=_joined(host.cutoffs, part.cutoffs),
        sensors=host.sensors | part.sensors,
        **{
            key: getattr(host, key) + getattr(part, key)
            for key in ("linkages", "actuators", "latches", "suckers", "remarks")
        },
    )


def _names(description: Description) -> Iterator[str]:
    yield from (*description.links, *description.sensors)
    yield from (joint.name for joint in (*description.joints, *description.actuators))


def _rigid_with(description: Description, frame: str) -> list[str]:
    """Return the links that no moving joint parts from a frame, from the first on."""
    first = {WORLD: WORLD}
    for joint in description.joints:
        first[joint.child] = first[joint.parent] if joint.kind == "fixed" else joint.child
    return [link for link in first if first[link] == first[frame]]


def _geoms(shapes: Any) -> list[MjcfGeom]:
    return [shape.geom for shape in shapes if shape and shape.geom]


def _with_rules_joined(
    host: Description, part: Description, body: list[str]
) -> tuple[MjcfRules | None, dict[str, Link]]:
    """Number the part's geoms and bodies after the host's, as if one MJCF had both."""
    if not part.mjcf_rules:
        return host.mjcf_rules, part.links
    known = _geoms([host.ground, *(s for link in host.links.values() for s in link.collisions)])
    own = _geoms(shape for link in body for shape in host.links[link].collisions)
    rules = host.mjcf_rules or replace(part.mjcf_rules, pairs={}, excludes=())
    numbers = [n for geom in known for n in (geom.number, geom.body)]
    shift = 1 + max([0, *numbers, *(number for pair in rules.excludes for number in pair)])
    weld, weld_parent = (own[0].weld, own[0].weld_parent) if own else (shift, 0)

    def moved(shape: Shape) -> Shape:
        if not (geom := shape.geom):
            return shape
        parent = (
            (geom.weld_parent + shift if geom.weld_parent else weld) if geom.weld else weld_parent
        )
        places: dict[str, Any] = {
            "number": geom.number + shift,
            "body": geom.body + shift,
            "weld_parent": parent,
        }
        return replace(
            shape, geom=replace(geom, weld=geom.weld + shift if geom.weld else weld, **places)
        )

    links = {
        name: replace(
            link,
            collisions=tuple(map(moved, link.collisions)),
            geom=link.geom + shift * (link.geom >= 0),
        )
        for name, link in part.links.items()
    }
    pairs = {
        MjcfRules.key_of(*(int(number) + shift for number in key.split())): contact
        for key, contact in part.mjcf_rules.pairs.items()
    }
    excludes = tuple((first + shift, second + shift) for first, second in part.mjcf_rules.excludes)
    return replace(rules, pairs=rules.pairs | pairs, excludes=rules.excludes + excludes), links


def _keyframes(host: Description, part: Description, name: str) -> dict[str, Keyframe]:
    """A keyframe of the part is NAME/KEY, and also joins the host's of the same name."""
    found = host.keyframes | {f"{name}/{key}": each for key, each in part.keyframes.items()}
    for key, each in part.keyframes.items():
        own = vars(host.keyframes.get(key, Keyframe()))
        found[key] = Keyframe(**{field: own[field] | getattr(each, field) for field in own})
    return found


def _joined(host: dict[str, Any], part: dict[str, Any]) -> dict[str, Any]:
    """Of the noise or the cutoffs. Those by joint add up, and of any other the host's count."""
    both = (key for key in host.keys() & part.keys() if isinstance(host[key], dict))
    return part | host | {key: host[key] | part[key] for key in both}

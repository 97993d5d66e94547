"""Part an MJCF scene into its robots and its objects."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from torquelab.errors import InputError, unknown
from torquelab.robot.description import WORLD, Description, Joint, Link
from torquelab.robot.linkages import Linkage


def robot_bodies(scene: Description) -> list[str]:
    """Return the first body of each tree that moves and is no object."""
    roots = _roots(scene)
    moving = {roots[j.child] for j in scene.moving_joints()} - {roots[n] for n in scene.objects}
    bodies = (j.child for j in reversed(scene.joints) if not scene.links[j.child].hidden)
    firsts = {roots[link]: link for link in bodies}
    return [firsts[root] for root in dict.fromkeys(roots.values()) if root in moving]


def separate_robots(scene: Description) -> list[str]:
    """Return those first bodies if they cannot be one robot, as one of several floats."""
    bodies = robot_bodies(scene) if scene.mjcf_rules else []
    floating = {joint.child for joint in scene.joints if joint.kind == "floating"}
    return bodies if bodies[1:] and not floating.isdisjoint(bodies) else []


def only_robot(scene: Description, body: str) -> Description:
    """Leave out the trees of the file's other robots."""
    roots, bodies = _roots(scene), robot_bodies(scene)
    if body not in bodies:
        raise unknown("robot in this file", body, bodies)
    others = {roots[each] for each in bodies} - {roots[body]}
    gone = {link for link, root in roots.items() if root in others}
    gone_joints = {joint.name for joint in scene.joints if joint.child in gone}
    own = {link for link, root in roots.items() if root == roots[body]}
    own_joints = {joint.name for joint in scene.joints if joint.child in own}

    def is_kept(name: str, tie: Any) -> bool:
        links = {part.link for part in tie.parts() if not isinstance(part, str)}
        joints = {part for part in tie.parts() if isinstance(part, str)}
        if (links & gone or joints & gone_joints) and (links & own or joints & own_joints):
            raise InputError(f"'{name}' ties '{body}' to another robot, which is not simulated")
        return not (links & gone or joints & gone_joints)

    return replace(
        scene,
        links={name: link for name, link in scene.links.items() if name not in gone},
        joints=tuple(joint for joint in scene.joints if joint.child not in gone),
        linkages=tuple(each for each in scene.linkages if is_kept(each.name, each)),
        latches=tuple(each for each in scene.latches if is_kept(each.name, each)),
        actuators=tuple(each for each in scene.actuators if is_kept(each.name, each.transmission)),
        suckers=tuple(each for each in scene.suckers if each.link not in gone),
        sensors={name: each for name, each in scene.sensors.items() if each.frame not in gone},
    )


def _roots(scene: Description) -> dict[str, str]:
    """Return the first link of each link's tree."""
    roots: dict[str, str] = {}
    for joint in scene.joints:
        roots[joint.child] = roots.get(joint.parent, joint.child)
    return roots


def parted(
    scene: Description, robot_joints: Collection[str]
) -> tuple[Description, dict[str, Description]]:
    """Return the robot, which gets any tree with one of `robot_joints`, and each object by name."""
    roots = _roots(scene)
    claimed = {
        roots[joint.child]
        for joint in scene.moving_joints()
        if any(name in robot_joints for name in (joint.name, *joint.coordinates))
    } - {roots[joint.child] for joint in scene.joints if joint.kind == "floating"}
    names = {roots[name]: name for name in scene.objects if roots[name] not in claimed}
    trees: dict[str | None, list[Joint]] = {None: []}
    for joint in scene.joints:
        trees.setdefault(names.get(roots[joint.child]), []).append(joint)

    owners = {joint.child: name for name, joints in trees.items() for joint in joints}
    joint_owners = {joint.name: owners[joint.child] for joint in scene.joints}
    linkages: dict[str | None, list[Linkage]] = {name: [] for name in trees}
    for linkage in scene.linkages:  # one that joins two goes to the first, which may be the robot
        joined = {
            joint_owners[part] if isinstance(part, str) else owners[part.link]
            for part in linkage.parts()
            if isinstance(part, str) or part.link != WORLD
        }
        linkages[next((name for name in trees if name in joined), None)].append(linkage)

    def tree(name: str | None, world: Link) -> Description:
        links = {WORLD: world} | {joint.child: scene.links[joint.child] for joint in trees[name]}
        return replace(
            scene,
            links=links,
            joints=tuple(trees[name]),
            linkages=tuple(linkages[name]),
            actuators=() if name else scene.actuators,
            latches=() if name else scene.latches,
            suckers=() if name else scene.suckers,
            sensors={key: each for key, each in scene.sensors.items() if each.frame in links},
            imu=scene.imu if scene.imu in links else None,
            accelerometer=scene.accelerometer if scene.accelerometer in links else None,
            ground=None,
            objects=(),
        )

    robot = tree(None, scene.links[WORLD])
    unread = [name for name in scene.sensors if name not in robot.sensors]
    remarks = tuple(
        (name, "it is on an object, and only the robot's sensors are read") for name in unread
    )
    objects = {name: tree(name, Link(WORLD, hidden=True)) for name in trees if name}
    return replace(robot, remarks=robot.remarks + remarks), objects


def as_a_part(scene: Description) -> Description:
    """Return what is attached of a file: all that is bolted to its world, and nothing loose."""
    loose = {joint.child for joint in scene.joints if joint.kind == "floating"}
    return parted(
        replace(scene, objects=tuple(name for name in scene.objects if name in loose)), ()
    )[0]

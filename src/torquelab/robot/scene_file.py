"""Part the objects of an MJCF scene from its robot."""

from collections.abc import Collection
from dataclasses import replace

from torquelab.robot.description import WORLD, Description, Joint, Link
from torquelab.robot.linkages import Linkage


def parted(
    scene: Description, robot_joints: Collection[str]
) -> tuple[Description, dict[str, Description]]:
    """Return the robot, which gets any tree with one of `robot_joints`, and each object by name."""
    roots: dict[str, str] = {}  # link -> the first link of its tree
    for joint in scene.joints:
        roots[joint.child] = roots.get(joint.parent, joint.child)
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

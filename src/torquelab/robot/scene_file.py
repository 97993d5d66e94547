"""Part the objects of an MJCF scene from its robot."""

from collections.abc import Collection
from dataclasses import replace

from torquelab.robot.description import WORLD, Description, Joint, Link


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

    def tree(joints: list[Joint], world: Link) -> Description:
        links = {WORLD: world} | {joint.child: scene.links[joint.child] for joint in joints}
        return replace(scene, links=links, joints=tuple(joints), ground=None, objects=())

    robot = tree(trees.pop(None), scene.links[WORLD]) if names else replace(scene, ground=None)
    objects = {str(name): tree(joints, Link(WORLD, hidden=True)) for name, joints in trees.items()}
    return replace(
        robot, imu=robot.imu if robot.imu in robot.links else None
    ), objects if names else {}

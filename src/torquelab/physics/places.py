"""How the native step is told where something is, and what it is like."""

from types import SimpleNamespace as Record
from typing import Any

from torquelab.physics.native_module import native
from torquelab.robot.description import Shape
from torquelab.robot.hulls import axle_of
from torquelab.robot.linkages import Anchor
from torquelab.robot.robot import Robot
from torquelab.world.world import World

_SHAPES = ("sphere", "ellipsoid", "capsule", "cylinder", "box", "mesh", "heightfield", "plane")


class Places:
    """Numbers the trees that move, and the robots' links."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.trees = {owner: number for number, owner in enumerate(world.trees)}
        links = ((robot, name) for robot in world.prefixes for name in robot.description.links)
        self.links: dict[tuple[Robot | None, str], int] = {key: n for n, key in enumerate(links)}

    def link(self, owner: Robot | None, name: str) -> int:
        return self.links.get((owner, name), -1)

    def anchor(self, owner: Robot, anchor: Anchor) -> Record:
        holder = self.world.holder(owner, anchor)
        joint, placement = holder.parent_joint(anchor.link)
        return Record(
            tree=self.trees[holder] if joint else -1,
            body=joint - 1,
            link=self.link(holder, anchor.link),
            placement=placement * anchor.placement,
        )


def native_shape(shape: Shape) -> Any:
    if shape.kind == "heightfield":
        return native.Shape.heightfield(shape.heights, *(2 * shape.size[:2]))
    if shape.kind != "mesh":
        return native.Shape.primitive(_SHAPES.index(shape.kind), shape.size)
    true = vars(shape.concavity).values() if shape.concavity else (None, None)
    return native.Shape.hull(shape.vertices, shape.triangles, axle_of(shape), *true)

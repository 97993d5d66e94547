"""How the next step answers small changes in the state and the efforts."""

from dataclasses import dataclass

from torquelab.signals import Array
from torquelab.world.world import World


@dataclass(frozen=True)
class Derivatives:
    """next δx = a δx + b δu, where u is the command's efforts, and x the positions and velocities.

    Each half of x has the robots first and the objects last. A floating base or a loose object has
    six entries: along the world's axes, and then about its own. A ball joint turns about its own.

    Attributes:
        a: of shape (2 n, 2 n).
        b: of shape (2 n, joints).
        names: of the n entries of each half.
    """

    a: Array
    b: Array
    names: tuple[str, ...]


def dof_names(world: World) -> tuple[str, ...]:
    prefixes = world.prefixes | {each.mechanism: f"{each.name}/" for each in world.objects.moving}
    names = []
    for tree in world.trees:
        base = "base/" * (tree in world.prefixes)
        for joint in tree.description.moving_joints():
            own = list(joint.coordinates) or [joint.name] * bool(joint.mimic and joint.mimic.play)
            if joint.kind == "floating":
                own = [base + axis for axis in ("x", "y", "z", "rx", "ry", "rz")]
            names += [prefixes[tree] + name for name in own]
    return tuple(names)

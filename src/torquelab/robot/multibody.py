"""A description as Pinocchio's model, with all that its equations of motion need."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
import pinocchio as pin

from torquelab.errors import unknown
from torquelab.robot.assembly import assemble
from torquelab.robot.coordinates import Coordinates
from torquelab.robot.description import Description, Joint, inertia_of, quaternion_of
from torquelab.robot.passive import PassiveForces
from torquelab.signals import Array, Base


class Multibody:
    def __init__(self, description: Description) -> None:
        self.description = description
        self.workspace = threading.local()
        self.model, base = assemble(description)
        self.coordinates = Coordinates(
            self.model, [*description.moving_joints(), *description.actuators]
        )
        self.tree_dofs = self.model.nv - len(description.actuators)  # those that move links
        self.model.armature = self.by_dof(lambda joint: joint.armature)
        self.passive = PassiveForces(self.coordinates, _compensated(description))
        self.floating = base is not None
        self.default_base = base and Base(base.translation.copy(), quaternion_of(base.rotation))
        self.frames = tuple(name for name, link in description.links.items() if not link.hidden)
        self._frame_ids = {
            n: self.model.getFrameId(n, pin.FrameType.BODY) for n in description.links
        }
        self.mass = float(sum(link.inertia.mass for link in description.links.values()))
        self.moving_mass = self.mass - float(self.model.inertias[0].mass)

    @property
    def data(self) -> pin.Data:
        """Pinocchio's scratch space. Its size is cubic in the joints, so a thread has just one."""
        try:
            return self.workspace.data
        except AttributeError:
            self.workspace.data = pin.Data(self.model)  # createData() would need twice the memory
            return self.workspace.data

    @cached_property
    def without_armature(self) -> tuple[pin.Model, Array | None]:
        """The Pinocchio model with no armature, and that armature in kg·m² or kg if there is any.

        Pinocchio's kinetic energy leaves out the armature on any axis but x, y and z.
        """
        if not self.model.armature.any():
            return self.model, None
        bare = self.model.copy()
        bare.armature = np.zeros(bare.nv)
        return bare, self.model.armature.copy()

    def parent_joint(self, link: str) -> tuple[int, pin.SE3]:
        """Return the model's joint that moves a link, or 0, and where the link is on it."""
        frame = self.model.frames[self.frame_id(link)]
        return frame.parentJoint, frame.placement

    def dof(self, joint: str) -> int:
        """Return where a joint that moves starts in the model's v."""
        return int(self.model.idx_vs[self.model.getJointId(joint)])

    def by_dof(self, value: Callable[[Joint], float]) -> Array:
        """Return `value(joint)` for each entry of the Pinocchio model's v."""
        return np.array([value(joint) for joint in self.coordinates.owners], dtype=float)

    def frame_id(self, name: str) -> int:
        """Return the Pinocchio model's index of the link, site or geom of this name."""
        if not (isinstance(name, str) and name in self._frame_ids):
            raise unknown("link, site or geom", name, self.frames)
        return int(self._frame_ids[name])


def _compensated(description: Description) -> pin.Model | None:
    """Return the model whose weight is what gravity compensation carries, if there is any."""
    if not any(link.gravity_compensation for link in description.links.values()):
        return None
    links = {
        name: replace(
            link,
            inertia=inertia_of(
                link.gravity_compensation * link.inertia.mass, link.inertia.lever, np.eye(3)
            ),
        )
        for name, link in description.links.items()
    }
    return assemble(replace(description, links=links))[0]

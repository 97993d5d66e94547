"""Build the Pinocchio model of a Description."""

import numpy as np
import pinocchio as pin

from torquelab.errors import InputError
from torquelab.robot.description import MOST_JOINTS, WORLD, Description, Joint

_ALIGNED = {
    "revolute": (pin.JointModelRX, pin.JointModelRY, pin.JointModelRZ),
    "prismatic": (pin.JointModelPX, pin.JointModelPY, pin.JointModelPZ),
}
_UNALIGNED = {
    "revolute": pin.JointModelRevoluteUnaligned,
    "prismatic": pin.JointModelPrismaticUnaligned,
}


def assemble(description: Description) -> tuple[pin.Model, pin.SE3 | None]:
    """Return the model, with a frame for each link, and where a floating base starts.

    A floating base is a translation and then a ball joint, so its linear velocity is in world
    axes. In the base's own axes, an Euler step would add energy to a body that flies and spins.
    A motor on a tendon or a thruster gets a last joint that carries nothing, to hold its position.
    """
    moving = list(description.moving_joints())
    if len(moving) > MOST_JOINTS:
        raise InputError(f"it has {len(moving)} moving joints, and the limit is {MOST_JOINTS}")
    model = pin.Model()
    model.name = description.name
    model.gravity = pin.Motion(np.array(description.gravity), np.zeros(3))
    parent_joints = {WORLD: (0, pin.SE3.Identity())}  # link -> (joint, placement on that joint)
    _add_link(model, description, WORLD, *parent_joints[WORLD])
    base = None
    for joint in description.joints:
        parent_joint, parent_placement = parent_joints[joint.parent]
        origin = parent_placement * joint.origin
        if joint.kind != "fixed" and (
            (joint.kind == "floating" and model.nv) or (base is not None and parent_joint == 0)
        ):
            raise InputError(
                f"joint '{joint.name}' moves '{joint.child}' apart from the rest of the robot: "
                "make loose objects of it under world.objects"
            )
        if joint.kind == "floating":
            base, origin = origin, pin.SE3.Identity()
            parent_joint = model.addJoint(
                0, pin.JointModelTranslation(), origin, f"{joint.name}/linear"
            )
        if joint.kind != "fixed":
            parent_joint = model.addJoint(parent_joint, _joint_model(joint), origin, joint.name)
            origin = pin.SE3.Identity()
        parent_joints[joint.child] = parent_joint, origin
        _add_link(model, description, joint.child, parent_joint, origin)
    for actuator in description.actuators:
        model.addJoint(0, pin.JointModelPX(), pin.SE3.Identity(), actuator.name)
    return model, base


def _joint_model(joint: Joint) -> pin.JointModel:
    if joint.kind in ("ball", "floating"):
        return pin.JointModelSpherical()
    for aligned, axis in zip(_ALIGNED[joint.kind], np.eye(3), strict=True):
        if np.array_equal(joint.axis, axis):
            return aligned()
    return _UNALIGNED[joint.kind](joint.axis)


def _add_link(
    model: pin.Model, description: Description, name: str, parent_joint: int, placement: pin.SE3
) -> None:
    model.appendBodyToJoint(parent_joint, description.links[name].inertia, placement)
    model.addFrame(pin.Frame(name, parent_joint, 0, placement, pin.FrameType.BODY))

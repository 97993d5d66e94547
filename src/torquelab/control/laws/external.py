from typing import ClassVar

from torquelab.control.base import Controller
from torquelab.settings import setting


class External(Controller):
    """Stands for a ROS node of the user's own, which publishes NAME/effort or NAME/commands."""

    state_topic: str | None = setting(
        None, "A second topic on which the joint states are published"
    )
    command_topic: str | None = setting(
        None, "A topic of JointState efforts, which hold whatever their stamp"
    )

    not_differentiable: ClassVar[str] = "its law is in another program"

from typing import ClassVar

from torquelab.control.base import Controller

PLUGIN = "torquelab_ros2_control/System"


class Ros2Control(Controller):
    """Stands for a controller manager, whose hardware is the plugin torquelab_ros2_control/System.

    It ticks at the manager's own `update_rate`.
    """

    not_differentiable: ClassVar[str] = "its law is in another program"

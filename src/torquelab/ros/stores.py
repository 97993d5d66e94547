"""Which library writes a bag."""

import importlib.util

from torquelab.errors import require
from torquelab.recording.bag import Store


def installed_store() -> type[Store]:
    """A ROS installation has rosbag2, and a pip installation has rosbags."""
    if importlib.util.find_spec("rosbag2_py"):
        from torquelab.ros.native_store import NativeStore

        return NativeStore
    require("rosbags", "writing a bag without rosbag2")
    from torquelab.recording.portable_store import PortableStore

    return PortableStore

"""The `ros2` command, as a user types it."""

import subprocess


def ros2(*arguments):
    return subprocess.run(
        ["ros2", *map(str, arguments)], capture_output=True, text=True, timeout=300, check=False
    )


def launch_command(*arguments):
    return ["launch", "torquelab", "scenario.launch.py", "rviz:=false", *arguments]

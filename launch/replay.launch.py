"""Play a recorded bag into RViz."""

import tempfile
from pathlib import Path

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.event_handlers import OnShutdown
from launch_ros.actions import Node

from torquelab.recording.kept import kept_descriptions
from torquelab.ros.discovery import discovery_environment
from torquelab.ros.launching import full_namespace, prepare, refusing_bad_input
from torquelab.ros.native_store import topics_in
from torquelab.ros.options import LaunchOptions, parse_arguments
from torquelab.ros.processes import FOREIGN_PREFIX, moved_topics
from torquelab.ros.rviz_view import package_overlay
from torquelab.share import rviz_config

RVIZ_STARTUP_SECONDS = "3"


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The bag's folder"),
            DeclareLaunchArgument("rate", default_value="1.0", description="1 is real time"),
            DeclareLaunchArgument(
                "network", default_value="false", description="Let other hosts see the replay"
            ),
            OpaqueFunction(function=start),
        ]
    )


def start(context):
    bag, rate, network = (context.launch_configurations[key] for key in ("bag", "rate", "network"))
    namespace = full_namespace(context)
    play = ["ros2", "bag", "play", bag, "--rate", rate, "--delay", RVIZ_STARTUP_SECONDS]
    play += ["--clock", "--disable-keyboard-controls"]
    with refusing_bad_input():
        # A bag holds efforts, which must no more reach a real robot than live ones.
        network = parse_arguments(LaunchOptions, {"network": network}).network
        prepare(context, network)
        if namespace != "/":
            topics = ["/clock", *topics_in(bag)]
            play += ["--remap", *(f"{topic}:={namespace}{topic}" for topic in topics)]
        descriptions = list(kept_descriptions(Path(bag)).values())
    folder = tempfile.TemporaryDirectory(prefix="torquelab-")
    environment = discovery_environment(network)
    overlay = package_overlay(descriptions, Path(folder.name))
    shared = {"additional_env": environment | overlay, "prefix": " ".join(FOREIGN_PREFIX)}
    return [
        RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: folder.cleanup())),
        ExecuteProcess(cmd=play, name="player", output="screen", **shared),
        Node(
            package="rviz2",
            executable="rviz2",
            exec_name="rviz2",
            arguments=["-d", str(rviz_config())],
            parameters=[{"use_sim_time": True}],
            remappings=moved_topics(namespace).items(),
            on_exit=Shutdown(),
            **shared,
        ),
    ]

"""Which processes a scenario needs. The launch file starts them, and so do the tests."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from torquelab.errors import InputError
from torquelab.recording.folder import refuse_used
from torquelab.robot.urdf.writer import published_urdf
from torquelab.ros.discovery import NETWORK_FLAG, discovery_environment
from torquelab.ros.options import LaunchOptions
from torquelab.ros.rviz_view import package_overlay
from torquelab.scenario.scenario import Scenario, load_scenario

# Python prints a traceback for a Ctrl-C that comes while it starts. This keeps it for the node.
_HOLD_CTRL_C = ("env", "--block-signal=INT,TERM,HUP")
# The kernel ends the process if the launch dies, even by SIGKILL.
_END_WITH_LAUNCH = ("setpriv", "--pdeathsig", "TERM")
# Other packages' programs die of a hangup. The launch ends them as it does after Ctrl-C.
FOREIGN_PREFIX = (*_END_WITH_LAUNCH, "env", "--ignore-signal=HUP")


@dataclass(frozen=True)
class Process:
    package: str
    executable: str
    name: str
    namespace: str
    environment: dict[str, str]
    remappings: dict[str, str]
    parameters: dict[str, Any] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()
    prefix: tuple[str, ...] = FOREIGN_PREFIX


def scenario_for(options: LaunchOptions) -> Scenario:
    return load_scenario(options.scenario, _overrides(options))


def plan_processes(
    options: LaunchOptions, scenario: Scenario, rviz_config: Path | None = None
) -> list[Process]:
    """Return the simulator first. The launch ends when it does.

    `rviz_config` is in a temporary folder, which also takes links to the robot's packages.
    """
    if not re.fullmatch(r"(/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*)?/?", options.namespace, re.ASCII):
        raise InputError(f"'{options.namespace}' is not a ROS namespace")
    record = str(Path(options.record).expanduser().resolve()) if options.record else ""
    if record:
        refuse_used(Path(record))
    namespace = "/" + options.namespace.strip("/")
    moved = moved_topics(namespace)
    environment = discovery_environment(options.network)
    shared: dict[str, Any] = {"scenario": str(scenario.document.path)}
    if overrides := _overrides(options):
        shared["overrides"] = overrides

    def own(executable: str, name: str, **parameters: Any) -> Process:
        flags = (NETWORK_FLAG,) * options.network
        return Process(
            "torquelab",
            executable,
            name,
            namespace,
            environment,
            moved,
            shared | parameters,
            flags,
            (*_END_WITH_LAUNCH, *_HOLD_CTRL_C),
        )

    processes = [
        own(
            "simulator",
            "simulator",
            mode=options.mode,
            real_time_factor=options.real_time_factor,
            paused=options.paused,
            record=record,
            wait_for_controller=True,
        ),
        *(
            own("controller", name)
            for name, entry in scenario.controllers.items()
            if not entry.is_external
        ),
        own("display", "display"),
    ]
    # The display node thins the states, so nothing that only draws is in the control loop.
    publisher, description = "robot_state_publisher", published_urdf(scenario.robot.description)
    thinned = moved | {"joint_states": "display/joint_states"}
    parameters = {"robot_description": description, "ignore_timestamp": True}
    processes.append(
        Process(publisher, publisher, publisher, namespace, environment, thinned, parameters)
    )
    if options.rviz and rviz_config:
        arguments = ("-d", str(rviz_config))
        processes.append(
            Process(
                "rviz2",
                "rviz2",
                "rviz2",
                namespace,
                environment | package_overlay(scenario.robot.description, rviz_config.parent),
                moved,
                {"use_sim_time": True},
                arguments,
            )
        )
    return processes


def moved_topics(namespace: str) -> dict[str, str]:
    """Return the remappings that take the global topics into a namespace."""
    return {f"/{topic}": topic for topic in ("clock", "tf", "tf_static") if namespace != "/"}


def _overrides(options: LaunchOptions) -> list[str]:
    overrides = (
        [options.overrides] if isinstance(options.overrides, str) else list(options.overrides)
    )
    if options.controller:
        overrides.append(f"active={options.controller}")
    if options.control_rate:
        overrides.append(f"controllers.*.rate={options.control_rate!r}")
    return overrides

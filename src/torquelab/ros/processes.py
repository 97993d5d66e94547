"""Which processes a scenario needs. The launch file starts them, and so do the tests."""

import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from torquelab.errors import InputError
from torquelab.files import read_bytes
from torquelab.hardware.gravity import Gravity
from torquelab.hardware.interfaces import StateInterfaces
from torquelab.hardware.joint_model import JointModel
from torquelab.recording.folder import refuse_used
from torquelab.robot.urdf.writer import published_urdf
from torquelab.ros.bringup import robot_file, write_scenario_around
from torquelab.ros.discovery import DRIVER, NETWORK_FLAG, ROBOT_FLAG, discovery_environment
from torquelab.ros.options import (
    DisplayOptions,
    DriverOptions,
    LaunchOptions,
    Pacing,
    RobotLaunchOptions,
    SharedLaunchOptions,
    as_list,
    to_parameter,
)
from torquelab.ros.rviz_view import package_overlay, write_aimed_config
from torquelab.scenario.document import parse_yaml
from torquelab.scenario.scenario import Scenario, load_scenario
from torquelab.settings import plain
from torquelab.settings.filling import typed_fields
from torquelab.world.world import prefix_of

MANAGER_PACKAGE = "torquelab_ros2_control"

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
    parameter_file: str = ""  # `parameters` override it
    is_vital: bool = False  # the run cannot go on without it, and it cannot be started again


def scenario_for(options: SharedLaunchOptions, folder: Path) -> tuple[Scenario, list[str]]:
    """Return it, with the overrides that give it to a node. Made-up files go in `folder`."""
    overrides, name = as_list(options.overrides), options.scenario
    if options.robot_description:
        file = robot_file(options.robot_description, folder)
        overrides = [f"robot.model={json.dumps(str(file))}", "robot.arguments={}", *overrides]
        name = name or str(write_scenario_around(file, folder))
    if options.controller:
        overrides.append(f"active={options.controller}")
    if options.control_rate:
        overrides.append(f"controllers.*.rate={options.control_rate!r}")
    return load_scenario(name or "ur5e_sine", overrides), overrides


class _Planner:
    """What the processes of one launch have in common."""

    def __init__(self, options: SharedLaunchOptions, folder: Path, flags: tuple[str, ...]) -> None:
        if not re.fullmatch(r"(/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*)?/?", options.namespace, re.ASCII):
            raise InputError(f"'{options.namespace}' is not a ROS namespace")
        self.scenario, overrides = scenario_for(options, folder)
        if options.record:
            options = replace(options, record=str(Path(options.record).expanduser().resolve()))
            refuse_used(Path(options.record))
        self._options, self._flags, self._parameter_file = options, flags, ""
        if options.params_file:
            self._parameter_file = str(Path(options.params_file).expanduser().resolve())
            parse_yaml(read_bytes(Path(self._parameter_file), 2**20), options.params_file)
        self._namespace = "/" + options.namespace.strip("/")
        self.environment: dict[str, str] = {}
        self.moved = moved_topics(self._namespace)
        self._shared: dict[str, Any] = {"scenario": str(self.scenario.document.path)}
        self._shared |= {"overrides": overrides} if overrides else {}

    def foreign(self, package: str, executable: str, name: str, **parameters: Any) -> Process:
        return Process(
            package,
            executable,
            name,
            self._namespace,
            self.environment,
            self.moved,
            parameters,
            parameter_file=self._parameter_file,
        )

    def own(self, executable: str, name: str, takes: type | None = None) -> Process:
        """It gets those fields of `takes` that the launch was given."""
        given, defaults = plain(self._options), plain(takes()) if takes else {}
        names = (name for name in typed_fields(takes) if name != "controller") if takes else ()
        parameters = {
            n: to_parameter(given.get(n)) for n in names if given.get(n) != defaults.get(n)
        }
        process = self.foreign("torquelab", executable, name, **self._shared, **parameters)
        return replace(process, arguments=self._flags, prefix=(*_END_WITH_LAUNCH, *_HOLD_CTRL_C))

    def controllers(self) -> list[Process]:
        entries = self.scenario.controllers
        own = (
            (entry.robot, entry.own_name(name))
            for name, entry in entries.items()
            if not entry.is_external
        )
        return [self.of_robot(robot, self.own("controller", name)) for robot, name in own]

    def of_robot(self, robot: str, process: Process) -> Process:
        """Move it into the namespace of one of several robots. The clock and TF stay shared."""
        above = self._namespace.rstrip("/")
        shared = {topic: f"{above}/{name}" for topic, name in self.moved.items()}
        moved = replace(
            process, namespace=f"{above}/{robot}", remappings=process.remappings | shared
        )
        return moved if robot else process


def plan_robot(options: RobotLaunchOptions, folder: Path) -> list[Process]:
    """Return the driver first. The robot's own bringup has its description, TF and network."""
    if not options.scenario:
        raise InputError("needs scenario:=FILE, which has the robot's model and its controllers")
    planner = _Planner(options, folder, (ROBOT_FLAG,))
    _ = planner.scenario.instance  # it refuses several robots
    Gravity(planner.scenario, options, JointModel(planner.scenario.create_plant()))  # may refuse
    return [planner.own("driver", DRIVER, DriverOptions), *planner.controllers()]


def plan_simulation(
    options: LaunchOptions, folder: Path, has_screen: bool = False
) -> list[Process]:
    """Return the simulator first. The launch ends when it does.

    `folder` is temporary. It takes RViz's config, and links to the robot's packages.
    """
    planner = _Planner(options, folder, (NETWORK_FLAG,) * options.network)
    planner.environment, scenario = discovery_environment(options.network), planner.scenario
    simulator = planner.own("simulator", "simulator", Pacing)
    simulator.parameters["wait_for_controller"] = True
    processes = [
        simulator,
        *planner.controllers(),
        planner.own("display", "display", DisplayOptions),
    ]
    for robot, instance in scenario.robots.items():
        prefix, own = prefix_of(robot), []
        if any(entry.is_ros2_control for entry in instance.controllers.values()):
            StateInterfaces(instance)
            # joint_states is then the broadcaster's, as on the real robot.
            states = {f"{prefix}joint_states": f"{prefix}simulator/joint_states"}
            processes[0] = replace(processes[0], remappings=processes[0].remappings | states)
            manager = planner.foreign(MANAGER_PACKAGE, "controller_manager", "controller_manager")
            own.append(replace(manager, is_vital=True))
        if options.robot_state_publisher:
            name, urdf = "robot_state_publisher", published_urdf(instance.robot.description)
            publisher = planner.foreign(
                name, name, name, robot_description=urdf, ignore_timestamp=True
            )
            publisher.parameters.update({"frame_prefix": prefix} if robot else {})
            # The display node thins the states, so nothing that only draws is in the control loop.
            thinned = planner.moved | {"joint_states": "display/joint_states"}
            own.append(replace(publisher, remappings=thinned))
        processes += (planner.of_robot(robot, process) for process in own)
    if options.rviz and has_screen:
        config = write_aimed_config(scenario, folder / "torquelab.rviz")
        rviz = planner.foreign("rviz2", "rviz2", "rviz2", use_sim_time=True)
        environment = planner.environment | package_overlay(
            [r.description for r in scenario.world.robots.values()], folder
        )
        processes.append(replace(rviz, arguments=("-d", str(config)), environment=environment))
    return processes


def moved_topics(namespace: str) -> dict[str, str]:
    """Return the remappings that take the global topics into a namespace."""
    return {f"/{topic}": topic for topic in ("clock", "tf", "tf_static") if namespace != "/"}

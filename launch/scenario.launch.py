"""Run a scenario: the simulator, a node for each controller, robot_state_publisher and RViz."""

import os
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnShutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from torquelab.ros.launching import full_namespace, prepare, refusing_bad_input
from torquelab.ros.options import LaunchOptions, parse_arguments
from torquelab.ros.processes import plan_processes, scenario_for
from torquelab.ros.rviz_view import write_aimed_config
from torquelab.settings.filling import typed_fields

ARGUMENTS = {name: field for name, (_, field) in typed_fields(LaunchOptions).items()}


def generate_launch_description():
    declarations = [
        DeclareLaunchArgument(
            name, default_value=default_text(field), description=field.metadata["description"]
        )
        for name, field in ARGUMENTS.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=start)])


def default_text(field):
    return str(field.default).lower() if isinstance(field.default, str | float | bool) else ""


def start(context):
    with refusing_bad_input(), ExitStack() as on_failure:
        folder = tempfile.TemporaryDirectory(prefix="torquelab-")
        on_failure.callback(folder.cleanup)
        options = parse_arguments({name: context.launch_configurations[name] for name in ARGUMENTS})
        options = replace(options, namespace=full_namespace(context, options.namespace))
        prepare(context, options.network)
        scenario = scenario_for(options)
        has_screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        config = (
            write_aimed_config(scenario, Path(folder.name) / "torquelab.rviz")
            if has_screen
            else None
        )
        simulator, *others = plan_processes(options, scenario, config)
        on_failure.pop_all()
    return [
        RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: folder.cleanup())),
        node(simulator, on_exit=end_launch),
        *map(node, others),
    ]


def end_launch(event, context):
    if context.is_shutdown:
        return None
    if event.returncode:
        raise RuntimeError(f"the simulator ended with status {event.returncode}")
    return Shutdown(reason="the run is over")


def node(process, **options):
    return Node(
        package=process.package,
        executable=process.executable,
        name=process.name,
        exec_name=process.name,
        namespace=process.namespace,
        parameters=[{name: verbatim(value) for name, value in process.parameters.items()}],
        remappings=process.remappings.items(),
        arguments=process.arguments,
        additional_env=process.environment,
        prefix=" ".join(process.prefix) or None,
        output="screen",
        **options,
    )


def verbatim(value):
    """Keep launch from reading text as YAML."""
    if isinstance(value, list):
        return ParameterValue(value, value_type=list[str])
    return ParameterValue(value, value_type=str) if isinstance(value, str) else value

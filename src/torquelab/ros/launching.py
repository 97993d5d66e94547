"""What the launch files share."""

import os
import sys
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from ament_index_python import get_packages_with_prefixes
from launch import LaunchDescription, actions
from launch.event_handlers import OnShutdown
from launch.events import Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from torquelab.errors import InputError, unknown
from torquelab.ros.discovery import refuse_unconfinable
from torquelab.ros.options import parse_arguments
from torquelab.ros.processes import MANAGER_PACKAGE, Process
from torquelab.ros.terminal import on_hangup
from torquelab.settings.filling import typed_fields


def launch_description(
    kind: type, plan: Callable[[Any, Path], list[Process]], file: str = ""
) -> Any:
    """Take an argument for each field of `kind`. The launch ends with the plan's first process.

    With the launch `file`'s name, any other argument on its own command line is refused.
    """
    fields = {name: field for name, (_, field) in typed_fields(kind).items()}

    def start(context: Any) -> list[Any]:
        with refusing_bad_input(), ExitStack() as on_failure:
            folder = tempfile.TemporaryDirectory(prefix="torquelab-")
            on_failure.callback(folder.cleanup)
            _refuse_unknown_arguments(context, fields, file)
            texts = {name: context.launch_configurations[name] for name in fields}
            options: Any = parse_arguments(kind, texts)
            options = replace(options, namespace=full_namespace(context, options.namespace))
            prepare(context, getattr(options, "network", True))
            first, *others = plan(options, Path(folder.name))
            if MANAGER_PACKAGE in {p.package for p in others} - get_packages_with_prefixes().keys():
                raise InputError(
                    f"ros2_control needs the package {MANAGER_PACKAGE}, which is built apart: "
                    f"colcon build --base-paths src/torquelab/{MANAGER_PACKAGE}"
                )
            on_failure.pop_all()
        return [
            actions.RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: folder.cleanup())),
            _node(first, on_exit=_end_launch),
            *(_node(each, on_exit=_fail_launch if each.is_vital else None) for each in others),
        ]

    declarations = [
        actions.DeclareLaunchArgument(
            name, default_value=_default_text(field), description=field.metadata["description"]
        )
        for name, field in fields.items()
    ]
    return LaunchDescription([*declarations, actions.OpaqueFunction(function=start)])


def _refuse_unknown_arguments(context: Any, known: Collection[str], file: str) -> None:
    """launch takes any name. Those of a file that includes this one are that file's business."""
    if file and any(Path(word).name == file for word in sys.argv):
        for name in (word.partition(":=")[0] for word in context.argv):
            if name not in known:
                raise unknown("argument", name, known)


def _default_text(field: Any) -> str:
    return str(field.default).lower() if isinstance(field.default, str | float | bool) else ""


def _end_launch(event: Any, context: Any) -> Any:
    if context.is_shutdown:
        return None
    if event.returncode:
        raise RuntimeError(f"{event.action.name} ended with status {event.returncode}")
    return actions.Shutdown(reason="the run is over")


def _fail_launch(event: Any, context: Any) -> None:
    if not context.is_shutdown:
        raise RuntimeError(f"{event.action.name} has died, with status {event.returncode}")


def _node(process: Process, **options: Any) -> Any:
    own = {name: _verbatim(value) for name, value in process.parameters.items()}
    return Node(
        package=process.package,
        executable=process.executable,
        # A name is a remapping, which would rename the manager's controllers too.
        name=None if process.package == MANAGER_PACKAGE else process.name,
        exec_name=process.name,
        namespace=process.namespace,
        parameters=[each for each in (process.parameter_file, own) if each],
        remappings=process.remappings.items(),
        arguments=process.arguments,
        additional_env=process.environment,
        prefix=" ".join(process.prefix) or None,
        output="screen",
        **options,
    )


def _verbatim(value: Any) -> Any:
    """Keep launch from reading text as YAML."""
    if isinstance(value, list):
        return ParameterValue(value, value_type=list[type(value[0])])  # type: ignore[misc]
    return ParameterValue(value, value_type=str) if isinstance(value, str) else value


@contextmanager
def refusing_bad_input() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        print(f"torquelab: {error.keyed()}", file=sys.stderr, flush=True)
        os._exit(2)  # launch itself can only end with 0 or 1


def prepare(context: Any, network: bool) -> None:
    """Refuse a middleware that could leak, and make closing the terminal a normal end."""
    if not network:
        refuse_unconfinable("network:=true")
    shutdown, loop = Shutdown(reason="the terminal was closed"), context.asyncio_loop
    on_hangup(
        lambda: loop.is_closed() or loop.call_soon_threadsafe(context.emit_event_sync, shutdown)
    )


def full_namespace(context: Any, given: str = "") -> str:
    """Put a relative namespace under the one that an including launch file has pushed."""
    pushed = str(context.launch_configurations.get("ros_namespace") or "").rstrip("/")
    # A file that pushes its own argument `namespace` also hands it down, without meaning to.
    if not given or pushed.endswith("/" + given.rstrip("/")):
        return pushed or "/"
    return given if given.startswith("/") else f"{pushed}/{given}"

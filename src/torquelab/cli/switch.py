"""Hand a running simulation to another controller."""

from argparse import ArgumentParser, Namespace

from torquelab.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="the controller's name")
    parser.add_argument("--namespace", default="", help="of the simulator")
    parser.add_argument("--network", action="store_true", help="look beyond this host")
    parser.add_argument("--robot", action="store_true", help="on a real robot, and not a simulator")
    parser.add_argument(
        "--timeout", type=float, default=10.0, metavar="SECONDS", help="to find the simulator"
    )


def execute(options: Namespace) -> int:
    try:
        from torquelab.ros.remote import switch_controller
    except ModuleNotFoundError as error:
        raise InputError(
            f"switch talks to a running simulator, so it needs ROS 2 ({error})"
        ) from error

    switch_controller(
        options.name, options.namespace, options.network, options.robot, options.timeout
    )
    print(f"'{options.name}' is driving.")
    return 0

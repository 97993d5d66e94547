"""The `torquelab` command."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from torquelab.errors import OUT_OF_MEMORY, InputError, TorquelabError
from torquelab.process import hangup_as_ctrl_c, use_one_blas_thread

_COMMANDS = (
    "list",
    "run",
    "check",
    "inspect",
    "report",
    "replay",
    "view",
    "sweep",
    "identify",
    "tune",
    "switch",
    "schema",
)
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    use_one_blas_thread()
    parser = argparse.ArgumentParser(
        prog="torquelab",
        description="Simulate robots under torque control.",
        epilog="Exit status: 0 done, 1 a run, an expectation or a check failed, 2 bad input.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in _COMMANDS:
        module = importlib.import_module(f"torquelab.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(execute=module.execute)
        module.add_arguments(command)
    options = parser.parse_args(arguments)
    try:
        with hangup_as_ctrl_c():
            status: int = options.execute(options)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (TorquelabError, OSError) as error:
        print(
            f"torquelab: {error.keyed() if isinstance(error, InputError) else error}",
            file=sys.stderr,
        )
        return 2 if isinstance(error, InputError) else 1
    except MemoryError:
        print(f"torquelab: {OUT_OF_MEMORY}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    return status

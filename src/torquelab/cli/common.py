"""Options and output that several commands share."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torquelab.errors import InputError


def add_scenario(parser: ArgumentParser) -> None:
    parser.add_argument("scenario", help="a shipped name or a file")


def add_overrides(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        dest="overrides",
        metavar="KEY.PATH=VALUE",
        help="change a key of the scenario",
    )


def add_columns(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--column",
        action="append",
        default=[],
        dest="columns",
        metavar="OURS=THEIRS",
        help="a log's own name for a column, as in knee/position=q2 or '*/effort=tau_*'",
    )


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON value and nothing else")


def add_xacro_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--arg",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="an argument of a xacro file",
    )


def xacro_arguments(texts: list[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise InputError(f"--arg {text}: must have the form NAME=VALUE")
    return {
        name.removesuffix(":"): value for name, _, value in (text.partition("=") for text in texts)
    }


def run_folder(options: Namespace, name: str) -> Path | None:
    """Create the folder that `--out` names, or a new one. With `--json` alone there is none."""
    if getattr(options, "json", False) and not options.out:
        return None
    from torquelab.recording.folder import claim_folder, new_folder

    return claim_folder(options.out) if options.out else new_folder(name)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


@contextmanager
def progress_bar(total: int, unit: str, label: str, done: int = 0) -> Iterator[Callable[..., Any]]:
    """Yield what advances it. It appears on a terminal, once the work has lasted a second."""
    if not sys.stderr.isatty():
        yield lambda count=1: None
        return
    from tqdm import tqdm

    with tqdm(total=total, initial=done, unit=unit, desc=label, delay=1, leave=False) as bar:
        yield bar.update

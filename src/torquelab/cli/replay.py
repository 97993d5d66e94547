"""Feed a recorded robot's states to a controller, and compare its commands with the efforts."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from torquelab.cli.common import (
    add_columns,
    add_json,
    add_overrides,
    add_scenario,
    print_json,
    run_folder,
)
from torquelab.cli.report import announce_report
from torquelab.process import prints_to_stderr


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("log", type=Path, metavar="BAG|CSV")
    add_scenario(parser)
    parser.add_argument("--controller", metavar="NAME", help="default: the scenario's")
    add_columns(parser)
    add_overrides(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: a new folder under runs/")
    add_json(parser)


def execute(options: Namespace) -> int:
    from torquelab.analysis.replay import Feed, comparison_text, opened, replay
    from torquelab.cli.main import INTERRUPTED
    from torquelab.recording.folder import RunFiles
    from torquelab.ros.stores import installed_store
    from torquelab.scenario.scenario import load_scenario
    from torquelab.simulation.runner import CTRL_C, refuse_external

    with prints_to_stderr():
        active = [f"active={options.controller}"] if options.controller else []
        scenario = load_scenario(options.scenario, [*options.overrides, *active])
        refuse_external(scenario)
        with opened(options.log, options.columns) as log:
            feed = Feed(log, scenario)  # a log that does not fit leaves no folder behind
            folder = run_folder(options, scenario.name)
            files = (
                RunFiles(scenario, folder, folder / "bag", installed_store()) if folder else None
            )
            summary = replay(feed, scenario, files)
    if options.json:
        print_json(summary)
    elif summary["efforts"]:
        print(comparison_text(summary))
    if summary["reason"]:
        print(summary["reason"], file=sys.stderr)
    if files:
        announce_report(files.folder, [files], options.json)
    return INTERRUPTED if summary["reason"] == CTRL_C else int(summary["status"] != "finished")

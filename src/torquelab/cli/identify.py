"""Fit a scenario's robot to logs of the real one, and write that twin."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from torquelab.cli.common import (
    add_columns,
    add_json,
    add_overrides,
    add_scenario,
    print_json,
    progress_bar,
)
from torquelab.cli.report import announce
from torquelab.process import prints_to_stderr


def add_arguments(parser: ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument("logs", nargs="+", type=Path, metavar="LOG", help="a bag, a run or a CSV")
    parser.add_argument(
        "--fit",
        action="append",
        default=[],
        metavar="KEY.PATH",
        help="fit this in place of the usual keys, which the word `default` stands for",
    )
    parser.add_argument(
        "--held-out",
        action="extend",
        nargs="+",
        default=[],
        type=Path,
        metavar="LOG",
        help="score on these, and not on a fifth of the others",
    )
    add_columns(parser)
    add_overrides(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: a new folder under runs/")
    add_json(parser)


def execute(options: Namespace) -> int:
    from torquelab.analysis.identification import report, twin
    from torquelab.analysis.identification.fit import MOST_ITERATIONS
    from torquelab.analysis.identification.identify import identify
    from torquelab.logs.log import read_log
    from torquelab.recording.folder import claim_folder, new_folder, refuse_used
    from torquelab.scenario.scenario import Scenario, load_scenario
    from torquelab.scenario.variants import with_values, write_scenario

    if options.out:
        refuse_used(options.out)
    with prints_to_stderr(), progress_bar(MOST_ITERATIONS, "iteration", "identify") as advance:
        given = load_scenario(options.scenario, options.overrides)
        logs, held_out = (
            [read_log(path, options.columns) for path in paths]
            for paths in (options.logs, options.held_out)
        )
        found = identify(given, logs, held_out, options.fit, tell=advance)
        result = Scenario(with_values(given.document, found.values), given.sources)
        folder = claim_folder(options.out) if options.out else new_folder(f"{given.name}-twin")
        file = write_scenario(result, folder, report.verdict(found))
        twin.write_findings(found, folder)
        robot = twin.write_robot(result, folder)
    if options.json:
        print_json(twin.summary_of(found))
    else:
        lacks = ", ".join(twin.left_out(found, robot))
        print(f"{report.text(found)}\nScenario: {file.resolve()}")
        print(f"Robot{lacks and f' (with no {lacks})'}: {robot.resolve()}")
    announce(folder, lambda: report.html(found, given.name), options.json)
    return int(not found.is_better)

"""Say what is wrong with a scenario or a robot, without running it."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from torquelab.cli.common import (
    add_json,
    add_overrides,
    add_xacro_arguments,
    print_json,
    xacro_arguments,
)
from torquelab.process import lasting_imports, prints_to_stderr
from torquelab.share import shipped_robots


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("subject", metavar="SCENARIO|ROBOT")
    parser.add_argument(
        "twin",
        nargs="?",
        metavar="ROBOT",
        help="another file of the same robot, to compare effort limits",
    )
    add_overrides(parser)
    add_xacro_arguments(parser)
    add_json(parser)


def execute(options: Namespace) -> int:
    with lasting_imports():
        from torquelab.analysis.findings import check_scenario
        from torquelab.robot.checks import effort_findings
        from torquelab.robot.reading import locate_robot, read_description
        from torquelab.scenario.document import Document
        from torquelab.scenario.scenario import Scenario

    subject, arguments = options.subject, xacro_arguments(options.arg)
    is_robot = subject in shipped_robots() or Path(subject).suffix.lower() in (
        ".urdf",
        ".xacro",
        ".xml",
        ".mjcf",
        ".npz",
    )
    with prints_to_stderr():
        document = Document.of_robot(subject, arguments) if is_robot else Document.read(subject)
        scenario = Scenario(document.with_overrides(options.overrides))
        checkup = check_scenario(scenario)
        verdicts = (
            checkup.verdicts
            if any(each.options.controllers for each in scenario.robots.values())
            else {}
        )
        findings = [f for f in checkup.findings if verdicts or f.severity != "info"]
        if options.twin:
            path = locate_robot(options.twin, Path.cwd())
            twin = read_description(path, arguments if path.suffix.lower() == ".xacro" else {})
            findings += effort_findings(scenario.robot.description, twin)
    if options.json:
        loops = {
            name: {**asdict(verdict.mode), "time": verdict.time, **asdict(checkup.margins[name])}
            for name, verdict in verdicts.items()
            if verdict.mode
        }
        stable = {name: verdict.stable for name, verdict in verdicts.items()}
        print_json({"findings": [*map(asdict, findings)], "stable": stable, "loops": loops})
    else:
        print("\n".join(map(str, findings)) or "Nothing found.")
    return int(checkup.has_fault)

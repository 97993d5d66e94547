"""Run a scenario in this process, as fast as it goes."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torquelab.cli.common import (
    add_json,
    add_overrides,
    add_scenario,
    print_json,
    progress_bar,
    run_folder,
)
from torquelab.cli.report import announce_report
from torquelab.process import lasting_imports, prints_to_stderr

if TYPE_CHECKING:
    from torquelab.recording.folder import RunFiles
    from torquelab.scenario.scenario import Scenario


def add_arguments(parser: ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument(
        "--controller",
        action="append",
        default=[],
        metavar="NAME",
        help="start with this one; repeat to compare",
    )
    add_overrides(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: a new folder under runs/")
    parser.add_argument(
        "--kinematic", action="store_true", help="play the reference with no dynamics"
    )
    add_json(parser)


def execute(options: Namespace) -> int:
    with lasting_imports():
        from torquelab.analysis.summary import summary_text
        from torquelab.cli.main import INTERRUPTED
        from torquelab.simulation.runner import CTRL_C

    with prints_to_stderr():
        scenarios = _load(options)
        folder = run_folder(options, scenarios[0].name)
        summaries, files = _run_all(scenarios, folder)
    if options.json:
        print_json(summaries if len(scenarios) > 1 else summaries[0])
        sys.stderr.writelines(f"{s['reason']}\n" for s in summaries if s["reason"])
        sys.stderr.writelines(f"unmet: {line}\n" for s in summaries for line in s["unmet"])
    else:
        print(summary_text(summaries), flush=True)
    if folder:
        announce_report(folder, files, options.json)
    if summaries[-1]["reason"] == CTRL_C:
        return INTERRUPTED
    return int(any(summary["status"] != "finished" or summary["unmet"] for summary in summaries))


def _run_all(
    scenarios: list["Scenario"], folder: Path | None
) -> tuple[list[dict[str, Any]], list["RunFiles"]]:
    """In a comparison, each run gets a subfolder."""
    from torquelab.simulation.runner import CTRL_C

    parent = folder if len(scenarios) > 1 else None
    summaries, files, shown = [], [], set[str]()
    for scenario in scenarios:
        own = parent / scenario.label.replace("/", ".") if parent else folder
        files += [_files(scenario, own)] if own else []
        summaries.append(_run(scenario, files[-1] if own else None, shown))
        if summaries[-1]["reason"] == CTRL_C:
            break
    if parent:
        from torquelab.recording.folder import write_json

        write_json(parent / "summary.json", summaries)
    return summaries, files


def _files(scenario: "Scenario", folder: Path) -> "RunFiles":
    from torquelab.recording.folder import RunFiles, claim_folder
    from torquelab.ros.stores import installed_store

    return RunFiles(scenario, claim_folder(folder), folder / "bag", installed_store())


def _load(options: Namespace) -> list["Scenario"]:
    from torquelab.scenario.events import names_of
    from torquelab.scenario.scenario import load_scenario
    from torquelab.scenario.timeline import refuse_shared_joints
    from torquelab.simulation.runner import refuse_unrunnable

    base = load_scenario(options.scenario, options.overrides, kinematic=options.kinematic)
    scenarios = [] if options.controller else [base]
    for name in dict.fromkeys(options.controller):
        refuse_shared_joints(names_of(name), base.controllers)
        scenarios.append(base.with_value("active", name))
    for scenario in scenarios:
        refuse_unrunnable(scenario)
    return scenarios


def _run(scenario: "Scenario", files: "RunFiles | None", shown: set[str]) -> dict[str, Any]:
    from torquelab.analysis.findings import Checkup, check_before_run
    from torquelab.analysis.runs import run_to_summary

    checkup = Checkup([], {}, {}) if scenario.kinematic else check_before_run(scenario)
    for line in (line for line in checkup.brief() if line not in shown):
        shown.add(line)
        print(line, file=sys.stderr)
    with progress_bar((scenario.steps or 0) + 1, "step", scenario.label) as advance:
        return run_to_summary(
            scenario,
            [lambda block: advance(len(block))],
            files=files,
            checkup=checkup,
        )[0]

"""Search keys for the best figure that meets the expectations. The same command resumes it."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from torquelab.cli.common import add_scenario, print_json, progress_bar
from torquelab.cli.sweep import add_batch_options, refuse_bad_batch
from torquelab.errors import require
from torquelab.process import prints_to_stderr

if TYPE_CHECKING:
    from torquelab.analysis.tuning.tuning import Tuned


def add_arguments(parser: ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument(
        "--vary",
        action="append",
        required=True,
        metavar="KEY.PATH=log(LOW,HIGH)",
        help="or linear(...), or integers(...)",
    )
    goal = parser.add_mutually_exclusive_group()
    goal.add_argument(
        "--minimize", default="rms_error", metavar="KEY", help="of the summary (default rms_error)"
    )
    goal.add_argument("--maximize", metavar="KEY")
    parser.add_argument("--runs", type=int, default=100, help="points to try (default 100)")
    parser.add_argument("--worst", action="store_true", help="of the draws, in place of their mean")
    add_batch_options(parser, samples=8)


def execute(options: Namespace) -> int:
    from torquelab.analysis.summary import aligned
    from torquelab.analysis.sweep.execution import Workers
    from torquelab.analysis.sweep.journal import Journal
    from torquelab.analysis.sweep.plan import draws_of, split_all
    from torquelab.analysis.tuning.search import Range
    from torquelab.analysis.tuning.trials import Objective
    from torquelab.analysis.tuning.tuning import Tuning
    from torquelab.recording.folder import write_json
    from torquelab.scenario.document import Document
    from torquelab.scenario.variants import write_scenario

    refuse_bad_batch(options)
    require("cmaes", "tune")
    ranges = [Range.of(*pair) for pair in split_all(options.vary, options.draw)]
    objective = Objective(
        options.maximize or options.minimize, bool(options.maximize), options.worst
    )
    draws = draws_of(options.draw, options.samples, options.seed)
    document = Document.read(options.scenario).with_overrides(options.overrides)
    with prints_to_stderr():
        tuning = Tuning(document, ranges, objective, draws, options.runs, options.seed)
        name = document.path.stem
        folder = options.out or Path("runs") / f"{name}-tune-{tuning.fingerprint[:8]}"
        about = {"name": name, "grid": {}, "drawn": [each.key for each in ranges]}
        journal = Journal(
            folder,
            tuning.fingerprint,
            about | {"bounds": tuning.trials.bounds, "runs": tuning.runs},
        )
        print(
            f"{tuning.runs} runs in {folder}, {tuning.runs - len(journal.rows)} to do",
            file=sys.stderr,
        )
        try:
            with (
                progress_bar(tuning.runs, "run", "tune", len(journal.rows)) as advance,
                Workers(tuning.trials, options.scheduler, options.workers, tuning.runs) as workers,
            ):
                tuned = tuning.run(journal, workers, advance)
        finally:
            journal.close()
        write_json(folder / "summary.json", summary := tuning.summary(tuned))
        lines = [*aligned(tuning.table(tuned)), *_remarks(tuned, summary["is_met"])]
        if summary["is_met"]:
            file = write_scenario(tuned.scenario, folder, f"Tuned for {objective.key}.")
            lines.append(f"Scenario: {file.resolve()}")
    if options.json:
        print_json(summary)
    else:
        print("\n".join(lines))
    return int(not summary["is_met"])


def _remarks(tuned: "Tuned", is_met: bool) -> Iterator[str]:
    if tuned.start.why:
        yield f"At the start, {tuned.start.why}."
    if not is_met:
        yield f"Nothing that was tried meets the expectations. At the nearest, {tuned.best.why}."
        return
    if not tuned.best.point:
        yield "Nothing that was tried beats the start."
    for name, delay in tuned.delays.items():
        if delay is None:
            yield f"`check` has no verdict on the stability of '{name}'."
        else:
            yield f"'{name}' is stable, and bears a delay of {1000 * delay:g} ms."

"""Run a scenario over a grid or random draws of its keys. The same command resumes it."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from torquelab.cli.common import add_json, add_overrides, add_scenario, print_json, progress_bar
from torquelab.cli.report import announce
from torquelab.errors import InputError
from torquelab.process import prints_to_stderr

_MOST_ROWS_PRINTED = 40


def add_arguments(parser: ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument(
        "--vary",
        action="append",
        default=[],
        metavar="KEY.PATH=A,B,C",
        help="or linear(FIRST,LAST,COUNT), or log(...)",
    )
    add_batch_options(parser, samples=20)


def add_batch_options(parser: ArgumentParser, samples: int) -> None:
    parser.add_argument(
        "--draw",
        action="append",
        default=[],
        metavar="KEY.PATH=uniform(A,B)",
        help="or loguniform, normal, integers; or a folder of `identify`",
    )
    parser.add_argument(
        "--samples", type=int, default=samples, help=f"draws at each point (default {samples})"
    )
    parser.add_argument("--seed", type=int, default=0, help="of all that is random")
    add_overrides(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: a folder under runs/")
    parser.add_argument("--workers", type=int, help="local processes (default: one per core)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="use this Dask cluster instead")
    add_json(parser)


def refuse_bad_batch(options: Namespace) -> None:
    if options.seed < 0 or (options.workers is not None and options.workers < 1):
        raise InputError("--seed must be at least 0, and --workers at least 1")


def execute(options: Namespace) -> int:
    from torquelab.analysis.summary import aligned
    from torquelab.analysis.sweep.execution import Sweep, Workers
    from torquelab.analysis.sweep.journal import Journal
    from torquelab.analysis.sweep.outcome import Outcome, text_of
    from torquelab.analysis.sweep.plan import plan_sweep
    from torquelab.analysis.sweep.report import sweep_html
    from torquelab.scenario.document import Document

    refuse_bad_batch(options)
    plan = plan_sweep(options.vary, options.draw, options.samples, options.seed)
    document = Document.read(options.scenario).with_overrides(options.overrides)
    with prints_to_stderr():
        sweep = Sweep(document, plan.points)
        folder = options.out or Path("runs") / f"{document.path.stem}-sweep-{sweep.fingerprint[:8]}"
        about: dict[str, Any] = {"name": document.path.stem, "grid": plan.grid, "drawn": plan.drawn}
        about |= {"bounds": sweep.bounds, "runs": len(plan.points)}
        journal = Journal(folder, sweep.fingerprint, about)
        missing = {
            index: point for index, point in enumerate(plan.points) if index not in journal.rows
        }
        print(f"{len(plan.points)} runs in {folder}, {len(missing)} to do", file=sys.stderr)
        try:
            with (
                progress_bar(len(plan.points), "run", "sweep", len(journal.rows)) as advance,
                Workers(sweep, options.scheduler, options.workers, len(missing)) as workers,
            ):
                for row in workers.rows(missing):
                    journal.add(row)
                    advance()
        finally:
            rows = journal.close()
    outcome = Outcome(**about, rows=rows)
    if options.json:
        print_json(rows)
    else:
        if len(rows) <= _MOST_ROWS_PRINTED:
            cells = ([text_of(row[key]) for key in outcome.headings] for row in rows)
            print("\n".join(aligned([outcome.headings, *cells])))
        if best := outcome.best_text():
            print(best)
        print(f"Table: {(folder / 'sweep.csv').resolve()}")
    announce(folder, lambda: sweep_html(outcome), options.json)
    return 0

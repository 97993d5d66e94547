"""Write one HTML report of runs, bags or logs, overlaid, or of a sweep."""

import itertools
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from torquelab.cli.common import add_columns
from torquelab.errors import InputError, require

if TYPE_CHECKING:
    from torquelab.recording.folder import RunFiles
    from torquelab.recording.traces import Trace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="RUN|BAG|CSV|SWEEP")
    add_columns(parser)
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="default: a new report*.html in the first folder"
    )


def execute(options: Namespace) -> int:
    first: Path = options.paths[0]
    folder = first if first.is_dir() else first.parent
    names = (folder / ("report.html" if n == 1 else f"report-{n}.html") for n in itertools.count(1))
    file: Path = options.out or next(name for name in names if not name.exists())
    refuse_other_file(file)
    require("plotly", "a report")
    print(f"Report: {write_report(file, _html_of(options.paths, options.columns))}")
    return 0


def _html_of(paths: list[Path], columns: list[str]) -> str:
    from torquelab.analysis.sweep.journal import ROWS
    from torquelab.recording.traces import read_traces

    if not (sweeps := [path for path in paths if (path / ROWS).is_file()]):
        return _html([trace for path in paths for trace in read_traces(path, columns)])
    if len(paths) > 1:
        raise InputError(f"{sweeps[0]} is a sweep, which has a report of its own; give it alone")
    from torquelab.analysis.sweep.outcome import Outcome
    from torquelab.analysis.sweep.report import sweep_html

    return sweep_html(Outcome.read(sweeps[0]))


def refuse_other_file(file: Path) -> None:
    if file.exists() and file.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {file} exists and is not an HTML file")


def announce_report(folder: Path, runs: Sequence["RunFiles"], is_json: bool = False) -> None:
    """Write the report of runs that have just ended."""
    from torquelab.recording.traces import read_run

    announce(folder, lambda: _html([read_run(run.folder, run.thinner) for run in runs]), is_json)


def announce(folder: Path, html: Callable[[], str], is_json: bool) -> None:
    """Write a folder's report. Without Plotly, the other files are still worth having."""
    if find_spec("plotly"):
        text = f"Report: {write_report(folder / 'report.html', html())}"
    else:
        text = f"The files are in {folder}. For their report, pip install plotly."
    print(text, file=sys.stderr if is_json else sys.stdout)


def write_report(file: Path, html: str) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(html, encoding="utf-8")
    return file.resolve()


def _html(traces: Sequence["Trace"]) -> str:
    from torquelab.analysis.report.runs import report_html

    return report_html(traces)

"""Write one HTML report of runs or bags, overlaid."""

import itertools
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from torquelab.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="RUN|BAG")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="default: a new report*.html in the first folder"
    )


def execute(options: Namespace) -> int:
    first: Path = options.paths[0]
    folder = first if first.is_dir() else first.parent
    names = (folder / ("report.html" if n == 1 else f"report-{n}.html") for n in itertools.count(1))
    file: Path = options.out or next(name for name in names if not name.exists())
    if file.exists() and file.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {file} exists and is not an HTML file")
    print(f"Report: {write_report(options.paths, file)}")
    return 0


def announce_report(folder: Path, is_json: bool) -> None:
    """Write the report of a new run."""
    report = write_report([folder], folder / "report.html")
    print(f"Report: {report}", file=sys.stderr if is_json else sys.stdout)


def write_report(paths: Sequence[Path], file: Path) -> Path:
    from torquelab.analysis.report import report_html
    from torquelab.recording.traces import read_traces

    html = report_html([trace for path in paths for trace in read_traces(path)])
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(html, encoding="utf-8")
    return file.resolve()

"""The report of one run or bag, or of several overlaid."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from torquelab.analysis.report import page
from torquelab.analysis.report.charts import Charts
from torquelab.analysis.report.colors import color
from torquelab.analysis.report.differences import differing_settings, distinct_names
from torquelab.analysis.report.page import Cell, Mood, Page
from torquelab.analysis.report.plots import Plotter
from torquelab.analysis.summary import (
    COLUMNS,
    Summary,
    cells,
    has_failed,
    label,
    scope_text,
    travel_text,
)
from torquelab.analysis.symptoms import Symptom
from torquelab.recording.traces import Trace
from torquelab.robot.checks import Finding

Runs = dict[str, Trace]

_MOST_EVENT_LINES, _MOST_EVENTS, _LONGEST_TEXT = 60, 1000, 120
_MOST_SETTINGS_OPEN = 12
_HINT = (
    "Drag across a plot to zoom all of them in time, and double-click to go back. Click a name in "
    "a legend to hide its line, or double-click it to see it alone."
)


def report_html(traces: Sequence[Trace]) -> str:
    runs = dict(zip(distinct_names([trace.path for trace in traces]), traces, strict=True))
    title = dict.fromkeys(run.summary.get("scenario", name) for name, run in runs.items())
    report = Page(", ".join(title))
    if len(runs) == 1 and traces[0].summary:
        runs = {label(traces[0].summary): traces[0]}
    start, end = min(trace.span[0] for trace in traces), max(trace.span[1] for trace in traces)
    report.span = start, end if end > start else start + 1
    for name, run in runs.items():
        words, mood = _verdict(run)
        report.verdict(f"{name}: {'; '.join(words)}.", mood)
    _add_summaries(report, runs)
    for name, run in runs.items():
        if run.summary and any(
            event.get("reset") not in (None, False, "state") for event in run.events
        ):
            report.hint(f"{name} was reset, and its verdict covers the time since the last reset.")
    _add_differences(report, runs)
    charts = Charts(list(runs.values())).in_order()
    plotter = Plotter(report, runs, [chart for chart, _ in charts])
    has_events = any(run.events for run in runs.values())
    report.hint(_HINT + " Triangles mark events." * has_events)
    for name, interval in plotter.thinned.items():
        report.hint(
            f"{name} is thinned: its lines keep the lowest and highest value of every "
            f"{1000 * interval:.0f} ms, each at its own time."
        )
    for chart, is_open in charts:
        report.section(chart.title, *plotter.section(chart), is_open)
    if has_events:
        _add_events(report, runs)
    return report.html()


def _verdict(run: Trace) -> tuple[list[str], Mood]:
    summary = run.summary
    if not summary:
        return _bare_verdict(run)
    words = [summary["status"]]
    words += [summary["reason"]] * (summary["status"] in ("failed", "interrupted"))
    words += ["the robot fell"] * bool(summary["fell"])
    for key, what in (("unmet", "unmet expectation"), ("symptoms", "symptom")):
        if count := len(summary.get(key, ())):
            words.append(f"{count} {what}{'s' * (count > 1)}")
    words += ["no symptoms"] * (not summary["symptoms"]) + travel_text(summary)
    is_sound = summary["status"] == "finished" and not (summary["symptoms"] or summary["fell"])
    return words, "bad" if has_failed(summary) else "good" if is_sound else "doubtful"


def _bare_verdict(run: Trace) -> tuple[list[str], Mood]:
    """Say what is known of a recording that has no summary."""
    length = f"{run.span[1] - run.span[0]:g} s"
    words = [f"cut off after {length}" if run.is_cut_off else f"a bag of {length}"]
    gaps = {(start, end) for curve in run.columns.values() for start, end in curve.gaps}
    if gaps:
        start, end = max(gaps, key=lambda gap: gap[1] - gap[0])
        which = f"{len(gaps)} gaps, the longest" if len(gaps) > 1 else "a gap"
        words.append(f"{which} from {start:g} to {end:g} s")
    return [*words, "it has no summary"], "doubtful" if run.is_cut_off or gaps else "plain"


def _add_summaries(report: Page, runs: Runs) -> None:
    summaries = {name: run.summary for name, run in runs.items() if run.summary}

    def bullets(title: str, lines: Callable[[Summary], Iterable[object]]) -> None:
        owners: dict[str, list[str]] = {}
        for name, summary in summaries.items():
            for line in lines(summary):
                owners.setdefault(str(line), []).append(name)
        named = (f"{', '.join(names)}: {line}" for line, names in owners.items())
        report.bullets(title, list(named if len(runs) > 1 else owners))

    bullets("Unmet expectations", lambda summary: summary.get("unmet", ()))
    bullets("Symptoms", lambda summary: (Symptom(**each) for each in summary["symptoms"]))
    bullets("Expectations that held", lambda summary: summary.get("met", ()))
    bullets("Found before the run", lambda summary: (Finding(**f) for f in summary["findings"]))
    if summaries:
        report.table(["run", *COLUMNS], ([name, *_cells(s)] for name, s in summaries.items()))
    bullets("About the errors", scope_text)


def _cells(summary: Summary) -> list[Cell]:
    values = (summary[key] for key, _ in COLUMNS.values())
    pairs = zip(cells(summary), values, strict=True)
    return [(text, value) if isinstance(value, int | float) else text for text, value in pairs]


def _add_differences(report: Page, runs: Runs) -> None:
    folders = {n: run.path for n, run in runs.items() if (run.path / "scenario.yaml").is_file()}
    if len(folders) > 1 and (differing := differing_settings(list(folders.values()))):
        rows = ([key, *map(_shortened, values)] for key, values in differing.items())
        is_open = len(differing) <= _MOST_SETTINGS_OPEN
        report.table(["key", *folders], rows, "Settings that differ", is_open)


def _shortened(text: str) -> str:
    return text[:_LONGEST_TEXT] + "…" * (len(text) > _LONGEST_TEXT)


def _event_text(event: dict[str, Any]) -> str:
    parts = {key: value for key, value in event.items() if key != "at" and value is not None}
    return _shortened(json.dumps(parts, ensure_ascii=False)[1:-1].replace('"', ""))


def _add_events(report: Page, runs: Runs) -> None:
    """Of several runs, each has a row of marks in its own colour."""
    is_overlay, marks, rows = len(runs) > 1, report.events, list[list[Cell]]()
    has_lines = sum(len(run.events) for run in runs.values()) <= _MOST_EVENT_LINES
    for number, (name, run) in enumerate(runs.items()):
        shade, texts = color(number) if is_overlay else "#888", dict[float, list[str]]()
        for event in run.events:
            texts.setdefault(event["at"], []).append(text := _event_text(event))
            rows.append([text, *[name] * is_overlay, (f"{event['at']:.6g}", event["at"])])
        if texts:
            marks["data"].append(
                {"x": list(texts), "y": [marks["rows"]] * len(texts), "yaxis": "y2"}
                | {"text": ["<br>".join(map(page.label, own[:5])) for own in texts.values()]}
                | {
                    "mode": "markers",
                    "marker": {"color": shade, "symbol": "triangle-down", "size": 9},
                }
                | {"hovertemplate": "%{text}", "name": page.label(name), "showlegend": False}
            )
            marks["rows"] += 1
        line = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
        look = {"line": {"color": shade, "width": 1, "dash": "dot"}}
        marks["shapes"] += [line | look | {"x0": at, "x1": at} for at in texts] * has_lines
    title = "Events" + f", the first {_MOST_EVENTS} of {len(rows)}" * (len(rows) > _MOST_EVENTS)
    report.table(["event", *["run"] * is_overlay, "s"], rows[:_MOST_EVENTS], title)

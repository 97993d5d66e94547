"""The report of one run or bag, or of several overlaid."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from torquelab.analysis.report import page
from torquelab.analysis.report.charts import Chart, Charts
from torquelab.analysis.report.page import Page, Plot
from torquelab.analysis.summary import COLUMNS, Summary, cells, has_failed, label, travel_text
from torquelab.analysis.symptoms import Symptom
from torquelab.recording.thinning import MOST_VALUES, extremes
from torquelab.recording.traces import Trace
from torquelab.robot.checks import Finding

_MOST_EVENT_LINES, _MOST_EVENT_ROWS, _LONGEST_EVENT = 60, 1000, 120
_ALIGNED = {"l": 90, "r": 210, "t": 10}  # room for most names, so that the time axes line up
_HINT = (
    "Drag across a plot to zoom all of them in time, and double-click to go back. Click a name in "
    "a legend to hide its line, or double-click it to see it alone."
)


def report_html(traces: Sequence[Trace]) -> str:
    names = dict.fromkeys(trace.summary.get("scenario", trace.label) for trace in traces)
    labels = _distinct([label(t.summary) if t.summary else t.label for t in traces])
    traces = [replace(t, label=name) for t, name in zip(_fitted(traces), labels, strict=True)]
    report = Page(", ".join(names))
    _add_verdict(report, {trace.label: trace.summary for trace in traces if trace.summary})
    times = [trace.columns["time"] for trace in traces]
    start, end = min(each.min() for each in times), max(each.max() for each in times)
    report.span = float(start), float(end if end > start else start + 1)
    events = sorted({(e["at"], _event_text(e)) for trace in traces for e in trace.events})
    report.events = list(_event_marks(events))
    report.hint(_HINT + " Triangles mark events." * bool(events) + _thinning_text(traces))
    for chart, is_open in Charts(traces).in_order():
        report.section(chart.title, chart.caption, _Plotter(report, traces, chart).plots(), is_open)
    if events:
        rows = ([text, f"{time:.6g}"] for time, text in events[:_MOST_EVENT_ROWS])
        report.table(["event", "s"], rows, "Events")
    return report.html()


def _distinct(labels: list[str]) -> list[str]:
    counts = Counter(labels)
    return [f"{name} ({i + 1})" if counts[name] > 1 else name for i, name in enumerate(labels)]


def _fitted(traces: Sequence[Trace]) -> Iterator[Trace]:
    """Several runs share the room that one has."""
    total = sum(values.size for trace in traces for values in trace.columns.values())
    for trace in traces:
        rows = np.column_stack(list(trace.columns.values()))
        thinned = extremes(rows, 2 * math.ceil(total / MOST_VALUES - 0.01))
        yield replace(trace, columns=dict(zip(trace.columns, thinned.T, strict=True)))


def _thinning_text(traces: Sequence[Trace]) -> str:
    rows = [len(trace.columns["time"]) for trace in traces]
    if all(t.summary.get("steps", 0) < count for t, count in zip(traces, rows, strict=True)):
        return ""
    bucket = 2 * max(np.ptp(t.columns["time"]) / n for t, n in zip(traces, rows, strict=True))
    return f" The lines keep the lowest and highest value of every {1000 * bucket:.0f} ms."


def _add_verdict(report: Page, summaries: dict[str, Summary]) -> None:
    def of_each(lines: Any) -> list[str]:
        named = ((name, line) for name, summary in summaries.items() for line in lines(summary))
        return [f"{name}: {line}" if len(summaries) > 1 else str(line) for name, line in named]

    for name, summary in summaries.items():
        words = [summary["status"]]
        words += [summary["reason"]] * (summary["status"] in ("failed", "interrupted"))
        words += ["the robot fell"] * bool(summary["fell"])
        for key, what in (("unmet", "unmet expectation"), ("symptoms", "symptom")):
            if count := len(summary.get(key, ())):
                words.append(f"{count} {what}{'s' * (count > 1)}")
        words += ["no symptoms"] * (not summary["symptoms"]) + travel_text(summary)
        mood: Any = "bad" if has_failed(summary) else "doubtful" if summary["symptoms"] else "good"
        report.verdict(f"{name}: {'; '.join(words)}.", mood)
    report.bullets("Unmet expectations", of_each(lambda summary: summary.get("unmet", ())))
    report.bullets("Symptoms", of_each(lambda summary: (Symptom(**s) for s in summary["symptoms"])))
    findings = (str(Finding(**f)) for summary in summaries.values() for f in summary["findings"])
    report.bullets("Found before the run", list(dict.fromkeys(findings)))
    if summaries:
        report.table(["run", *COLUMNS], ([name, *cells(s)] for name, s in summaries.items()))


def _event_text(event: dict[str, Any]) -> str:
    parts = {key: value for key, value in event.items() if key != "at" and value is not None}
    text = json.dumps(parts, ensure_ascii=False)[1:-1].replace('"', "")
    return text[:_LONGEST_EVENT] + "…" * (len(text) > _LONGEST_EVENT)


def _event_marks(events: list[tuple[float, str]]) -> Iterator[dict[str, Any]]:
    shared = {"yaxis": "y2", "showlegend": False, "name": "event"}
    if 0 < len(events) <= _MOST_EVENT_LINES:
        yield shared | {
            "x": [x for time, _ in events for x in (time, time, None)],
            "y": [0, 1, None] * len(events),
            "mode": "lines",
            "line": {"color": "#888", "width": 1, "dash": "dot"},
            "hoverinfo": "skip",
        }
    if events:
        yield shared | {
            "x": [time for time, _ in events],
            "y": [0.98] * len(events),
            "text": [page.label(text) for _, text in events],
            "mode": "markers",
            "marker": {"color": "#555", "symbol": "triangle-down", "size": 8},
            "hovertemplate": "%{text}<extra></extra>",
        }


class _Plotter:
    """One run's lines share a plot. Of several runs, each line has a plot, with a colour a run."""

    def __init__(self, report: Page, traces: Sequence[Trace], chart: Chart) -> None:
        self._report, self._traces, self._chart = report, traces, chart

    def plots(self) -> list[Plot]:
        chart, traces = self._chart, self._traces
        if chart.kind == "path":
            return [
                self._path(*axes) for axes in ("xy", "xz", "yz") if {*axes} <= chart.lines.keys()
            ]
        if chart.kind == "gait":
            return [self._gait(run) for run in range(len(traces))]
        if len(traces) == 1:
            named = enumerate(chart.lines)
            return [
                self._over_time(
                    [x for i, name in named for x in self._lines(0, name, name, i)], margin=_ALIGNED
                )
            ]
        return [
            self._over_time(
                [x for i, trace in enumerate(traces) for x in self._lines(i, name, trace.label, i)],
                legend={"orientation": "h", "y": -0.25},
                **page.titled(name),
            )
            for name in chart.lines
        ]

    def _column(self, run: int, name: str) -> str:
        values = self._traces[run].columns[name]
        return self._report.column(f"{run} {name}", values, "<f8" if name == "time" else "<f4")

    def _lines(self, run: int, name: str, legend: str, number: int) -> Iterator[dict[str, Any]]:
        chart, columns = self._chart, self._traces[run].columns
        look, group = {"color": page.color(number), "width": 1.3}, {"legendgroup": str(number)}
        shared = {"x": self._column(run, "time"), "mode": "lines", **group}
        if (column := chart.lines[name]) in columns:
            yield shared | {
                "y": self._column(run, column),
                "name": page.label(legend),
                "line": look,
            }
        if (column := chart.dashed.get(name, "")) in columns:
            yield shared | {
                "y": self._column(run, column),
                "name": page.label(column),
                "line": look | {"dash": "dash", "width": 1},
                "showlegend": False,
            }
        if limit := chart.limits.get(name):
            yield group | {
                "x": [*self._report.span, None, *self._report.span],
                "y": [limit, limit, None, -limit, -limit],
                "mode": "lines",
                "line": look | {"dash": "dot", "width": 1},
                "showlegend": False,
                "hoverinfo": "skip",
            }

    def _over_time(self, data: list[dict[str, Any]], **layout: Any) -> Plot:
        scale = "log" if self._chart.kind == "log" else "linear"
        shared = {
            "xaxis": page.titled("time, s") | {"hoverformat": ".3f", "spikethickness": -1},
            "yaxis": page.titled(self._chart.unit) | {"type": scale, "hoverformat": ".5~g"},
            "yaxis2": {"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True},
            "hovermode": "x unified" if len(data) <= 14 else "closest",
            "hoverdistance": 5,
            "showlegend": True,
        }
        return {"data": data, "layout": shared | layout, "isOverTime": True}

    def _gait(self, run: int) -> Plot:
        trace, data = self._traces[run], []
        for row, (name, column) in enumerate(self._chart.lines.items()):
            is_down = trace.columns.get(column, 0 * trace.columns["time"]) > 0
            bars = self._report.column(f"{run} gait {row}", np.where(is_down, row, np.nan))
            look = {"color": page.color(row), "width": 16}
            data.append({"x": self._column(run, "time"), "y": bars, "mode": "lines", "line": look})
            data[-1] |= {"name": page.label(name), "hovertemplate": "down"}
        names = [page.label(name) for name in self._chart.lines]
        rows = {"tickvals": [*range(len(names))], "ticktext": names, "zeroline": False}
        rows["autorangeoptions"] = {"include": [-0.7, len(names) - 0.3]}
        title = page.titled(trace.label if len(self._traces) > 1 else "")
        return self._over_time(
            data,
            yaxis=rows,
            showlegend=False,
            margin=_ALIGNED if len(self._traces) == 1 else {},
            **title,
        )

    def _path(self, across: str, up: str) -> Plot:
        x, y = self._chart.lines[across], self._chart.lines[up]
        data = [
            {"x": self._column(run, x), "y": self._column(run, y), "mode": "lines"}
            | {"name": page.label(trace.label), "line": {"color": page.color(run), "width": 1.3}}
            for run, trace in enumerate(self._traces)
            if x in trace.columns
        ]
        axes = page.titled(f"{across}, m"), page.titled(f"{up}, m") | {"scaleanchor": "x"}
        return {"data": data, "layout": {"xaxis": axes[0], "yaxis": axes[1], "showlegend": False}}

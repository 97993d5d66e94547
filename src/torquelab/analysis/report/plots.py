"""A chart as Plotly's plots, of one run or of several overlaid."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from torquelab.analysis.report import page
from torquelab.analysis.report.charts import Chart
from torquelab.analysis.report.colors import color
from torquelab.analysis.report.page import Page, Plot
from torquelab.recording.curves import Curve
from torquelab.recording.traces import Trace

_MOST_BYTES = 7_000_000  # of numbers; as text and with Plotly, that is under 15 MB
_MOST_READ_AT_ONCE = 14  # lines
_NEAR_LIMIT = 0.8
_IMPACT = 3  # times the range of all but a fiftieth of the values at either end


class Plotter:
    """One run's lines share a plot. Of several runs, each line has a plot, with a colour a run.

    Attributes:
        thinned: for each run whose lines leave rows out, the s in which they keep two points.
    """

    def __init__(self, report: Page, runs: Mapping[str, Trace], charts: Sequence[Chart]) -> None:
        self._report, self._runs = report, runs
        shown = {
            c for chart in charts for own in (chart.lines, *chart.dashed) for c in own.values()
        }
        curves = [c for run in runs.values() for name, c in run.columns.items() if name in shown]
        size = sum(len(curve.times) * (8 if curve.is_thinned else 4) for curve in curves)
        points = sum(len(curve.times) for curve in curves)
        self._bucket = 2 if size <= _MOST_BYTES else math.ceil(16 * points / _MOST_BYTES)
        self.thinned = {
            name: 2 * float(np.ptp(run.span)) / len(clock.times)
            for name, run in runs.items()
            if (clock := run.columns["time"].thinned(self._bucket)).is_thinned
        }

    def section(self, chart: Chart) -> tuple[str, list[Plot]]:
        """Return its caption and its plots."""
        if chart.kind == "path":
            planes = (axes for axes in ("xy", "xz", "yz") if {*axes} <= chart.lines.keys())
            return chart.caption, [self._path(chart, *axes) for axes in planes]
        if chart.kind == "gait":
            runs = (name for name, run in self._runs.items() if run.stances)
            return chart.caption, [self._gait(chart, name) for name in runs]
        is_overlay = len(self._runs) > 1
        groups = [[name] for name in chart.lines] if is_overlay else [list(chart.lines)]
        plots = [plot for names in groups for plot in self._of_lines(chart, names)]
        caption = chart.caption
        if any(line.get("hoverinfo") == "skip" for plot in plots for line in plot["data"]):
            caption += " A limit that a joint comes near is dotted."
        return caption + " A close-up leaves out the peaks." * (len(plots) > len(groups)), plots

    def _of_lines(self, chart: Chart, names: list[str]) -> Iterator[Plot]:
        is_overlay, data = len(self._runs) > 1, list[dict[str, Any]]()
        for run_number, (run_name, run) in enumerate(self._runs.items()):
            for number, name in enumerate(names):
                look = (run_name, run_number) if is_overlay else (name, number)
                data += self._lines(chart, run, name, *look)
        title = page.titled(names[0]) if is_overlay else {}
        y = page.titled(chart.unit) | {"hoverformat": ".5~g"}
        y["type"] = "log" if chart.kind == "log" else "linear"
        if chart.kind == "force" and (close := self._close_up(chart, names)):
            named = page.titled(f"{names[0]}, close up" if is_overlay else "close up")
            yield over_time(data, yaxis=y | {"range": close}, **named)
        yield over_time(data, yaxis=y, **title)

    def _lines(
        self, chart: Chart, run: Trace, name: str, legend: str, number: int
    ) -> Iterator[dict[str, Any]]:
        look = {"color": color(number), "width": 1.3}
        shared = {"mode": "lines", "legendgroup": str(number)}
        if curve := run.columns.get(chart.lines[name]):
            yield shared | self._points(curve) | {"name": page.label(legend), "line": look}
        shared["showlegend"] = False  # type: ignore[assignment]
        for column in (own[name] for own in chart.dashed if own.get(name) in run.columns):
            named = f"{legend}: {column}" if len(self._runs) > 1 else column
            dashed = {"name": page.label(named), "line": look | {"dash": "dash", "width": 1}}
            yield shared | self._points(run.columns[column]) | dashed
        limit = run.summary.get("effort_limits", {}).get(name)
        for side in (limit, -limit) if chart.kind == "effort" and limit and curve else ():
            if curve and np.fmax.reduce(curve.values / side) > _NEAR_LIMIT:
                dotted = {"line": look | {"dash": "dot", "width": 1}, "hoverinfo": "skip"}
                yield shared | dotted | {"x": run.span, "y": [side, side]}

    def _points(self, curve: Curve) -> dict[str, Any]:
        times, values = curve.thinned(self._bucket).broken()
        points: dict[str, Any] = {"x": self._report.times(times), "y": self._report.values(values)}
        is_known = np.pad(np.isfinite(values), 1)
        if (is_known[1:-1] & ~is_known[:-2] & ~is_known[2:]).any():  # a line would hide that one
            points |= {"mode": "lines+markers", "marker": {"size": 3}}
        return points

    def _close_up(self, chart: Chart, names: list[str]) -> list[float] | None:
        """Return a range for the steady forces, if an impact would flatten them."""
        columns = [
            own[name] for own in (chart.lines, *chart.dashed) for name in names if name in own
        ]
        curves = (run.columns.get(column) for run in self._runs.values() for column in columns)
        finite = (curve.values[np.isfinite(curve.values)] for curve in curves if curve)
        ends = np.array([np.percentile(each, [0, 2, 98, 100]) for each in finite if len(each)])
        low, high = ends[:, 1].min(initial=0), ends[:, 2].max(initial=0)
        margin = (high - low) / 4
        return [low - margin, high + margin] if 0 < _IMPACT * (high - low) < np.ptp(ends) else None

    def _gait(self, chart: Chart, run: str) -> Plot:
        stances, data = self._runs[run].stances, []
        for row, (name, column) in enumerate(chart.lines.items()):
            ends = np.reshape(stances[column].ends if column in stances else [], (-1, 2))
            bars = {"x": self._report.times(ends[:, [0, 1, 1]].ravel()), "name": page.label(name)}
            bars["y"] = self._report.values(np.tile([row, row, np.nan], len(ends)))
            # Plotly would drop a bar that is shorter than a pixel or so.
            look = {"color": color(row), "width": 16, "simplify": False}
            data.append(bars | {"mode": "lines", "line": look, "hovertemplate": "down at %{x} s"})
        rows = {"tickvals": [*range(len(data))], "range": [-0.7, len(data) - 0.3]}
        rows |= {"ticktext": [line["name"] for line in data], "zeroline": False}  # type: ignore[dict-item]
        title = page.titled(run) if len(self._runs) > 1 else {}
        return over_time(data, yaxis=rows, showlegend=False, hovermode="closest", **title)

    def _path(self, chart: Chart, across: str, up: str) -> Plot:
        data = []
        for number, (name, run) in enumerate(self._runs.items()):
            if chart.lines[across] in run.places:
                x, y = (
                    self._report.values(
                        np.array(run.places[chart.lines[axis]])[:: self._bucket // 2]
                    )
                    for axis in (across, up)
                )
                look = {"color": color(number), "width": 1.3}
                data.append(
                    {"x": x, "y": y, "mode": "lines", "name": page.label(name), "line": look}
                )
        axes = page.titled(f"{across}, m"), page.titled(f"{up}, m") | {"scaleanchor": "x"}
        layout = {"xaxis": axes[0], "yaxis": axes[1], "showlegend": len(self._runs) > 1}
        return {"data": data, "layout": layout | {"hoverdistance": -1}}


def over_time(data: list[dict[str, Any]], **layout: Any) -> Plot:
    shared = {
        "xaxis": page.titled("time, s") | {"hoverformat": ".3f", "spikethickness": -1},
        "hovermode": "x unified" if len(data) <= _MOST_READ_AT_ONCE else "closest",
        "hoverdistance": -1,
        "showlegend": True,
    }
    return {"data": data, "layout": shared | layout, "isOverTime": True}

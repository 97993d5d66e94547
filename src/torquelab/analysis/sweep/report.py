"""A sweep's HTML report: heat maps, curves and the table."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median
from typing import Any

from torquelab.analysis.linear_loop import SLOWEST_GROWTH
from torquelab.analysis.report import page
from torquelab.analysis.report.page import Page, Plot
from torquelab.analysis.sweep.journal import Row
from torquelab.analysis.sweep.plan import Plan

_MEASURES = ("rms_error", "final_error", "distance", "peak_effort")  # the first two that it has
_SUCCESS, _GROWTH = "share that succeeded", "predicted_growth_rate"
_SMALLEST_SHOWN = 1e-9  # on a logarithmic scale
_MOST_TABLE_ROWS, _MOST_POINTS = 2000, 5000


def table_cells(rows: Sequence[Row]) -> tuple[list[str], list[list[str]]]:
    headings = [key for key in rows[0] if key not in ("run", "steps", "state_hash", _GROWTH)]
    return headings, [[_text(row.get(key)) for key in headings] for row in rows]


def sweep_html(name: str, plan: Plan, rows: Sequence[Row]) -> str:
    report, successes = Page(f"Sweep of {name}"), sum(map(_has_succeeded, rows))
    endings = Counter(row["status"] for row in rows if row["status"] != "finished")
    endings["fell"] = sum(bool(row["fell"]) for row in rows)
    goal = "met the scenario's expectations" if "passed" in rows[0] else "settled with no fall"
    words = [
        f"{successes} of {len(rows)} runs {goal}",
        *(f"{n} {e}" for e, n in endings.items() if n),
    ]
    mood: Any = "good" if successes == len(rows) else "doubtful" if successes else "bad"
    report.verdict(f"{'; '.join(words)}.", mood)
    measures = [key for key in _MEASURES if any(row.get(key) is not None for row in rows)][:2]
    grid = {key: values for key, values in plan.grid.items() if len(values) > 1}
    medians = "A figure is the median over the other keys, of the runs that finished."
    for x, y in itertools.combinations(grid, 2):
        caption = (
            f"{medians} Grey has none. A red line is where check predicts that stability ends."
        )
        cells = [_split(line, x, grid[x]) for line in _split(rows, y, grid[y])]
        maps = [_map(cells, grid, x, y, measure) for measure in (_SUCCESS, *measures[:1])]
        report.section(f"{y} against {x}", caption, maps)
    for x in grid:
        curves = [_curves(rows, grid, x, measure) for measure in (_SUCCESS, *measures)]
        report.section(x, medians, curves, is_open=len(grid) == 1)
    for x in plan.drawn:
        plots = [_scatter(rows[:_MOST_POINTS], x, measure) for measure in measures]
        report.section(x, "A point for each run.", plots)
    report.table(*table_cells(rows[:_MOST_TABLE_ROWS]), "Runs")
    return report.html()


def _text(value: Any) -> str:
    return "-" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def _has_succeeded(row: Row) -> bool:
    """A law that follows no reference has nothing to settle at."""
    has_settled = row["settling_time"] is not None or row["final_error"] is None
    return bool(row.get("passed", row["status"] == "finished" and has_settled and not row["fell"]))


def _value(rows: Sequence[Row], measure: str) -> float | None:
    if measure == _SUCCESS:
        return fmean(map(_has_succeeded, rows)) if rows else None
    if measure != _GROWTH:
        rows = [row for row in rows if row["status"] == "finished"]
    values = [row[measure] for row in rows if row.get(measure) is not None]
    return median(values) if values else None


def _split(rows: Sequence[Row], key: str, values: Sequence[Any]) -> list[list[Row]]:
    return [[row for row in rows if row[key] == value] for value in values]


def _labels(values: Sequence[Any]) -> list[str]:
    """Each is a category on its axis, so no two may be the same."""
    short = [page.label(f"{value:.3g}" if isinstance(value, float) else value) for value in values]
    return short if len(set(short)) == len(short) else [page.label(repr(v)) for v in values]


def _axis(measure: str) -> dict[str, Any]:
    scale = {"range": [-0.05, 1.05]} if measure == _SUCCESS else {}
    return page.titled(measure) | scale | {"type": "log" if "error" in measure else "linear"}


def _map(cells: list[list[list[Row]]], grid: dict[str, Any], x: str, y: str, measure: str) -> Plot:
    values, growth = (
        [[_value(cell, m) for cell in line] for line in cells] for m in (measure, _GROWTH)
    )
    axes = {"x": _labels(grid[x]), "y": _labels(grid[y])}
    colors = {"type": "heatmap", "z": values, "colorscale": "Viridis", "hoverongaps": False, **axes}
    colors |= {
        "customdata": values,
        "hovertemplate": "%{x}, %{y}: %{customdata:.4~g}<extra></extra>",
    }
    if measure == _SUCCESS:
        colors |= {"zmin": 0, "zmax": 1}
    elif "error" in measure:
        logs = [[v and math.log10(max(v, _SMALLEST_SHOWN)) for v in line] for line in values]
        colors |= {"z": logs, "reversescale": True, "colorbar": page.titled("log₁₀")}
    data = [colors]
    rates = [rate for line in growth for rate in line if rate is not None]
    if rates and min(rates) < SLOWEST_GROWTH < max(rates):
        level = {"type": "constraint", "operation": "=", "value": SLOWEST_GROWTH}
        line = {"color": "#e00000", "width": 2}
        data.append({"type": "contour", "z": growth, "contours": level, "line": line, **axes})
        data[-1] |= {"hoverinfo": "skip", "showlegend": False}
    plain = {"type": "category", "showgrid": False}
    layout = {
        "xaxis": page.titled(x) | plain,
        "yaxis": page.titled(y) | plain,
        **page.titled(measure),
    }
    return {"data": data, "layout": layout | {"plot_bgcolor": "#ccc"}}


def _curves(rows: Sequence[Row], grid: dict[str, Any], x: str, measure: str) -> Plot:
    groups = {"": rows}
    for key in [key for key in grid if key != x and len(grid[key]) <= len(page.COLORS)][:1]:
        groups = dict(zip(_labels(grid[key]), _split(rows, key, grid[key]), strict=True))
    data = [
        {"x": _labels(grid[x]), "y": [_value(cell, measure) for cell in _split(own, x, grid[x])]}
        | {"name": name, "mode": "lines+markers", "line": {"color": page.color(index)}}
        for index, (name, own) in enumerate(groups.items())
    ]
    layout = {"xaxis": page.titled(x) | {"type": "category"}, "yaxis": _axis(measure)}
    if len(groups) > 1:
        layout["legend"] = page.titled(key.rpartition(".")[2])
    return {"data": data, "layout": layout}


def _scatter(rows: Sequence[Row], x: str, measure: str) -> Plot:
    data = []
    for has_succeeded, name, color in ((True, "succeeded", 0), (False, "did not", 3)):
        own = [row for row in rows if _has_succeeded(row) == has_succeeded]
        data.append(
            {"x": [row[x] for row in own], "y": [row.get(measure) for row in own], "name": name}
            | {"text": [f"run {row['run']}" for row in own], "mode": "markers"}
            | {"marker": {"color": page.color(color)}}
        )
    return {
        "data": data,
        "layout": {"xaxis": page.titled(x), "yaxis": _axis(measure), "showlegend": True},
    }

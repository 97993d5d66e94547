"""A sweep's HTML report: heat maps, curves and the table."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from torquelab.analysis import page
from torquelab.analysis.linear_loop import SLOWEST_GROWTH
from torquelab.analysis.sweep.journal import Row
from torquelab.analysis.sweep.plan import Plan
from torquelab.signals import Array

_MEASURES = ("final_error", "rms_error", "peak_effort")
_SUCCESS = "fraction settled"
_SMALLEST_SHOWN = 1e-9  # on a logarithmic scale
_MOST_TABLE_ROWS = 2000
_MOST_TICKS = 10


def table_cells(rows: Sequence[Row]) -> tuple[list[str], list[list[str]]]:
    headings = [
        key for key in rows[0] if key not in ("run", "steps", "state_hash", "predicted_growth_rate")
    ]
    return headings, [[_text(row[key]) for key in headings] for row in rows]


def sweep_html(name: str, plan: Plan, rows: Sequence[Row]) -> str:
    title = f"Sweep of {name}: {len(rows)} runs"
    return page.page(
        title,
        [
            *_sections(plan, rows),
            "<h2>Runs</h2>",
            page.table(*table_cells(rows[:_MOST_TABLE_ROWS])),
        ],
    )


def _text(value: Any) -> str:
    return "-" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def _sections(plan: Plan, rows: Sequence[Row]) -> Iterator[str]:
    grid = {key: values for key, values in plan.grid.items() if len(values) > 1}
    medians = "Each value is the median over the other keys, of the runs that finished."
    for x, y in itertools.combinations(grid, 2):
        caption = (
            f"{medians} Grey diverged. A red line is where check predicts that stability ends."
        )
        yield page.section(
            f"{y} against {x}", caption, partial(_draw_maps, rows, (x, grid[x]), (y, grid[y]))
        )
    for x in grid:
        others = [key for key in grid if key != x and len(grid[key]) <= len(page.COLORS)]
        series = [(key, value) for key in others[:1] for value in grid[key]]
        yield page.section(x, medians, partial(_draw_curves, rows, x, grid[x], series))
    for x in plan.drawn:
        yield page.section(
            x, "A point for each run; red did not finish.", partial(_draw_scatter, rows, x)
        )


def _value(rows: Sequence[Row], measure: str) -> float:
    if measure == _SUCCESS:
        settled = [
            r["status"] == "finished" and r["settling_time"] is not None and not r["fell"]
            for r in rows
        ]
        return float(np.mean(settled)) if rows else np.nan
    if measure == "predicted_growth_rate":
        values = [row[measure] for row in rows if row[measure] is not None]
    else:
        values = [
            max(row[measure], _SMALLEST_SHOWN)
            for row in rows
            if row["status"] == "finished" and row[measure] is not None
        ]
    return float(np.median(values)) if values else np.nan


def _split(rows: Sequence[Row], key: str, values: Sequence[Any]) -> list[list[Row]]:
    return [[row for row in rows if row[key] == value] for value in values]


def _label(axis: Any, key: str, values: Sequence[Any]) -> None:
    stride = -(-len(values) // _MOST_TICKS)
    labels = [f"{value:.3g}" if isinstance(value, float) else str(value) for value in values]
    axis.set_ticks(range(len(values))[::stride], labels[::stride])
    axis.set_label_text(key)


def _draw_maps(
    rows: Sequence[Row], x: tuple[str, list[Any]], y: tuple[str, list[Any]], figure: Figure
) -> None:
    cells = [_split(line, *x) for line in _split(rows, *y)]

    def values(measure: str) -> Array:
        return np.array([[_value(cell, measure) for cell in line] for line in cells])

    measures, growth = (_SUCCESS, "rms_error"), values("predicted_growth_rate")
    for measure, axes in zip(measures, page.grid(figure, measures, 4.2), strict=True):
        shown = values(measure)
        is_log = measure != _SUCCESS and np.isfinite(shown).any()
        scale = {"norm": LogNorm(), "cmap": "viridis_r"} if is_log else {"vmin": 0, "vmax": 1}
        bar = figure.colorbar(axes.imshow(shown, origin="lower", aspect="auto", **scale))
        page.plain_log(bar.ax.yaxis)
        axes.set_facecolor("#ccc")
        axes.grid(False)
        if (growth < SLOWEST_GROWTH).any() and (growth > SLOWEST_GROWTH).any():
            axes.contour(growth, levels=[SLOWEST_GROWTH], colors="#e00000", linewidths=2)
        _label(axes.xaxis, *x)
        _label(axes.yaxis, *y)


def _draw_curves(
    rows: Sequence[Row], key: str, values: list[Any], series: list[tuple[str, Any]], figure: Figure
) -> None:
    groups = {f"{k} = {_text(v)}": [row for row in rows if row[k] == v] for k, v in series} or {
        "": list(rows)
    }
    measures = (_SUCCESS, *_MEASURES[:2])
    for measure, axes in zip(measures, page.grid(figure, measures, 3.2), strict=True):
        for index, (label, group) in enumerate(groups.items()):
            curve = [_value(cell, measure) for cell in _split(group, key, values)]
            axes.plot(curve, marker="o", markersize=3, color=page.color(index), label=label)
        _label(axes.xaxis, key, values)
        axes.tick_params(axis="x", labelrotation=30)
        if measure == _SUCCESS:
            axes.set_ylim(-0.05, 1.05)
        elif any(row["status"] == "finished" and row[measure] for row in rows):
            axes.set_yscale("log")
            page.plain_log(axes.yaxis)
    if series:
        figure.axes[-1].legend(fontsize=7, loc="upper left", bbox_to_anchor=(1, 1))


def _draw_scatter(rows: Sequence[Row], key: str, figure: Figure) -> None:
    colors = [page.color(0 if row["status"] == "finished" else 3) for row in rows]
    for measure, axes in zip(_MEASURES, page.grid(figure, _MEASURES, 3.2), strict=True):
        heights = [max(row[measure] or 0, _SMALLEST_SHOWN) for row in rows]
        axes.scatter(
            [row[key] for row in rows], heights, s=10, c=colors, rasterized=len(rows) > 2000
        )
        axes.set(xlabel=key, yscale="log")
        page.plain_log(axes.yaxis)

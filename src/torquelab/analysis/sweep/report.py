"""A sweep's HTML report: heat maps, curves and the table."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from torquelab.analysis.linear_loop import SLOWEST_GROWTH
from torquelab.analysis.report import page
from torquelab.analysis.report.colors import color
from torquelab.analysis.report.page import Cell, Mood, Page, Plot
from torquelab.analysis.sweep.journal import Row
from torquelab.analysis.sweep.outcome import (
    GROWTH,
    SUCCESS,
    Outcome,
    has_succeeded,
    text_of,
    value_of,
)

_MOST_TABLE_ROWS, _MOST_POINTS, _MOST_CURVES = 2000, 5000, 12
_WIDE_RANGE = 30  # the ratio from which a scale is logarithmic
_MEDIANS = "A figure is the median over the other keys, of the runs that finished."
_MAPS = "Yellow is best, and grey has none. A red line is where check predicts that stability ends."


def sweep_html(outcome: Outcome) -> str:
    report, rows, measures = Page(f"Sweep of {outcome.name}"), outcome.rows, outcome.measures
    _add_verdict(report, outcome)
    grid = {key: values for key, values in outcome.grid.items() if len(values) > 1}
    for x, y in itertools.combinations(grid, 2):
        maps = [_map(outcome, x, y, measure) for measure in (SUCCESS, *measures)]
        report.section(f"{y} against {x}", f"{_MEDIANS} {_MAPS}", maps)
    bounds = " The scenario's bounds are dotted." * any(key in outcome.bounds for key in measures)
    for x in grid:
        curves = [_curves(outcome, grid, x, measure) for measure in (SUCCESS, *measures)]
        report.section(x, _MEDIANS + bounds, curves, is_open=len(grid) == 1)
    first = f" of the first {_MOST_POINTS}" * (len(rows) > _MOST_POINTS)
    for x in outcome.drawn:
        plots = [_scatter(outcome, x, measure) for measure in measures]
        report.section(x, f"A point for each run{first}.{bounds}", plots)
    _add_table(report, outcome)
    return report.html()


def _add_verdict(report: Page, outcome: Outcome) -> None:
    rows = outcome.rows
    successes = sum(map(has_succeeded, rows))
    endings = Counter(row["status"] for row in rows if row["status"] != "finished")
    endings["fell"] = sum(bool(row["fell"]) for row in rows)
    goal = "met the scenario's expectations" if "passed" in rows[0] else "settled with no fall"
    words = [f"{successes} of {len(rows)} runs {goal}"]
    words += [f"{count} {ending}" for ending, count in endings.items() if count]
    words += [f"{outcome.missing} have not been run"] * bool(outcome.missing)
    is_whole = successes == len(rows) + outcome.missing
    mood: Mood = "good" if is_whole else "doubtful" if successes else "bad"
    report.verdict(f"{'; '.join(words)}.", mood)
    if best := outcome.best_text():
        report.verdict(best, "plain")


def _add_table(report: Page, outcome: Outcome) -> None:
    def cell(row: Row, key: str) -> Cell:
        value = row.get(key)
        text = text_of(value, 6 if key in outcome.grid else 3)
        return (text, value) if type(value) in (int, float) else text  # type: ignore[return-value]

    headings = ["run", *outcome.headings]
    ranked = sorted(outcome.rows, key=lambda row: outcome.rank([row]))
    cut = f" {_MOST_TABLE_ROWS}" * (len(ranked) > _MOST_TABLE_ROWS)
    cells = ([cell(row, key) for key in headings] for row in ranked[:_MOST_TABLE_ROWS])
    report.table(headings, cells, f"Runs, the best{cut} first", is_open=True)
    report.hint("Click a heading to sort by it. sweep.csv has every figure and signal, unrounded.")


def _split(rows: Sequence[Row], key: str, values: Sequence[Any]) -> list[list[Row]]:
    return [[row for row in rows if row[key] == value] for value in values]


def _labels(values: Sequence[Any]) -> list[str]:
    """Each is a category on its axis, so no two may be the same."""
    short = [page.label(text_of(value, 3)) for value in values]
    return short if len(set(short)) == len(short) else [page.label(repr(v)) for v in values]


def _is_wide(values: Sequence[float | None]) -> bool:
    known = [value for value in values if value]
    return bool(known) and 0 < _WIDE_RANGE * min(known) < max(known)


def _map(outcome: Outcome, x: str, y: str, measure: str) -> Plot:
    grid = outcome.grid
    cells = [_split(line, x, grid[x]) for line in _split(outcome.rows, y, grid[y])]
    values, growth = ([[value_of(c, m) for c in line] for line in cells] for m in (measure, GROWTH))
    axes = {"x": _labels(grid[x]), "y": _labels(grid[y])}
    texts = [[text_of(value, 4) for value in line] for line in values]
    colors = {"type": "heatmap", "colorscale": "Viridis", "text": texts, **axes}
    colors["hovertemplate"] = "%{x}, %{y}: %{text}<extra></extra>"
    data = [colors | _scale(outcome, measure, values)]
    rates = [rate for line in growth for rate in line if rate is not None]
    if rates and min(rates) < SLOWEST_GROWTH < max(rates):
        # By the rates themselves, it would run through the middle of a cell that is barely stable.
        sides = [[None if r is None else int(r > SLOWEST_GROWTH) for r in line] for line in growth]
        level = {"type": "constraint", "operation": "=", "value": 0.5}
        line = {"color": "#e00000", "width": 2}
        data.append({"type": "contour", "z": sides, "contours": level, "line": line, **axes})
        data[-1] |= {"hoverinfo": "skip", "showlegend": False}
    plain = {"type": "category", "showgrid": False}
    layout = {"xaxis": page.titled(x) | plain, "yaxis": page.titled(y) | plain}
    return {"data": data, "layout": layout | page.titled(measure)}


def _scale(outcome: Outcome, measure: str, values: list[list[float | None]]) -> dict[str, Any]:
    """Colour by merit, so that the best is yellow on every map, and label the bar with values."""
    known = sorted({value for line in values for value in line if value is not None})
    known = [0, 0.5, 1] if measure == SUCCESS else known or [0]
    goal, is_wide = outcome.goal(measure), _is_wide(known)
    least = min((value for value in known if value > 0), default=1) / 10  # stands for zero

    def merit(value: float) -> float:
        is_log = is_wide and None in (goal.min, goal.max)
        return -goal.cost(math.log10(max(value, least)) if is_log else value)

    worst, best = min(map(merit, known)), max(map(merit, known))
    steps = (worst + share * (best - worst) for share in (0, 0.5, 1))
    ticks = sorted({min(known, key=lambda value: abs(merit(value) - step)) for step in steps})
    bar = {"tickvals": [*map(merit, ticks)], "ticktext": [text_of(tick, 3) for tick in ticks]}
    merits = [[None if value is None else merit(value) for value in line] for line in values]
    low = worst if worst < best else best - 1
    return {"z": merits, "zmin": low, "zmax": best, "colorbar": bar | {"thickness": 12}}


def _plot(outcome: Outcome, data: list[dict[str, Any]], x: dict[str, Any], measure: str) -> Plot:
    values = [value for line in data for value in line["y"]]
    is_log = _is_wide(values) and 0 not in values
    y = {"type": "log" if is_log else "linear", "hoverformat": ".4~g"}
    if measure == SUCCESS:
        y = {"range": [-0.05, 1.05], "hoverformat": ".3~g"}  # type: ignore[dict-item]
    dotted = {"type": "line", "xref": "paper", "x0": 0, "x1": 1}
    dotted["line"] = {"color": "#888", "width": 1, "dash": "dot"}
    ends = [end for end in outcome.bounds.get(measure, {}).values() if end is not None]
    shapes = [dotted | {"y0": end, "y1": end} for end in ends if end > 0 or not is_log]
    layout = {"xaxis": x, "yaxis": y, "shapes": shapes, "showlegend": len(data) > 1}
    return {"data": data, "layout": layout | {"hoverdistance": -1} | page.titled(measure)}


def _curves(outcome: Outcome, grid: dict[str, Any], x: str, measure: str) -> Plot:
    groups = {"": outcome.rows}
    for key in [key for key in grid if key != x and len(grid[key]) <= _MOST_CURVES][:1]:
        names = (f"{page.label(key.rpartition('.')[2])} {name}" for name in _labels(grid[key]))
        groups = dict(zip(names, _split(outcome.rows, key, grid[key]), strict=True))
    data = [
        {"x": _labels(grid[x]), "y": [value_of(cell, measure) for cell in _split(own, x, grid[x])]}
        | {"name": name, "mode": "lines+markers", "line": {"color": color(index)}}
        for index, (name, own) in enumerate(groups.items())
    ]
    return _plot(outcome, data, page.titled(x) | {"type": "category"}, measure)


def _scatter(outcome: Outcome, x: str, measure: str) -> Plot:
    data = []
    for did, name, number in ((True, "succeeded", 0), (False, "did not", 3)):
        own = [row for row in outcome.rows[:_MOST_POINTS] if has_succeeded(row) == did]
        data.append(
            {"x": [row[x] for row in own], "y": [row.get(measure) for row in own], "name": name}
            | {"text": [f"run {row['run']}" for row in own], "mode": "markers"}
            | {"marker": {"color": color(number)}}
        )
    return _plot(outcome, data, page.titled(x), measure)

"""The HTML report of one run or bag, or of several overlaid."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from torquelab.analysis import page
from torquelab.analysis.summary import COLUMNS, cells, label, remarks
from torquelab.recording.traces import Trace
from torquelab.robot.checks import Finding

_MOST_JOINTS = 32
_MOST_CONTACTS = 8
_LIMIT_COLOR = "#b00020"


def report_html(traces: Sequence[Trace]) -> str:
    labels = _distinct([label(t.summary) if t.summary else t.label for t in traces])
    scored = [
        (name, trace.summary) for name, trace in zip(labels, traces, strict=True) if trace.summary
    ]
    findings = {str(Finding(**f)): None for _, summary in scored for f in summary["findings"]}
    parts = [
        page.table(["run", *COLUMNS], ([name, *cells(s)] for name, s in scored)) if scored else "",
        page.bullets("Symptoms", [f"{name}: {line}" for name, s in scored for line in remarks(s)]),
        page.bullets("Found before the run", list(findings)),
        page.legend(labels),
        *_sections(traces),
    ]
    names = dict.fromkeys(trace.summary.get("scenario", trace.label) for trace in traces)
    return page.page(", ".join(names), parts)


def _distinct(labels: list[str]) -> list[str]:
    counts = Counter(labels)
    return [
        f"{name} ({index + 1})" if counts[name] > 1 else name for index, name in enumerate(labels)
    ]


def _sections(traces: Sequence[Trace]) -> Iterator[str]:
    every = list(dict.fromkeys(joint for trace in traces for joint in trace.joints))
    joints = every[:_MOST_JOINTS]
    cut = f" The first {_MOST_JOINTS} of {len(every)} joints are shown." * (
        len(every) > _MOST_JOINTS
    )
    names = {
        name: None
        for trace in traces
        for name, values in trace.columns.items()
        if np.isfinite(values).any()
    }

    def by_subject(title: str, caption: str, subjects: Sequence[str], part: str) -> Iterator[str]:
        if subjects := [subject for subject in subjects if f"{subject}/{part}" in names]:
            yield page.section(title, caption, partial(_draw_grid, traces, subjects, part))

    switches = " Dotted lines mark switches." * any(
        trace.summary.get("switches") for trace in traces
    )
    caption = f"Position in rad or m, over time in s. Any reference is dashed.{switches}{cut}"
    yield from by_subject("Tracking", caption, joints, "position")
    if any(name.endswith("/error") for name in names):
        yield page.section(
            "Error", "The largest of any joint, in rad or m.", partial(_draw_error, traces)
        )
    else:
        yield from by_subject("Velocity", "In rad/s or m/s.", joints, "velocity")
    yield from by_subject("Effort", "As applied, in N·m or N. Any limit is red.", joints, "effort")
    if "energy" in names:
        yield page.section("Energy", "Kinetic plus potential, in J.", partial(_draw_energy, traces))
    for frame in dict.fromkeys(
        frame for trace in traces for frame in trace.summary.get("frames", ())
    ):
        yield page.section(
            f"Path of {frame}", "In the world, in m.", partial(_draw_path, traces, frame)
        )
    sensors = {
        name: columns for t in traces for name, columns in t.summary.get("channels", {}).items()
    }
    for name, columns in sensors.items():
        if name not in ("encoders", "odom") and (shown := [c for c in columns if c in names]):
            caption = f"As measured, in {', '.join(dict.fromkeys(filter(None, columns.values())))}."
            parts = [column.removeprefix(f"{name}/") for column in shown]
            yield page.section(f"Sensor {name}", caption, partial(_draw_parts, traces, name, parts))
    loads = Counter(
        {
            n: float(v.sum())
            for t in traces
            for n, v in t.columns.items()
            if n.endswith("/force_z") and v.any() and n.removesuffix("/force_z") not in sensors
        }
    )
    links = [name.removesuffix("/force_z") for name, _ in loads.most_common(_MOST_CONTACTS)]
    yield from by_subject(
        "Contact", "Upward force on the most loaded links, in N.", links, "force_z"
    )


def _plot(axes: Any, traces: Sequence[Trace], column: str, **style: Any) -> None:
    for index, trace in enumerate(traces):
        if column in trace.columns:
            axes.plot(
                trace.columns["time"],
                trace.columns[column],
                **{"color": page.color(index), **style},
            )


def _mark_switches(axes: Any, traces: Sequence[Trace], named: bool = False) -> None:
    for time, name in {
        (s["time"], s["controller"]) for t in traces for s in t.summary.get("switches", ())
    }:
        axes.axvline(time, color="#555", linestyle=":", linewidth=1)
        if named:
            axes.annotate(f" {name}", (time, 0.98), xycoords=("data", "axes fraction"), va="top")


def _draw_grid(traces: Sequence[Trace], subjects: Sequence[str], part: str, figure: Figure) -> None:
    for subject, axes in zip(subjects, page.grid(figure, subjects), strict=True):
        _plot(axes, traces, f"{subject}/{part}")
        _mark_switches(axes, traces)
        if part == "position":
            _plot(axes, traces, f"{subject}/reference", color="#222", linestyle="--", linewidth=0.8)
        if part == "effort":
            for limit in {
                trace.summary.get("effort_limits", {}).get(subject) for trace in traces
            } - {None}:
                for side in (-limit, limit):
                    axes.axhline(side, color=_LIMIT_COLOR, linewidth=0.8)


def _draw_parts(traces: Sequence[Trace], name: str, parts: Sequence[str], figure: Figure) -> None:
    for part, axes in zip(parts, page.grid(figure, parts), strict=True):
        _plot(axes, traces, f"{name}/{part}")


def _draw_error(traces: Sequence[Trace], figure: Figure) -> None:
    axes = figure.add_subplot(xlabel="s", yscale="log")
    for index, trace in enumerate(traces):
        if errors := [
            abs(values) for name, values in trace.columns.items() if name.endswith("/error")
        ]:
            largest = np.max(errors, axis=0)
            axes.plot(
                trace.columns["time"],
                np.where(largest > 0, largest, np.nan),
                color=page.color(index),
            )
    page.plain_log(axes.yaxis)
    _mark_switches(axes, traces, named=True)


def _draw_energy(traces: Sequence[Trace], figure: Figure) -> None:
    axes = figure.add_subplot(xlabel="s")
    _plot(axes, traces, "energy")
    _mark_switches(axes, traces, named=True)


def _draw_path(traces: Sequence[Trace], frame: str, figure: Figure) -> None:
    figure.set_figheight(4.8)
    layout = figure.add_gridspec(3, 2)
    space: Any = figure.add_subplot(
        layout[:, 0], projection="3d", xlabel="x", ylabel="y", zlabel="z"
    )
    paths = []
    for index, trace in enumerate(traces):
        if f"{frame}/x" in trace.columns:
            paths.append(np.array([trace.columns[f"{frame}/{axis}"] for axis in "xyz"]))
            space.plot(*paths[-1], color=page.color(index))
    points = np.hstack(paths)
    middle, half = (
        (points.min(axis=1) + points.max(axis=1)) / 2,
        max(np.ptp(points, axis=1).max() / 2, 1e-3),
    )
    space.set(**{f"{axis}lim": (m - half, m + half) for axis, m in zip("xyz", middle, strict=True)})
    space.set_box_aspect((1, 1, 1), zoom=0.88)
    for row, axis in enumerate("xyz"):
        axes = figure.add_subplot(layout[row, 1], ylabel=axis)
        _plot(axes, traces, f"{frame}/{axis}")
        _mark_switches(axes, traces)

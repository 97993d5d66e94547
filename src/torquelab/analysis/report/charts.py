"""Which plots a report has, and which few of them it opens with."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

import numpy as np

from torquelab.control.base import PLANAR, TARGET_POSE, VELOCITY
from torquelab.recording.derived import LARGEST_ERROR
from torquelab.recording.traces import Trace

_MOST_LINES, _MOST_FEET, _MOST_OBJECTS, _MOST_OPEN = 48, 8, 8, 4
_MOVED = 0.005  # m


@dataclass(frozen=True)
class Chart:
    """`lines`, and each set of dashed ones, are columns by what the legend calls them."""

    title: str
    caption: str
    unit: str
    lines: dict[str, str]
    dashed: Sequence[dict[str, str]] = ()
    kind: Literal["linear", "log", "effort", "force", "gait", "path"] = "linear"
    urgency: int = 0  # the few with the highest are open; with 0, it never is


class Charts:
    def __init__(self, traces: Sequence[Trace]) -> None:
        self._summaries = [trace.summary for trace in traces]
        self._joints = list(dict.fromkeys(joint for trace in traces for joint in trace.joints))
        self._ranges: dict[str, tuple[float, float]] = {}  # of the columns that have any value
        for name, curve in (item for trace in traces for item in trace.columns.items()):
            if (high := np.fmax.reduce(values := curve.values)) == high:
                least, most = self._ranges.get(name, (np.inf, -np.inf))
                self._ranges[name] = min(np.fmin.reduce(values), least), max(high, most)
        self._bases = [
            c.rpartition("/")[0] for c in self._ranges if f"/{c}".endswith("/base/forward")
        ]
        self._floats = bool(self._bases)
        self._stances_end = min(
            (each.until for trace in traces for each in trace.stances.values()), default=np.inf
        )

    def in_order(self) -> list[tuple[Chart, bool]]:
        """Return each, and whether it is open. Those come first."""
        groups = self._of_joints(), self._of_bases(), self._of_frames(), self._of_signals()
        charts = [c for c in chain(*groups, self._of_sensors(), self._of_world()) if c.lines]
        urgent = sorted((c for c in charts if c.urgency), key=lambda c: -c.urgency)[:_MOST_OPEN]
        return [(c, True) for c in urgent] + [(c, False) for c in charts if c not in urgent]

    def _every(self, key: str) -> dict[str, object]:
        """Join a list or a map of all the summaries."""
        found = (summary.get(key, ()) for summary in self._summaries)
        return {n: each[n] if isinstance(each, dict) else None for each in found for n in each}

    def _lines(self, named: Iterable[tuple[str, str]]) -> dict[str, str]:
        return dict([pair for pair in named if pair[1] in self._ranges][:_MOST_LINES])

    def _parts(self, subject: str, parts: Iterable[str], prefix: str = "") -> dict[str, str]:
        return self._lines((part, f"{subject}/{prefix}{part}") for part in parts)

    def _by_joint(self, part: str) -> dict[str, str]:
        return self._lines((joint, f"{joint}/{part}") for joint in self._joints)

    def _peak(self, column: str) -> float:
        return float(np.abs(self._ranges.get(column, 0)).max())

    def _of_joints(self) -> Iterator[Chart]:
        has_diverged = any(each.get("status") == "diverged" for each in self._summaries)
        symptoms = {s["name"] for each in self._summaries for s in each.get("symptoms", ())}
        cut = f" The first {_MOST_LINES} joints are shown." * (len(self._joints) > _MOST_LINES)
        references, commands = self._by_joint("reference"), self._by_joint("command")
        yield Chart(
            "Joint positions",
            "The reference is dashed." * bool(references) + cut,
            "rad or m",
            self._by_joint("position"),
            [references],
            urgency=1 if self._floats or self._every("pose_targets") else 5,
        )
        worst = self._lines([("largest", LARGEST_ERROR)])
        urgency = 1 if self._floats else 6 - 4 * bool(self._every("pose_targets"))
        caption = "How far the worst joint is from its reference."
        yield Chart("Largest error", caption, "rad or m", worst, kind="log", urgency=urgency)
        yield Chart("Joint errors", "Reference less position.", "rad or m", self._by_joint("error"))
        urgency = 10 * (has_diverged or "overspeed" in symptoms) or not any(self._summaries)
        yield Chart(
            "Joint velocities", cut, "rad/s or m/s", self._by_joint("velocity"), urgency=urgency
        )
        caption = "As recorded." if commands or not any(self._summaries) else "As applied."
        yield Chart(
            "Efforts",
            caption + " The command is dashed." * bool(commands),
            "N·m or N",
            self._by_joint("effort"),
            [commands],
            kind="effort",
            urgency=9 if has_diverged or commands or "saturation" in symptoms else 3,
        )

    def _of_bases(self) -> Iterator[Chart]:
        for base in self._bases[:_MOST_OBJECTS]:
            robot = base.removesuffix("base")
            of, speeds = (
                robot and f" of {robot[:-1]}",
                self._parts(base, ("forward", "left", "turn")),
            )
            signals = (name for name in self._every("signals") if name.startswith(robot))
            asked = [
                self._lines((part, f"{name}/{i}") for part, i in zip(speeds, PLANAR, strict=False))
                for name in signals
                if name.endswith(f"/{VELOCITY}")
            ]
            caption = "Along its heading." + " What was asked for is dashed." * any(asked)
            moves = max(self._peak(f"{base}/forward"), self._peak(f"{base}/left")) > 0.1
            yield Chart(
                f"Base velocity{of}", caption, "m/s, rad/s", speeds, asked, urgency=4 + 4 * moves
            )
            tilt = self._parts(base, ("roll", "pitch"))
            yield Chart(f"Base attitude{of}", "", "rad", tilt, urgency=6)
            yield Chart(f"Base heading{of}", "", "rad", self._parts(base, ["yaw"]))
            urgency = 9 * any(each.get("fell") for each in self._summaries)
            place = self._parts(base, "xyz")
            yield Chart(f"Base position{of}", "In the world.", "m", place, urgency=urgency)

    def _of_frames(self) -> Iterator[Chart]:
        for frame in self._every("frames"):
            urgency = 7 if frame in self._every("pose_targets").values() else 2
            errors = self._parts(frame, (*"xyz", "angle"), "error_")
            caption = "Its target less its place, along the world's axes."
            unit = "m, rad" if "angle" in errors else "m"
            yield Chart(f"Task-space error of {frame}", caption, unit, errors, urgency=urgency)
            yield Chart(f"Position of {frame}", "In the world.", "m", self._parts(frame, "xyz"))
            yield Chart(f"Path of {frame}", "", "m", self._parts(frame, "xyz"), kind="path")

    def _of_signals(self) -> Iterator[Chart]:
        signals = self._every("signals")
        for name in signals:
            *owners, own = name.split("/", 1 + (name.partition("/")[0] in self._every("robots")))
            law = "/".join(owners)
            if own.startswith("target_") and f"{law}/{own.removeprefix('target_')}" in signals:
                continue
            parts = self._signal(name)
            targets = self._signal(f"{law}/target_{own}")
            caption = "As logged." + " Its target is dashed." * bool(targets)
            if own == "wrench" and len(parts) == 6:
                yield from self._of_wrench(law, caption)
            else:
                is_shown_elsewhere = own in (VELOCITY, TARGET_POSE)
                urgency = 8 * (not is_shown_elsewhere)
                yield Chart(f"Signal {name}", caption, "", parts, [targets], urgency=urgency)

    def _signal(self, name: str) -> dict[str, str]:
        number = self._lines([(name.replace("/target_", "/", 1), name)])
        return number or self._parts(name, map(str, range(_MOST_LINES)))

    def _of_wrench(self, law: str, caption: str) -> Iterator[Chart]:
        for what, unit, first in (("Force", "N", 0), ("Torque", "N·m", 3)):
            lines, targets = (
                self._lines((axis, f"{law}/{name}/{first + i}") for i, axis in enumerate("xyz"))
                for name in ("wrench", "target_wrench")
            )
            urgency = 8 * bool(targets or not first)
            yield Chart(f"{what} of {law}", caption, unit, lines, [targets], "force", urgency)

    def _of_sensors(self) -> Iterator[Chart]:
        for sensor, columns in self._every("channels").items():
            assert isinstance(columns, dict)
            for unit in dict.fromkeys(columns.values()):
                own = (column for column, its_unit in columns.items() if its_unit == unit)
                lines = self._lines((column.removeprefix(f"{sensor}/"), column) for column in own)
                title = f"Sensor {sensor}" + f", {unit}" * bool(unit)
                if sensor.rpartition("/")[2] not in ("encoders", "odom"):
                    kind: Any = "force" if unit == "N" else "linear"
                    yield Chart(title, "As measured.", unit, lines, (), kind, 4 * (unit == "N"))

    def _of_world(self) -> Iterator[Chart]:
        def travel(name: str) -> float:
            return max(float(np.ptp(self._ranges.get(f"{name}/{axis}", 0))) for axis in "xyz")

        for name in sorted(self._every("final_objects"), key=travel, reverse=True)[:_MOST_OBJECTS]:
            joints = (c for c in self._ranges if c.startswith(f"{name}/") and c.endswith("/q"))
            lines = self._parts(name, "xyz") | {c[len(name) + 1 : -2]: c for c in joints}
            urgency = 8 * (travel(name) > _MOVED)
            yield Chart(f"Object {name}", "In the world.", "m", lines, urgency=urgency)
        sensed = {column for each in self._every("channels").values() for column in each}  # type: ignore[attr-defined]
        forces = [c for c in self._ranges if c.endswith("force_z") and c not in sensed]
        loaded = sorted(filter(self._peak, forces), key=self._peak, reverse=True)[:_MOST_FEET]
        links = {column.rpartition("/")[0]: column for column in forces if column in loaded}
        if self._floats:
            caption = "A bar while a link bears weight."
            if self._stances_end < np.inf:
                caption += f" After {self._stances_end:g} s, there are too many to show them all."
            yield Chart("Gait", caption, "", links, kind="gait", urgency=7)
        yield Chart(
            "Contact forces", "Upwards, on the most loaded links.", "N", links, (), "force", 2
        )
        yield Chart("Energy", "Kinetic plus potential.", "J", self._lines([("energy", "energy")]))

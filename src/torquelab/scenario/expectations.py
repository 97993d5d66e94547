"""The scenario's `expect`: what its summary must hold."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from torquelab.errors import InputError, listed, unknown, within
from torquelab.settings import fill

SUMMARY_KEYS = (
    *("format", "scenario", "controller", "status", "reason", "steps", "state_hash", "units"),
    *("final_error", "final_error_joint", "rms_error", "settling_time", "saturated_fraction"),
    *("error_spans", "error_joints", "pose_error", "rotation_error"),
    *("peak_effort", "peak_effort_joint", "peak_effort_time", "energy_drift", "final_q", "fell"),
    *("final_base_position", "distance", "mean_speed", "mean_velocity", "final_objects"),
    *("self_collisions", "switches", "signals", "real_time_factor", "symptoms", "findings"),
    *("channels", "frames", "pose_targets", "effort_limits", "robots"),
    *("mean_latency", "max_latency", "missed_ticks", "ignored_commands", "late_steps"),
)
_OVER_ROS_ONLY = SUMMARY_KEYS[-5:]


@dataclass(frozen=True)
class Bounds:
    min: float | None = None
    max: float | None = None

    def __str__(self) -> str:
        ends = ("at least", self.min), ("at most", self.max)
        return " and ".join(f"{words} {end:g}" for words, end in ends if end is not None)

    def admit(self, value: Any) -> bool:
        """A list is within them if all of it is, and a signal if it always was."""
        return all(
            number is not None
            and (self.min is None or number >= self.min)
            and (self.max is None or number <= self.max)
            for number in _numbers(value)
        )

    def cost(self, value: float) -> float:
        """It is less the farther a value is from breaking them."""
        if self.min is None or self.max is None:
            return value if self.min is None else -value
        return abs(value - (self.min + self.max) / 2)


class Expectations:
    """A key of the summary, with dots into its maps and lists, has a value or Bounds."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._wanted = dict(_flattened(given))
        for key in given:
            if (first := key.partition(".")[0]) not in SUMMARY_KEYS:
                raise unknown("key of the summary", first, SUMMARY_KEYS, (key,))

    def __bool__(self) -> bool:
        return bool(self._wanted)

    def judge(self, summary: Mapping[str, Any]) -> dict[str, list[str]]:
        """Return the lines of `met` and `unmet`, each with the value and what it should be."""
        lines: dict[str, list[str]] = {"met": [], "unmet": []}
        for key, wanted in self._wanted.items():
            if key in _OVER_ROS_ONLY and key not in summary:
                continue
            try:
                value = found_in(summary, key)
            except InputError as error:
                lines["unmet"].append(f"{key} should be {_text(wanted)}, but {error}")
                continue
            if key == "symptoms" and isinstance(wanted, list):
                value, wanted = sorted(each["name"] for each in value), sorted(map(str, wanted))
            holds = wanted.admit(value) if isinstance(wanted, Bounds) else _equal(value, wanted)
            line = f"{key} is {_text(value)}, and should be {_text(wanted)}"
            lines["met" if holds else "unmet"].append(line)
        return lines

    @property
    def bounds(self) -> dict[str, Bounds]:
        return {key: each for key, each in self._wanted.items() if isinstance(each, Bounds)}

    def figures(self, summary: Mapping[str, Any]) -> dict[str, float | None]:
        """Return the number that each key with bounds is judged on: of several, the worst."""
        figures = dict[str, float | None]()
        for key, bounds in self.bounds.items():
            try:
                numbers = list(_numbers(found_in(summary, key)))
            except InputError:
                numbers = []
            figures[key] = None if None in numbers else max(numbers, key=bounds.cost, default=None)
        return figures


def _numbers(value: Any) -> Iterator[Any]:
    """Yield all of a list, and a signal's extremes. What is no number is None."""
    if isinstance(value, dict):
        is_signal = value.keys() == {"min", "max", "mean", "final"}
        value = [value["min"], value["max"]] if is_signal else list(value.values())
    if isinstance(value, list):
        yield from (number for item in value for number in _numbers(item))
    else:
        yield value if isinstance(value, int | float) else None


def _flattened(given: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, wanted in given.items():
        with within(key):
            if not (isinstance(wanted, dict) and wanted):
                yield prefix + key, wanted
            elif any(not isinstance(wanted.get(end, {}), dict) for end in ("min", "max")):
                bounds = fill(Bounds, wanted)
                if not bounds.admit(bounds.max if bounds.min is None else bounds.min):
                    raise InputError("no value is within these bounds")
                yield prefix + key, bounds
            else:
                yield from _flattened(wanted, f"{prefix}{key}.")


def found_in(holder: Any, key: str) -> Any:
    """A name may have dots of its own, so the longest that fits is taken."""
    items = dict(enumerate(holder)) if isinstance(holder, list) else holder
    by_name = {str(name): name for name in items} if isinstance(items, dict) else {}
    fitting = [name for name in by_name if f"{key}.".startswith(f"{name}.")]
    if not fitting:
        raise InputError(f"there is no '{key}' (there are: {listed(by_name) or 'none'})")
    name = max(fitting, key=len)
    item = items[by_name[name]]
    return item if name == key else found_in(item, key[len(name) + 1 :])


def _equal(value: Any, wanted: Any) -> bool:
    if isinstance(value, list) and isinstance(wanted, list):
        return len(value) == len(wanted) and all(map(_equal, value, wanted))
    if isinstance(value, float) and type(wanted) in (int, float):
        return math.isclose(value, wanted, abs_tol=1e-12)
    return bool(value == wanted)


def _text(value: Any) -> str:
    if isinstance(value, Bounds):
        return str(value)
    return f"{value:.9g}" if isinstance(value, float) else json.dumps(value, default=str)

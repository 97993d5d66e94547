"""The format of a run's folder, and how that of an earlier one is read."""

from typing import Any

FORMAT = 2


def from_format_1(summary: dict[str, Any]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """Return a summary as it is today, and the run's events, of which it kept only the switches."""
    events = [{"at": each["time"], "switch": each["controller"]} for each in summary["switches"]]
    return summary | {"units": {"final_error": "rad", "rms_error": "rad"}}, events

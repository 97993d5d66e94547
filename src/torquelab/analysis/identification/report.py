"""What a fit has found, in words and as a page."""

from collections.abc import Iterator

import numpy as np

from torquelab.analysis.identification.identify import Identified
from torquelab.analysis.identification.uncertainty import CONFIDENCE
from torquelab.analysis.report.colors import color
from torquelab.analysis.report.page import Cell, Page, titled
from torquelab.analysis.report.plots import over_time
from torquelab.analysis.summary import aligned
from torquelab.errors import listed
from torquelab.signals import Array

_MOST_PLOTTED = 120  # stretches
_HEADINGS = ["key", "given", "found", f"{CONFIDENCE:.0%} from", "to"]
_PARTS = {"com": ("x", "y", "z"), "inertia": ("xx", "yy", "zz", "xy", "xz", "yz")}


def verdict(found: Identified) -> str:
    (before, after), unit = found.errors(), " or ".join(sorted({*found.joints.values()})[::-1])
    words = (
        f"On {found.scored_time:g} s that were not fitted, the RMS error of a prediction over "
        f"0.5 s was {before:.3g} {unit}, and is now {after:.3g} {unit}."
    )
    if found.unexplained:
        return (
            f"{words} The model still doesn't explain how {listed(found.unexplained)} moved. Check "
            "the signs, zeros and units of the columns, and that the efforts include gravity's. "
            "For a robot that takes positions, fit servo_kp and servo_kd too."
        )
    return words if found.is_better else f"The model is no better. {words}"


def text(found: Identified) -> str:
    lines, untold = aligned([_HEADINGS, *_rows(found)]), "; ".join(_untold(found))
    lines += [f"The logs cannot tell these, which stay: {untold}"] * bool(untold)
    return "\n".join((*lines, *found.remarks, verdict(found)))


def html(found: Identified, name: str) -> str:
    page, shown = Page(f"Twin of {name}"), slice(None, None, -(-len(found.times) // _MOST_PLOTTED))
    page.span = float(found.times.min()), float(found.times.max())
    page.verdict(
        verdict(found),
        "bad" if not found.is_better else "doubtful" if found.unexplained else "good",
    )
    page.bullets("Remarks", found.remarks)
    errors: Iterator[list[Cell]] = (
        [joint, *((f"{e:.3g}", e) for e in found.errors(i))] for i, joint in enumerate(found.joints)
    )
    page.table(["joint", "error before", "error after"], errors)

    def broken(rows: Array) -> Array:
        return np.pad(rows[shown], ((0, 0), (0, 1)), constant_values=np.nan).ravel()

    times = page.times(np.pad(found.times[shown], ((0, 0), (0, 1)), "edge").ravel())
    caption = "Each stretch of 0.5 s starts from the measured state. None of them was fitted."
    caption += f" One in {shown.step} is shown." * (shown.step > 1)
    errors_by_model = {"before": found.before, "after": found.after}
    positions = {name: found.measured + own for name, own in errors_by_model.items()}
    for title, curves in (
        ("Measured and predicted", positions | {"measured": found.measured}),
        ("Errors", errors_by_model),
    ):
        plots = []
        for index, (joint, unit) in enumerate(found.joints.items()):
            lines = [
                {"x": times, "y": page.values(broken(rows[..., index])), "name": label}
                | {"mode": "lines", "line": {"color": color(shade), "width": 1.3, "dash": dash}}
                for (label, rows), shade, dash in zip(
                    curves.items(), (1, 0, 2), ("solid", "solid", "dot"), strict=False
                )
            ]
            plots.append(over_time(lines, yaxis=titled(unit), **titled(joint)))
        page.section(title, caption, plots, is_open=title != "Errors")
    page.table(_HEADINGS, _rows(found), "Values", is_open=True)
    page.bullets("What the logs cannot tell, and stays", list(_untold(found)))
    return page.html()


def _rows(found: Identified) -> Iterator[list[str]]:
    for each in found.numbers:
        if each.interval:
            values = (f"{value:.4g}" for value in (each.given, each.found, *each.interval))
            yield [" ".join(_parted(each.name)).strip(), *values]


def _parted(name: str) -> tuple[str, str]:
    """Return a number's key, and its axes if it has any."""
    key, _, place = name.rpartition(".")
    parts = _PARTS.get(key.rpartition(".")[2])
    return (key, parts[int(place)]) if parts and place.isdecimal() else (name, "")


def _untold(found: Identified) -> Iterator[str]:
    keys: dict[str, list[str]] = {}
    for key, part in (_parted(each.name) for each in found.numbers if not each.interval):
        keys.setdefault(key, []).append(part)
    for key, parts in keys.items():
        is_whole = len(parts) == len(_PARTS.get(key.rpartition(".")[2], "."))
        yield key if is_whole else f"{key} {' '.join(parts)}"

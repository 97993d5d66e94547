"""A page that needs no other file. Every piece of text goes through `escape`, in plots too."""

import base64
import json
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from typing import Any, Literal

from torquelab.errors import require
from torquelab.signals import Array

Plot = dict[str, Any]  # Plotly's `data` and `layout`, and `isOverTime`

COLORS = (
    *("#1f6fb4", "#e07b00", "#2a9d4b", "#c8323c", "#7d5bb5", "#8c564b", "#d660a8", "#17a5b8"),
    *("#9a9a12", "#5c6770", "#79b4e6", "#f2b25c"),
)

_AXIS = {
    "gridcolor": "#ebedf0",
    "zerolinecolor": "#d0d4d9",
    "automargin": True,
    "exponentformat": "e",
}
_STYLE = {
    "font": {"family": "system-ui, sans-serif", "size": 12},
    "margin": {"l": 60, "r": 20, "t": 30, "b": 40},
    "title": {"font": {"size": 13}, "x": 0.5, "y": 0.98},
    "legend": {"tracegroupgap": 0},
    "hoverlabel": {"namelength": -1},
    "xaxis": _AXIS,
    "yaxis": _AXIS,
}


def color(index: int) -> str:
    return COLORS[index % len(COLORS)]


def label(text: object) -> str:
    """Plotly reads some HTML in a label."""
    return escape(str(text), quote=False)


def titled(text: object) -> dict[str, Any]:
    return {"title": {"text": label(text)}}


class Page:
    """Raises InputError if Plotly is not installed.

    Attributes:
        span: of the time axis, in s.
        events: Plotly's traces, which go on every plot over time.
    """

    def __init__(self, title: str) -> None:
        self._plotly = require("plotly.offline", "a report")
        self._title, self._parts = title, list[str]()
        self._plots: list[Plot] = []
        self._columns: dict[str, tuple[int, str]] = {}
        self.span, self.events = (0.0, 1.0), list[dict[str, Any]]()

    def verdict(self, text: str, mood: Literal["good", "doubtful", "bad"]) -> None:
        self._parts.append(f'<p class="verdict {mood}">{escape(text)}</p>')

    def hint(self, text: str) -> None:
        self._parts.append(f'<p class="hint">{escape(text)}</p>')

    def bullets(self, title: str, lines: Sequence[str]) -> None:
        if lines:
            items = "".join(f"<li>{escape(line)}</li>" for line in lines)
            self._parts.append(f"<h2>{escape(title)}</h2><ul>{items}</ul>")

    def table(
        self, headings: Sequence[str], rows: Iterable[Sequence[str]], title: str = ""
    ) -> None:
        def row(tag: str, cells: Sequence[str]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        body = "\n".join(row("td", cells) for cells in rows)
        table = f'<div class="table"><table>{row("th", headings)}\n{body}</table></div>'
        self._parts.append(_folded(title, table, False) if title else table)

    def section(
        self, title: str, caption: str, plots: Sequence[Plot], is_open: bool = True
    ) -> None:
        numbers = range(len(self._plots), len(self._plots) + len(plots))
        self._plots += plots
        places = "".join(f'<div class="plot" data-number="{n}"></div>' for n in numbers)
        inside = f'<p>{escape(caption)}</p><div class="plots">{places}</div>'
        self._parts.append(_folded(title, inside, is_open))

    def column(self, key: str, values: Array, number: str = "<f4") -> str:
        """Keep values once, however many plots show them. Return what stands for them in a plot."""
        if key not in self._columns:
            kept = values.clip(-1e38, 1e38).astype(number)
            self._columns[key] = kept.itemsize, base64.b64encode(kept.tobytes()).decode()
        return key

    def html(self) -> str:
        data: dict[str, Any] = {"plots": self._plots, "columns": self._columns, "style": _STYLE}
        data |= {"span": self.span, "events": self.events}
        style, script = (
            (files(__package__) / f"page.{end}").read_text("utf-8") for end in ("css", "js")
        )
        title, body = escape(self._title), "\n".join(self._parts)
        text = json.dumps(data, allow_nan=False).replace("<", "\\u003c")
        return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title><style>{style}</style>
<h1>{title}</h1>
{body}
<script id="data" type="application/json">{text}</script>
<script>{self._plotly.get_plotlyjs()}</script>
<script>{script}</script>
</html>
"""


def _folded(title: str, inside: str, is_open: bool) -> str:
    heading = f"<summary><h2>{escape(title)}</h2></summary>"
    return f"<details{' open' * is_open}>{heading}{inside}</details>"

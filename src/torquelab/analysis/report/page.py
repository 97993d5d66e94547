"""A page that needs no other file. Every piece of text goes through `escape`, in plots too."""

import base64
import json
import math
import re
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from typing import Any, Literal

import numpy as np

from torquelab.errors import require
from torquelab.signals import Array

Plot = dict[str, Any]  # Plotly's `data` and `layout`, and `isOverTime`

Mood = Literal["good", "doubtful", "bad", "plain"]
Cell = str | tuple[str, float]  # its text, and the number by which it sorts

_MOST_TICKS = 2**31 - 1


def label(text: object) -> str:
    """Plotly reads some HTML in a label."""
    return escape(str(text), quote=False)


def titled(text: object) -> dict[str, Any]:
    return {"title": {"text": label(text)}}


class Page:
    """Raises InputError if Plotly is not installed.

    Attributes:
        span: of the time axis, in s.
        events: Plotly's `data` and `shapes`, which go on every plot over time, and their `rows`.
    """

    def __init__(self, title: str) -> None:
        self._plotly = require("plotly.offline", "a report")
        self._title, self._parts = title, list[str]()
        self._plots: list[Plot] = []
        self._columns: dict[tuple[float, bytes], int] = {}
        self.span = 0.0, 1.0
        self.events: dict[str, Any] = {"data": [], "shapes": [], "rows": 0}

    def verdict(self, text: str, mood: Mood) -> None:
        self._parts.append(f'<p class="verdict {mood}">{escape(text)}</p>')

    def hint(self, text: str) -> None:
        self._parts.append(f'<p class="hint">{escape(text)}</p>')

    def bullets(self, title: str, lines: Sequence[str]) -> None:
        if lines:
            items = "".join(f"<li>{escape(line)}</li>" for line in lines)
            self._parts.append(f"<h2>{escape(title)}</h2><ul>{items}</ul>")

    def table(
        self,
        headings: Sequence[str],
        rows: Iterable[Sequence[Cell]],
        title: str = "",
        is_open: bool = False,
    ) -> None:
        """A click on a heading sorts it."""

        def cell(value: Cell) -> str:
            if isinstance(value, str):
                return f"<td>{escape(value)}</td>"
            return f'<td data-number="{float(value[1])}">{escape(value[0])}</td>'

        def heading(text: str) -> str:
            breakable = re.sub("(?<=[./_])(?=[a-z])", "<wbr>", escape(text))
            return f"<th><button>{breakable}</button></th>"

        head = f"<thead><tr>{''.join(map(heading, headings))}</tr></thead>"
        body = "\n".join(f"<tr>{''.join(map(cell, cells))}</tr>" for cells in rows)
        table = f'<div class="table"><table>{head}<tbody>{body}</tbody></table></div>'
        self._parts.append(_folded(title, table, is_open) if title else table)

    def section(
        self, title: str, caption: str, plots: Sequence[Plot], is_open: bool = True
    ) -> None:
        numbers = range(len(self._plots), len(self._plots) + len(plots))
        self._plots += plots
        places = "".join(f'<div class="plot" data-number="{n}"></div>' for n in numbers)
        inside = f'<p>{escape(caption)}</p><div class="plots">{places}</div>'
        self._parts.append(_folded(title, inside, is_open))

    def values(self, values: Array) -> str:
        """Keep numbers once, however many plots show them. Return their name in a plot."""
        return self._kept(np.where(abs(values) < 1e38, values, np.nan).astype("<f4").tobytes(), 0)

    def times(self, times: Array) -> str:
        """Likewise, as whole ticks of a µs or, in a long run, more. A float32 would blur them."""
        latest = max(*map(abs, self.span), 1)
        rate = 10 ** min(6, math.floor(math.log10(_MOST_TICKS / latest)))
        return self._kept(np.rint(np.nan_to_num(times) * rate).astype("<i4").tobytes(), rate)

    def _kept(self, numbers: bytes, tick_rate: float) -> str:
        return str(self._columns.setdefault((tick_rate, numbers), len(self._columns)))

    def html(self) -> str:
        columns = [(rate, base64.b64encode(numbers).decode()) for rate, numbers in self._columns]
        data = {"plots": self._plots, "columns": columns, "span": self.span, "events": self.events}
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

"""Controls that show the value in force, and change it only when the user has said so."""

from collections.abc import Callable
from functools import partial
from html import escape
from importlib.resources import files
from queue import SimpleQueue
from typing import Any

import numpy as np
import viser

from torquelab.errors import InputError
from torquelab.scenario.document import parse_yaml

Span = tuple[float, float]  # of a slider; ints make it step by whole numbers

_STEPS = 200  # of a slider
_SLOWEST, _FASTEST = 0.01, 100.0  # times real time


class Panel:
    """viser calls back on its own threads, so each wish waits until `grant_wishes`."""

    def __init__(self, server: viser.ViserServer) -> None:
        self.gui: Any = server.gui
        self.wishes = SimpleQueue[Callable[[], object]]()
        self._controls: list[Control] = []
        style, script = (
            (files(__package__) / f"panel.{end}").read_text("utf-8") for end in ("css", "js")
        )
        # A script element that is inserted into a page does not run, but a handler does.
        self.gui.add_html(f'<style onload="{escape(script)}">{style}</style>')

    def add_dial(
        self, label: str, span: Span, read: Callable[[], Any], write: Callable[[Any], object]
    ) -> None:
        """Add a slider with a box, which takes values beyond its span too.

        `write` raises InputError to refuse one.
        """
        self._controls.append(Dial(self, label, span, read, write))

    def add_choice(
        self, handle: Any, read: Callable[[], Any], write: Callable[[Any], object]
    ) -> None:
        """Tie a checkbox or a dropdown to a value."""
        self._controls.append(Choice(self, handle, read, write))

    def add_number(self, label: str, span: Span, first: float, bounds: Span) -> Callable[[], float]:
        """Add a dial that keeps its own value, and return what reads it."""
        value = first

        def write(new: Any) -> None:
            nonlocal value
            value = number(new, bounds)

        self.add_dial(label, span, lambda: value, write)
        return lambda: value

    def add_speed(self) -> Callable[[], float]:
        return self.add_number("Speed", (0.1, 2.0), 1.0, (_SLOWEST, _FASTEST))

    def on_click(self, buttons: Any, act: Callable[[str], object]) -> None:
        self.listen(buttons.on_click, act)

    def listen(self, subscribe: Callable[[Any], object], act: Callable[[Any], object]) -> None:
        """Make a wish of each value that a user gives a control."""

        async def note(event: Any) -> None:  # a coroutine is called in order, with that very value
            if event.client:
                self.wishes.put(partial(act, event.target.value))

        subscribe(note)

    def grant_wishes(self) -> None:
        while not self.wishes.empty():
            self.wishes.get()()

    def refresh(self) -> None:
        for control in self._controls if self.wishes.empty() else ():
            control.refresh()


def number(value: Any, bounds: Span = (-np.inf, np.inf)) -> float:
    if type(value) not in (int, float) or not np.isfinite(value):
        raise InputError(f"must be a number, not {value!r}")
    if not bounds[0] <= value <= bounds[1]:
        raise InputError(f"must be from {bounds[0]:g} to {bounds[1]:g}, not {value:g}")
    return float(value)


class Control:
    """After each wish, granted or refused, it shows the value in force again."""

    def __init__(self, panel: Panel, read: Callable[[], Any], write: Callable[[Any], object]):
        self._read, self._write, self._refusal = read, write, panel.gui.add_html("")
        self._shown: str | None = None

    def refresh(self) -> None:
        if repr(value := self._read()) != self._shown:
            self._shown = repr(value)
            self._show(value)

    def _show(self, value: Any) -> None:
        raise NotImplementedError

    def _give(self, given: Any, parse: Callable[[Any], Any] = lambda value: value) -> None:
        self._shown, self._refusal.content = None, ""
        try:
            self._write(parse(given))
        except InputError as error:
            self._refusal.content = f'<div class="refusal">Refused: {escape(error.keyed())}</div>'


class Choice(Control):
    def __init__(
        self, panel: Panel, handle: Any, read: Callable[[], Any], write: Callable[[Any], object]
    ) -> None:
        super().__init__(panel, read, write)
        self._handle = handle
        panel.listen(handle.on_update, self._give)

    def _show(self, value: Any) -> None:
        self._handle.value = value


class Dial(Control):
    """panel.js and panel.css make one row of its parts. A box also takes a list, for each joint."""

    def __init__(
        self,
        panel: Panel,
        label: str,
        span: Span,
        read: Callable[[], Any],
        write: Callable[[Any], object],
    ) -> None:
        gui, (low, high) = panel.gui, span
        step = float(10.0 ** np.floor(np.log10((high - low) / _STEPS or 1)))
        self._kind = int if type(low) is type(high) is int else float
        with gui.add_form(None):
            step = max(round(step), 1) if self._kind is int else step
            self._slider = gui.add_slider(label, low, high, step, low)
            self._field = gui.add_text("", "")
            gui.add_html(f'<input class="dial" aria-label="{escape(label)}" spellcheck="false">')
            super().__init__(panel, read, write)
        panel.listen(self._slider.on_update, self._give)
        panel.listen(self._field.on_update, partial(self._give, parse=_parsed))
        self.refresh()

    def _show(self, value: Any) -> None:
        self._field.value, slider = _text(value), self._slider
        slider.disabled = not (type(value) in (int, float) and np.isfinite(value))
        if not slider.disabled:
            slider.min, slider.max = min(slider.min, value), max(slider.max, value)
            slider.value = self._kind(value)


def _parsed(text: str) -> Any:
    if not text.strip():
        raise InputError("it needs a value")
    return parse_yaml(text.replace("−", "-").encode(), repr(text))


def _text(value: Any) -> str:
    if np.ndim(value):
        return f"[{', '.join(map(_text, value))}]"
    if value is None:
        return "null"
    return f"{value + 0.0:.9g}" if isinstance(value, float) else str(value)

"""Plays a recording."""

import time
from bisect import bisect_right
from collections.abc import Callable
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

import viser

from torquelab.display.replay import Frame, Replay
from torquelab.viewer.stage import Stage

REDRAW_SECONDS = 1 / 30

_MOST_SHARED_FRAMES = 3000


class Player:
    """A ghost is another run, shown at the same time from its start."""

    def __init__(self, server: viser.ViserServer, replay: Replay, ghost: Replay | None) -> None:
        self._server, self._replay, self._ghost = server, replay, ghost
        self._stage = Stage(server, replay, replay.poses(replay.frames[0]))
        if ghost:
            self._stage.add_ghost(ghost)
        self._now, self._shown = 0.0, -1
        self._show()

    def html(self) -> str:
        """Return a page that plays it with no server."""
        serializer, frames = self._server.get_scene_serializer(), self._replay.frames
        stride = -(-len(frames) // _MOST_SHARED_FRAMES)
        for frame in frames[stride::stride]:
            serializer.insert_sleep(frame.time - self._now)
            self._now = frame.time
            self._show()
        return str(serializer.as_html())

    def play(self) -> None:
        """Serve until interrupted. It loops."""
        gui: Any = self._server.gui
        wishes, end = SimpleQueue[Callable[[], None]](), max(self._replay.frames[-1].time, 0.01)
        self._playing = gui.add_checkbox("Play", True)
        speed = gui.add_slider("Speed", 0.1, 2.0, 0.1, 1.0)
        slider = gui.add_slider("Time (s)", 0.0, end, 0.01, 0.0)
        steps = gui.add_button_group("Frame", ("Back", "Forward"))
        self._stage.add_switches(lambda: wishes.put(self._draw))
        steps.on_click(lambda _: wishes.put(partial(self._step, steps.value)))

        def on_drag(event: Any) -> None:
            if event.client:
                wishes.put(partial(self._jump, slider.value))

        slider.on_update(on_drag)
        last = time.monotonic()
        while True:
            try:
                wishes.get(timeout=REDRAW_SECONDS)()
            except Empty:
                if self._playing.value:
                    self._now += speed.value * min(time.monotonic() - last, 0.2)
                    if self._now > end:
                        self._jump(0.0)
            last = time.monotonic()
            if wishes.empty() and self._show():
                slider.value = round(self._now, 2)

    def _jump(self, seconds: float) -> None:
        self._now = seconds
        self._stage.clear_trail()

    def _step(self, way: str) -> None:
        self._playing.value, frames = False, self._replay.frames
        index = self._shown + (1 if way == "Forward" else -1)
        self._now = frames[min(max(index, 0), len(frames) - 1)].time

    def _show(self) -> bool:
        """Return whether that is another frame."""
        if (index := _index_at(self._replay.frames, self._now)) == self._shown:
            return False
        self._shown = index
        self._draw()
        return True

    def _draw(self) -> None:
        frame, ghost = self._replay.frames[self._shown], self._ghost
        beside = ghost.poses(ghost.frames[_index_at(ghost.frames, frame.time)]) if ghost else None
        self._stage.show(self._replay.poses(frame), frame.marks(), beside)


def _index_at(frames: list[Frame], seconds: float) -> int:
    return max(bisect_right(frames, seconds + 1e-9, key=lambda frame: frame.time) - 1, 0)

"""Plays a recording."""

import time
from bisect import bisect_right
from functools import cache
from html import escape

import viser

from torquelab.analysis.report.differences import distinct_names
from torquelab.display.markers import Mark
from torquelab.display.replay import Frame, Replay
from torquelab.display.scene import TRAIL_SECONDS
from torquelab.viewer.panel import Panel, number
from torquelab.viewer.stage import Stage, is_trail

REDRAW_SECONDS = 1 / 30

_MOST_SHARED_FRAMES = 3000


class Player:
    """A ghost is another run, shown at the same time from its start.

    Attributes:
        notes: what the user should know of what is drawn.
    """

    def __init__(self, server: viser.ViserServer, replay: Replay, ghost: Replay | None) -> None:
        self._server, self._replay, self._ghost = server, replay, ghost
        self._stage = Stage(server, replay, replay.poses(replay.frames[0]))
        names = distinct_names([each.path for each in (replay, ghost) if each])
        self._title, self.notes = names[0], [replay.note] * bool(replay.note)
        if ghost:
            self._stage.add_ghost(ghost)
            self._title += f", with {names[1]} in purple"
        self._now, self._shown, self._end = 0.0, -1, max(replay.frames[-1].time, 0.01)
        self._trail_at = cache(self._trail_marks)
        self._show()

    def html(self) -> str:
        """Return a page that plays it with no server."""
        serializer, frames = self._server.get_scene_serializer(), self._replay.frames
        stride = -(-len(frames) // _MOST_SHARED_FRAMES)
        for frame in frames[stride::stride]:
            serializer.insert_sleep(frame.time - self._now)
            self._now = frame.time
            self._show()
        head, _, rest = str(serializer.as_html()).partition("<title>Viser</title>")
        caption = self._caption("position: fixed; top: 0; z-index: 1; font: 15px sans-serif")
        return f"{head}<title>{escape(self._title)}</title>{rest}{caption}"

    def play(self) -> None:
        """Serve until interrupted. It loops."""
        panel, end = Panel(self._server), self._end
        panel.gui.add_html(self._caption())
        self._playing, speed = panel.gui.add_checkbox("Play", True), panel.add_speed()
        panel.add_dial("Time (s)", (0.0, end), lambda: round(self._now, 3), self._jump)
        panel.on_click(panel.gui.add_button_group("Frame", ("Back", "Forward")), self._step)
        self._stage.add_switches(lambda: panel.wishes.put(self._draw))
        last = time.monotonic()
        while True:
            time.sleep(max(last + REDRAW_SECONDS - time.monotonic(), 0))
            seconds, last = min(time.monotonic() - last, 0.2), time.monotonic()
            if self._playing.value:
                self._now = 0.0 if self._now == end else min(self._now + speed() * seconds, end)
            panel.grant_wishes()
            self._show()
            panel.refresh()

    def _caption(self, style: str = "") -> str:
        lines = "<br>".join(map(escape, (self._title, *self.notes)))
        return f'<div style="padding: .3em .8em; overflow-wrap: anywhere; {style}">{lines}</div>'

    def _jump(self, seconds: object) -> None:
        self._now = number(seconds, (0, self._end))

    def _step(self, way: str) -> None:
        self._playing.value, frames = False, self._replay.frames
        index = _index_at(frames, self._now) + (1 if way == "Forward" else -1)
        self._now = frames[min(max(index, 0), len(frames) - 1)].time

    def _show(self) -> None:
        frames, last = self._replay.frames, self._shown
        if (index := _index_at(frames, self._now)) == last:
            return
        first = _index_at(frames, self._now - TRAIL_SECONDS)
        if not first <= last < index:
            self._stage.clear_trail()
            last = first - 1
        for passed in range(last + 1, index):  # a frame has only the trail's newest piece
            self._stage.extend_trail(self._trail_at(passed))
        self._shown = index
        self._draw()

    def _trail_marks(self, index: int) -> list[Mark]:
        return list(filter(is_trail, self._replay.frames[index].marks()))

    def _draw(self) -> None:
        frame, ghost = self._replay.frames[self._shown], self._ghost
        beside = ghost.poses(ghost.frames[_index_at(ghost.frames, frame.time)]) if ghost else None
        self._stage.show(self._replay.poses(frame), frame.marks(), beside)


def _index_at(frames: list[Frame], seconds: float) -> int:
    return max(bisect_right(frames, seconds + 1e-9, key=lambda frame: frame.time) - 1, 0)

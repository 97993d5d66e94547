"""Shows a Session, with what steers it."""

import time
from collections.abc import Callable, Sized
from functools import partial
from html import escape
from queue import SimpleQueue
from typing import Any

import numpy as np
import viser

from torquelab.display.replay import Cast
from torquelab.display.scene import FRAME_RATE, Scene
from torquelab.display.scenery import scenery_markers, shapes_of
from torquelab.errors import InputError
from torquelab.viewer.knobs import Knobs
from torquelab.viewer.player import REDRAW_SECONDS
from torquelab.viewer.session import Session
from torquelab.viewer.stage import Stage

_PUSH_SECONDS = 0.1
_WAYS = {f"{s}{a}": k * np.eye(3)[i] for i, a in enumerate("xyz") for s, k in (("+", 1), ("−", -1))}


class LiveView:
    """viser calls back on its own threads, so each wish waits its activation between two steps."""

    def __init__(self, server: viser.ViserServer, session: Session) -> None:
        self._session, self._simulation = session, session.simulation
        scenario = session.simulation.scenario
        gui: Any = server.gui
        description, self._scene = scenario.robot.description, Scene(scenario)
        collisions = {name: link.collisions for name, link in description.links.items()}
        cast = Cast(description, *shapes_of(scenery_markers(scenario.world)), collisions)
        self._stage = Stage(server, cast, self._scene.poses(session.moment()))
        self._wishes, self._complaint = SimpleQueue[Callable[[], object]](), ""
        self._status = gui.add_html("")
        self._running = gui.add_checkbox("Run", True)
        self._speed = gui.add_slider("Speed", 0.1, 2.0, 0.1, 1.0)
        self._on_click(gui.add_button_group("Time", ("One frame", "Reset")), self._control_time)
        self._picker = gui.add_dropdown(
            "Controller", list(session.hosts), initial_value=scenario.active[0]
        )
        self._picker.on_update(self._on_pick)
        self._knobs = {
            name: Knobs(gui, host, self._wishes.put) for name, host in session.hosts.items()
        }
        self._add_pushing(gui)
        self._stage.add_switches(lambda: None)

    def play(self, must_stop: Sized) -> None:
        last, activation = time.monotonic(), -1
        while not must_stop:
            time.sleep(max(last + REDRAW_SECONDS - time.monotonic(), 0))
            seconds, last = min(time.monotonic() - last, 0.1), time.monotonic()
            self._grant_wishes()
            if self._running.value:
                self._session.advance(seconds * self._speed.value, budget=2 * REDRAW_SECONDS)
            slots = self._simulation.schedule.slots
            is_new = activation != (activation := self._simulation.schedule.activation)
            if is_new and slots and self._picker.value not in slots:
                self._picker.value = next(iter(slots))
            for name, knobs in self._knobs.items():
                knobs.follow(name in slots)
            self._draw()

    def _grant_wishes(self) -> None:
        while not self._wishes.empty():
            try:
                self._wishes.get()()
                self._complaint = ""
            except InputError as error:
                self._complaint = error.keyed()

    def _draw(self) -> None:
        moment, ending = self._session.moment(), self._session.ending
        self._stage.show(self._scene.poses(moment), self._scene.marks(moment))
        trouble = f"{ending.reason}. Reset to go on." if ending else self._complaint
        self._status.content = (
            f'<div style="padding: .3em .8em">{self._simulation.time:.2f} s, driven by '
            f'{escape(moment.controller)}<div style="color: #c8323c">{escape(trouble)}</div></div>'
        )

    def _on_click(self, buttons: Any, act: Callable[[str], object]) -> None:
        buttons.on_click(lambda _: self._wishes.put(partial(act, buttons.value)))

    def _on_pick(self, event: Any) -> None:
        if event.client:
            self._wishes.put(partial(self._simulation.switch, event.target.value))

    def _control_time(self, button: str) -> None:
        if button == "Reset":
            self._session.reset()
        else:
            self._running.value = False
            self._session.advance(1 / FRAME_RATE)

    def _add_pushing(self, gui: Any) -> None:
        scenario = self._simulation.scenario
        robot, objects = scenario.robot, scenario.world.objects
        links = [name for name in robot.frames if robot.carrier(name)[0]]
        usual = round(3 * robot.moving_mass, 1) or 1.0  # N; it gives the whole robot 0.3 m/s
        places = list(
            dict.fromkeys([scenario.tool, *links, *(each.name for each in objects.moving)])
        )
        with gui.add_folder(f"Push for {_PUSH_SECONDS} s"):
            link = gui.add_dropdown("On", places)
            force = gui.add_slider("Force (N)", 0.0, 5 * usual, usual / 20, usual)
            ways = gui.add_button_group("Along", tuple(_WAYS))

        def push(way: str) -> None:
            wrench = (force.value * _WAYS[way] + 0.0).tolist()
            self._simulation.steer(
                push={"link": link.value, "force": wrench, "duration": _PUSH_SECONDS}
            )

        self._on_click(ways, push)

"""Shows a Session, with what steers it."""

import time
from collections.abc import Sized
from html import escape

import numpy as np
import viser

from torquelab.display.replay import Cast
from torquelab.display.scene import FRAME_RATE, Scene
from torquelab.display.scenery import scenery_markers, shapes_of
from torquelab.robot.renaming import side_by_side
from torquelab.viewer.knobs import Knobs
from torquelab.viewer.panel import Panel
from torquelab.viewer.player import REDRAW_SECONDS
from torquelab.viewer.session import Session
from torquelab.viewer.stage import Stage
from torquelab.world.world import prefix_of

_PUSH_SECONDS, _HARDEST = 0.1, 1e6  # s and N
_WAYS = {f"{s}{a}": k * np.eye(3)[i] for i, a in enumerate("xyz") for s, k in (("+", 1), ("−", -1))}


class LiveView:
    """What the user asks for happens between two steps."""

    def __init__(self, server: viser.ViserServer, session: Session) -> None:
        self._session, self._simulation = session, session.simulation
        scenario, self._panel = session.simulation.scenario, Panel(server)
        gui, panel = self._panel.gui, self._panel
        description = side_by_side(
            {n: robot.description for n, robot in scenario.world.robots.items()}
        )
        self._scene = Scene(scenario)
        collisions = {name: link.collisions for name, link in description.links.items()}
        cast = Cast(description, *shapes_of(scenery_markers(scenario.world)), collisions)
        self._stage = Stage(server, cast, self._scene.poses(session.moment()))
        self._status = gui.add_html("")
        self._running, self._speed = gui.add_checkbox("Run", True), panel.add_speed()
        panel.on_click(gui.add_button_group("Time", ("One frame", "Reset")), self._control_time)
        self._picked = scenario.active[0]
        picker = gui.add_dropdown("Controller", list(session.hosts), initial_value=self._picked)
        panel.add_choice(picker, self._driver, self._pick)
        self._knobs = {name: Knobs(panel, host) for name, host in session.hosts.items()}
        self._add_pushing()
        self._stage.add_switches(lambda: None)

    def play(self, must_stop: Sized) -> None:
        last = time.monotonic()
        while not must_stop:
            time.sleep(max(last + REDRAW_SECONDS - time.monotonic(), 0))
            seconds, last = min(time.monotonic() - last, 0.1), time.monotonic()
            self._panel.grant_wishes()
            if self._running.value:
                self._session.advance(seconds * self._speed(), budget=2 * REDRAW_SECONDS)
            for name, knobs in self._knobs.items():
                knobs.follow(name in self._simulation.schedule.slots)
            self._panel.refresh()
            self._draw()

    def _draw(self) -> None:
        moment, ending = self._session.moment(), self._session.ending
        self._stage.show(self._scene.poses(moment), self._scene.marks(moment))
        trouble = f"{ending.reason}. Reset to go on." if ending else ""
        self._status.content = (
            f'<div style="padding: .3em .8em">{self._simulation.time:.2f} s, driven by '
            f'{escape(moment.controller)}<div style="color: #c8323c">{escape(trouble)}</div></div>'
        )

    def _driver(self) -> str:
        """Of several that drive together, the one that was picked last."""
        slots = self._simulation.schedule.slots
        return self._picked if self._picked in slots else next(iter(slots), self._picked)

    def _pick(self, name: str) -> None:
        self._session.steer(switch=name)
        self._picked = name

    def _control_time(self, button: str) -> None:
        if button == "Reset":
            self._session.reset()
        else:
            self._running.value = False
            self._session.advance(1 / FRAME_RATE)

    def _add_pushing(self) -> None:
        scenario, gui = self._simulation.scenario, self._panel.gui
        links = [
            prefix_of(name) + link
            for name, each in scenario.robots.items()
            for link in (
                each.tool,
                *(n for n in each.robot.frames if each.robot.parent_joint(n)[0]),
            )
        ]
        mass = scenario.world.trees[0].moving_mass
        usual = round(3 * mass, 1) or 1.0  # N; it gives the whole robot 0.3 m/s
        places = list(
            dict.fromkeys([*links, *(each.name for each in scenario.world.objects.moving)])
        )
        with gui.add_folder(f"Push for {_PUSH_SECONDS} s"):
            link = gui.add_dropdown("On", places)
            force = self._panel.add_number("Force (N)", (0.0, 5 * usual), usual, (0, _HARDEST))
            ways = gui.add_button_group("Along", tuple(_WAYS))

        def push(way: str) -> None:
            wrench = (force() * _WAYS[way] + 0.0).tolist()
            if not self._session.ending:
                self._session.steer(
                    push={"link": link.value, "force": wrench, "duration": _PUSH_SECONDS}
                )

        self._panel.on_click(ways, push)

"""What services and parameters can do to a running simulator."""

import threading
from typing import Any

from torquelab.errors import DivergenceError
from torquelab.ros.options import SimulatorOptions
from torquelab.ros.parameters import Parameters
from torquelab.ros.simulator.loop import StepLoop
from torquelab.settings import fill


class Controls:
    def __init__(self, parameters: Parameters, loop: StepLoop) -> None:
        self._parameters, self.node = parameters, parameters.node
        self.loop, self.simulation = loop, loop.simulation
        self.stopping = threading.Event()
        self.stopped_at: int | None = None  # the stamp at which it was last stopped
        self.divergence = ""
        loop.on_activation.append(self._show_active)
        parameters.on_change = self._change

    def steer(self, **parts: Any) -> None:
        """As `Simulation.steer`."""
        if "state" in parts or "reset" in parts:
            self.loop.publish_state()
        resets = self.simulation.log.stamp_offset
        self.simulation.steer(**parts)
        if self.simulation.log.stamp_offset != resets:
            self.loop.pacer.restart()
        self._show_active()

    def pause(self) -> None:
        self._parameters.show("paused", True)

    def resume(self) -> None:
        self._parameters.show("paused", False)

    def step(self, count: int = 1) -> str:
        """Pause, and take steps. Return why it fell short, if it did."""
        self.pause()
        try:
            return self.loop.step_paused(count, self.stopping.is_set)
        except DivergenceError as error:
            self.divergence = str(error)
            return self.divergence

    def reset(self) -> None:
        self.steer(reset=True)

    def stop_and_reset(self) -> None:
        self.pause()
        self.reset()
        self.stopped_at = self.simulation.stamp

    def _change(self, values: dict[str, Any]) -> None:
        live = fill(SimulatorOptions, values)
        if "controller" in values:
            self.simulation.switch(live.controller)
        if "real_time_factor" in values:
            self.loop.pacer.set_factor(live.real_time_factor)
        if "paused" in values and live.paused:
            self.loop.pause()
        elif "paused" in values:
            self.loop.is_paused, self.stopped_at = False, None

    def _show_active(self) -> None:
        """Keep the parameter true through scheduled switches and resets."""
        self._parameters.show("controller", self.simulation.active)

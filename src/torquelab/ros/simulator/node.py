"""The simulator node, from its parameters to its summary."""

import threading
from time import monotonic

from rclpy.duration import Duration
from rclpy.node import Node

from torquelab.analysis.findings import check_before_run
from torquelab.analysis.summary import Scorer, Summary, has_failed, summary_text
from torquelab.errors import OUT_OF_MEMORY, DivergenceError
from torquelab.remote.exchange import Exchange
from torquelab.remote.pacing import Pacer
from torquelab.ros.options import SimulatorOptions
from torquelab.ros.parameters import Parameters, declared_options, declared_scenario
from torquelab.ros.simulator.controls import Controls
from torquelab.ros.simulator.diagnostics import Diagnostics
from torquelab.ros.simulator.loop import StepLoop
from torquelab.ros.simulator.recorder import recording
from torquelab.ros.simulator.services import serve
from torquelab.ros.terminal import drop_dead_output
from torquelab.simulation.log import BLOCK_STEPS
from torquelab.simulation.runner import CTRL_C, Ending
from torquelab.simulation.simulation import Simulation

_UPKEEP_INTERVAL = 0.25  # s
_MOST_LAG = {"lockstep": 0.1, "free": 1.0}  # s that it makes up for by stepping faster
_LIVE = ("controller", "real_time_factor", "paused")


class SimulatorNode:
    def __init__(self, node: Node) -> None:
        self.node = node
        parameters = Parameters(node)
        self.options = options = declared_options(parameters, SimulatorOptions, _LIVE)
        scenario = declared_scenario(parameters, plant_only=True, active=options.controller)
        self.simulation = simulation = Simulation(scenario)
        checkup = check_before_run(scenario)
        for line in checkup.brief():
            node.get_logger().warning(line)
        self._scorer = Scorer(simulation, checkup)
        exchange = Exchange(simulation, options.mode == "lockstep", options.wait_for_controller)
        pacer = Pacer(simulation.clock.step_size, options.real_time_factor, _MOST_LAG[options.mode])
        self.loop = StepLoop(node, exchange, pacer, options.clock_rate)
        self.loop.is_paused = options.paused
        self._diagnostics = Diagnostics(node, self.loop, self._scorer)
        self._stamp_at_upkeep = 0
        self._controls = Controls(parameters, self.loop)
        # As a forward controller has them, so that a real robot's driver can rehearse on this.
        if len(orders := {e.joints for e in scenario.controllers.values() if e.is_external}) == 1:
            about = "Of an external controller's array"
            parameters.declare("joints", list[str], list(orders.pop()), about, fixed=True)
            parameters.declare("interface_name", str, "effort", about, fixed=True)

    def run(self, stopping: threading.Event) -> int:
        self._controls.stopping = stopping
        serve(self._controls, self.options.push_duration)
        options, simulation = self.options, self.simulation
        with recording(self.node, simulation, options.record, options.record_topics) as recorder:
            self._recorder = recorder
            with self.loop.spinner:
                summary = self._summary(self._run_to_end())
            if recorder:
                recorder.summary = summary
            drop_dead_output()
            print(summary_text([summary]), _timing_text(summary), sep="\n", flush=True)
        for publisher in self.loop.outputs.joint_states:
            publisher.wait_for_all_acked(Duration(seconds=1))
        return int(has_failed(summary))

    def _run_to_end(self) -> Ending:
        simulation, loop, next_upkeep = self.simulation, self.loop, 0.0
        controls = self._controls
        try:
            while not (simulation.is_over or controls.divergence):
                if controls.stopping.is_set():
                    return self._stopped()
                loop.turn()
                if monotonic() >= next_upkeep:
                    next_upkeep = monotonic() + _UPKEEP_INTERVAL
                    self._do_upkeep()
                    if self._recorder and self._recorder.has_failed:
                        return Ending("interrupted", "the recording failed")
        except DivergenceError as error:
            controls.divergence = str(error)
        except MemoryError:
            return Ending("interrupted", OUT_OF_MEMORY)
        finally:
            loop.pacer.pause()
            loop.exchange.timers.restart()
            loop.publish_state()
            loop.outputs.publish_clock()
            simulation.flush()
        return (
            Ending("diverged", controls.divergence) if controls.divergence else Ending("finished")
        )

    def _stopped(self) -> Ending:
        if found := self.loop.roster.active_fault():
            (name, fault), time = found, self.simulation.time
            return Ending("failed", f"controller '{name}' failed at {time:g} s: {fault}")
        return Ending("interrupted", CTRL_C)

    def _do_upkeep(self) -> None:
        self.loop.do_upkeep()
        # The log flushes itself by steps. When they are slow, this bounds what a kill can cost.
        if self.simulation.stamp - self._stamp_at_upkeep < BLOCK_STEPS // 2:
            self.simulation.flush()
        self._stamp_at_upkeep = self.simulation.stamp
        self._diagnostics.update()
        if self._recorder:
            self._recorder.look_for_topics()

    def _summary(self, ending: Ending) -> Summary:
        return self._scorer.summary(ending, self.loop.pacer.seconds, **self._diagnostics.timing())


def _timing_text(summary: Summary) -> str:
    mean, worst = (1e6 * summary[key] for key in ("mean_latency", "max_latency"))
    why: str = summary["unrepeatable"]
    return (
        f"latency {mean:.0f} µs on average and {worst:.0f} µs at worst, "
        f"{summary['missed_ticks']} missed ticks, {summary['late_steps']} late steps"
    ) + (why and f"\nthis run repeats only from its recording: {why}")

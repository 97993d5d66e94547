"""Late ticks in a minute of free mode at 1 kHz, beside a bare loop that sleeps."""

import time

import rclpy
from host import stolen_seconds
from std_srvs.srv import Trigger

from nodes import figures, node, run_pair
from torquelab.remote.pacing import LATE

SECONDS = 60
SCENARIOS = ("ur5e_sine", "humanoid_stand")


def bare_loop_late_ticks(seconds):
    start, late = time.monotonic(), 0
    for tick in range(1, 1000 * seconds + 1):
        deadline = start + tick / 1000
        time.sleep(max(deadline - time.monotonic(), 0))
        late += time.monotonic() - deadline > LATE / 1000
    return late


def in_turns(scenario):
    """A host's load changes from minute to minute, so the two take turns of a second each."""
    caller = rclpy.create_node("bench")
    pause, resume = (caller.create_client(Trigger, f"simulator/{n}") for n in ("pause", "resume"))
    setup, late = (scenario, ["duration=null"]), 0
    with (
        node("controller", "pd", *setup),
        node("simulator", "simulator", *setup, mode="free", paused=True) as simulator,
    ):
        time.sleep(5)  # for the nodes to start and find each other
        for _ in range(SECONDS):
            late += bare_loop_late_ticks(1)
            rclpy.spin_until_future_complete(caller, resume.call_async(Trigger.Request()))
            time.sleep(1)
            rclpy.spin_until_future_complete(caller, pause.call_async(Trigger.Request()))
        simulator.terminate()
        run = figures(simulator.communicate()[0])
    caller.destroy_node()
    return f"{run['late'] / run['steps']:.2%} late; the bare loop {late / (1000 * SECONDS):.2%}"


def unbroken(scenario):
    run = run_pair(scenario, "pd", [f"duration={SECONDS}"], mode="free")
    return (
        f"real-time factor {run['factor']:.4f}, {run['late'] / run['steps']:.2%} late, "
        f"{run['missed'] / run['steps']:.2%} of commands missed, "
        f"mean latency {run['latency']:.0f} µs"
    )


def measure():
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    for scenario in SCENARIOS:
        for label, method in (("unbroken", unbroken), ("in turns", in_turns)):
            before, result = stolen_seconds(), method(scenario)
            yield f"{scenario}, {label}: {result}; {stolen_seconds() - before:.1f} s stolen"
    rclpy.shutdown()

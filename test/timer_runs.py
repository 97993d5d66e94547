"""A user's timer node against the real simulator."""

import re
from pathlib import Path

from pytest import approx

USERS = Path(__file__).parent / "nodes/users"


def check_rate_after_a_switch_and_a_reset(lab, how, rate, entry_rate):
    """The run is unpaced."""
    from rosgraph_msgs.msg import Clock

    from lab import step_of
    from torquelab.ros.conversion import nanoseconds_of

    lab.plan(
        "ur5e_external",
        "duration=null",
        f"controllers.external.rate={entry_rate}",
        "controllers.pd_gravity.rate=200",
        "events=[{at: 0.023, switch: external}]",
    )
    lab.start("simulator"), lab.start("pd_gravity")
    timer = lab.start_script(USERS / "timer.py", how, rate, use_sim_time=True)
    clock, states = lab.listen(Clock, "clock"), lab.states()

    def firings():
        return [int(line) for line in re.findall(r"^(\d+)\n", timer.output, re.M)]

    for is_reset in (False, True):
        if is_reset:
            assert lab.trigger("reset").success
        lab.until(lambda: lab.get("simulator", "controller") == "external")
        states.clear()
        # Only physics makes many states, so the clock is not moving alone by then.
        lab.until(lambda: len(set(map(step_of, states))) > 60)
        start = step_of(states[-1])
        end = start + 40 * 1000 // rate
        lab.until(lambda end=end: step_of(states[-1]) > end + 10)
        # A stall of the whole machine may cost a firing or two.
        assert sum(start < step <= end for step in firings()) == approx(40, abs=2)
    times = [nanoseconds_of(tick.clock) for tick in clock]
    assert times == sorted(times)

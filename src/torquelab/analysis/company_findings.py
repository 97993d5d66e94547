"""Where two robots start inside each other, or their references lead them to."""

import math
from collections.abc import Iterator

import numpy as np

from torquelab.robot.checks import Finding
from torquelab.scenario.instance import RobotInstance
from torquelab.scenario.scenario import Scenario

_SUNK, _DEEP = 1e-3, 1e-2  # m
_MOST_TIMES = 200


def company_findings(scenario: Scenario) -> Iterator[Finding]:
    """Along the references, it judges the robots that are bolted down and follow theirs."""
    if len(scenario.robots) < 2:
        return
    world, plant, seen = scenario.world, scenario.create_plant(), set()
    led = {name: each for name, each in scenario.robots.items() if _follows_reference(each)}
    ends = (
        each.reference.outline(scenario.options.duration or math.inf)[-1] for each in led.values()
    )
    end = max(ends, default=0)
    for time in [None, *np.linspace(0, end, _MOST_TIMES if end else 1).tolist()]:
        for name, each in led.items() if time is not None else ():
            plant.live.q[world.in_q[name]] = each.robot.at(
                each.reference.at(time or 0.0).q
            ).configuration
        judged = {*world.prefixes} if time is None else {each.robot for each in led.values()}
        for first, second, gap in plant.gaps(-_SUNK, within_robot=False):
            if (pair := frozenset((first.owner, second.owner))) <= judged and pair not in seen:
                seen.add(pair)
                if time is None:
                    message = f"it starts {-1000 * gap:.1f} mm inside '{second.label}'"
                    message += "; change initial.base"
                    yield Finding("error" if -gap > _DEEP else "warning", first.label, message)
                else:
                    message = f"the references lead it into '{second.label}' at {time:.3g} s"
                    yield Finding("warning", first.label, message)


def _follows_reference(instance: RobotInstance) -> bool:
    entries = (instance.controllers[name] for name in instance.active)
    return not instance.robot.floating and all(entry.is_scored for entry in entries)

"""What can be told about a scenario before it runs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from torquelab.analysis.company_findings import company_findings
from torquelab.analysis.contact_findings import contact_findings
from torquelab.analysis.pose_findings import pose_findings
from torquelab.analysis.stability import QUICK, THOROUGH, Margins, Stability, Verdict
from torquelab.arguments import checks_arguments
from torquelab.control.motion.trajectory import SPEED_SLACK
from torquelab.errors import listed
from torquelab.robot.checks import Finding, model_findings
from torquelab.robot.description import EFFORT_UNITS
from torquelab.robot.robot import Robot
from torquelab.scenario.initial import initial_positions
from torquelab.scenario.instance import RobotInstance
from torquelab.scenario.scenario import Scenario
from torquelab.settings import per_joint
from torquelab.signals import distinct
from torquelab.world.world import prefix_of

_ROUNDING = {"rad": 0.01, "m": 0.001}  # by which a typed start may miss a limit
_REFERENCE_SAMPLES = 25
_MOST_SHOWN_AT_START = 4


@dataclass(frozen=True)
class Checkup:
    """What `check_scenario` finds.

    Attributes:
        findings: each has a `severity` (error, warning or info), a `subject` and a `message`.
        verdicts: by controller; `stable` is None if it cannot be told, and `why_none` says why.
        margins: by controller: its `lowest_rate` in Hz and its `longest_delay` in s.
    """

    findings: list[Finding]
    verdicts: dict[str, Verdict]
    margins: dict[str, Margins]
    unprobed: tuple[str, ...] = ()  # the user's own controllers, which only `check` examines

    @property
    def has_fault(self) -> bool:
        return any(finding.severity == "error" for finding in self.findings)

    def brief(self) -> list[str]:
        """Return a few lines to show at the start of a run."""
        lines = [str(finding) for finding in self.findings if finding.severity != "info"]
        hidden = len(lines) - _MOST_SHOWN_AT_START
        return lines[:_MOST_SHOWN_AT_START] + [f"and {hidden} more: see torquelab check"] * (
            hidden > 0
        )

    def likely_cause(self, *controllers: str) -> str:
        """Say why a run under some controllers diverged."""
        for finding in self.findings:
            if finding.subject in controllers and finding.severity == "error":
                return f"controller '{finding.subject}' is {finding.message}"
        for controller in (name for name in controllers if name in self.unprobed):
            return (
                "gains too high for the control rate and delay; `torquelab check` tests the "
                f"stability of '{controller}'"
            )
        for finding in self.findings:
            if "inertia" in finding.message:
                return f"{finding.subject}: {finding.message}"
        return "gains too high for the control rate and delay, or too long a physics step"


@checks_arguments
def check_scenario(scenario: Scenario) -> Checkup:
    """Check a scenario's model, start and reference, and every controller with its margins.

    Each law is differentiated on made-up states along the reference, and closed around the
    linearised step with its rate and delay. The loop's eigenvalues then give the verdict.
    """
    return _check(scenario, list(scenario.controllers), is_thorough=True)


def check_before_run(scenario: Scenario) -> Checkup:
    """Check only the built-in laws that will drive, with margins only for an unstable one.

    The user's own may log, move hardware or keep state, so it sees none but real states.
    """
    own = tuple(n for n, entry in scenario.controllers.items() if not entry.law.is_built_in)
    built_in = [name for name in scenario.drivers if name not in own]
    return replace(_check(scenario, built_in, is_thorough=False), unprobed=own)


def _check(scenario: Scenario, controllers: list[str], is_thorough: bool) -> Checkup:
    checkup, findings = Checkup([], {}, {}), list(company_findings(scenario))
    for robot, instance in scenario.robots.items():
        prefix, stability = (
            prefix_of(robot),
            Stability(instance, THOROUGH if is_thorough else QUICK),
        )
        names, own = [name for name in instance.controllers if prefix + name in controllers], []
        for name in names:
            checkup.verdicts[prefix + name] = verdict = stability.verdict(name)
            if verdict.stable is False or (verdict.stable and is_thorough):
                checkup.margins[prefix + name] = stability.margins(name)
            own.append(_loop_finding(stability, name, verdict, checkup.margins.get(prefix + name)))
        own += [
            *_start_findings(instance),
            *_limp_findings(instance),
            *_reference_findings(instance),
            *_gravity_findings(instance),
            *contact_findings(instance),
            *pose_findings(instance, names),
            *model_findings(instance.robot),
        ]
        shared = "world.", *(f"{name}/" for name in scenario.world.objects.by_name)
        findings += [
            each
            if f"{each.subject}/".startswith(shared)
            else replace(each, subject=prefix + each.subject)
            for each in own
        ]
    order = "error", "warning", "info"
    checkup.findings.extend(sorted(dict.fromkeys(findings), key=lambda f: order.index(f.severity)))
    return checkup


def _limp_findings(instance: RobotInstance) -> Iterator[Finding]:
    """A law that takes only the joints with no loop leaves a gripper's motor to another."""
    robot, entries = instance.robot, [instance.controllers[name] for name in instance.active]
    driven = {joint for entry in entries for joint in entry.joints}
    limp = [
        j
        for j, limit in zip(robot.joints, robot.effort_limits, strict=True)
        if limit and j not in driven
    ]
    for entry in entries if limp else ():
        if not entry.owns_all and "joints" not in instance.options.controllers[entry.name]:
            message = (
                f"its model leaves out {listed(limp)}; give that a `servo` or `pd` with `joints`"
            )
            yield Finding("warning", entry.name, message)


def _loop_finding(
    stability: Stability, name: str, verdict: Verdict, margins: Margins | None
) -> Finding:
    if verdict.mode is None:
        return Finding("info", name, f"no verdict on stability: {verdict.why_none}")
    slack = []
    if margins and margins.lowest_rate:
        slack.append(f"a rate down to {margins.lowest_rate:.4g} Hz")
    if margins and margins.longest_delay is not None:
        bound = "at least" if margins.delay_search_was_cut else "up to"
        slack.append(f"a delay of {bound} {1000 * margins.longest_delay:g} ms")
    if margins and margins.longest_loop_delay is not None:
        most = 1000 * margins.longest_loop_delay
        slack.append(f"a delay of up to {most:g} ms in all, with the drives' and the sensors'")
    bears = f"; these gains bear {', or '.join(slack)}" if slack else ""
    if verdict.stable:
        where = "where it comes to rest" if verdict.mode.is_settled else "along the reference"
        return Finding("info", name, f"stable {where}{bears}")
    seconds = np.log(2) / verdict.mode.growth_rate
    doubling = f"{1000 * seconds:.3g} ms" if seconds < 0.999 else f"{seconds:.3g} s"
    remedy = bears or "; try a higher control rate, less delay or other gains"
    if not bears and stability.is_unstable_at_any_timing(name):
        remedy = (
            "; neither a higher control rate nor less delay alone cures it, so change the gains"
        )
    if stability.is_cured_by_implicit_servos(name):
        remedy += "; it is stable with physics.implicit_servos: true"
    where = "at the target" if verdict.time is None else f"in mid-path, at {verdict.time:.3g} s"
    return Finding(
        "error",
        name,
        f"unstable {where}: '{verdict.mode.joint}' goes first, doubling every {doubling}{remedy}",
    )


def _start_findings(instance: RobotInstance) -> Iterator[Finding]:
    robot = instance.robot
    q = robot.coordinates.positions(instance.initial_q)
    beyond = np.maximum(robot.lower - q, q - robot.upper)
    for index in np.flatnonzero(beyond > 1e-9):
        yield Finding(
            "error" if beyond[index] > _ROUNDING[robot.units[index]] else "warning",
            robot.joints[index],
            f"its initial position {q[index]:g} is outside its limits, {_range(robot, index)}",
        )
    asked = initial_positions(robot, instance.options.initial)
    drawn = initial_positions(robot, instance.options.initial, within_stops=False)
    # A URDF draws no start, so its joints are put within their stops as a matter of course.
    is_stopped = (abs(asked - drawn) > 1e-9) & bool(robot.description.mjcf_rules)
    for index in np.flatnonzero(is_stopped):
        message = (
            f"the file starts it at {drawn[index]:g}, outside its limits, {_range(robot, index)}, "
            f"so it starts at {q[index]:g}; set initial.q or initial.keyframe"
        )
        yield Finding("warning", robot.joints[index], message)
    is_moved = (abs(robot.difference(q, asked)) > _ROUNDING["rad"]) & (robot.effort_limits > 0)
    is_moved &= ~np.isnan(per_joint(instance.options.initial.q, robot.joints, np.nan))
    for index in np.flatnonzero(is_moved * robot.by_joint(lambda joint: not joint.transmission)):
        message = f"to close the loops, it starts at {q[index]:g} and not at {asked[index]:g}"
        yield Finding("warning", robot.joints[index], message)


def _reference_findings(instance: RobotInstance) -> Iterator[Finding]:
    robot, reference = instance.robot, instance.reference
    times = reference.outline(instance.options.duration or math.inf)
    positions, speeds = (
        reference.positions(times),
        abs(np.array([reference.at(t).v for t in times])),
    )
    # Where it only starts outside, the start has its own finding.
    start = robot.coordinates.positions(instance.initial_q)
    beyond = np.maximum(
        np.minimum(robot.lower, start) - positions, positions - np.maximum(robot.upper, start)
    )
    for index in np.flatnonzero(beyond.max(axis=0) > 1e-9):
        worst = beyond[:, index].argmax()
        yield Finding(
            "error",
            robot.joints[index],
            f"its target goes past a stop: {positions[worst, index]:g} at {times[worst]:.3g} s is "
            f"outside its limits, {_range(robot, index)}",
        )
    for index in np.flatnonzero(speeds.max(axis=0) > SPEED_SLACK * robot.velocity_limits):
        worst, unit = speeds[:, index].argmax(), f"{robot.units[index]}/s"
        yield Finding(
            "error",
            robot.joints[index],
            f"its target moves at {speeds[worst, index]:.3g} {unit} at {times[worst]:.3g} s, over "
            f"its velocity limit of {robot.velocity_limits[index]:.3g} {unit}",
        )


def _range(robot: Robot, index: int | np.intp) -> str:
    return f"{robot.lower[index]:g} to {robot.upper[index]:g} {robot.units[index]}"


def _gravity_findings(instance: RobotInstance) -> Iterator[Finding]:
    robot, kinds = instance.robot, {entry.type for entry in instance.controllers.values()}
    if robot.floating or robot.description.linkages:  # something else may carry the weight
        return
    if instance.options.controllers and kinds <= {"passive", "constant"}:
        return
    # The first sample is skipped: a step's reference may start where the robot needn't be held.
    times = np.linspace(0, instance.options.duration or 10, _REFERENCE_SAMPLES + 1)[1:]
    states = (robot.at(q) for q in distinct(instance.reference.positions(times)))
    needed = np.array([state.gravity - state.passive for state in states])
    excess = np.maximum(needed - robot.effort_upper, robot.effort_lower - needed)
    for index in np.flatnonzero((excess.max(axis=0) > 0) & (robot.effort_limits > 0)):
        unit = EFFORT_UNITS[robot.units[index]]
        yield Finding(
            "error",
            robot.joints[index],
            "holding the target against gravity takes "
            f"{abs(needed[excess[:, index].argmax(), index]):.3g} {unit}, "
            f"but its effort limit is {robot.effort_limits[index]:g} {unit}",
        )

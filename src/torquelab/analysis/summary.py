"""A run's summary: how it ended, its figures and its symptoms."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from torquelab.analysis.deferred import DeferredDict
from torquelab.analysis.findings import Checkup
from torquelab.analysis.robot_score import RobotScore, of_all
from torquelab.analysis.symptoms import Symptom
from torquelab.analysis.world_score import WorldScore
from torquelab.errors import listed
from torquelab.recording.formats import FORMAT
from torquelab.simulation.log import Block
from torquelab.simulation.runner import Ending
from torquelab.simulation.simulation import Simulation

Summary = dict[str, Any]

_WORTH_SAYING = 0.05  # m
_MOST_SPANS = 4

# The headings of a table of summaries, with the key and format of each.
COLUMNS = {
    "status": ("status", "{}"),
    "final error": ("final_error", "{:.6g}"),
    "rms error": ("rms_error", "{:.4g}"),
    "settles": ("settling_time", "{:.3f} s"),
    "peak effort": ("peak_effort", "{:.6g}"),
    "saturated": ("saturated_fraction", "{:.1%}"),
    "energy drift": ("energy_drift", "{:+.6g} J"),
    "real time": ("real_time_factor", "{:.5g}×"),
}


class Scorer:
    """Follows a simulation. After a reset, it covers only what came since."""

    def __init__(self, simulation: Simulation, checkup: Checkup | Callable[[], Checkup]) -> None:
        """What gives a checkup is called only when a summary's findings or symptoms are read."""
        self._simulation, self._checkup = simulation, checkup
        self._is_steered = False
        self._restart()
        simulation.log.listeners.append(self._add)

    def _restart(self) -> None:
        scenario = self._simulation.scenario
        self._world = WorldScore(scenario)
        self.robots = {name: RobotScore(instance) for name, instance in scenario.robots.items()}

    def _add(self, block: Block) -> None:
        if block.first_step == 0 and block.first_stamp > 0:
            self._restart()
        self._is_steered |= any(is_live for _, is_live in block.entries.events)
        self._world.add(block)
        for name, score in self.robots.items():
            score.add(block.of(name))

    def summary(self, ending: Ending, loop_seconds: float, **more: Any) -> Summary:
        scenario, rigs = self._simulation.scenario, self._simulation.backend.rigs
        has_finished = ending.status == "finished"
        figures = self._world.figures() | of_all(
            {name: score.figures(rigs[name], has_finished) for name, score in self.robots.items()}
        )
        symptoms = [*figures["symptoms"], *map(asdict, self._world.symptoms())]
        summary = {
            "format": FORMAT,
            "scenario": scenario.name,
            "controller": scenario.label,
            "status": ending.status,
            "reason": ending.reason,
            **figures,
            "real_time_factor": figures["steps"] / scenario.clock.rate / max(loop_seconds, 1e-9),
            "findings": [],
            **more,
        }
        checkup, drivers = self._checkup, list(self._simulation.schedule.slots)
        divergence = ending.reason if ending.status == "diverged" else ""

        def explained() -> Summary:
            found = checkup() if callable(checkup) else checkup
            return _explained(symptoms, found, divergence, drivers)

        if callable(checkup) and has_finished:
            summary = DeferredDict(summary | not_judged(), ("symptoms", "findings"), explained)
        else:
            summary |= explained() | not_judged()
        is_changed = self._is_steered and scenario.document.is_as_shipped
        if not (ending.status == "interrupted" or scenario.kinematic or is_changed):
            for key, lines in scenario.expectations.judge(summary).items():
                summary[key].extend(lines)
        return summary


def _explained(
    symptoms: list[Summary], checkup: Checkup, divergence: str, drivers: list[str]
) -> Summary:
    """Return the keys of a summary to which the checks before the run add something."""
    keys: Summary = {"findings": [asdict(f) for f in checkup.findings if f.severity != "info"]}
    remedy = "lower the gains or the delay, or raise the controller's rate or physics.rate"
    unstable = [name for name, verdict in checkup.verdicts.items() if verdict.shakes]
    if divergence:
        keys["reason"] = f"{divergence}. Likely cause: {checkup.likely_cause(*drivers)}"
        symptoms = [asdict(Symptom("blow-up", keys["reason"], remedy)), *symptoms]
    elif unstable:  # more gain, which is the cure for drift, would make it worse
        instability = Symptom("instability", checkup.likely_cause(unstable[0]), remedy)
        symptoms = [asdict(instability), *(s for s in symptoms if s["name"] != "joint drift")]
    return keys | {"symptoms": symptoms}


def not_judged() -> Summary:
    return {"met": [], "unmet": []}


def has_failed(summary: Summary) -> bool:
    return summary["status"] in ("diverged", "failed") or bool(summary.get("unmet"))


def label(summary: Summary) -> str:
    """Name a run by the controllers that drove it."""
    names = [summary["controller"], *(switch["controller"] for switch in summary["switches"])]
    return " > ".join(names if len(names) < 4 else [names[0], "...", names[-1]])


def cells(summary: Summary) -> list[str]:
    """Return a summary's row under COLUMNS."""
    units = summary["units"]
    return [
        ("never" if key == "settling_time" and summary["final_error"] is not None else "-")
        if summary[key] is None
        else f"{form.format(summary[key])} {units.get(key, '')}".strip()
        for key, form in COLUMNS.values()
    ]


def remarks(summary: Summary) -> list[str]:
    lines = [str(Symptom(**symptom)) for symptom in summary["symptoms"]]
    lines += [f"unmet: {line}" for line in summary.get("unmet", ())]
    return [summary["reason"], *lines] if summary["status"] in ("interrupted", "failed") else lines


def scope_text(summary: Summary) -> list[str]:
    """Return what the columns of errors leave unsaid: a frame's error, and what they cover."""
    lines = []
    if (distance := summary.get("pose_error")) is not None:
        angle = summary["rotation_error"]
        lines.append(f"the frame ended {distance:.3g} m and {angle:.3g} rad from its target")
    spans, joints = summary.get("error_spans"), summary.get("error_joints", ())
    if spans and (len(spans) > 1 or spans[0][0] > 0 or summary["final_error"] is None):
        times = " and ".join(f"{start:g} to {end:g} s" for start, end in spans[:_MOST_SPANS])
        lines.append(f"the errors cover only {times}{' and more' * (len(spans) > _MOST_SPANS)}")
    motors = {joint for joint, limit in summary.get("effort_limits", {}).items() if limit != 0}
    robots = summary.get("robots", {}).items()
    motors -= {
        f"{n}/{j}" for n, own in robots if not own["error_spans"] for j in own["effort_limits"]
    }
    if spans and (others := sorted(motors - {*joints})):
        lines.append(f"the errors leave out {listed(others)}")
    return lines


def travel_text(summary: Summary) -> list[str]:
    """Return a line for each robot that went anywhere."""
    return [
        f"{name} went {own['distance']:.3g} m, at {own['mean_speed']:.3g} m/s"
        for name, own in summary.get("robots", {"it": summary}).items()
        if (own.get("distance") or 0) >= _WORTH_SAYING
    ]


def summary_text(summaries: Sequence[Summary]) -> str:
    lines = aligned([["controller", *COLUMNS], *([label(s), *cells(s)] for s in summaries)])
    for summary in summaries:
        lines += [
            f"{label(summary)}: {line}" if len(summaries) > 1 else line
            for line in (*remarks(summary), *scope_text(summary))
        ]
    if len(summaries) == 1:
        lines += travel_text(summaries[0])
        lines.append(f"{summaries[0]['steps']} steps, state_hash {summaries[0]['state_hash']}")
    return "\n".join(lines)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Lay out a table for a terminal: names to the left, and the rest to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows]

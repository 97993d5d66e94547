"""The keys of a summary that describe one robot, and what several robots make of them."""

import math
from dataclasses import asdict
from typing import Any

from torquelab.analysis.arrival import Arrival
from torquelab.analysis.metrics import Metrics
from torquelab.analysis.symptoms import Symptoms
from torquelab.analysis.travel import KEYS
from torquelab.scenario.instance import RobotInstance
from torquelab.sensors.sensors import Sensors
from torquelab.simulation.log import Block

Figures = dict[str, Any]

_WORST = ("rms_error", "saturated_fraction", "pose_error", "rotation_error")
_BY_NAME = ("final_q", "signals", "effort_limits")


class RobotScore:
    def __init__(self, instance: RobotInstance) -> None:
        self._instance, self.metrics = instance, Metrics(instance)
        self._symptoms, self._arrival = (
            Symptoms(instance, self.metrics),
            Arrival(instance, self.metrics),
        )

    def add(self, block: Block) -> None:
        self.metrics.add(block)
        self._symptoms.add(block)
        self._arrival.add(block)

    def figures(self, sensors: Sensors, has_finished: bool) -> Figures:
        instance, symptoms = self._instance, list(self._symptoms.found())
        if has_finished and not instance.kinematic:
            symptoms = self._arrival.with_own(symptoms)
        limits = zip(instance.robot.joints, instance.robot.effort_limits.tolist(), strict=True)
        return {
            **self.metrics.figures(),
            **self._arrival.figures(),
            "symptoms": [asdict(symptom) for symptom in symptoms],
            "channels": {
                channel.name or sensor.key: channel.columns
                for sensor in sensors.all
                for channel in sensor.channels
                if sensor.is_tabled
            },
            "frames": list(instance.frames),
            "pose_targets": instance.pose_targets,
            "effort_limits": {
                joint: limit if limit < math.inf else None for joint, limit in limits
            },
        }


def of_all(robots: dict[str, Figures]) -> Figures:
    """Return the worst of each figure, and every name with its robot's prefix."""
    if "" in robots:
        return robots[""]

    def worst(key: str) -> str:
        return max(robots, key=lambda name: -1 if robots[name][key] is None else robots[name][key])

    def each(key: str) -> list[tuple[str, Any]]:
        found = ((name, own[key]) for name, own in robots.items())
        return [
            (f"{n}/", item)
            for n, own in found
            for item in (own.items() if isinstance(own, dict) else own)
        ]

    figures = dict.fromkeys(KEYS) | {key: robots[worst(key)][key] for key in _WORST}
    figures["units"] = {
        key: robots[worst(key)]["units"][key] for key in ("final_error", "rms_error", "peak_effort")
    }
    for key in ("final_error", "peak_effort"):
        own = robots[name := worst(key)]
        figures |= {
            key: own[key],
            f"{key}_joint": own[f"{key}_joint"] and f"{name}/{own[f'{key}_joint']}",
        }
    settled = [own["settling_time"] for own in robots.values() if own["final_error"] is not None]
    switches = (switch | {"controller": p + switch["controller"]} for p, switch in each("switches"))
    return figures | {
        **{key: {p + name: value for p, (name, value) in each(key)} for key in _BY_NAME},
        **{key: [p + name for p, name in each(key)] for key in ("error_joints", "frames")},
        "peak_effort_time": robots[worst("peak_effort")]["peak_effort_time"],
        "settling_time": None if None in settled else max(settled, default=None),
        "error_spans": [*map(list, sorted({tuple(span) for _, span in each("error_spans")}))],
        "fell": any(own["fell"] for own in robots.values()),
        "self_collisions": [
            hit | {"links": [p + link for link in hit["links"]]}
            for p, hit in each("self_collisions")
        ],
        "switches": sorted(switches, key=lambda switch: switch["time"]),
        "symptoms": [
            own | {"message": f"in '{p[:-1]}', {own['message']}"} for p, own in each("symptoms")
        ],
        "channels": {
            p + name: {p + column: unit for column, unit in own.items()}
            for p, (name, own) in each("channels")
        },
        "pose_targets": {p + signal: p + frame for p, (signal, frame) in each("pose_targets")},
        "robots": robots,
    }

"""What went wrong with a robot in a run, each with the setting to try."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from torquelab.analysis.metrics import Metrics
from torquelab.physics.state import Figure
from torquelab.robot.description import Joint, Shape
from torquelab.robot.dynamics import Dynamics
from torquelab.scenario.instance import RobotInstance
from torquelab.signals import OUT_OF_RANGE
from torquelab.simulation.log import Block

_SLIDE = 0.005  # m, for each time that a link lands
_SCUFF, _SCUFFED_SHARE = 0.03, 0.3  # more, for one that gets on: m a footfall, and of its path
_SLICK = 0.1  # the friction of a shape that is made to slide
_CHATTER_TOUCHDOWNS = 8  # of one link within a window of steps
_CHATTER_WINDOWS = 2  # one such window can be an impact dying down
_DRIFT = {"rad": 0.02, "m": 0.002}  # from a still reference, or past a stop
_DRIFT_TIME = 2.0  # s of moving steadily away
_SETTLING = 0.1  # of its mean speed; slower than this at the end, it is coming to rest
_CREEPING = 0.25  # rad/s; faster than this, it is falling or swinging and not drifting
_LEARNT_SATURATION = 0.05  # of the run
_STOP_IMPACT = {"rad": 5.0, "m": 0.5}  # per s; a file's own soft stop gives way to that
DEFAULT_SOLREF = 0.02  # s; what is softer than MuJoCo's default gets no more leeway
_OVERSPEED = 1.05  # of the limit; a loop that tracks a reference at the limit passes it a little


@dataclass(frozen=True)
class Symptom:
    name: str
    message: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.name}: {self.message}. Try: {self.remedy}."


class Symptoms:
    """Add each block to the metrics first."""

    def __init__(self, instance: RobotInstance, metrics: Metrics) -> None:
        self._instance, self._robot, self._metrics = instance, instance.robot, metrics
        joints = len(self._robot.joints)
        self._footfalls, self._slips = 0, 0.0  # the second is a sum over steps
        self._drivers: set[str] = set()
        self._chattering = np.zeros(len(instance.world.contact_links))
        self._error = self._drift_start = self._overshoot = np.zeros(joints)
        self._drift_steps = self._drift_rate = np.zeros(joints)  # the last per step
        self._has_speed_limits = bool(np.isfinite(self._robot.velocity_limits).any())
        self._driven_speeds = np.zeros(joints)  # the greatest, in the direction of the effort
        self._out_of_range: dict[str, tuple[float, float]] = {}  # from when, and by how much
        self._passive = {name for name, e in instance.controllers.items() if e.type == "passive"}

    def add(self, block: Block) -> None:
        self._add_drift(block)
        self._drivers.update(driver.name for driver in block.drivers)
        for name, values in block.signals.items() if block.entries.signals else ():
            if f"/{OUT_OF_RANGE}" in name and (outside := np.flatnonzero(values > 0)).size:
                time = (block.first_step + outside[0] - 1) * self._instance.clock.step_size
                first, worst = self._out_of_range.get(name, (time, 0.0))
                self._out_of_range[name] = first, max(worst, values[outside].max())
        if self._has_speed_limits:
            speeds = self._robot.coordinates.velocities(block.states.v)
            driven = (speeds * np.sign(block.states.effort)).max(axis=0)
            self._driven_speeds = np.maximum(self._driven_speeds, driven)
        if np.count_nonzero(block.states.report[:, Figure.ITERATIONS]):
            self._add_solves(block)

    def _add_solves(self, block: Block) -> None:
        report = block.states.report
        if report[:, Figure.OVERSHOOT].max() > min(_DRIFT.values()):
            q = self._robot.coordinates.positions(block.states.q)
            beyond = np.maximum(self._robot.lower - q, q - self._robot.upper)
            self._overshoot = np.maximum(self._overshoot, beyond.max(axis=0))
        is_loaded, slips = report[:, len(Figure) + 2 :: 6] != 0, report[:, Figure.SLIP].copy()
        # A fallen robot slides and rattles as a matter of course.
        if not (upright := block.windows[: self._metrics.windows_upright]):
            return
        slips[upright[-1].stop :] = 0
        self._slips = block.added_to(self._slips, slips)
        lands = is_loaded[1:] > is_loaded[:-1]
        for window in upright if np.count_nonzero(lands) else ():
            touchdowns = lands[window.start : window.stop - 1].sum(axis=0)
            self._chattering += touchdowns >= _CHATTER_TOUCHDOWNS
            self._footfalls += int(np.count_nonzero(touchdowns))

    def _add_drift(self, block: Block) -> None:
        edges = np.array([0, *(window.stop for window in block.windows)])
        times = (block.first_step + edges) / self._instance.clock.rate
        targets, should_hold = block.targets(times)
        for driver in block.drivers:
            if driver.name in self._passive:
                should_hold[driver.owned] = True
        positions = self._robot.coordinates.positions(block.states.q[edges[1:] - 1])
        errors = abs(self._robot.difference(positions, targets[1:]))
        growths = errors - np.concatenate((self._error[None], errors[:-1]))
        fastest = _CREEPING * (times[1:] - times[:-1])[:, None]
        are_leaving = (growths > 0.0) & (growths < fastest) & (targets[1:] == targets[:-1])
        are_leaving &= should_hold & self._metrics.tracking.is_free
        are_leaving[self._metrics.windows_upright :] = False
        for window, error, is_leaving in zip(block.windows, errors, are_leaving, strict=True):
            self._drift_steps = (self._drift_steps + float(window.stop - window.start)) * is_leaving
            self._drift_start = np.where(is_leaving, self._drift_start, error)
        self._error, self._drift_rate = errors[-1], growths[-1] / (edges[-1] - edges[-2])

    def found(self) -> Iterator[Symptom]:
        if self._metrics.fell:
            yield Symptom("fall", "the robot fell", "a weaker push, or the balance controller")
        if hits := self._metrics.hits:
            pairs = [" and ".join(f"'{link}'" for link in sorted(pair)) for pair in hits]
            yield Symptom(
                "self-collision",
                f"{pairs[0]} hit each other at {next(iter(hits.values())):g} s"
                + f", and later {'; '.join(pairs[1:4])}{' and more' * (len(pairs) > 4)}"
                * (len(pairs) > 1),
                "another reference, or list links that are meant to overlap in robot.srdf",
            )
        for name, (time, excess) in self._out_of_range.items():
            controller, _, term = name.partition(f"/{OUT_OF_RANGE}")
            yield Symptom(
                "observation out of range",
                f"'{controller}' saw {term} leave its stated range at {time:.3g} s, by up to "
                f"{excess:.3g}",
                "compare the joints' order, the default pose, the gains and the scales with the "
                "training's",
            )
        yield from self._of_joints()
        yield from self._of_contact()

    def _of_joints(self) -> Iterator[Symptom]:
        joints, saturated = self._robot.joints, self._metrics.saturated_steps_by_joint
        # A network has learnt to use its motors to the full.
        entries = self._instance.controllers
        is_learnt = any(entries[name].type == "policy" for name in self._drivers & entries.keys())
        if saturated.max(initial=0) > _LEARNT_SATURATION * is_learnt * self._metrics.steps:
            worst = saturated.argmax()
            yield Symptom(
                "saturation",
                f"'{joints[worst]}' was at its effort limit for "
                f"{100 * saturated[worst] / self._metrics.steps:.3g}% of the run",
                "lower kp, a ramp instead of a step, or a higher effort_limit under robot.joints",
            )
        excess = self._driven_speeds / self._robot.velocity_limits
        if excess.max(initial=0) > _OVERSPEED:
            worst = excess.argmax()
            unit, limit = f"{self._robot.units[worst]}/s", self._robot.velocity_limits[worst]
            yield Symptom(
                "overspeed",
                f"'{joints[worst]}' was driven to {self._driven_speeds[worst]:.3g} {unit}, past "
                f"its velocity limit of {limit:.3g} {unit}",
                "a slower reference, or give its motor a no_load_speed under robot.joints",
            )
        drift = (self._error - self._drift_start) * (
            self._drift_steps >= _DRIFT_TIME * self._instance.clock.rate
        )
        drift *= self._drift_rate * self._drift_steps > _SETTLING * drift
        drift /= self._robot.by_joint(lambda joint: _DRIFT[joint.unit])
        if drift.max(initial=0) > 1:
            unit = self._robot.units[drift.argmax()]
            yield Symptom(
                "joint drift",
                f"'{joints[drift.argmax()]}' moved {drift.max() * _DRIFT[unit]:.3g} {unit} "
                "away from a still reference and had not stopped",
                "raise kp, add ki, compensate gravity, or give it friction under robot.joints",
            )
        overshoot = self._overshoot / self._robot.by_joint(_overshoot_allowed)
        if overshoot.max(initial=0) > 1:
            worst = overshoot.argmax()
            distance = f"{self._overshoot[worst]:.3g} {self._robot.units[worst]}"
            message = f"'{joints[worst]}' went {distance} past its stop"
            yield Symptom(
                "joint drift", message, "raise physics.rate, or lower the MJCF's solreflimit"
            )

    def _of_contact(self) -> Iterator[Symptom]:
        if self._chattering.max(initial=0) >= _CHATTER_WINDOWS:
            link = self._instance.world.contact_links[self._chattering.argmax()]
            remedy = "lower kd or raise the control rate, or raise world.ground.damping_ratio"
            yield Symptom("foot chatter", f"'{link}' kept losing and regaining contact", remedy)
        entries = self._instance.controllers.values()
        is_wiping = any(e.type == "impedance" and e.settings.get("force") for e in entries)
        slide = self._slips * self._instance.clock.step_size
        if slide > _SLIDE and not is_wiping and slide > self._slide_of_travel():
            yield Symptom(
                "slip",
                f"the loaded contacts slid {1000 * slide:.0f} mm",
                "raise world.ground.friction"
                + ", or the objects'" * bool(self._instance.world.objects.by_name),
            )

    def _slide_of_travel(self) -> float:
        """Return the m by which contacts slide in sound walking, and in steering by skidding."""
        travel, robot = self._metrics.travel, self._robot
        if not travel:
            return _SLIDE * self._footfalls
        start = Dynamics(robot, self._instance.initial_q, self._instance.initial_v)
        links = start.poses(self._instance.world.contact_links).values()
        reach = max((np.hypot(*(pose.position - start.com)[:2]) for pose in links), default=0)
        scuffing = min(_SCUFF * self._footfalls, _SCUFFED_SHARE * travel.distance)
        slick = {
            _is_slick(geom.shape) for geom in self._instance.world.geoms if geom.owner is robot
        }
        gliding = travel.distance * (len(slick) > 1)  # of a caster or a skid
        return float(_SLIDE * self._footfalls + scuffing + gliding + 2 * reach * travel.turning)


def _is_slick(shape: Shape) -> bool:
    if shape.surface.friction is not None:
        return shape.surface.friction <= _SLICK
    contact = shape.geom and shape.geom.contact
    return bool(contact and (contact.condim == 1 or contact.friction[0] <= _SLICK))


def _overshoot_allowed(joint: Joint) -> float:
    softness = min(joint.stop.time_constant or 0, DEFAULT_SOLREF)
    return max(_DRIFT[joint.unit], _STOP_IMPACT[joint.unit] * softness)

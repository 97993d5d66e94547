"""What can be told of a scenario's contacts before it runs."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from torquelab.robot.checks import Finding
from torquelab.scenario.instance import RobotInstance
from torquelab.signals import Array
from torquelab.world.world import Geom

_SLIGHTLY_SUNK, _SUNK = 1e-3, 1e-2  # m
GENTLE = 2.0  # m/s of depth over time constant, within which a soft foot is drawn sunk on purpose
_POSE_SPACING = 0.03  # rad or m along the reference
_MOST_POSES = 200


def contact_findings(instance: RobotInstance) -> Iterator[Finding]:
    world, step = instance.world, instance.clock.step_size
    if world.has_scenery and not (world.solid_links or world.objects.moving):
        subject = "world.ground" if world.ground else "world.objects"
        message = "no moving link has a collision shape, so the robot passes through it"
        yield Finding("warning", subject, message)
    for fault in world.faults():
        yield Finding("warning", "robot.self_collision", f"{fault}, or other links pass through it")
    yield from _start_findings(instance)
    yield from _path_findings(instance)
    shortest = min((_time_constant(geom) or step for geom in world.geoms), default=step)
    if world.has_scenery and shortest < step * (1 - 1e-9):
        yield Finding(
            "warning",
            "world.ground.time_constant",
            f"the contact time constant of {1000 * shortest:g} ms is below the step of "
            f"{1000 * step:g} ms and acts as two steps; raise physics.rate for a harder contact",
        )


def _time_constant(geom: Geom) -> float:
    from_file = geom.shape.geom.contact.solref[0] if geom.shape.geom else 0
    return geom.shape.surface.time_constant or max(from_file, 0)


def _start_findings(instance: RobotInstance) -> Iterator[Finding]:
    robot, seen = instance.robot, set()
    gaps = sorted(
        instance.create_plant().gaps(-_SLIGHTLY_SUNK), key=lambda found: round(found[2], 6)
    )
    for first, second, gap in gaps:
        meeting = instance.model.meeting(first, second)
        if not meeting or (first.label, second.label) in seen:
            continue
        seen.add((first.label, second.label))
        remedy = "change initial.q" if first.owner is robot else "change its position"
        if robot.floating and first.owner is robot and second.owner is None:
            remedy = "set initial.base.clearance: 0"
        # Files for soft contact draw their feet sunk, and they come out gently.
        harmless = max(_SUNK, GENTLE * meeting.time_constant)
        where = "under the ground" if second.owner is None else f"inside '{second.label}'"
        where += ", counting their margins," * (meeting.margin > 0)
        yield Finding(
            "error" if -gap > harmless else "warning",
            first.label,
            f"it starts {-1000 * gap:.1f} mm {where} and will be pushed out; {remedy}",
        )


def _path_findings(instance: RobotInstance) -> Iterator[Finding]:
    """Where a floating robot goes is not known, so it is judged only against itself."""
    robot, plant = instance.robot, instance.create_plant()
    base = robot.coordinates.base(instance.initial_q, instance.initial_v)
    seen = {(first.label, second.label) for first, second, _ in plant.gaps(-_SLIGHTLY_SUNK)}
    is_led, owners = _led_joints(instance), robot.coordinates.owners
    led = {robot.joints[index] for index in np.flatnonzero(is_led)}
    unknown = {
        robot.model.getJointId(joint.name)
        for joint in owners
        if led.isdisjoint((*joint.coordinates, joint.mimic and joint.mimic.leader))
    }

    def is_known(first: Geom, second: Geom) -> bool:
        """A link that a loop, a spring or gravity moves is not where the reference has it."""
        chains = (set(robot.model.supports[geom.joint]) for geom in (first, second))
        return unknown.isdisjoint(set.symmetric_difference(*chains))

    for time, targets in _path(instance) if is_led.any() and instance.world.solid_links else ():
        positions = np.where(is_led, targets, instance.initial_positions)
        plant.live.q[:] = robot.at(positions, base=base).configuration
        for first, second, _ in plant.gaps(-_SLIGHTLY_SUNK):
            is_obstacle = second.owner is robot or not (robot.floating or second.joint)
            is_obstacle &= second.owner is not robot or is_known(first, second)
            if first.owner is robot and is_obstacle and (first.label, second.label) not in seen:
                seen.add((first.label, second.label))
                other = second.label if second.owner is None else f"'{second.label}'"
                yield Finding(
                    "warning", first.label, f"the reference leads it into {other} at {time:.3g} s"
                )


def _led_joints(instance: RobotInstance) -> NDArray[np.bool_]:
    """Return which joints some controller takes along the reference, or all if there is none."""
    is_led = np.full(len(instance.robot.joints), not instance.options.controllers)
    for entry in instance.controllers.values():
        is_led[entry.owned] |= entry.law.type.tracks_reference
    return np.array(is_led & (instance.robot.effort_limits > 0))


def _path(instance: RobotInstance) -> Iterator[tuple[float, Array]]:
    """Yield poses that are evenly spaced along the reference, across its jumps too."""
    times = np.append(0.0, instance.reference.outline(instance.options.duration or math.inf))
    poses = instance.reference.positions(times)
    poses[0] = instance.initial_positions
    distances = np.append(0, abs(np.diff(poses, axis=0)).max(axis=1, initial=0).cumsum())
    marks = np.linspace(
        0, distances[-1], min(math.ceil(distances[-1] / _POSE_SPACING), _MOST_POSES) + 1
    )[1:]
    columns = [np.interp(marks, distances, column) for column in poses.T]
    yield from zip(times[np.searchsorted(distances, marks)], np.transpose(columns), strict=False)

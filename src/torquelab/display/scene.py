"""What RViz shows of a run, live or from a bag."""

from collections.abc import Iterable, Iterator

import numpy as np

from torquelab.display import markers
from torquelab.display.markers import marker
from torquelab.display.moment import Moment
from torquelab.display.scenery import fixed_transforms, moving_transforms
from torquelab.messages import Fields, transform
from torquelab.robot.description import Joint, quaternion_of
from torquelab.robot.dynamics import Dynamics, Pose
from torquelab.scenario.scenario import Scenario
from torquelab.settings.filling import options_of
from torquelab.signals import Array

FRAME_RATE = 25  # Hz

_TRAIL_PIECES, _PIECE_POINTS = 10, 20
_ORANGE, _GREEN, _RED = (1.0, 0.55, 0.1, 1.0), (0.2, 0.85, 0.35, 0.5), (0.95, 0.2, 0.2, 1.0)
_WHITE, _YELLOW, _CYAN = (1.0, 1.0, 1.0, 1.0), (1.0, 0.9, 0.1, 1.0), (0.1, 0.8, 0.9, 1.0)


def steps_per_frame(physics_rate: float) -> int:
    return max(round(physics_rate / FRAME_RATE), 1)


class Scene:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._robot = scenario, scenario.robot
        self._trail: list[Array] = []  # its newest piece
        self._piece = 0
        self._last_step = -1
        self._arrows: set[str] = set()
        # The topic of each input that is a pose, by the name of the signal that shows where it is.
        self.pose_inputs = {
            f"{name}/{field}": topic.replace("~", name, 1)
            for name, entry in scenario.controllers.items()
            for topic, (field, hint) in entry.inputs.items()
            if Pose in options_of(hint)
        }
        places = np.array([p.position for p in self._at(scenario.initial_q).poses().values()])
        self._size = max(
            float(np.linalg.norm(np.ptp(places, axis=0))), 0.2
        )  # m; scales the markers
        self._label = np.array(
            [*places[-1, :2] * self._robot.floating, places[:, 2].max() + 0.35 * self._size]
        )

    def static_transforms(self, joints: Iterable[Joint]) -> Fields:
        """Return those of some fixed joints of the robot, and of the objects that never move."""
        own = self._transforms(joints, self._scenario.initial_q, 0)
        return {"transforms": own + fixed_transforms(self._scenario.world)}

    def transforms(self, joints: Iterable[Joint], moment: Moment) -> Fields:
        """Return those of some joints of the robot, and of the objects that can move."""
        own = self._transforms(joints, moment.q, moment.nanoseconds)
        others = moving_transforms(self._scenario.world, moment.object_q, moment.nanoseconds)
        return {"transforms": own + others}

    def markers(self, moment: Moment) -> Fields:
        state, size = self._at(moment.q), self._size
        poses = state.poses()
        drawn = [
            *self._trail_markers(moment.step, poses[self._scenario.tool].position),
            marker(
                "controller",
                markers.TEXT,
                _WHITE,
                (0, 0, 0.08 * size),
                self._label,
                text=moment.controller,
            ),
        ]
        if self._robot.floating:
            # The body usually hides the first, so a second lies level with the lowest link.
            lowest = min(
                poses[link].position[2] for link in self._scenario.world.contact_links or poses
            )
            for index, place in enumerate((state.com, np.append(state.com[:2], lowest))):
                drawn.append(
                    marker("com", markers.SPHERE, _YELLOW, [0.04 * size] * 3, place, id=index)
                )
        arrows = {arrow["ns"]: arrow for arrow in self._force_arrows(moment, poses)}
        if (target := self._target(moment)) is not None:
            arrows["target"] = marker("target", markers.SPHERE, _GREEN, [0.11 * size] * 3, target)
        gone = [markers.deletion(name) for name in sorted(self._arrows - set(arrows))]
        self._arrows = set(arrows)
        return {"markers": [*drawn, *arrows.values(), *gone]}

    def _transforms(self, joints: Iterable[Joint], q: Array, nanoseconds: int) -> list[Fields]:
        poses = self._at(q).poses(tuple(self._robot.description.links))
        return [_transform(joint, poses, nanoseconds) for joint in joints]

    def _at(self, q: Array) -> Dynamics:
        return Dynamics(self._robot, q, np.zeros(self._robot.model.nv))

    def _trail_markers(self, step: int, point: Array) -> Iterator[Fields]:
        """The trail is a ring of pieces, so that a frame has only the newest to send."""
        if step < self._last_step:
            self._trail = []
            yield from (markers.deletion("trail", piece) for piece in range(_TRAIL_PIECES))
        if len(self._trail) == _PIECE_POINTS:
            self._trail, self._piece = self._trail[-1:], (self._piece + 1) % _TRAIL_PIECES
        if step != self._last_step:
            self._trail += [point] if self._trail else [point, point]  # a strip needs two
        self._last_step = step
        width = (0.006 * self._size, 0, 0)
        yield marker(
            "trail", markers.LINE_STRIP, _ORANGE, width, points=self._trail, id=self._piece
        )

    def _target(self, moment: Moment) -> Array | None:
        for name in self.pose_inputs.keys() & moment.poses.keys():
            return moment.poses[name][:3]
        if moment.reference is None or self._robot.floating:
            return None
        return self._robot.at(moment.reference).pose(self._scenario.tool).position

    def _force_arrows(self, moment: Moment, poses: dict[str, Pose]) -> Iterator[Fields]:
        per_newton = 0.6 * self._size / (9.81 * (self._robot.moving_mass or 1))  # m
        widths = np.array([0.015, 0.035, 0.04]) * self._size
        for link, wrench in moment.contacts.items():
            force, origin = wrench[:3], poses[link].position
            nearest = origin + np.cross(force, wrench[3:]) / (
                force @ force
            )  # on its line of action
            yield marker(
                f"contact/{link}",
                markers.ARROW,
                _CYAN,
                widths,
                points=(nearest, nearest + per_newton * force),
            )
        for push in moment.pushes:
            if push.link in poses and push.wrench[:3].any():
                lever = self._robot.description.links[push.link].inertia.lever
                tip = poses[push.link].position + poses[push.link].rotation @ lever
                tail = tip - 3 * per_newton * push.wrench[:3]
                yield marker(f"push/{push.link}", markers.ARROW, _RED, widths, points=(tail, tip))


def _transform(joint: Joint, poses: dict[str, Pose], nanoseconds: int) -> Fields:
    parent, child = (poses[link].placement for link in (joint.parent, joint.child))
    relative = parent.actInv(child)
    turn = quaternion_of(relative.rotation)
    return transform(joint.parent, joint.child, relative.translation, turn, nanoseconds)

"""The marks around one robot: its label, trail, target, centre of mass and contact forces."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from torquelab.display import markers
from torquelab.display.markers import Mark
from torquelab.display.moment import Moment
from torquelab.robot.dynamics import Dynamics
from torquelab.scenario.events import JOINER
from torquelab.scenario.instance import RobotInstance
from torquelab.signals import Array

TRAIL = "trail"
TRAIL_PIECES, PIECE_POINTS = 10, 20

_ORANGE, _GREEN, _RED = (1.0, 0.55, 0.1, 1.0), (0.2, 0.85, 0.35, 0.5), (0.95, 0.2, 0.2, 1.0)
_WHITE, _YELLOW, _CYAN = (1.0, 1.0, 1.0, 1.0), (1.0, 0.9, 0.1, 1.0), (0.1, 0.8, 0.9, 1.0)


class Figure:
    """`marks` must be given the moments in order, as it keeps the trail."""

    def __init__(self, name: str, instance: RobotInstance) -> None:
        self._instance, self._robot = instance, instance.robot
        self._prefix, self._suffix = name and f"{name}/", name and f"/{name}"
        self._trail: list[Array] = []  # its newest piece
        self._piece, self._last_step = 0, -1
        places = np.array([pose.position for pose in self.at(instance.initial_q).poses().values()])
        places = places[1:] if name else places  # the world's origin may be far away
        # In m. It scales the marks.
        self._size = max(float(np.linalg.norm(np.ptp(places, axis=0))), 0.2)
        self._label = np.array([*places[0, :2], places[:, 2].max() + 0.22 * self._size])
        if self._robot.floating:  # it goes along with the base
            self._label = np.array([0, 0, self._label[2] - instance.initial_q[2]])

    def at(self, q: Array) -> Dynamics:
        return Dynamics(self._robot, q, np.zeros(self._robot.model.nv))

    def lasting_marks(self, moment: Moment, q: Array, starts: dict[str, Array]) -> Iterator[Mark]:
        """`q` is its own, and `starts` has where each link's contact force acts."""
        state, size = self.at(q), self._size
        yield from self._trail_marks(moment.step, state.pose(self._instance.tool).position)
        place = self._label + q[:3] if self._robot.floating else self._label
        text = JOINER.join(n for n in moment.controller.split(JOINER) if n.startswith(self._prefix))
        yield Mark(
            f"controller{self._suffix}", markers.TEXT, _WHITE, (0, 0, 0.08 * size), place, text=text
        )
        if self._robot.floating:
            # The body usually hides the first, so a second lies level with the lowest contact.
            com = state.com
            yield (
                ball := Mark(f"com{self._suffix}", markers.SPHERE, _YELLOW, (0.04 * size,) * 3, com)
            )
            lowest = min((start[2] for start in starts.values()), default=com[2])
            yield ball._replace(position=np.append(com[:2], lowest), id=1)

    def target(self, q: Array, reference: Array, pose: Array | None) -> Iterator[Mark]:
        """It is where a law leads its frame, or else where the reference has the tool."""
        robot, place = self._robot, None if pose is None else pose[:3]
        if place is None and not (robot.floating or np.isnan(reference).all()):
            positions = np.where(np.isnan(reference), robot.coordinates.positions(q), reference)
            place = robot.at(positions).pose(self._instance.tool).position
        if place is not None:
            yield Mark(
                f"target{self._suffix}", markers.SPHERE, _GREEN, (0.06 * self._size,) * 3, place
            )

    def contact(self, link: str, start: Array, force: Array) -> Mark:
        points = np.array([start, start + self._drawn(force)])
        return Mark(f"contact/{link}", markers.ARROW, _CYAN, self._widths, points=points)

    def push(self, link: str, tip: Array, force: Array) -> Mark:
        points = np.array([tip - self._drawn(3 * force), tip])
        return Mark(f"push/{link}", markers.ARROW, _RED, self._widths, points=points)

    @cached_property
    def _widths(self) -> tuple[float, ...]:
        return tuple(share * self._size for share in (0.018, 0.045, 0.05))

    def _drawn(self, force: Array) -> Array:
        """A floating robot's weight is about half as long as the robot, and an arm's 40 N.

        An impact must not fill the screen.
        """
        usual = 9.81 * self._robot.moving_mass / (1 if self._robot.floating else 5) or 1
        return force * (0.5 * self._size / max(usual, float(np.linalg.norm(force)) / 2))

    def _trail_marks(self, step: int, point: Array) -> Iterator[Mark]:
        """The trail is a ring of pieces, so that a frame has only the newest to send."""
        if step < self._last_step:
            self._trail = []
            yield from (Mark(TRAIL + self._suffix, id=piece) for piece in range(TRAIL_PIECES))
        if len(self._trail) == PIECE_POINTS:
            self._trail, self._piece = self._trail[-1:], (self._piece + 1) % TRAIL_PIECES
        if step != self._last_step:
            self._trail.append(point)
        self._last_step = step
        points = np.array(self._trail + self._trail[-1:] * (PIECE_POINTS - len(self._trail)))
        width = (0.006 * self._size, 0, 0)
        yield Mark(
            TRAIL + self._suffix, markers.LINE_STRIP, _ORANGE, width, points=points, id=self._piece
        )

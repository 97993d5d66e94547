"""What RViz and the viewer show of a run, live or from a bag."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
import pinocchio as pin

from torquelab.display import markers
from torquelab.display.markers import Mark
from torquelab.display.moment import Moment
from torquelab.display.scenery import fixed_transforms, object_poses
from torquelab.messages import Fields, transform
from torquelab.physics.plant import Plant
from torquelab.robot.description import WORLD, Joint
from torquelab.robot.dynamics import Dynamics, Pose
from torquelab.scenario.scenario import Scenario
from torquelab.settings.filling import options_of
from torquelab.signals import Array

FRAME_RATE = 25  # Hz
TRAIL = "trail"

_TRAIL_PIECES, _PIECE_POINTS = 10, 20
TRAIL_SECONDS = _TRAIL_PIECES * _PIECE_POINTS / FRAME_RATE

_TOUCHING = 0.005  # m
_GRAZING = 0.2  # the cosine below which a force runs along a surface
_ORANGE, _GREEN, _RED = (1.0, 0.55, 0.1, 1.0), (0.2, 0.85, 0.35, 0.5), (0.95, 0.2, 0.2, 1.0)
_WHITE, _YELLOW, _CYAN = (1.0, 1.0, 1.0, 1.0), (1.0, 0.9, 0.1, 1.0), (0.1, 0.8, 0.9, 1.0)


def steps_per_frame(physics_rate: float) -> int:
    return max(round(physics_rate / FRAME_RATE), 1)


class Scene:
    """`marks` must be given the moments in order, as it keeps the trail."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._robot, self._world = scenario, scenario.robot, scenario.world
        self._trail: list[Array] = []  # its newest piece
        self._piece = 0
        self._last_step = -1
        self._passing: set[str] = set()  # the names of the marks that come and go
        # The topic of each input that is a pose, by the name of the signal that shows where it is.
        self.pose_inputs = {
            f"{name}/{field}": topic.replace("~", name, 1)
            for name, entry in scenario.controllers.items()
            for topic, (field, hint) in entry.inputs.items()
            if Pose in options_of(hint)
        }
        places = np.array([p.position for p in self._at(scenario.initial_q).poses().values()])
        # In m. It scales the marks.
        self._size = max(float(np.linalg.norm(np.ptp(places, axis=0))), 0.2)
        self._label = np.array([0, 0, places[:, 2].max() + 0.22 * self._size])
        if self._robot.floating:  # it goes along with the base
            self._label[2] -= scenario.initial_q[2]

    def static_transforms(self, joints: Sequence[Joint]) -> Fields:
        """Return those of some fixed joints of the robot, and of the objects that never move."""
        names = [(joint.parent, joint.child) for joint in joints]
        own = _transforms(names, self._joint_poses(joints, self._scenario.initial_q), 0)
        return {"transforms": own + fixed_transforms(self._world)}

    def transforms(self, joints: Sequence[Joint], moment: Moment) -> Fields:
        """Return those of some joints of the robot, and of the objects that can move."""
        names, poses = self.frame_names(joints), self.frame_poses(joints, moment)
        return {"transforms": _transforms(names, poses, moment.nanoseconds)}

    def frame_names(self, joints: Sequence[Joint]) -> list[tuple[str, str]]:
        """Return the parent and the child of each of those transforms."""
        objects = self._world.objects
        loose = object_poses(objects, objects.moving, objects.initial_q)
        return [(joint.parent, joint.child) for joint in joints] + [(WORLD, n) for n in loose]

    def frame_poses(self, joints: Sequence[Joint], moment: Moment) -> Array:
        """Return a row with the position and the quaternion of each."""
        loose = object_poses(self._world.objects, self._world.objects.moving, moment.object_q)
        return np.reshape([*self._joint_poses(joints, moment.q), *loose.values()], (-1, 7))

    def poses(self, moment: Moment) -> dict[str, pin.SE3]:
        """Return where each link of the robot and of the objects is in the world."""
        objects, links = self._world.objects, tuple(self._robot.description.links)
        others = object_poses(objects, objects.by_name.values(), moment.object_q)
        poses = {name: pose.placement for name, pose in self._at(moment.q).poses(links).items()}
        return poses | {name: pin.XYZQUATToSE3(pose) for name, pose in others.items()}

    def markers(self, moment: Moment) -> Fields:
        return {"markers": [mark.fields() for mark in self.marks(moment)]}

    def marks(self, moment: Moment) -> list[Mark]:
        state, size, tool = self._at(moment.q), self._size, self._scenario.tool
        poses = state.poses((tool, *moment.contacts))
        label = self._label + moment.q[:3] if self._robot.floating else self._label
        drawn = [
            *self._trail_marks(moment.step, poses[tool].position),
            Mark(
                "controller",
                markers.TEXT,
                _WHITE,
                (0, 0, 0.08 * size),
                label,
                text=moment.controller,
            ),
        ]
        passing = list(self._arrows(moment, poses))
        if self._robot.floating:
            # The body usually hides the first, so a second lies level with the lowest contact.
            ball = Mark("com", markers.SPHERE, _YELLOW, (0.04 * size,) * 3, com := state.com)
            ends = (m.points[0, 2] for m in passing if m.points is not None and m.color == _CYAN)
            drawn += [
                ball,
                ball._replace(position=np.append(com[:2], min(ends, default=com[2])), id=1),
            ]
        if (target := self._target(moment)) is not None:
            passing.append(Mark("target", markers.SPHERE, _GREEN, (0.06 * size,) * 3, target))
        before, self._passing = self._passing, {mark.name for mark in passing}
        return [*drawn, *passing, *map(Mark, sorted(before - self._passing))]

    def _joint_poses(self, joints: Iterable[Joint], q: Array) -> list[Array]:
        robot = self._robot
        pin.framesForwardKinematics(robot.model, robot.data, q)
        placed, number = robot.data.oMf, robot.frame_id
        return [
            pin.SE3ToXYZQUAT(placed[number(joint.parent)].actInv(placed[number(joint.child)]))
            for joint in joints
        ]

    def _at(self, q: Array) -> Dynamics:
        return Dynamics(self._robot, q, np.zeros(self._robot.model.nv))

    def _trail_marks(self, step: int, point: Array) -> Iterator[Mark]:
        """The trail is a ring of pieces, so that a frame has only the newest to send."""
        if step < self._last_step:
            self._trail = []
            yield from (Mark(TRAIL, id=piece) for piece in range(_TRAIL_PIECES))
        if len(self._trail) == _PIECE_POINTS:
            self._trail, self._piece = self._trail[-1:], (self._piece + 1) % _TRAIL_PIECES
        if step != self._last_step:
            self._trail.append(point)
        self._last_step = step
        points = np.array(self._trail + self._trail[-1:] * (_PIECE_POINTS - len(self._trail)))
        width = (0.006 * self._size, 0, 0)
        yield Mark(TRAIL, markers.LINE_STRIP, _ORANGE, width, points=points, id=self._piece)

    def _target(self, moment: Moment) -> Array | None:
        for name in self.pose_inputs.keys() & moment.poses.keys():
            return moment.poses[name][:3]
        if moment.reference is None or self._robot.floating:
            return None
        return self._robot.at(moment.reference).pose(self._scenario.tool).position

    def _arrows(self, moment: Moment, poses: dict[str, Pose]) -> Iterator[Mark]:
        """A floating robot's weight is drawn about half as long as the robot, and an arm's 40 N."""
        usual = 9.81 * self._robot.moving_mass / (1 if self._robot.floating else 5) or 1
        widths = tuple(share * self._size for share in (0.018, 0.045, 0.05))

        def drawn(force: Array) -> Array:  # an impact must not fill the screen
            return force * (0.5 * self._size / max(usual, float(np.linalg.norm(force)) / 2))

        for link, start in self._centres_of_pressure(moment, poses).items():
            points = np.array([start, start + drawn(moment.contacts[link][:3])])
            yield Mark(f"contact/{link}", markers.ARROW, _CYAN, widths, points=points)
        for push in (push for push in moment.pushes if push.wrench[:3].any()):
            owner, link = self._world.locate(push.link)
            lever = owner.description.links[link].inertia.lever
            tip = self.poses(moment)[push.link].act(lever)
            points = np.array([tip - drawn(3 * push.wrench[:3]), tip])
            yield Mark(f"push/{push.link}", markers.ARROW, _RED, widths, points=points)

    def _centres_of_pressure(self, moment: Moment, poses: dict[str, Pose]) -> dict[str, Array]:
        """Return where the line of action of each link's force crosses the surface."""
        lines, centres = {}, {}
        for link, wrench in moment.contacts.items():
            if size := float(np.linalg.norm(wrench[:3])):
                way = wrench[:3] / size
                centres[link] = poses[link].position + pin.skew(way) @ wrench[3:] / size
                lines[link] = centres[link], way
        if not lines:
            return {}
        self._probe.live.q[:], self._probe.live.object_q[:] = moment.q, moment.object_q
        misses: dict[str, float] = {}
        for link, point, normal in self._probe.tangent_planes(_TOUCHING):
            if link in lines:
                start, way = lines[link]
                across = normal if abs(normal @ way) > _GRAZING else way
                centre = start + way * ((point - start) @ across / (way @ across))
                if (miss := float(np.linalg.norm(centre - point))) < misses.get(link, np.inf):
                    centres[link], misses[link] = centre, miss
        return centres

    @cached_property
    def _probe(self) -> Plant:
        return self._scenario.create_plant()


def _transforms(
    names: Iterable[tuple[str, str]], poses: Iterable[Array], nanoseconds: int
) -> list[Fields]:
    placed = zip(names, poses, strict=True)
    return [transform(*ends, pose[:3], pose[3:], nanoseconds) for ends, pose in placed]

"""What RViz and the viewer show of a run, live or from a bag."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np
import pinocchio as pin

from torquelab.display.figure import PIECE_POINTS, TRAIL_PIECES, Figure
from torquelab.display.markers import Mark
from torquelab.display.moment import Moment
from torquelab.display.scenery import fixed_transforms, object_poses
from torquelab.messages import Fields, transform
from torquelab.physics.plant import Plant
from torquelab.robot.description import WORLD, Description, Joint
from torquelab.robot.dynamics import Pose
from torquelab.scenario.scenario import Scenario
from torquelab.settings.filling import options_of
from torquelab.signals import Array
from torquelab.world.world import prefix_of

FRAME_RATE = 25  # Hz
TRAIL_SECONDS = TRAIL_PIECES * PIECE_POINTS / FRAME_RATE

Joints = dict[str, list[Joint]]  # by robot

_TOUCHING = 0.005  # m
_GRAZING = 0.2  # the cosine below which a force runs along a surface


def steps_per_frame(physics_rate: float) -> int:
    return max(round(physics_rate / FRAME_RATE), 1)


class Scene:
    """`marks` must be given the moments in order, as it keeps the trails.

    Each of several robots has its prefix on TF, and its own frame `world` on the one world.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._world = scenario, scenario.world
        self._figures = {name: Figure(name, instance) for name, instance in scenario.robots.items()}
        self._passing: set[str] = set()  # the names of the marks that come and go
        # The topic of each input that is a pose, by the name of the signal that shows where it is.
        self.pose_inputs = {
            f"{name}/{field}": _topic(topic, name, entry.robot)
            for name, entry in scenario.controllers.items()
            for topic, (field, hint) in entry.inputs.items()
            if Pose in options_of(hint)
        }

    def joints(self, is_wanted: Callable[[Description, Joint], object]) -> Joints:
        described = ((name, robot.description) for name, robot in self._world.robots.items())
        return {name: [j for j in each.joints if is_wanted(each, j)] for name, each in described}

    def static_transforms(self, joints: Joints) -> Fields:
        """Return those of some fixed joints of the robots, and of the objects that never move."""
        roots = [(WORLD, f"{name}/{WORLD}") for name in self._world.robots if name]
        poses = [*[np.eye(7)[6]] * len(roots), *self._joint_poses(joints, self._scenario.initial_q)]
        own = _transforms([*roots, *_ends(joints)], poses, 0)
        return {"transforms": own + fixed_transforms(self._world)}

    def transforms(self, joints: Joints, moment: Moment) -> Fields:
        """Return those of some joints of the robots, and of the objects that can move."""
        names, poses = self.frame_names(joints), self.frame_poses(joints, moment)
        return {"transforms": _transforms(names, poses, moment.nanoseconds)}

    def frame_names(self, joints: Joints) -> list[tuple[str, str]]:
        """Return the parent and the child of each of those transforms."""
        objects = self._world.objects
        loose = object_poses(objects, objects.moving, objects.initial_q)
        return [*_ends(joints), *((WORLD, name) for name in loose)]

    def frame_poses(self, joints: Joints, moment: Moment) -> Array:
        """Return a row with the position and the quaternion of each."""
        loose = object_poses(self._world.objects, self._world.objects.moving, moment.object_q)
        return np.reshape([*self._joint_poses(joints, moment.q), *loose.values()], (-1, 7))

    def poses(self, moment: Moment) -> dict[str, pin.SE3]:
        """Return where each link of the robots and of the objects is in the world."""
        world, poses = self._world, {WORLD: pin.SE3.Identity()}
        for name, robot in world.robots.items():
            own = (
                self._figures[name]
                .at(moment.q[world.in_q[name]])
                .poses(tuple(robot.description.links))
            )
            poses |= {prefix_of(name) + link: pose.placement for link, pose in own.items()}
        others = object_poses(world.objects, world.objects.by_name.values(), moment.object_q)
        return poses | {name: pin.XYZQUATToSE3(pose) for name, pose in others.items()}

    def markers(self, moment: Moment) -> Fields:
        return {"markers": [mark.fields() for mark in self.marks(moment)]}

    def marks(self, moment: Moment) -> list[Mark]:
        world, lasting, passing = self._world, list[Mark](), list[Mark]()
        planes = self._tangent_planes(moment)
        for name, figure in self._figures.items():
            q, prefix = moment.q[world.in_q[name]], prefix_of(name)
            links = [
                link.removeprefix(prefix) for link in moment.contacts if link.startswith(prefix)
            ]
            starts = {
                label: _centre_of_pressure(
                    pose.position, moment.contacts[label], planes.get(label, ())
                )
                for link, pose in (figure.at(q).poses(tuple(links)) if links else {}).items()
                if moment.contacts[label := prefix + link][:3].any()
            }
            lasting += figure.lasting_marks(moment, q, starts)
            passing += (
                figure.contact(n, start, moment.contacts[n][:3]) for n, start in starts.items()
            )
            led = (n for n in self.pose_inputs if n.startswith(prefix) and n in moment.poses)
            pose = next(map(moment.poses.get, led), None)
            passing += figure.target(q, moment.reference[world.in_joints[name]], pose)
        passing += self._pushes(moment)
        before, self._passing = self._passing, {mark.name for mark in passing}
        return [*lasting, *passing, *map(Mark, sorted(before - self._passing))]

    def _joint_poses(self, joints: Joints, q: Array) -> Iterator[Array]:
        for name, own in joints.items():
            robot = self._world.robots[name]
            pin.framesForwardKinematics(robot.model, robot.data, q[self._world.in_q[name]])
            placed, number = robot.data.oMf, robot.frame_id
            for joint in own:
                yield pin.SE3ToXYZQUAT(
                    placed[number(joint.parent)].actInv(placed[number(joint.child)])
                )

    def _pushes(self, moment: Moment) -> Iterator[Mark]:
        for push in (push for push in moment.pushes if push.wrench[:3].any()):
            owner, link = self._world.locate(push.link)
            pose = self._world.pose(push.link, moment.q, moment.object_q)
            figure = self._figures.get(push.link.partition("/")[0]) or next(
                iter(self._figures.values())
            )
            yield figure.push(
                push.link, pose.act(owner.description.links[link].inertia.lever), push.wrench[:3]
            )

    def _tangent_planes(self, moment: Moment) -> dict[str, list[tuple[Array, Array]]]:
        planes: dict[str, list[tuple[Array, Array]]] = {}
        if moment.contacts:
            self._probe.live.q[:], self._probe.live.object_q[:] = moment.q, moment.object_q
            for link, point, normal in self._probe.tangent_planes(_TOUCHING):
                planes.setdefault(link, []).append((point, normal))
        return planes

    @cached_property
    def _probe(self) -> Plant:
        return self._scenario.create_plant()


def _centre_of_pressure(
    origin: Array, wrench: Array, planes: Iterable[tuple[Array, Array]]
) -> Array:
    """Return where the line of action of a wrench about `origin` crosses the surface."""
    way = wrench[:3] / (size := np.linalg.norm(wrench[:3]))
    centre = start = origin + pin.skew(way) @ wrench[3:] / size
    least = np.inf
    for point, normal in planes:
        across = normal if abs(normal @ way) > _GRAZING else way
        crossing = start + way * ((point - start) @ across / (way @ across))
        if (miss := float(np.linalg.norm(crossing - point))) < least:
            centre, least = crossing, miss
    return np.array(centre)


def _topic(written: str, controller: str, robot: str) -> str:
    if written.startswith(("~", "/")):
        return written.replace("~", controller, 1)
    return prefix_of(robot) + written


def _ends(joints: Joints) -> list[tuple[str, str]]:
    return [
        (prefix_of(n) + j.parent, prefix_of(n) + j.child) for n, own in joints.items() for j in own
    ]


def _transforms(
    names: Iterable[tuple[str, str]], poses: Iterable[Array], nanoseconds: int
) -> list[Fields]:
    placed = zip(names, poses, strict=True)
    return [transform(*ends, pose[:3], pose[3:], nanoseconds) for ends, pose in placed]

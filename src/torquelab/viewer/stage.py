"""Draws a robot, its world and a scene's marks."""

import socket
from collections.abc import Iterable, Mapping, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin
import viser

from torquelab.display import markers
from torquelab.display.figure import TRAIL
from torquelab.display.markers import Mark
from torquelab.display.replay import Cast
from torquelab.errors import InputError
from torquelab.robot.description import Shape, quaternion_of
from torquelab.robot.meshes import read_mesh
from torquelab.robot.urdf.writer import drawable

Poses = Mapping[str, pin.SE3]

# What can be shown or hidden, by how its marks' names start: its label, and whether it starts on.
_LAYERS = {
    "contact": ("Contact forces", True),
    "push": ("Pushes", True),
    "target": ("Targets", True),
    TRAIL: ("Trail", True),
    "com": ("Centre of mass", False),
    "collision": ("Collision shapes", False),
}
_GREY, _GHOST, _COLLISION = (0.75, 0.77, 0.8, 1.0), (0.6, 0.3, 0.8, 0.35), (0.95, 0.6, 0.1, 1.0)
_LINES, _ABOVE = (150, 158, 164), np.array([0, 0, 0.001])
_LAST_PORT = 65535
_SAME_PLACE = 1e-4  # relative
_SEEN_THROUGH = 0.45  # the opacity of a link that would hide the force on it
_SLACK = 0.1  # m that the base may sway before the view goes along


def open_server(host: str, port: int) -> viser.ViserServer:
    if not 0 <= port <= _LAST_PORT:
        raise InputError(f"--port must be from 0 to {_LAST_PORT}, not {port}")
    try:  # viser would wait for ever
        family, *_, address = socket.getaddrinfo(host, 0)[0]
        socket.create_server(address[:2], family=family).close()
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot serve on --host {host}: {error}") from error
    with redirect_stdout(StringIO()):  # it prints a banner
        server = viser.ViserServer(host, port, label="torquelab", verbose=False)
    # Sharing would send the scene through a server on the internet.
    server.gui.configure_theme(show_share_button=False, show_logo=False, control_width="large")
    server.gui.main_panel.dock_right()
    return server


def is_trail(mark: Mark) -> bool:
    return mark.name.partition("/")[0] == TRAIL


class Stage:
    """To follow the robot it moves the world, which leaves the camera to the user."""

    def __init__(self, server: viser.ViserServer, cast: Cast, start: Poses) -> None:
        self._server, self._cast, scene = server, cast, server.scene
        self._world = scene.add_frame("/world", show_axes=False)
        self._visible = {layer: is_on for layer, (_, is_on) in _LAYERS.items()}
        self._marks: dict[tuple[str, int], tuple[Mark, Any]] = {}
        self._trail: dict[tuple[str, int], Mark] = {}  # its pieces
        self._opaque: dict[str, list[Any]] = {}  # the handles of each link's shapes
        self._in_the_way: set[str] = set()  # the links that would hide an arrow
        self._bodies = {"visual": self._add_bodies("visual", _visuals(cast))}
        if (ground := cast.ground) and ground.kind == "mesh":
            self._add_shape("/world/ground", ground)
            lines: Any = ground.vertices + _ABOVE, ground.triangles  # else bumps hardly show
            look: Any = {"color": _LINES, "wireframe": True, "cast_shadow": False}
            scene.add_mesh_simple("/world/lines", *lines, **look | _placed(ground.placement))
        else:
            scene.add_grid("/world/ground", infinite_grid=True, fade_distance=20, **_top_of(ground))
        base = next((j.child for j in cast.description.joints if j.kind == "floating"), "")
        self._followed, self.follows = base or cast.description.joints[0].child, True
        self._start = start[self._followed].translation.copy()
        self._aim_camera(start)

    def add_ghost(self, cast: Cast) -> None:
        """Draw another run's robot and objects, seen through, wherever they are elsewhere."""
        shapes = {n: [replace(s, color=_GHOST) for s in own] for n, own in _visuals(cast).items()}
        self._bodies["ghost"] = self._add_bodies("ghost", shapes)

    def add_switches(self, on_change: Any) -> None:
        """`on_change` is called on another thread."""
        gui = self._server.gui

        def switch(event: Any, layer: str) -> None:
            if layer:
                self._visible[layer] = event.target.value
            else:
                self.follows = event.target.value
            on_change()

        with gui.add_folder("Show", order=1e9):
            for layer, (label, is_on) in {"": ("Follow", True), **_LAYERS}.items():
                gui.add_checkbox(label, is_on).on_update(lambda e, own=layer: switch(e, own))  # type: ignore[misc]

    def show(self, poses: Poses, marks: Iterable[Mark], ghost: Poses | None = None) -> None:
        is_solid = self._visible["collision"]
        if is_solid and "collision" not in self._bodies:
            self._bodies["collision"] = self._add_bodies("collision", _collisions(self._cast))
        with self._server.atomic():
            for layer, bodies in self._bodies.items():
                placed = ghost if layer == "ghost" and ghost else poses
                for name, body in bodies.items():
                    is_replaced = layer == "visual" and name not in self._cast.objects and is_solid
                    if layer == "ghost" and name in poses:  # it would only tint what is there
                        is_replaced = placed[name].isApprox(poses[name], _SAME_PLACE)
                    body.visible = is_solid if layer == "collision" else not is_replaced
                    if name in placed:
                        body.position, body.wxyz = _placed(placed[name]).values()
            self.extend_trail(marks := list(marks))
            self._show_marks([*(m for m in marks if not is_trail(m)), *self._trail.values()])
            self._reveal_forces(poses, marks)
            self._follow(poses[self._followed].translation)

    def clear_trail(self) -> None:
        self._trail = {}

    def extend_trail(self, marks: Iterable[Mark]) -> None:
        self._trail |= {(mark.name, mark.id): mark for mark in filter(is_trail, marks)}

    def _reveal_forces(self, poses: Poses, marks: Iterable[Mark]) -> None:
        """The force on a foot runs up inside the leg, so links that it runs through turn clear."""
        parents = {joint.child: joint.parent for joint in self._cast.description.joints}
        for mark in marks:
            layer, _, link = mark.name.partition("/")
            if layer == "contact" and mark.points is not None:
                start, length = mark.points[0], np.linalg.norm(mark.points[1] - mark.points[0])
                while link in parents:
                    self._in_the_way.add(link)
                    if np.linalg.norm(poses[link].translation - start) > length / 2:
                        break
                    link = parents[link]
        for link in self._in_the_way:
            for handle in self._opaque.get(link, ()):
                handle.opacity = _SEEN_THROUGH if self._visible["contact"] else None

    def _follow(self, base: Any) -> None:
        wanted, current = self._start - base, np.array(self._world.position)
        if self.follows:
            self._world.position = current.clip(wanted - _SLACK, wanted + _SLACK)

    def _show_marks(self, marks: Iterable[Mark]) -> None:
        current = set()
        for mark in marks:
            key, is_on = (mark.name, mark.id), self._visible.get(mark.name.partition("/")[0], True)
            if mark.kind is None or not is_on:
                continue
            current.add(key)
            if key not in self._marks:
                self._marks[key] = mark, self._add_mark(f"/world/mark{len(self._marks)}", mark)
            last, handle = self._marks[key]
            self._marks[key], handle.visible = (mark, handle), True
            if mark is last and mark.points is not None:
                continue
            if mark.points is not None:  # a browser moves a shape sooner than it redraws one
                handle.position, handle.points = mark.points[0], _segments(mark.points)
            else:
                handle.position = mark.position
            if mark.kind == markers.TEXT:
                handle.text = mark.text
        for key, (_, handle) in self._marks.items():
            if key not in current:
                handle.visible = False

    def _add_mark(self, name: str, mark: Mark) -> Any:
        scene, (width, head, length) = self._server.scene, mark.scale
        color: Any = tuple(round(255 * part) for part in mark.color[:3])
        if mark.points is None:
            if mark.kind == markers.TEXT:
                return scene.add_label(name, mark.text, anchor="bottom-center")
            return scene.add_icosphere(name, width / 2, color, opacity=mark.color[3])
        points = _segments(mark.points)
        if mark.kind == markers.ARROW:
            sizes: Any = {"shaft_radius": width / 2, "head_radius": head / 2, "head_length": length}
            return scene.add_arrows(name, points, color, **sizes)
        return scene.add_line_segments(name, points, color, thickness=width)

    def _add_bodies(self, layer: str, shapes: Mapping[str, Sequence[Shape]]) -> dict[str, Any]:
        """A node's name is a path, so users' names stay out of it."""
        bodies = {}
        for index, (name, own) in enumerate(item for item in shapes.items() if item[1]):
            bodies[name] = self._server.scene.add_frame(f"/world/{layer}{index}", show_axes=False)
            for number, shape in enumerate(own):
                handle = self._add_shape(f"/world/{layer}{index}/shape{number}", shape)
                if handle and layer == "visual" and (shape.color or _GREY)[3] == 1:
                    self._opaque.setdefault(name, []).append(handle)
        return bodies

    def _add_shape(self, name: str, shape: Shape) -> Any:
        scene, (*color, opacity) = self._server.scene, shape.color or _GREY
        look: dict[str, Any] = {"color": tuple(color), **_placed(shape.placement)}
        look |= {"opacity": opacity, "cast_shadow": False} if opacity < 1 else {}
        if shape.kind == "box":
            return scene.add_box(name, dimensions=2 * shape.size, **look)
        if shape.kind in ("sphere", "ellipsoid"):
            return scene.add_icosphere(name, 1.0, scale=tuple(shape.size), **look)
        if shape.kind == "cylinder":
            return scene.add_cylinder(name, float(shape.size[0]), float(2 * shape.size[2]), **look)
        look["flat_shading"] = True
        if isinstance(shape.file, Path):
            with suppress(InputError):  # the rest of the robot is still worth seeing
                return scene.add_mesh_simple(name, *read_mesh(shape.file, shape.size), **look)
        surface: Any = shape.concavity or shape
        if surface.triangles is None:
            return None
        return scene.add_mesh_simple(
            name, surface.vertices, surface.triangles, side="double", **look
        )

    def _aim_camera(self, poses: Poses) -> None:
        own = [name for name in self._bodies["visual"] if name not in self._cast.objects]
        points = np.array([poses[name].translation for name in own] or [np.zeros(3)])
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        distance = max(float(np.linalg.norm(np.ptp(points, axis=0))), 0.6)
        self._server.initial_camera.look_at = middle
        self._server.initial_camera.position = middle + distance * np.array([0.9, -1.0, 0.5])


def _visuals(cast: Cast) -> dict[str, list[Shape]]:
    shapes = {
        name: _parts(link.visuals) or _parts(link.collisions)
        for name, link in cast.description.links.items()
    }
    return shapes | {name: [*shapes.get(name, ()), *own] for name, own in cast.objects.items()}


def _collisions(cast: Cast) -> dict[str, list[Shape]]:
    """A mesh is drawn as it touches, which is not as its file has it."""
    return {
        name: _parts(
            replace(s, color=_COLLISION, file=s.file if s.triangles is None else None) for s in own
        )
        for name, own in cast.collisions.items()
    }


def _parts(shapes: Iterable[Shape]) -> list[Shape]:
    """Unlike a URDF, viser has ellipsoids, and meshes with no file."""
    parts: list[Shape] = []
    for shape in shapes:
        parts += (
            [shape] if shape.kind == "ellipsoid" or shape.triangles is not None else drawable(shape)
        )
    return parts


def _segments(points: Any) -> Any:
    """Return them from the first point."""
    return (np.stack((points[:-1], points[1:]), axis=1) - points[0]).astype(np.float32)


def _top_of(ground: Shape | None) -> dict[str, Any]:
    if ground is None:
        return {}
    return _placed(ground.placement * pin.SE3(np.eye(3), np.array([0, 0, ground.size[2]])))


def _placed(pose: pin.SE3) -> dict[str, Any]:
    return {"position": pose.translation.copy(), "wxyz": np.roll(quaternion_of(pose.rotation), 1)}

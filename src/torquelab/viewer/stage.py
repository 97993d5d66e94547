"""Draws a robot, its world and a scene's marks."""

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
from torquelab.display.markers import Mark
from torquelab.display.replay import Cast
from torquelab.display.scene import TRAIL
from torquelab.errors import InputError
from torquelab.robot.description import Shape, quaternion_of
from torquelab.robot.meshes import read_mesh
from torquelab.robot.urdf.writer import drawable, drawn_shapes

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
_SLACK = 0.1  # m that the base may sway before the view goes along


def open_server(host: str, port: int) -> viser.ViserServer:
    with redirect_stdout(StringIO()):  # it prints a banner
        server = viser.ViserServer(host, port, label="torquelab", verbose=False)
    # Sharing would send the scene through a server on the internet.
    server.gui.configure_theme(show_share_button=False, show_logo=False, control_width="large")
    server.gui.main_panel.dock_right()
    return server


class Stage:
    """To follow the robot it moves the world, which leaves the camera to the user."""

    def __init__(self, server: viser.ViserServer, cast: Cast, start: Poses) -> None:
        self._server, self._cast, scene = server, cast, server.scene
        self._world = scene.add_frame("/world", show_axes=False)
        self._visible = {layer: is_on for layer, (_, is_on) in _LAYERS.items()}
        self._marks: dict[tuple[str, int], tuple[Mark, Any]] = {}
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
        """Draw another run's robot and loose objects, seen through."""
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
                    body.visible = is_solid if layer == "collision" else not is_replaced
                    if name in placed:
                        body.position, body.wxyz = _placed(placed[name]).values()
            self._show_marks(marks)
            self._follow(poses[self._followed].translation)

    def clear_trail(self) -> None:
        for key in [key for key in self._marks if key[0] == TRAIL]:
            self._marks.pop(key)[1].remove()

    def _follow(self, base: Any) -> None:
        wanted, current = self._start - base, np.array(self._world.position)
        if self.follows:
            self._world.position = current.clip(wanted - _SLACK, wanted + _SLACK)

    def _show_marks(self, marks: Iterable[Mark]) -> None:
        current = set()
        for mark in marks:
            key, is_on = (mark.name, mark.id), self._visible.get(mark.name.partition("/")[0], True)
            if mark.kind is None or not is_on:
                if key in self._marks:
                    self._marks[key][1].visible = False
                continue
            current.add(key)
            if key not in self._marks:
                self._marks[key] = mark, self._add_mark(f"/world/mark{id(mark)}", mark)
            handle = self._marks[key][1]
            handle.visible = True
            if mark.points is not None:
                handle.points = _segments(mark.points)
            else:
                handle.position = mark.position
            if mark.kind == markers.TEXT:
                handle.text = mark.text
        for key, (_, handle) in self._marks.items():
            if key not in current and not (key[0] == TRAIL and self._visible[TRAIL]):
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
                self._add_shape(f"/world/{layer}{index}/shape{number}", shape)
        return bodies

    def _add_shape(self, name: str, shape: Shape) -> None:
        scene, (*color, opacity) = self._server.scene, shape.color or _GREY
        look: dict[str, Any] = {"color": tuple(color), **_placed(shape.placement)}
        look |= {"opacity": opacity, "cast_shadow": False} if opacity < 1 else {}
        if shape.kind == "box":
            scene.add_box(name, dimensions=2 * shape.size, **look)
        elif shape.kind in ("sphere", "ellipsoid"):
            scene.add_icosphere(name, 1.0, scale=tuple(shape.size), **look)
        elif shape.kind == "cylinder":
            scene.add_cylinder(name, float(shape.size[0]), float(2 * shape.size[2]), **look)
        elif shape.vertices is not None and shape.triangles is not None and not shape.file:
            scene.add_mesh_simple(
                name, shape.vertices, shape.triangles, flat_shading=True, side="double", **look
            )
        elif isinstance(shape.file, Path):
            with suppress(InputError):  # the rest of the robot is still worth seeing
                scene.add_mesh_simple(
                    name, *read_mesh(shape.file, shape.size), flat_shading=True, **look
                )

    def _aim_camera(self, poses: Poses) -> None:
        own = [name for name in self._bodies["visual"] if name not in self._cast.objects]
        points = np.array([poses[name].translation for name in own] or [np.zeros(3)])
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        distance = max(float(np.linalg.norm(np.ptp(points, axis=0))), 0.6)
        self._server.initial_camera.look_at = middle
        self._server.initial_camera.position = middle + distance * np.array([0.9, -1.0, 0.5])


def _visuals(cast: Cast) -> dict[str, list[Shape]]:
    shapes = {name: drawn_shapes(link) for name, link in cast.description.links.items()}
    return shapes | {name: [*shapes.get(name, ()), *own] for name, own in cast.objects.items()}


def _collisions(cast: Cast) -> dict[str, list[Shape]]:
    """A mesh is drawn as the hull with which it touches."""

    def parts(shape: Shape) -> Iterable[Shape]:
        return [replace(shape, file=None)] if shape.triangles is not None else drawable(shape)

    return {
        name: [replace(part, color=_COLLISION) for shape in shapes for part in parts(shape)]
        for name, shapes in cast.collisions.items()
    }


def _segments(points: Any) -> Any:
    return np.stack((points[:-1], points[1:]), axis=1).astype(np.float32)


def _top_of(ground: Shape | None) -> dict[str, Any]:
    if ground is None:
        return {}
    return _placed(ground.placement * pin.SE3(np.eye(3), np.array([0, 0, ground.size[2]])))


def _placed(pose: pin.SE3) -> dict[str, Any]:
    return {"position": pose.translation.copy(), "wxyz": np.roll(quaternion_of(pose.rotation), 1)}

"""Show a Replay in the browser, with viser."""

import time
from bisect import bisect_right
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pinocchio as pin
import viser

from torquelab.display.replay import Replay
from torquelab.errors import InputError
from torquelab.robot.description import Shape, quaternion_of
from torquelab.robot.meshes import read_mesh
from torquelab.robot.urdf.writer import drawn_shapes

_REDRAW_SECONDS = 1 / 30
_GREY = (0.75, 0.77, 0.8, 1.0)


class Viewer:
    def __init__(self, replay: Replay, host: str, port: int) -> None:
        self._replay = replay
        self._times = [frame.time for frame in replay.frames]
        self._server = server = viser.ViserServer(host, port, label="torquelab", verbose=False)
        self.address = f"http://{host}:{server.get_port()}"
        # Sharing would send the scene through a server on the internet.
        server.gui.configure_theme(show_share_button=False, show_logo=False)
        self._links = {}
        shapes = {name: drawn_shapes(link) for name, link in replay.description.links.items()}
        for name, own in replay.objects.items():
            shapes[name] = [*shapes.get(name, ()), *own]
        for index, name in enumerate(shapes):
            self._links[name] = server.scene.add_frame(f"/link{index}", show_axes=False)
            for number, shape in enumerate(shapes[name]):
                self._add_shape(f"/link{index}/shape{number}", shape)
        if (ground := replay.ground) and ground.kind == "mesh":
            self._add_shape("/ground", ground)
        else:
            server.scene.add_grid("/ground", **(_placed(ground.placement) if ground else {}))
        self._aim_camera([name for name, own in shapes.items() if own])
        self._playing = server.gui.add_checkbox("Play", True)
        self._speed = server.gui.add_slider("Speed", 0.1, 2.0, 0.1, 1.0)
        self._slider: Any = server.gui.add_slider(
            "Time (s)", 0.0, max(self._times[-1], 0.01), 0.01, 0.0
        )

    def play(self) -> None:
        """Serve until interrupted. The replay loops."""
        now = shown = 0.0
        self._show(now)
        while True:
            time.sleep(_REDRAW_SECONDS)
            if self._slider.value != round(now, 2):  # the user has dragged it
                now = self._slider.value
            elif self._playing.value:
                now = (now + self._speed.value * _REDRAW_SECONDS) % self._slider.max
                self._slider.value = round(now, 2)
            if now != shown:
                self._show(shown := now)

    def _show(self, seconds: float) -> None:
        frame = self._replay.frames[max(bisect_right(self._times, seconds + 1e-9) - 1, 0)]
        with self._server.atomic():
            for name, pose in self._replay.poses(frame).items():
                self._links[name].position, self._links[name].wxyz = _placed(pose).values()

    def _add_shape(self, name: str, shape: Shape) -> None:
        scene = self._server.scene
        look: dict[str, Any] = {"color": (shape.color or _GREY)[:3], **_placed(shape.placement)}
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

    def _aim_camera(self, drawn: list[str]) -> None:
        poses = self._replay.poses(self._replay.frames[0])
        points = np.array([poses[name].translation for name in drawn] or [np.zeros(3)])
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        distance = max(float(np.linalg.norm(np.ptp(points, axis=0))), 0.6)
        self._server.initial_camera.look_at = middle
        self._server.initial_camera.position = middle + distance * np.array([0.9, -1.0, 0.5])


def _placed(pose: pin.SE3) -> dict[str, Any]:
    return {"position": pose.translation.copy(), "wxyz": np.roll(quaternion_of(pose.rotation), 1)}

"""A compiled MJCF file, and the names and poses in it."""

import contextlib
import warnings
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import pinocchio as pin

from torquelab.errors import InputError
from torquelab.robot.description import WORLD, rotation_of
from torquelab.signals import Array


class Compiled:
    def __init__(self, text: str, folder: Path) -> None:
        try:
            # MuJoCo looks there for what a text includes. Its warnings are about its own future.
            with contextlib.chdir(folder), warnings.catch_warnings(action="ignore"):
                spec = mujoco.MjSpec.from_string(text)
                self.model = spec.compile()
        except ValueError as error:
            raise InputError(f"MuJoCo cannot compile it: {' '.join(str(error).split())}") from error
        instances = {plugin.name: plugin.plugin_name for plugin in spec.plugins}
        used = (actuator.plugin for actuator in spec.actuators if actuator.plugin.active)
        self._actuator_plugins = [each.plugin_name or instances[each.name] for each in used]
        self.title: str = spec.modelname
        self.has_controls = [len(key.ctrl) > 0 for key in spec.keys]
        self.has_controls += [False] * (self.model.nkey - len(self.has_controls))
        self._folder = folder
        self._moved_meshes = {
            mesh.name for mesh in spec.meshes if mesh.refpos.any() or mesh.refquat[1:].any()
        }

    def mesh_file(self, mesh: int) -> Path | None:
        """Return the file that has a mesh as it is but for its scale, if RViz can read it."""
        model, start = self.model, self.model.mesh_pathadr[mesh]
        if start < 0 or model.mesh(mesh).name in self._moved_meshes:
            return None
        path = self._folder / model.paths[start : model.paths.index(0, start)].decode()
        return path.resolve() if path.suffix.lower() in (".stl", ".obj") else None

    def name(self, kind: str, index: int) -> str:
        """Return an element's name, or one such as `body3` if it has none."""
        if (kind, index) == ("body", 0):
            return WORLD
        name = str(getattr(self.model, kind)(index).name)
        if not name and kind == "equality":
            ends = (self.model.eq_obj1id[index], self.model.eq_obj2id[index])
            names = (
                mujoco.mj_id2name(self.model, self.model.eq_objtype[index], end) for end in ends
            )
            name = " to ".join(filter(None, names))
        return name or f"{kind}{index}"

    def named(self, kind: str, indices: Any) -> list[str]:
        """Return words such as `body 'arm'` for each element, for a message."""
        return [f"{kind} '{self.name(kind, int(index))}'" for index in np.unique(indices)]

    def frame_name(self, kind: str, index: int) -> str:
        """Bodies, sites and geoms all become frames, but MJCF lets them share a name."""
        name = self.name(kind, index)
        rivals = (mujoco.mjtObj.mjOBJ_BODY, mujoco.mjtObj.mjOBJ_SITE)[: 1 + (kind == "geom")]
        is_taken = any(mujoco.mj_name2id(self.model, rival, name) >= 0 for rival in rivals)
        return f"{name}_{kind}" if is_taken else name

    def plugin_of(self, actuator: int) -> tuple[str, list[bytes]]:
        """Return the name of an actuator's plugin, and its settings in the plugin's own order."""
        model = self.model
        name = self._actuator_plugins[np.count_nonzero(model.actuator_plugin[:actuator] >= 0)]
        first = model.plugin_attradr[model.actuator_plugin[actuator]]
        return name, model.plugin_attr[first:].tobytes().split(b"\0")

    def enabled(self, *flags: str) -> bool:
        bits = (getattr(mujoco.mjtDisableBit, f"mjDSBL_{flag.upper()}").value for flag in flags)
        return not any(self.model.opt.disableflags & bit for bit in bits)

    @property
    def has_passive_forces(self) -> bool:
        """With both springs and dampers off, MuJoCo drops gravity compensation and drag too."""
        return self.enabled("spring") or self.enabled("damper")

    def lift_reaches(self, body: int) -> set[bool]:
        """Return whether a body's gravity compensation acts, at each joint that moves it."""
        model = self.model
        is_actuated = self.enabled("actuation") and model.nactuator > 0
        reaches = set()
        while body:
            by_motor = model.jnt_actgravcomp[model.jnt_bodyid == body].tolist()
            reaches |= {self.has_passive_forces and (is_actuated or not each) for each in by_motor}
            body = model.body_parentid[body]
        return reaches

    def moved_mocap_bodies(self, key: int) -> dict[int, pin.SE3]:
        """Return where a keyframe puts each one that it moves."""
        model, moved = self.model, {}
        for body in np.flatnonzero(model.body_mocapid >= 0).tolist():
            mocap = model.body_mocapid[body]
            place = pose(
                model.key_mpos[key, 3 * mocap :][:3], model.key_mquat[key, 4 * mocap :][:4]
            )
            if not place.isApprox(self.body_in_world(body)):
                moved[body] = place
        return moved

    def body_in_world(self, body: int) -> pin.SE3:
        """Return where a body that never moves is."""
        if body == 0:
            return pin.SE3.Identity()
        local = pose(self.model.body_pos[body], self.model.body_quat[body])
        return self.body_in_world(self.model.body_parentid[body]) * local


def pose(position: Array, quaternion_wxyz: Array) -> pin.SE3:
    return pin.SE3(rotation_of(np.roll(quaternion_wxyz, -1)), np.array(position, dtype=float))

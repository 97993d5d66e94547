"""A compiled MJCF file, and the names and poses in it."""

import contextlib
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
            with contextlib.chdir(folder):  # where MuJoCo looks for what a text includes
                spec = mujoco.MjSpec.from_string(text)
                self.model = spec.compile()
        except ValueError as error:
            raise InputError(f"MuJoCo cannot compile it: {' '.join(str(error).split())}") from error
        instances = {plugin.name: plugin for plugin in spec.plugins}
        used = (actuator.plugin for actuator in spec.actuators if actuator.plugin.active)
        self._actuator_plugins = [
            (plugin.plugin_name, dict(plugin.config))
            for plugin in (instances.get(each.name, each) for each in used)
        ]
        self.title: str = spec.modelname
        self.mesh_files = {
            mesh.name: (folder / spec.meshdir / mesh.file).resolve()
            for mesh in spec.meshes
            if mesh.file
        }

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

    def plugin_of(self, actuator: int) -> tuple[str, dict[str, str]]:
        """Return the name of an actuator's plugin, and its settings."""
        return self._actuator_plugins[np.count_nonzero(self.model.actuator_plugin[:actuator] >= 0)]

    def enabled(self, *flags: str) -> bool:
        bits = (getattr(mujoco.mjtDisableBit, f"mjDSBL_{flag.upper()}").value for flag in flags)
        return not any(self.model.opt.disableflags & bit for bit in bits)

    def body_in_world(self, body: int) -> pin.SE3:
        """Return where a body that never moves is."""
        if body == 0:
            return pin.SE3.Identity()
        local = pose(self.model.body_pos[body], self.model.body_quat[body])
        return self.body_in_world(self.model.body_parentid[body]) * local


def pose(position: Array, quaternion_wxyz: Array) -> pin.SE3:
    return pin.SE3(rotation_of(np.roll(quaternion_wxyz, -1)), np.array(position, dtype=float))

"""A compiled MJCF file, and the names and poses in it."""

import contextlib
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import pinocchio as pin

from torquelab.errors import InputError
from torquelab.robot.description import WORLD, Softness, rotation_of
from torquelab.signals import Array


class Compiled:
    def __init__(self, text: str, folder: Path) -> None:
        try:
            with contextlib.chdir(folder):  # where MuJoCo looks for what a text includes
                spec = mujoco.MjSpec.from_string(text)
                self.model = spec.compile()
        except ValueError as error:
            raise InputError(f"MuJoCo cannot compile it: {' '.join(str(error).split())}") from error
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

    def site_name(self, site: int) -> str:
        """Sites and bodies both become frames, but MJCF lets them share a name."""
        name = self.name("site", site)
        is_taken = mujoco.mj_name2id(self.model, mujoco.mjtObj.mjOBJ_BODY, name) >= 0
        return f"{name}_site" if is_taken else name

    def enabled(self, *flags: str) -> bool:
        bits = (getattr(mujoco.mjtDisableBit, f"mjDSBL_{flag.upper()}").value for flag in flags)
        return not any(self.model.opt.disableflags & bit for bit in bits)

    def is_static(self, body: int) -> bool:
        return bool(self.model.body_weldid[body] == 0)

    def body_in_world(self, body: int) -> pin.SE3:
        """Return where a body that never moves is."""
        if body == 0:
            return pin.SE3.Identity()
        local = pose(self.model.body_pos[body], self.model.body_quat[body])
        return self.body_in_world(self.model.body_parentid[body]) * local


def pose(position: Array, quaternion_wxyz: Array) -> pin.SE3:
    return pin.SE3(rotation_of(np.roll(quaternion_wxyz, -1)), np.array(position, dtype=float))


def softness(solref: Array) -> Softness:
    if solref[0] > 0:
        return Softness(float(solref[0]), float(solref[1]))
    # The negative form gives stiffness and damping directly; no damping is the limit of a little.
    stiffness, damping = max(-solref[0], 1e-9), max(-solref[1], 1e-9)
    return Softness(float(2 / damping), float(damping / (2 * np.sqrt(stiffness))))

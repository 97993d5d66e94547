"""Other people's robot files, which the project does not ship."""

import os
from pathlib import Path

MODELS = Path(os.environ.get("TORQUELAB_MODELS") or Path(__file__).parents[2] / "shared" / "models")
ATOM01 = MODELS / "atom01" / "mjcf" / "atom01.xml"
ATOM01_TERRAIN = MODELS / "atom01" / "mjcf" / "atom01_terrain.xml"
UR5E = MODELS / "ur5e" / "scene.xml"
MENAGERIE = Path(os.environ.get("TORQUELAB_MENAGERIE") or MODELS / "mujoco_menagerie")
PANDA = MENAGERIE / "franka_emika_panda" / "scene.xml"

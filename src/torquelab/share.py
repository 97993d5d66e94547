"""The robots, scenarios and RViz config that ship with torquelab."""

from functools import cache
from pathlib import Path


@cache
def share_folder() -> Path:
    """Return the checkout, or share/torquelab under the prefix that pip or colcon installed to."""
    parents = Path(__file__).resolve().parents
    candidates = (parents[2], *(parent / "share" / "torquelab" for parent in parents))
    return next(folder for folder in candidates if (folder / "urdf" / "sample_arm.urdf").is_file())


def shipped_robots() -> dict[str, Path]:
    return {
        path.name.partition(".")[0]: path for path in sorted(share_folder().glob("urdf/*.urdf*"))
    }


def shipped_scenarios() -> dict[str, Path]:
    return {
        path.stem: path.resolve() for path in sorted(share_folder().glob("config/scenarios/*.yaml"))
    }


def shipped_policies() -> dict[str, Path]:
    return {path.stem: path for path in share_folder().glob("config/policies/*.onnx")}


def rviz_config() -> Path:
    return share_folder() / "config" / "rviz" / "torquelab.rviz"

"""The compiled module, once it is known to fit the libraries that Python has loaded."""

import importlib
from typing import Any

import coal
import pinocchio

from torquelab.errors import TorquelabError

_REBUILD = (
    "rebuild torquelab: delete its build folder, and run colcon build or "
    "pip install --force-reinstall --no-cache-dir again"
)


def refuse_other_versions(built_for: dict[str, str]) -> None:
    """The wheels' libraries have one name in every version, so the loader can't tell."""
    for library in (pinocchio, coal):
        built, found = built_for[library.__name__], library.__raw_version__
        if built != found:
            raise TorquelabError(
                f"torquelab was built for {library.__name__} {built}, but {found} is installed; "
                f"{_REBUILD}"
            )


def _loaded() -> Any:
    try:
        module = importlib.import_module("torquelab.physics._native")
    except ImportError as error:
        raise TorquelabError(
            f"the physics module does not load with pinocchio {pinocchio.__version__} and coal "
            f"{coal.__version__} ({error}); {_REBUILD}"
        ) from error
    refuse_other_versions(module.built_for)
    return module


native = _loaded()

"""Read a mesh file as RViz does: with Assimp, applying units and node transforms but no up axis.

coal's own loader drops the root's transform, which holds a COLLADA file's unit, and misnumbers the
triangles of a file with several parts. So this calls the Assimp that coal links.
"""

import ctypes
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from torquelab.errors import InputError
from torquelab.signals import Array

_TRIANGULATE, _SORT_BY_PRIMITIVE = 0x8, 0x8000  # of aiPostProcessSteps
_POINTS_AND_LINES = 0x1 | 0x2  # of aiPrimitiveType
_STL_HEADER_BYTES = 84
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


class Mesh(NamedTuple):
    vertices: Array
    triangles: NDArray[np.int32]  # rows of three vertices, anticlockwise seen from outside

    def corners(self) -> Array:
        return self.vertices[self.triangles]


class _Blob(ctypes.Structure):
    _fields_ = (("size", ctypes.c_size_t), ("data", ctypes.c_void_p))


def read_mesh(file: Path, scale: Array) -> Mesh:
    corners = np.frombuffer(_as_stl(file), _STL_TRIANGLE, offset=_STL_HEADER_BYTES)["corners"]
    if not (len(corners) and np.isfinite(corners).all()):
        raise InputError(f"{file} has no triangles, or a vertex that is not finite")
    points = corners.reshape(-1, 3) + np.float32(0)  # so that -0 and 0 have the same bytes
    x, y, z = points.view(np.uint32).T.astype(np.uint64)  # integers sort far faster than bytes
    columns = np.unique(x << 32 | y, return_inverse=True)[1].astype(np.uint64)
    _, firsts, indices = np.unique(columns << 32 | z, return_index=True, return_inverse=True)
    triangles = indices.reshape(-1, 3).astype(np.int32)
    return Mesh(points[firsts] * scale, triangles[:, ::-1] if np.prod(scale) < 0 else triangles)


def _as_stl(file: Path) -> bytes:
    """Assimp's export to binary STL flattens the scene, and spares us the layout of its structs."""
    assimp = _assimp()
    settings = ctypes.c_void_p(assimp.aiCreatePropertyStore())
    assimp.aiSetImportPropertyInteger(settings, b"IMPORT_COLLADA_IGNORE_UP_DIRECTION", 1)
    assimp.aiSetImportPropertyInteger(settings, b"PP_SBP_REMOVE", _POINTS_AND_LINES)
    steps = _TRIANGULATE | _SORT_BY_PRIMITIVE
    scene = ctypes.c_void_p(
        assimp.aiImportFileExWithProperties(os.fsencode(file), steps, None, settings)
    )
    assimp.aiReleasePropertyStore(settings)
    if not scene:
        raise InputError(f"{file}: {assimp.aiGetErrorString().decode(errors='replace')}")
    blob = assimp.aiExportSceneToBlob(scene, b"stlb", 0)
    assimp.aiReleaseImport(scene)
    if not blob:
        raise InputError(f"{file} has no triangles")
    content = ctypes.string_at(blob.contents.data, blob.contents.size)
    assimp.aiReleaseExportBlob(blob)
    return content


@cache
def _assimp() -> ctypes.CDLL:
    from coal import coal_pywrap

    library = ctypes.CDLL(coal_pywrap.__file__)  # a symbol is also looked up in what it links
    library.aiCreatePropertyStore.restype = ctypes.c_void_p
    library.aiImportFileExWithProperties.restype = ctypes.c_void_p
    library.aiExportSceneToBlob.restype = ctypes.POINTER(_Blob)
    library.aiGetErrorString.restype = ctypes.c_char_p
    return library

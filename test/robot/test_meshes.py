"""Mesh files have the size and place that RViz gives them."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.spatial import ConvexHull

from support import link, simulate, urdf, write
from torquelab import InputError
from torquelab.robot.meshes import read_mesh

BOX = '<instance_geometry url="#box"/>'


def collada(half_sides, nodes, unit=1.0, up="Z_UP"):
    corners = np.array(list(itertools.product((-1, 1), repeat=3))) * half_sides
    triangles = [
        t if np.linalg.det(corners[t]) > 0 else t[::-1] for t in ConvexHull(corners).simplices
    ]
    axes = "".join(f'<param name="{axis}" type="float"/>' for axis in "XYZ")
    return write(
        "box.dae",
        f"""<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
        <asset><unit meter="{unit}"/><up_axis>{up}</up_axis></asset>
        <library_geometries><geometry id="box"><mesh><source id="xyz">
        <float_array id="numbers" count="24">{" ".join(map(str, corners.ravel()))}</float_array>
        <technique_common><accessor source="#numbers" count="8" stride="3">{axes}</accessor>
        </technique_common></source>
        <vertices id="corners"><input semantic="POSITION" source="#xyz"/></vertices>
        <triangles count="12"><input semantic="VERTEX" source="#corners" offset="0"/>
        <p>{" ".join(map(str, np.ravel(triangles)))}</p></triangles></mesh></geometry>
        </library_geometries><library_visual_scenes><visual_scene id="all">{nodes}</visual_scene>
        </library_visual_scenes><scene><instance_visual_scene url="#all"/></scene></COLLADA>""",
    )


@pytest.mark.parametrize("up", ["Z_UP", "Y_UP"])
@pytest.mark.parametrize("unit", [1, 0.001, 0.0254])
def test_a_collada_box_rests_at_its_half_height(unit, up):
    file = collada(np.array([0.2, 0.1, 0.05]) / unit, f"<node>{BOX}</node>", unit, up)
    model = urdf(link("box", shape=f'<mesh filename="{file}"/>'))
    scenario = {"robot": {"model": model, "base": "floating"}, "world": {"ground": "plane"}}
    assert simulate(scenario, "duration=0.2").q[-1, 2] == approx(0.05, abs=1e-5)


@pytest.mark.parametrize("mirror", [1, -1])
def test_nested_nodes_move_their_parts_and_keep_their_triangles(mirror):
    inner = f"<node><rotate>0 0 1 90</rotate><scale>2 1 1</scale>{BOX}</node>"
    nodes = f"<node>{BOX}</node><node><translate>100 0 0</translate><node>{inner}</node></node>"
    mesh = read_mesh(Path(collada([3, 2, 1], nodes, 0.01)), np.array([1, 1, mirror]))
    assert mesh.vertices.max(axis=0) == approx([1.02, 0.06, 0.01])
    volume = np.linalg.det(mesh.vertices[mesh.triangles]).sum() / 6
    assert volume == approx(3 * 48e-6, rel=1e-4)


@pytest.mark.parametrize("text", ["", "v 0 0 0\nv 1 0 0\nl 1 2\n", "not a mesh"])
def test_a_file_with_no_triangles_is_bad_input(text):
    with pytest.raises(InputError, match=r"a\.obj"):
        read_mesh(Path(write("a.obj", text)), np.ones(3))

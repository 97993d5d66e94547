from pathlib import Path

import yaml

from support import joint, link, scenario_of, urdf, write
from torquelab.ros.rviz_view import package_overlay, write_aimed_config


def test_rviz_is_shown_a_package_that_is_not_installed(monkeypatch):
    monkeypatch.setenv("AMENT_PREFIX_PATH", "/opt/ros")
    write("download/meshes/arm.stl", "solid")
    visual = '<visual><geometry><mesh filename="package://arm/meshes/arm.stl"/></geometry></visual>'
    parts = link("a", inside=visual), link("b"), joint("j", "a", "b")
    robot = scenario_of({"robot": {"model": urdf(*parts, name="download/urdf/arm.urdf")}}).robot
    prefix = Path("overlay").resolve()
    assert package_overlay([robot.description], prefix) == {
        "AMENT_PREFIX_PATH": f"{prefix}:/opt/ros"
    }
    assert (prefix / "share/ament_index/resource_index/packages/arm").is_file()
    assert (prefix / "share/arm/meshes/arm.stl").read_text() == "solid"


def test_the_aimed_config_is_read_by_a_parser_as_strict_as_rvizs():
    config = yaml.safe_load(
        write_aimed_config(scenario_of("ur5e_table"), Path("a.rviz")).read_text()
    )
    assert config["Window Geometry"]["Hide Right Dock"] is True

"""Lidars, depth cameras and height scans."""

from pathlib import Path

import mujoco
import numpy as np
import pytest
from rays import clutter, directions_of, in_mujoco

from support import joint, link, observations, scenario_of, torquelab, urdf, write
from torquelab import InputError, Simulation
from torquelab.logs.bag_reading import opened_bag
from torquelab.scenario.document import yaml_text

WALL = {"objects": {"wall": {"box": [0.2, 40, 40], "position": [2.1, 0, 0], "fixed": True}}}


def turret(sensors, inside="", **more):
    """It turns at 1 rad/s, 2 m before a wall."""
    file = urdf('<link name="base"/>', link("head"), joint("j", "base", "head"), inside)
    data = {"robot": {"model": file}, "world": WALL, "initial": {"v": 1}, "sensors": sensors}
    return data | {"duration": 0.3} | more


def first(data):
    return Simulation(scenario_of(data)).observe()


@pytest.mark.parametrize("seed", range(5))
def test_rays_among_primitives_are_mujocos(seed):
    file = write("clutter.xml", clutter(60, seed))
    lidar = {"frame": "eye", "rays": 180, "rings": 16, "elevations": [-0.7, 0.7], "reach": 100}
    ours = first({"robot": {"model": file}, "sensors": {"lidar": {"s": lidar}}}).scans["s"]
    theirs = in_mujoco(mujoco.MjModel.from_xml_path(file), directions_of(180, 16, 0.7))()
    theirs = np.where((theirs < 0) | (theirs > 100), np.inf, theirs)
    assert 0.3 < np.isfinite(ours).mean() < 1 and ours.ravel() == pytest.approx(theirs, abs=1e-6)


def test_a_scan_is_of_its_last_sample_and_comes_after_its_delay():
    lidar = {"frame": "head", "rays": 5, "angles": [-0.4, 0.4], "rate": 20, "delay": 0.01}
    seen = observations(scenario_of(turret({"lidar": {"s": lidar}})), 120)
    for step, sampled in ((59, 0), (60, 50), (109, 50), (110, 100)):
        angles = np.linspace(-0.4, 0.4, 5) + sampled / 1000
        assert seen[step - 1].scans["s"] == pytest.approx(2 / np.cos(angles), abs=1e-12)


def test_noise_has_its_deviation_and_follows_the_seed():
    lidar = {"frame": "head", "rays": 4000, "angles": [0, 0], "std": 0.02}
    a, b, c = (first(turret({"lidar": {"s": lidar}}, seed=s)).scans["s"] for s in (1, 1, 2))
    assert np.array_equal(a, b) and not np.array_equal(a, c)
    assert (a.mean(), a.std()) == pytest.approx((2, 0.02), abs=0.001)


def test_what_is_too_near_or_too_far_is_infinite_as_in_rep_117():
    lidar = {"frame": "head", "rays": 3, "angles": [0, 1.4], "nearest": 2.1, "reach": 5}
    scan = first(turret({"lidar": {"s": lidar}})).scans["s"]
    assert scan == pytest.approx([-np.inf, 2 / np.cos(0.7), np.inf])


def test_a_camera_gives_depth_along_its_axis_with_up_at_the_top():
    ball = {"sphere": 0.1, "position": [1, 0.3, 0.2], "fixed": True}
    data = turret({"depth": {"eye": {"frame": "head", "size": [81, 61]}}})
    image = first(data | {"world": {"objects": WALL["objects"] | {"ball": ball}}}).images["eye"]
    focal = 40.5 / np.tan(0.6)
    assert image.shape == (61, 81) and image[30:] == pytest.approx(2)
    assert np.argwhere(image < 1.5).mean(axis=0) == pytest.approx(
        [30 - 0.2 * focal, 40 - 0.3 * focal], abs=0.5
    )


def test_a_height_scan_turns_with_the_heading_and_sees_through_the_robot():
    world = {"ground": {"type": "plane", "slope": np.arctan(0.2)}}
    base = {"position": [0, 0, 1], "rpy": [0.3, 0, np.pi / 2]}
    heights = first(
        {
            "robot": {"model": "rover", "base": "floating"},
            "world": world,
            "initial": {"base": base},
            "sensors": {"height_scan": {"h": {"frame": "base_link"}}},
        }
    ).heights["h"]
    expected = 1 + 0.2 * np.linspace(-0.5, 0.5, 11)  # its left is downhill
    assert heights == pytest.approx(np.tile(expected, (17, 1)).T)


def test_gazebos_tags_are_read():
    tags = """<gazebo reference="head"><sensor name="s" type="gpu_lidar"><pose>1 0 0 0 0 0</pose>
      <update_rate>5</update_rate><lidar><scan><horizontal><samples>3</samples>
      <min_angle>-0.5</min_angle><max_angle>0.5</max_angle></horizontal></scan>
      <range><min>0.1</min><max>9</max></range></lidar></sensor>
      <sensor name="eye" type="depth"><camera><horizontal_fov>1</horizontal_fov>
      <image><width>8</width><height>6</height></image></camera></sensor></gazebo>"""
    seen = first(turret({}, tags))
    assert seen.scans["s"] == pytest.approx(1 / np.cos([-0.5, 0, 0.5]))
    assert seen.images["eye"] == pytest.approx(np.full((6, 8), 2))


def test_the_bag_has_each_sample_and_the_table_has_none():
    sensors = {
        "lidar": {"scan": {"frame": "head", "rays": 4}, "cloud": {"frame": "head", "rings": 3}},
        "depth": {"eye": {"frame": "head", "size": [8, 6], "rate": 20}},
    }
    assert torquelab("run", write("s.yaml", yaml_text(turret(sensors))), "--out", "out").status == 0
    header = Path("out/states.csv").read_text().partition("\n")[0]
    assert not any(name in header for name in ("scan", "cloud", "eye"))
    with opened_bag(Path("out/bag")) as bag:
        scans, clouds, images, infos = (
            [message for _, _, message in bag.messages(topic)]
            for topic in ("/scan", "/cloud", "/eye/image", "/eye/camera_info")
        )
    assert [len(each) for each in (scans, clouds, images, infos)] == [4, 4, 7, 7]
    assert scans[3].ranges[2] == pytest.approx(2 / np.cos(0.3))
    points = np.frombuffer(bytes(clouds[0].data), np.float32).reshape(3, 360, 3)
    assert points[:, 150:210, 0] == pytest.approx(2)
    assert np.frombuffer(bytes(images[0].data), np.float32) == pytest.approx(np.full(48, 2))
    assert (images[0].encoding, images[0].header.frame_id) == ("32FC1", "eye_optical_frame")
    assert infos[0].k[0] == pytest.approx(4 / np.tan(0.6))


@pytest.mark.parametrize(
    ("sensors", "words"),
    [
        ({"lidar": {"s": {"frame": "mast"}}}, "sensors.lidar.s.frame.*'mast'"),
        ({"depth": {"s": {"frame": "head", "size": [2049, 1024]}}}, "the limit is 2097152"),
        ({"lidar": {"s": {"frame": "head"}}, "depth": {"s": {"frame": "head"}}}, "no other sensor"),
    ],
)
def test_a_mistake_is_named(sensors, words):
    with pytest.raises(InputError, match=words):
        scenario_of(turret(sensors))

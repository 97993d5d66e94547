"""Bias, delay, rate and resolution, and where each reading goes."""

import csv
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from support import observations, scenario_of, torquelab, write
from torquelab import Simulation
from torquelab.logs.bag_reading import opened_bag

MOUNTED = {
    "force_torque": {"ankle": {"frame": "left_foot"}},
    "touch": {"sole": {"frame": "left_foot"}},
    "range": {"eye": {"frame": "down"}},
}
READ = {
    "encoders": lambda seen: [*seen.q, *seen.v, *seen.effort],
    "imu": lambda seen: [*seen.imu.quaternion, *seen.imu.acceleration],
    "base": lambda seen: [*seen.base.position, *seen.base.linear_velocity],
    "contacts": lambda seen: [x for wrench in seen.contacts.values() for x in wrench],
    "objects": lambda seen: list(seen.objects["ball"].position),
    "force_torque.ankle": lambda seen: list(seen.wrenches["ankle"]),
    "touch.sole": lambda seen: [seen.touches["sole"]],
    "range.eye": lambda seen: [seen.ranges["eye"]],
}


def data(**sensors):
    frames = {"down": {"link": "torso", "position": [0.3, 0, 0], "rpy": [0, 1.5, 0]}}
    return {
        "robot": {"model": "biped", "base": "floating", "frames": frames},
        "world": {"ground": "plane", "objects": {"ball": {"sphere": 0.1, "position": [2, 0, 1]}}},
        "initial": {"q": {"left_knee*": 0.1}, "v": {"*hip*": 0.5}},
        "sensors": MOUNTED | sensors,
        "duration": 0.05,
    }


def all_seen(scenario):
    return [Simulation(scenario).observe(), *observations(scenario, 50)]


@pytest.mark.parametrize("sensor", READ)
def test_a_sample_is_taken_at_its_own_rate_and_read_after_its_delay(sensor):
    key = f"sensors.{sensor}.{{}}" if "." in sensor else f"sensors.{{}}.{sensor}"
    noisy = data(std={"position": 0.01, "accelerometer": 0.1})
    prompt = all_seen(scenario_of(noisy))
    late = all_seen(scenario_of(noisy, key.format("delay") + "=0.007", key.format("rate") + "=300"))
    ticks = [-(-10 * count // 3) for count in range(20)]
    for step, seen in enumerate(late):
        sampled = max(tick for tick in ticks if tick <= max(step - 7, 0))
        for other, read in READ.items():
            assert read(seen) == read(prompt[sampled if other == sensor else step])
    assert READ[sensor](prompt[40]) != READ[sensor](prompt[47])


def test_steps_taken_together_and_a_reset_keep_the_delay():
    scenario = scenario_of(
        data(delay={"encoders": 0.007}), "controllers.c={type: passive, rate: 50}"
    )
    simulation, expected = Simulation(scenario), all_seen(scenario)
    for _ in range(2):
        for step in (0, 20, 40):
            assert (simulation.step, *simulation.observe().q) == (step, *expected[step].q)
            simulation.advance(100)
        simulation.reset()


def test_a_bias_adds_and_an_encoder_rounds():
    bias = {"position": {"left_knee*": 0.02}, "gyro": [0.1, 0, -0.1], "base_position": 1}
    scenario = scenario_of(
        data(bias=bias, resolution=0.03), "sensors.force_torque.ankle.bias=[1, 2, 3, 0, 0, 0]"
    )
    seen, true = all_seen(scenario)[-1], all_seen(scenario_of(data()))[-1]
    offset = 0.02 * np.array(["left_knee" in joint for joint in scenario.robot.joints])
    assert seen.q == approx(np.round((true.q + offset) / 0.03) * 0.03) and seen.v == approx(true.v)
    assert seen.imu.angular_velocity - true.imu.angular_velocity == approx([0.1, 0, -0.1])
    assert seen.base.position - true.base.position == approx(1)
    assert seen.wrenches["ankle"] - true.wrenches["ankle"] == approx([1, 2, 3, 0, 0, 0])


def test_the_noise_is_the_first_releases_and_a_new_sensor_changes_no_other():
    std = {"position": 0.01, "gyro": 0.04}
    noisy = scenario_of(data(std=std), "sensors.touch.sole.std=2", "seed=5")
    seen, true = all_seen(noisy)[-1], all_seen(scenario_of(data()))[-1]
    for stream, noise in (
        (0, (seen.q - true.q) / 0.01),
        (3, (seen.imu.angular_velocity - true.imu.angular_velocity) / 0.04),
    ):
        assert noise == approx(
            np.random.default_rng((5, stream, 0)).standard_normal((128, len(noise)))[50]
        )
    more = all_seen(
        scenario_of(
            noisy, "sensors.force_torque.ankle.std=1", "sensors.touch.a={frame: torso, std: 1}"
        )
    )[-1]
    assert more.touches["sole"] == seen.touches["sole"] != true.touches["sole"]


def test_a_files_delay_and_interval_carry_over():
    pytest.importorskip("mujoco")
    path = write(
        "r.xml",
        """<mujoco><option timestep="0.001" gravity="0 0 0"/><worldbody><body><joint name="j"/>
        <geom size="0.1"/></body></worldbody><sensor>
        <jointpos joint="j" delay="0.02" interval="0.004" nsample="30"/></sensor></mujoco>""",
    )
    seen = all_seen(scenario_of({"robot": {"model": path}, "initial": {"v": 1}}))
    assert [each.q[0] for each in seen[23:29]] == approx([0, 0.004, 0.004, 0.004, 0.004, 0.008])


def test_an_observation_pickles_whole():
    seen = all_seen(scenario_of(data()))[-1]
    copy = pickle.loads(pickle.dumps(seen))
    assert all(read(copy) == read(seen) for read in READ.values())


def test_each_reading_is_in_the_bag_the_table_and_the_report():
    source = data(resolution=0.01, rate={"imu": 200})
    source["sensors"] |= {
        "force_torque": {"left_foot": {"frame": "left_foot", "std": 1, "delay": 0.003}}
    }
    assert torquelab("run", write("s.yaml", json.dumps(source)), "--out", "out").status == 0
    seen = all_seen(scenario_of(source))
    with Path("out/states.csv").open(encoding="utf-8") as file:
        last = list(csv.DictReader(file))[-1]
    columns = (
        "left_foot/force_z",
        "sole/touch",
        "eye/range",
        "imu/gyro_y",
        "left_hip_joint/measured_position",
    )
    end = seen[-1]
    expected = end.wrenches["left_foot"][2], end.touches["sole"], end.ranges["eye"]
    assert [float(last[name]) for name in columns] == [
        *expected,
        end.imu.angular_velocity[1],
        end.q[0],
    ]
    assert "left_foot/contact_force_z" in last
    with opened_bag(Path("out")) as bag:
        wrench, touch, distance = (
            list(bag.messages(topic))[-1][2]
            for topic in ("/left_foot/wrench", "/sole/touch", "/eye/range")
        )
        assert (wrench.wrench.force.z, touch.data, distance.range) == approx(expected, rel=1e-7)
        assert (wrench.header.frame_id, distance.header.frame_id) == ("left_foot", "down")
        assert [bag.count(topic) for topic in ("/joint_states", "/imu/data")] == [51, 11]
    assert "Sensor left_foot" in Path("out/report.html").read_text(encoding="utf-8")

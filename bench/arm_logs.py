"""Noisy logs that MuJoCo makes of an arm whose masses, friction, armature and delay are altered."""

from pathlib import Path

import mujoco
import numpy as np

from torquelab import load_scenario
from torquelab.logs.log import JointLog

STEP = 0.001  # s
POSITION_NOISE, EFFORT_NOISE = 2e-4, 0.02  # rad, and of each effort's spread


def excited(path, seconds, seed):
    """Return the scenario of an MJCF, on an `excite` motion from its first keyframe."""
    scenario = load_scenario({"robot": {"model": str(path)}, "physics": {"rate": 1 / STEP}})
    keyframe = next(iter(scenario.robot.description.keyframes), None)
    motion = {"type": "excite", "duration": seconds, "seed": seed}
    return scenario.with_value("initial.keyframe", keyframe).with_value("reference", motion)


class AlteredArm:
    """An MJCF with other numbers, which are drawn under a seed.

    Attributes:
        truth: the values of the joints' keys, by the names that `identify` gives them.
    """

    def __init__(self, path, seed):
        self.random = random = np.random.default_rng(seed)
        self.nominal, self.model = (mujoco.MjModel.from_xml_path(str(path)) for _ in range(2))
        model, data = self.model, mujoco.MjData(self.model)
        model.opt.timestep, model.opt.integrator = STEP, mujoco.mjtIntegrator.mjINT_EULER
        flags = mujoco.mjtDisableBit
        model.opt.disableflags |= flags.mjDSBL_ACTUATION | flags.mjDSBL_CONTACT
        scales = random.uniform(0.75, 1.3, model.nbody)
        model.body_mass *= scales
        model.body_inertia *= scales[:, None]
        model.body_ipos += random.uniform(-0.01, 0.01, model.body_ipos.shape)
        mujoco.mj_setConst(model, data)
        size = 0.1 + np.sqrt(model.dof_M0)  # a heavy joint has a large gear
        model.dof_armature += size * random.uniform(0.05, 0.2, model.nv)
        model.dof_damping[:] = size * random.uniform(0.5, 2, model.nv)
        model.dof_frictionloss[:] = size * random.uniform(0.5, 2, model.nv)
        mujoco.mj_setConst(model, data)
        self.delay = int(random.integers(2, 9))  # steps
        self.joints = [model.joint(index).name for index in range(model.njnt)]
        terms = model.dof_armature, model.dof_damping, model.dof_frictionloss
        self.truth = {"robot.joints.*.delay": self.delay * STEP} | {
            f"robot.joints.{joint}.{key}": float(value)
            for key, values in zip(("armature", "damping", "friction"), terms, strict=True)
            for joint, value in zip(self.joints, values, strict=True)
        }

    def log(self, reference, seconds):
        """Under PD with the file's gravity, on noisy encoders. The motion repeats if it ends."""
        model, data, nominal = self.model, mujoco.MjData(self.model), mujoco.MjData(self.nominal)
        times = np.arange(round(seconds / STEP)) * STEP
        targets = reference.positions(times % reference.times[-1])
        speeds, data.qpos = np.gradient(targets, STEP, axis=0), targets[0]
        positions = POSITION_NOISE * self.random.standard_normal(targets.shape)
        efforts, inertia = np.zeros(targets.shape), 1 / model.dof_invweight0
        for step, (target, speed) in enumerate(zip(targets, speeds, strict=True)):
            positions[step] += data.qpos
            nominal.qpos = positions[step]
            for stage in (mujoco.mj_kinematics, mujoco.mj_comPos):
                stage(self.nominal, nominal)
            mujoco.mj_rne(self.nominal, nominal, 0, efforts[step])
            efforts[step] += inertia * (400 * (target - nominal.qpos) + 30 * (speed - data.qvel))
            data.qfrc_applied = efforts[max(step - self.delay, 0)]
            mujoco.mj_step(model, data)
        efforts += EFFORT_NOISE * efforts.std(axis=0) * self.random.standard_normal(efforts.shape)
        parts = {"position": positions, "effort": efforts}
        columns = {f"{j}/{p}": v[:, i] for p, v in parts.items() for i, j in enumerate(self.joints)}
        return JointLog(Path("mujoco"), times, columns)

    def effort_error(self, efforts_of, reference):
        """Return the worst joint's RMS error over its RMS effort, for some inverse dynamics."""
        times = np.linspace(0, reference.times[-1], 500)[10:-10].tolist()
        states = [reference.at(time) for time in times]
        truth = np.array([mujoco_efforts(self.model, *state) for state in states])
        errors = np.array([efforts_of(*state) for state in states]) - truth
        return float((np.linalg.norm(errors, axis=0) / np.linalg.norm(truth, axis=0)).max())


def mujoco_efforts(model, q, v, a):
    data, efforts = mujoco.MjData(model), np.zeros(model.nv)
    data.qpos, data.qvel = q, v
    mujoco.mj_forward(model, data)
    mujoco.mj_mulM(model, data, efforts, np.array(a))
    return efforts + data.qfrc_bias + model.dof_damping * v + model.dof_frictionloss * np.sign(v)


def efforts_of(robot):
    """Return a Robot's inverse dynamics, with its dry friction."""
    friction = robot.by_joint(lambda joint: joint.friction)
    return lambda q, v, a: robot.at(q, v).inverse_dynamics(a) + friction * np.sign(v)


def write_csv(log, path):
    rows = np.column_stack((log.times, *log.columns.values()))
    np.savetxt(path, rows, "%.8g", ",", header=",".join(("time", *log.columns)), comments="")
    return path

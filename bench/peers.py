"""The cases, and each engine's closed loop on them under the same Python law."""

import time
from dataclasses import dataclass

import mujoco
import numpy as np
from models import ATOM01, ATOM01_TERRAIN, UR5E

from torquelab import Scenario
from torquelab.analysis.findings import Checkup
from torquelab.analysis.runs import run_to_summary
from torquelab.scenario.document import Document


@dataclass(frozen=True)
class Case:
    path: object
    kp: float
    kd: float
    warm_up: float  # s that are simulated but not timed
    duration: float
    keyframe: str | None = None
    integrator: str = "semi_implicit_euler"


CASES = {
    "Atom01 standing": Case(ATOM01, 300, 5, 0, 10),
    "Atom01 on terrain": Case(ATOM01_TERRAIN, 300, 5, 0, 2),
    "Atom01 collapsed": Case(ATOM01, 0, 0.1, 3, 8),
    "UR5e": Case(UR5E, 400, 20, 0, 30, "home"),
}


def in_torquelab(case, rate=1000):
    """Return µs a step, and the positions at every step. The law runs at 1 kHz."""
    law = {"type": "pd", "kp": case.kp, "kd": case.kd, "rate": 1000}
    document = Document.of_robot(str(case.path), {})
    for key, value in {
        "physics": {"rate": rate, "integrator": case.integrator},
        "initial.keyframe": case.keyframe,
        "controllers.pd": law,
        "duration": case.duration,
    }.items():
        document = document.with_value(key, value)
    blocks, clock = [], {}

    def keep(block):
        blocks.append(
            [part.copy() for part in (block.states.q, block.states.v, block.states.effort)]
        )
        clock[block.first_step + len(block) - 1] = time.perf_counter()

    run_to_summary(Scenario(document), [keep], checkup=Checkup([], {}, {}))
    first = min(step for step in clock if step >= case.warm_up * rate)
    microseconds = 1e6 * (clock[max(clock)] - clock[first]) / (max(clock) - first)
    return microseconds, np.vstack([q for q, _, _ in blocks])


def in_mujoco(case, solver, rate=1000):
    """The same, with the law's effort clipped by MuJoCo's motors, and q, v and effort kept."""
    spec = mujoco.MjSpec.from_file(str(case.path))
    for actuator in spec.actuators:
        if actuator.biastype != mujoco.mjtBias.mjBIAS_NONE:  # a position servo becomes a motor
            actuator.set_to_motor()
            actuator.ctrlrange = actuator.forcerange
    model = spec.compile()
    model.opt.timestep, model.opt.solver = (
        1 / rate,
        getattr(mujoco.mjtSolver, f"mjSOL_{solver.upper()}"),
    )
    model.opt.integrator = mujoco.mjtIntegrator.mjINT_EULER
    data = mujoco.MjData(model)
    if case.keyframe:
        mujoco.mj_resetDataKeyframe(model, data, model.key(case.keyframe).id)
    qpos, qvel, control = data.qpos, data.qvel, data.ctrl
    q, v = qpos[-model.nu :], qvel[-model.nu :]
    kp, kd, target, at_rest = (
        np.full(model.nu, float(case.kp)),
        np.full(model.nu, float(case.kd)),
        q.copy(),
        0 * v,
    )
    log, substeps = [(qpos.copy(),)], rate // 1000
    for ticks in (case.warm_up * 1000, (case.duration - case.warm_up) * 1000):
        start = time.perf_counter()
        for _ in range(round(ticks)):
            control[:] = effort = kp * (target - q) + kd * (at_rest - v)
            mujoco.mj_step(model, data, substeps)
            log.append((qpos.copy(), qvel.copy(), effort))
    return 1e6 * (time.perf_counter() - start) / ticks / substeps, np.array([row[0] for row in log])


def in_drake(case, rate=1000):
    """For the UR5e. The plant is discrete, and the law runs outside the diagram."""
    from drake_arm import drake_arm
    from pydrake.systems.analysis import Simulator

    model = mujoco.MjModel.from_xml_path(str(case.path))
    plant = drake_arm(model, 1 / rate)
    simulator = Simulator(plant)
    context, target = simulator.get_mutable_context(), model.key(case.keyframe).qpos
    plant.SetPositions(context, target)
    port, log, count = plant.get_actuation_input_port(), [target], round(case.duration * 1000)
    q, v = target, 0 * target
    start = time.perf_counter()
    for tick in range(1, count + 1):
        port.FixValue(context, case.kp * (target - q) - case.kd * v)
        simulator.AdvanceTo(tick / 1000)
        q, v = plant.GetPositions(context), plant.GetVelocities(context)
        log.append(q)
    return 1e6 * (time.perf_counter() - start) / count / (rate // 1000), np.array(log)

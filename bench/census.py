"""MuJoCo Menagerie's robots, each from its own scene, under a PD hold for 0.5 s beside MuJoCo.

Both engines start from one state, at the file's own step, and the same law gives their motors'
efforts. Where they part by more than the bounds, two more experiments look for the cause. In
"hard", all that MuJoCo makes soft and we keep rigid is made hard, at a tenth of the step in both.
In "no contact", the file's contacts are switched off in both.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import mujoco
import numpy as np
from models import MENAGERIE

from torquelab import Command, InputError, Scenario, Simulation
from torquelab.scenario.document import Document

DURATION = 0.5  # s
BOUNDS = 0.01, 0.003  # rad, m
BANDWIDTH = 40.0  # rad/s of each motor on the inertia that it meets with the others free


def scenes():
    """Yield each folder's name and its main scene, if its robot has joints."""
    if not MENAGERIE.is_dir():
        raise ModuleNotFoundError("TORQUELAB_MENAGERIE must name a copy of MuJoCo Menagerie")
    for folder in sorted(MENAGERIE.iterdir()):
        found = sorted(folder.glob("scene*.xml"), key=lambda path: (len(path.name), path.name))
        if found and mujoco.MjSpec.from_file(str(found[0])).joints:
            yield folder.name, found[0]


def scenario_of(path):
    """At its first keyframe, if it has one."""
    scenario = Scenario(Document.of_robot(str(path), {}).with_value("sensors.noise", False))
    return scenario.with_value(
        "initial.keyframe", next(iter(scenario.robot.description.keyframes), None)
    )


class Twin:
    """MuJoCo's model at a scenario's start, in which forces on dofs stand in for the actuators."""

    def __init__(self, path, scenario, is_hard=False):
        self.model = model = mujoco.MjModel.from_xml_path(str(path))
        self.data = mujoco.MjData(model)
        model.opt.timestep = scenario.clock.step_size
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ACTUATION
        if model.opt.integrator != mujoco.mjtIntegrator.mjINT_RK4:
            model.opt.integrator = mujoco.mjtIntegrator.mjINT_EULER
        model.jnt_actgravcomp = 0
        if is_hard:
            harden(model)
        self._world = world = scenario.world
        self.set_state(scenario.initial_q, world.objects.initial_q, scenario.initial_v)
        self._places = [self._place(name) for name in scenario.robot.joints]

    def set_state(self, q, object_q, v=None):
        objects = self._world.objects
        trees = [(self._world.robot, q)]
        trees += [(each.mechanism, object_q[objects.in_q[each.name]]) for each in objects.moving]
        for tree, own in trees:
            for joint in tree.description.moving_joints():
                theirs = self.data.joint(self._joint(joint.name))
                first = (
                    0 if joint.kind == "floating" else tree.coordinates.slots[tree.dof(joint.name)]
                )
                values = own[first : first + len(theirs.qpos)].copy()
                if len(values) > 1:
                    values[-4:] = np.roll(values[-4:], 1)
                theirs.qpos = values
                if v is not None and tree is self._world.robot:
                    dof = 0 if joint.kind == "floating" else tree.dof(joint.name)
                    theirs.qvel = v[dof : dof + len(theirs.qvel)]
        mujoco.mj_forward(self.model, self.data)

    def rows(self):
        """Return each of our joints' positions, and its row of the Jacobian."""
        model, data = self.model, self.data
        positions, jacobian = np.zeros(len(self._places)), np.zeros((len(self._places), model.nv))
        for index, (kind, number) in enumerate(self._places):
            if kind == "joint":
                positions[index] = data.qpos[model.jnt_qposadr[number]]
                jacobian[index, model.jnt_dofadr[number]] = 1
            elif kind == "tendon":
                row = slice(
                    model.ten_J_rowadr[number],
                    model.ten_J_rowadr[number] + model.ten_J_rownnz[number],
                )
                positions[index] = data.ten_length[number]
                jacobian[index, model.ten_J_colind[row]] = data.ten_J[row]
        return positions, jacobian

    def _joint(self, name):
        found = mujoco.mj_name2id(self.model, mujoco.mjtObj.mjOBJ_JOINT, name)
        return found if found >= 0 else int(name.removeprefix("joint"))

    def _place(self, name):
        actuators = {each.name for each in self._world.robot.description.actuators}
        if name in actuators:
            actuator = self.model.actuator(
                name.removesuffix("_actuator")
                if mujoco.mj_name2id(self.model, mujoco.mjtObj.mjOBJ_ACTUATOR, name) < 0
                else name
            )
            is_tendon = actuator.trntype[0] == mujoco.mjtTrn.mjTRN_TENDON
            return "tendon" if is_tendon else "site", actuator.trnid[0]
        owners = self._world.robot.coordinates.owners
        joint = next(joint for joint in owners if name in joint.coordinates)
        return "ball" if joint.kind == "ball" else "joint", self._joint(joint.name)


def harden(model):
    """MuJoCo's default solimp, its friction and its equalities all creep, where ours are rigid."""
    default, hard = [0.9, 0.95, 0.001, 0.5, 2], [0.9999, 0.9999, 0.001, 0.5, 2]
    for name in ("geom_solimp", "pair_solimp", "jnt_solimp", "tendon_solimp_lim"):
        solimp = getattr(model, name)
        solimp[np.isclose(solimp, default).all(axis=1)] = hard
    is_rigid = (model.eq_solimp[:, :2].min(axis=1) >= 0.9) & (model.eq_solref[:, 0] <= 0.02)
    model.eq_solimp[is_rigid], model.eq_solref[is_rigid] = hard, [2 * model.opt.timestep, 1]
    model.dof_solimp[:], model.dof_solref[:] = hard, [2 * model.opt.timestep, 1]
    model.opt.cone, model.opt.noslip_iterations = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
    model.opt.iterations, model.opt.ls_iterations = 100, 50


def gains(twin, robot):
    """Stable at the file's step, and stiff enough that each motor can hold its load."""
    _, jacobian = twin.rows()
    inverse = np.zeros_like(jacobian)
    if len(jacobian):
        mujoco.mj_solveM(twin.model, twin.data, inverse, jacobian)
    mobility = (inverse * jacobian).sum(axis=1)
    inertia = np.divide(robot.effort_limits > 0, mobility, out=0 * mobility, where=mobility > 0)
    frequency = min(BANDWIDTH, 0.08 / twin.model.opt.timestep)
    return inertia * frequency**2 * 8, inertia * frequency * 2


def difference(path, scenario, kp, kd, is_hard=False):
    """Return the largest difference in an angle and in a distance, and the joint of the first."""
    robot, simulation, twin = scenario.robot, Simulation(scenario), Twin(path, scenario, is_hard)
    model, data, target = twin.model, twin.data, simulation.observe().q

    def law(q, v):
        return (kp * (target - q) - kd * v).clip(robot.effort_lower, robot.effort_upper)

    for _ in range(scenario.clock.steps(DURATION)):
        seen = simulation.observe()
        simulation.submit(Command(law(seen.q, seen.v)))
        simulation.advance()
        if model.ntendon:
            mujoco.mj_fwdPosition(model, data)
        positions, jacobian = twin.rows()
        data.qfrc_applied = law(positions, jacobian @ data.qvel) @ jacobian
        mujoco.mj_step(model, data)
    mujoco.mj_forward(model, data)
    theirs = data.qpos.copy()
    twin.set_state(simulation.state.q, simulation.state.object_q)
    motion = np.zeros(model.nv)
    mujoco.mj_differentiatePos(model, motion, 1, theirs, data.qpos)
    kinds = model.jnt_type[model.dof_jntid]
    is_linear = kinds == mujoco.mjtJoint.mjJNT_SLIDE
    is_linear |= (kinds == mujoco.mjtJoint.mjJNT_FREE) & (
        np.arange(model.nv) - model.jnt_dofadr[model.dof_jntid] < 3
    )
    worst = abs(motion * ~is_linear).argmax()
    name = model.joint(model.dof_jntid[worst]).name or "a free body"
    return abs(motion[~is_linear]).max(initial=0), abs(motion[is_linear]).max(initial=0), name


def without_contact(path, folder):
    spec = mujoco.MjSpec.from_file(str(path))
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
    spec.compile()
    spec.meshdir, spec.texturedir = (str(path.parent / d) for d in (spec.meshdir, spec.texturedir))
    (copy := Path(folder) / path.name).write_text(spec.to_xml())
    return copy


def experiments(path):
    """Yield each one's name and what `difference` gives."""
    scenario = scenario_of(path)
    kp, kd = gains(Twin(path, scenario), scenario.robot)
    yield "as it is", *difference(path, scenario, kp, kd)
    fine = scenario.with_value("physics.rate", 10 * scenario.clock.rate)
    yield "hard", *difference(path, fine, kp, kd, is_hard=True)
    depth = -min((gap for *_, gap in scenario.create_plant().gaps()), default=0)
    with tempfile.TemporaryDirectory() as folder:
        copy = without_contact(path, folder)
        name = f"no contact (it starts {1000 * depth:.0f} mm deep)" if depth else "no contact"
        yield name, *difference(copy, scenario_of(copy), kp, kd)


def measure(names=()):
    verdicts = Counter()
    for name, path in scenes():
        if names and name not in names:
            continue
        results, verdict = [], "outside the bounds"
        try:
            for experiment, angle, distance, joint in experiments(path):
                results.append(f"{experiment}: {angle:.1e} rad, {1000 * distance:.3f} mm")
                if angle <= BOUNDS[0] and distance <= BOUNDS[1]:
                    verdict = f"within them {experiment.partition(' (')[0]}"
                    break
                results[-1] += f" ({joint})"
        except InputError as error:
            results, verdict = (
                [f"refused: {str(error).rpartition('simulate: ')[2][:80]}"],
                "refused",
            )
        verdicts[verdict] += 1
        yield f"{name:<26}{'; '.join(results)}"
    counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
    yield f"The bounds are {BOUNDS[0]} rad and {1000 * BOUNDS[1]:g} mm: {counts}"


if __name__ == "__main__":
    for line in measure(sys.argv[1:]):
        print(line, flush=True)

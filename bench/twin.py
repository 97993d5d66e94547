"""A Menagerie robot in both engines, from one state."""

import mujoco
import numpy as np
from models import MENAGERIE

from torquelab import Scenario
from torquelab.scenario.document import Document

BANDWIDTH = 40.0  # rad/s of each motor on the inertia that it meets with the others free


def scenes(names=()):
    """Yield each folder's name and its main scene, if its robot has joints."""
    if not MENAGERIE.is_dir():
        raise ModuleNotFoundError("TORQUELAB_MENAGERIE must name a copy of MuJoCo Menagerie")
    for folder in sorted(MENAGERIE.iterdir()):
        found = sorted(folder.glob("scene*.xml"), key=lambda path: (len(path.name), path.name))
        if names and folder.name not in names:
            continue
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
        self.places = [self._place(name) for name in scenario.robot.joints]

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

    def motion_to(self, state, qpos):
        """Return the motion, by dof, from MuJoCo's `qpos` to one of our states."""
        start, motion = qpos.copy(), np.zeros(self.model.nv)
        self.set_state(state.q, state.object_q)
        mujoco.mj_differentiatePos(self.model, motion, 1, start, self.data.qpos)
        return motion

    def largest_motion(self, state, qpos):
        """Return its largest angle and distance, and the joint of the first."""
        model, motion = self.model, abs(self.motion_to(state, qpos))
        kinds = model.jnt_type[model.dof_jntid]
        is_first = np.arange(model.nv) - model.jnt_dofadr[model.dof_jntid] < 3
        is_linear = kinds == mujoco.mjtJoint.mjJNT_SLIDE
        is_linear |= (kinds == mujoco.mjtJoint.mjJNT_FREE) & is_first
        name = model.joint(model.dof_jntid[(motion * ~is_linear).argmax()]).name or "a free body"
        return motion[~is_linear].max(initial=0), motion[is_linear].max(initial=0), name

    def rows(self):
        """Return each of our joints' positions, and its row of the Jacobian."""
        model, data = self.model, self.data
        positions, jacobian = np.zeros(len(self.places)), np.zeros((len(self.places), model.nv))
        for index, (kind, number) in enumerate(self.places):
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
    """MuJoCo's friction and its equalities creep, where ours are rigid."""
    hard = [0.9999, 0.9999, 0.001, 0.5, 2]
    is_rigid = (model.eq_solimp[:, :2].min(axis=1) >= 0.9) & (model.eq_solref[:, 0] <= 0.02)
    model.eq_solimp[is_rigid], model.eq_solref[is_rigid] = hard, [2 * model.opt.timestep, 1]
    model.dof_solimp[:], model.dof_solref[:] = hard, [2 * model.opt.timestep, 1]
    model.tendon_solimp_fri[:], model.tendon_solref_fri[:] = hard, [2 * model.opt.timestep, 1]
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


def actuated(path, twin, robot, servo=None):
    """Return a model and data with an actuator for each of our motors, and those joints' indices.

    They are motors, or position actuators with the gains `servo`. All else is as in the file, but
    for the step and the solver.
    """
    spec = mujoco.MjSpec.from_file(str(path))
    sensors = [each for each in spec.sensors if each.objtype == mujoco.mjtObj.mjOBJ_ACTUATOR]
    for element in (*sensors, *spec.keys, *spec.actuators):
        spec.delete(element)
    kinds = {"joint": mujoco.mjtTrn.mjTRN_JOINT, "tendon": mujoco.mjtTrn.mjTRN_TENDON}
    driven = [i for i in np.flatnonzero(robot.effort_limits) if twin.places[i][0] in kinds]
    for index in driven:
        kind, number = twin.places[index]
        actuator = spec.add_actuator(
            trntype=kinds[kind], target=getattr(twin.model, kind)(number).name
        )
        actuator.set_to_motor()
        if servo:
            actuator.set_to_position(servo[0][index], servo[1][index])
        limits = np.clip([robot.effort_lower[index], robot.effort_upper[index]], -1e9, 1e9)
        actuator.gear, actuator.ctrllimited = [1, 0, 0, 0, 0, 0], False
        actuator.forcelimited, actuator.forcerange = True, limits
    model = spec.compile()
    model.opt.timestep, model.opt.solver = twin.model.opt.timestep, mujoco.mjtSolver.mjSOL_NEWTON
    data = mujoco.MjData(model)
    data.qpos, data.qvel = twin.data.qpos, twin.data.qvel
    return model, data, np.array(driven, int)

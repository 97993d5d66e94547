"""Who carries a real robot's weight, and with what effort it stands."""

import numpy as np

from torquelab.errors import InputError
from torquelab.hardware.joint_model import JointModel
from torquelab.hardware.options import HardwareOptions
from torquelab.hardware.scales import strengths
from torquelab.scenario.scenario import Scenario
from torquelab.signals import Array

_POSES_TRIED = 8
_NO_LOAD = 1e-4  # of a joint's strength
_NEAR_GROUND = 0.03  # m
_MODEL_ERROR = 0.2  # of the model's effort, by which a measured one may miss it
_NOISE = 0.005  # of a joint's strength; within that, the model knows better


class Gravity:
    """A law's effort means what it does in simulation. What the robot is sent may differ.

    Raises InputError if gravity loads a joint, and nobody has said who supplies that effort.

    Attributes:
        loads_joints: whether it does in any pose.
        is_legged: whether the robot floats, and does not stand on wheels.
    """

    def __init__(self, scenario: Scenario, options: HardwareOptions, model: JointModel) -> None:
        self._model, robot = model, scenario.robot
        self._is_compensated = bool(options.compensates_gravity)
        self._is_lifted = any(e.gravity_compensation for e in robot.description.links.values())
        turns = np.random.default_rng(0).uniform(-1, 1, (_POSES_TRIED, len(robot.joints)))
        loads = [model.at(scenario.initial_positions + q).gravity[model.joints] for q in turns]
        is_loaded = (np.abs(loads) > _NO_LOAD * strengths(robot)) & (robot.effort_limits > 0)
        self.loads_joints = bool(is_loaded.any())
        if self.loads_joints and options.command_topic and options.compensates_gravity is None:
            raise InputError(
                f"gravity loads {robot.joints[is_loaded.any(axis=0).argmax()]}, so say who "
                "supplies that effort: compensates_gravity:=true if the robot adds it itself, as "
                "Franka's and Universal Robots' do, or compensates_gravity:=false if it does not"
            )
        self._feet = list(scenario.create_plant().link_gaps(_NEAR_GROUND)) if robot.floating else []
        hinges = (joint for joint in robot.description.joints if joint.kind == "revolute")
        wheels = {joint.child for joint in hinges if np.isinf(joint.upper - joint.lower)}
        self.is_legged = robot.floating and wheels.isdisjoint(self._feet)

    def offset(self, q: Array) -> Array | float:
        """Return what to add to a law's effort, so that the robot moves as it does in simulation.

        That is what the file's own gravity compensation would give, less what the robot adds.
        """
        if not (self._is_compensated or self._is_lifted):
            return 0.0
        dynamics = self._model.at(q)
        carried = dynamics.uncompensated_gravity
        offset = -carried if self._is_compensated else dynamics.gravity - carried
        return offset[self._model.joints]

    def standing_effort(self, q: Array, measured: Array) -> Array:
        """Return what holds the robot now, as a law would give it.

        A robot may report amperes or nothing as its effort, so that counts only where it agrees
        with the model. The ground may put any share of the weight on any foot.
        """
        model, robot, modelled = self._model, self._model.robot, self._model.effort(q)
        if self._is_compensated:  # by a model of its own
            return modelled
        weight, dynamics = robot.mass * np.array(robot.description.gravity), model.at(q)
        feet = (abs(weight @ dynamics.jacobian(foot)[:3, model.joints]) for foot in self._feet)
        misses = abs((measured := measured - self.offset(q)) - modelled)
        agrees = misses <= _MODEL_ERROR * abs(modelled) + sum(feet)
        return np.where(agrees & (misses > _NOISE * strengths(robot)), measured, modelled)

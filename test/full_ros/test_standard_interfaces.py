"""simulation_interfaces and control_msgs, with the real packages."""

import numpy as np
import pytest
from pytest import approx

from plans import time_optimal
from torquelab import messages

OK = 1


def test_simulation_interfaces(lab):
    srv = pytest.importorskip("simulation_interfaces.srv")
    from simulation_interfaces.msg import SimulationState, SimulatorFeatures

    from lab import step_of
    from torquelab.ros.conversion import message

    lab.plan("humanoid_stand", "duration=null", real_time_factor=1.0)
    simulator = lab.start("simulator")
    lab.start("pd")
    lab.until_time(0.01)

    def set_state(state):
        return lab.call(
            srv.SetSimulationState,
            "simulator/set_simulation_state",
            state=SimulationState(state=state),
        ).result.result

    def state():
        return lab.call(srv.GetSimulationState, "simulator/get_simulation_state").state.state

    def step(count):
        return lab.call(srv.StepSimulation, "simulator/step_simulation", steps=count).result.result

    def reset(scope):
        return lab.call(
            srv.ResetSimulation, "simulator/reset_simulation", scope=scope
        ).result.result

    def base(entity="humanoid"):
        return lab.call(srv.GetEntityState, "simulator/get_entity_state", entity=entity)

    has_flags = hasattr(srv.SetEntityState.Request, "set_pose")

    def place(**fields):
        flags = {f"set_{part}": True for part in fields if has_flags}
        wanted = message("simulation_interfaces/EntityState", fields)
        return lab.call(
            srv.SetEntityState,
            "simulator/set_entity_state",
            entity="humanoid",
            state=wanted,
            **flags,
        ).result.result

    assert (
        SimulatorFeatures.SIMULATION_RESET_TIME
        in lab.call(srv.GetSimulatorFeatures, "simulator/get_simulator_features").features.features
    )
    assert lab.call(srv.GetEntities, "simulator/get_entities").entities == ["humanoid"]
    assert (state(), step(1), base("nobody").result.result) == (SimulationState.STATE_PLAYING, 4, 2)
    assert [set_state(SimulationState.STATE_PAUSED) for _ in range(2)] == [OK, 101]
    assert place(pose=messages.pose((0, 0, 0), (0, 0, 0, 0))) == 101
    assert (
        place(
            pose=messages.pose((1, 2, 3), (0, 0, 1, 0)),
            twist={"linear": messages.vector((1, 0, 0)), "angular": messages.vector((0.5, 0, 0))},
        )
        == OK
    )
    before = base().state
    assert (before.twist.angular.x, step(100)) == (approx(0.5), OK)
    after = base().state
    assert (step_of(after) - step_of(before), after.pose.position.x) == (100, approx(1.1, abs=1e-3))
    assert after.acceleration.linear.z == approx(-9.81, abs=0.05)
    if has_flags:
        assert place(pose=messages.pose((0, 0, 5), (0, 0, 0, 1))) == OK
        moved = base().state
        assert (moved.pose.position.z, moved.twist.linear) == (5, after.twist.linear)
        assert moved.twist.angular.x == approx(after.twist.angular.x)
        assert place(twist={"linear": messages.vector((0, 2, 0))}) == OK
        after = base().state
        assert (after.pose, after.twist.linear.y, after.twist.angular.x) == (moved.pose, 2, 0)
        assert (place(), base().state) == (OK, after)
    assert (reset(1), base().state.pose, step(10)) == (OK, after.pose, OK)  # time alone
    assert step_of(base().state) == step_of(after) + 11
    assert (reset(2), base().state.pose.position.z, reset(4), reset(0)) == (OK, approx(0.75), 0, OK)
    assert (set_state(SimulationState.STATE_STOPPED), state()) == (
        OK,
        SimulationState.STATE_STOPPED,
    )
    assert [
        set_state(wanted)
        for wanted in (
            SimulationState.STATE_PAUSED,
            SimulationState.STATE_NO_WORLD,
            SimulationState.STATE_PLAYING,
        )
    ] == [103, 0, OK]
    assert (set_state(SimulationState.STATE_QUITTING), lab.exit_status(simulator)) == (OK, 0)


def test_objects_are_entities(lab):
    srv = pytest.importorskip("simulation_interfaces.srv")
    from torquelab.ros.conversion import message

    lab.plan("ur5e_table", paused=True)
    lab.start("simulator"), lab.start("computed_torque")

    def place(entity):
        wanted = message("simulation_interfaces/EntityState", {"pose": messages.pose((0, 2, 1))})
        flags = {"set_pose": True} if hasattr(srv.SetEntityState.Request, "set_pose") else {}
        fields = {"entity": entity, "state": wanted, **flags}
        return lab.call(srv.SetEntityState, "simulator/set_entity_state", **fields).result.result

    def state(entity):
        return lab.call(srv.GetEntityState, "simulator/get_entity_state", entity=entity).state

    names = lab.call(srv.GetEntities, "simulator/get_entities").entities
    assert (names, state("table").pose.position.x) == (["ur5e", "table", "cube", "can"], 0.4)
    assert (place("table"), place("cube")) == (4, OK)
    lab.until(lambda: lab.trigger("step").success)
    cube = state("cube")
    assert (cube.pose.position.y, cube.twist.linear.z) == (2, approx(-9.81e-3))
    assert cube.acceleration.linear.z == approx(-9.81)
    lab.call(srv.ResetSimulation, "simulator/reset_simulation", scope=2)
    assert state("cube").pose.position.y == 0


def test_follow_joint_trajectory(lab):
    action = pytest.importorskip("control_msgs.action").FollowJointTrajectory
    from action_msgs.msg import GoalStatus
    from control_msgs.msg import JointTolerance
    from rclpy.action import ActionClient
    from sensor_msgs.msg import JointState

    from torquelab.ros.conversion import message

    lab.plan(
        "ur5e_sine",
        "duration=null",
        "reference={}",
        controller="computed_torque",
        real_time_factor=1.0,
    )
    lab.start("simulator"), lab.start("computed_torque"), lab.start("pd")
    states, feedback = lab.listen(JointState, "joint_states", depth=1), []
    clients = {
        name: ActionClient(lab.node, action, f"{name}/follow_joint_trajectory")
        for name in ("computed_torque", "pd")
    }
    lab.until(lambda: all(client.server_is_ready() for client in clients.values()))
    lab.until_time(0.5)

    def send(position, seconds, joint="elbow_joint", to="computed_torque", **more):
        # As from MoveIt, the first point is where the arm is, at time zero.
        points = [
            {"positions": [states[-1].position[2]]},
            {"positions": [position], "time_from_start": messages.time(int(seconds * 1e9))},
        ]
        goal = action.Goal(
            trajectory=message(
                "trajectory_msgs/JointTrajectory", {"joint_names": [joint], "points": points}
            ),
            **more,
        )
        future = clients[to].send_goal_async(goal, feedback.append)
        lab.until(future.done)
        return future.result()

    def send_plan(*parts):
        points = [
            {
                "positions": q,
                "velocities": v,
                "accelerations": a,
                "time_from_start": messages.time(round(1e9 * t)),
            }
            for t, q, v, a in zip(*parts, strict=True)
        ]
        fields = {"joint_names": list(states[-1].name), "points": points}
        goal = action.Goal(trajectory=message("trajectory_msgs/JointTrajectory", fields))
        future = clients["computed_torque"].send_goal_async(goal)
        lab.until(future.done)
        return future.result()

    def outcome(handle):
        future = handle.get_result_async()
        lab.until(future.done)
        return future.result().status, future.result().result.error_code

    tight = [JointTolerance(name="elbow_joint", position=1e-3)]
    assert outcome(send(1.0, 1, path_tolerance=tight, goal_tolerance=tight)) == (
        GoalStatus.STATUS_SUCCEEDED,
        0,
    )
    assert len(feedback) > 10 and abs(feedback[5].feedback.error.positions[2]) < 1e-3
    assert 1 < feedback[5].feedback.desired.positions[2] < 1.5
    assert outcome(send(0.0, 1, joint="elbow")) == (
        GoalStatus.STATUS_ABORTED,
        action.Result.INVALID_JOINTS,
    )
    assert (
        outcome(send(0.0, 0.05))
        == outcome(send(1.0, 1, to="pd"))
        == (GoalStatus.STATUS_ABORTED, action.Result.INVALID_GOAL)
    )

    here, still = np.array(states[-1].position), np.zeros((1, 6))
    assert outcome(send_plan([0], [here], still, still)) == (GoalStatus.STATUS_SUCCEEDED, 0)
    for speed, code in ((1.03 * np.pi, action.Result.INVALID_GOAL), (np.pi, 0)):
        assert (
            outcome(send_plan(*time_optimal(here, here + 2 * np.eye(6)[5], speed, 22)))[1] == code
        )

    replaced, cancelled = send(0.0, 20), send(2.0, 4)
    assert outcome(replaced)[0] == GoalStatus.STATUS_ABORTED
    lab.until(lambda: states[-1].position[2] > 1.2)
    cancelled.cancel_goal_async()
    assert outcome(cancelled)[0] == GoalStatus.STATUS_CANCELED
    lab.until(lambda: abs(states[-1].velocity[2]) < 1e-4)
    assert states[-1].position[2] < 1.9

    switched_out = send(0.0, 20)
    assert lab.set("simulator", "controller", "pd").successful
    assert outcome(switched_out)[0] == GoalStatus.STATUS_ABORTED
    lab.spin_for(1)
    assert (
        outcome(send(1.0, 1, to="pd", path_tolerance=tight))[1]
        == action.Result.PATH_TOLERANCE_VIOLATED
    )
    assert (
        outcome(send(1.0, 1, to="pd", goal_tolerance=tight))[1]
        == action.Result.GOAL_TOLERANCE_VIOLATED
    )


def test_a_service_that_it_does_not_serve_answers_at_once(lab):
    simulation = pytest.importorskip("simulation_interfaces.srv")
    manager = pytest.importorskip("controller_manager_msgs.srv")
    lab.plan("pendulum_swing", "duration=null")
    lab.start("simulator")
    assert lab.call(simulation.SpawnEntity, "simulator/spawn_entity").result.result == 0
    assert not lab.call(manager.LoadController, "controller_manager/load_controller", name="c").ok
    listed = lab.call(manager.ListHardwareInterfaces, "controller_manager/list_hardware_interfaces")
    assert [each.is_claimed for each in listed.command_interfaces] == [True]

"""The timing rules, each against a direct statement of the rule."""

import copy
import math
import random
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

from support import constant, rotor, scenario_of, simulate, write
from torquelab import Command, InputError, Simulation
from torquelab.remote.exchange import Exchange
from torquelab.simulation.runner import run_to_end

COUNTER = """
from torquelab import InputError, Controller

class Counter(Controller):
    '''Commands one more than the step that it answers.'''
    physics_rate: float = 1000

    def update(self, observation):
        return [1 + round(observation.time * self.physics_rate)]
"""


def on_rotor(controllers, **scenario):
    return scenario_of(
        {"robot": {"model": rotor(1e6)}, "controllers": controllers, "duration": 0.5, **scenario}
    )


@pytest.mark.parametrize("seed", range(40))
def test_ticks_delay_and_hold_at_any_rates(seed):
    chance = random.Random(seed)
    physics = chance.choice([1000, 1000, 500, 240, 1200])
    rate = chance.choice(
        [physics, 60, 30, 0.7, chance.randint(1, physics), round(chance.uniform(1, physics), 1)]
    )
    delay = chance.choice([0, 0.001, 0.007, 0.029, 0.0015, 0.1])
    law = {
        "type": write("c.py", COUNTER) + ":Counter",
        "rate": rate,
        "delay": delay,
        "physics_rate": physics,
    }
    run = simulate(on_rotor({"c": law}, physics={"rate": physics}))
    ticks = [math.ceil(n * physics / Fraction(str(rate))) for n in range(physics)]
    late = math.ceil(Fraction(str(delay)) * physics)
    expected = [
        max((1 + tick for tick in ticks if tick + late <= step), default=0)
        for step in range(physics // 2)
    ]
    assert run.effort[:, 0].tolist() == [
        0,
        *expected,
    ]  # a state carries the effort of the step before it


def test_the_average_rate_is_exact_and_stamps_do_not_drift():
    clock = on_rotor({}, physics={"rate": 240}).clock
    ticks, step = clock.ticks(1000 / 7), 0
    for _ in range(100_000):
        step = ticks.after(step)
    assert step == 700 * 240
    assert clock.nanoseconds(240 * 10**7 + 1) == 10**16 + 4_166_667


def two_constants(**scenario):
    return on_rotor(
        {
            "a": {"type": "constant", "effort": 2},
            "b": {"type": "constant", "effort": -6, "rate": 7},
        },
        **scenario,
    )


def test_a_switch_fades_the_jump_out_over_the_handover():
    effort = simulate(two_constants(events=[{"at": 0.1, "switch": "b"}], handover=0.2)).effort[
        1:, 0
    ]
    assert effort == approx(np.interp(range(500), [100, 300], [2, -6]))


def test_with_no_handover_or_at_the_start_there_is_no_fade():
    assert simulate(two_constants(events=[{"at": 0.1, "switch": "b"}], handover=0)).effort[
        100:102, 0
    ].tolist() == [2, -6]
    assert simulate(two_constants(events=[{"at": 0, "switch": "b"}])).effort[1, 0] == -6


def test_the_effort_holds_until_a_delayed_newcomer_acts():
    scenario = two_constants(events=[{"at": 0.1, "switch": "b"}], handover=0.1)
    effort = simulate(scenario, "controllers.b.delay=0.05", "controllers.a.delay=0.02").effort[
        1:, 0
    ]
    assert effort == approx(np.interp(range(500), [19, 20, 150, 250], [0, 2, 2, -6]))


def test_a_switch_to_an_unknown_name_is_refused_and_changes_nothing():
    simulation = Simulation(two_constants())
    before = simulation.due
    with pytest.raises(InputError, match="choices: a, b"):
        simulation.switch("c")
    assert simulation.active == "a" and simulation.due == before


def test_a_reset_repeats_the_run_while_stamps_go_on():
    events = (
        "events=[{at: 0.2, switch: balance}, {at: 0.4, push: {link: torso, force: [50, 0, 0], "
        "duration: 9}}]"
    )
    simulation, blocks = Simulation(scenario_of("humanoid_push", events, "duration=0.5")), []
    simulation.log.listeners.append(blocks.append)
    run_to_end(simulation)
    simulation.reset()
    run_to_end(simulation)
    q = np.vstack([block.states.q for block in blocks])
    assert np.array_equal(q[:501], q[501:])
    assert [block.first_stamp + row for block in blocks for row in range(len(block))] == list(
        range(1002)
    )


def test_divergence_names_time_joint_and_cause_and_keeps_only_finite_states():
    run = simulate("pendulum_balance", "controllers.pd.rate=20")
    assert run.summary["status"] == "diverged"
    assert f"at {run.summary['steps'] / 1000} s: joint 'hinge_joint'" in run.summary["reason"]
    assert "down to 24.39 Hz" in run.summary["reason"]
    assert len(run.q) == run.summary["steps"] + 1
    assert np.isfinite(run.v).all()
    assert simulate(on_rotor(constant(1e12)), "physics.rate=1").summary["steps"] == 0


def effort_of(value):
    return Command(np.array([float(value)]))


def test_lockstep_takes_only_the_first_answer_to_the_open_ticks():
    simulation = Simulation(two_constants())
    exchange = Exchange(simulation, lockstep=True, wait_for_first=False)
    for _ in range(2):
        assert exchange.open_ticks() and not exchange.open_ticks()
        now = simulation.stamp * 10**6
        exchange.receive("b", now, effort_of(-1))  # on standby
        exchange.receive("a", now - 10**6, effort_of(-2))  # late, or from before the reset
        exchange.receive("a", now + 10**6, effort_of(-3))
        assert exchange.is_holding
        exchange.receive("a", now, effort_of(5))
        exchange.receive("a", now, effort_of(-4))  # repeated
        assert not exchange.is_holding
        exchange.advance()
        assert simulation.state.effort == [5]
        simulation.reset()


def test_free_mode_never_waits_brakes_after_the_timeout_and_recovers():
    simulation = Simulation(scenario_of("pendulum_swing", "command_timeout=1e-6"))
    exchange = Exchange(simulation, lockstep=False, wait_for_first=False)

    def steps(count, answer=None):
        for _ in range(count):
            exchange.open_ticks()
            assert not exchange.is_holding
            if answer:
                exchange.receive("passive", simulation.stamp * 10**6, answer)
            exchange.advance()

    steps(50)
    assert not simulation.schedule.is_braking  # nothing has driven it yet
    steps(50, effort_of(0))
    steps(50)
    assert simulation.schedule.is_braking
    assert abs(simulation.state.v[0]) < 1e-6
    steps(50, effort_of(0))
    assert simulation.state.v[0] > 0.5
    assert exchange.traffic.missed_ticks == 100


@pytest.mark.parametrize("effort", [[3], 3, np.array([3]), np.float32([3]), np.full(4, 3.0)[::4]])
def test_a_command_handed_in_by_hand_may_be_any_kind_of_numbers(effort):
    simulation = Simulation(two_constants())
    assert simulation.forward(effort).effort == [3]
    simulation.submit(Command(effort))
    simulation.advance()
    assert simulation.observe().effort == [3]


@pytest.mark.parametrize("effort", [[1, 2], [np.nan], "strong", None, {"hinge": 1}])
def test_a_bad_command_handed_in_by_hand_is_refused_and_the_last_one_holds(effort):
    simulation, buffer = Simulation(two_constants()), np.array([3.0])
    simulation.submit(Command(buffer))
    buffer[:] = 4
    with pytest.raises(InputError, match="controller 'a'"):
        simulation.submit(Command(effort))
    with pytest.raises(InputError, match="controller 'a'"):
        simulation.forward(effort)
    simulation.advance()
    assert simulation.observe().effort == [3]


def test_an_observation_and_a_state_stay_of_their_instant_while_steps_go_on():
    simulation = Simulation(two_constants())
    simulation.submit(effort_of(3))
    simulation.advance()
    seen, state = copy.deepcopy(simulation.observe()), simulation.state
    speed = float(state.v[0])
    simulation.submit(effort_of(5))
    simulation.advance()
    assert (seen.effort, seen.v, state.effort, state.v) == (3, speed, 3, speed)
    assert simulation.state.v > speed


def test_a_passive_run_that_skips_its_ticks_is_the_run_that_takes_them():
    def final(law):
        controllers = f"controllers={{push: {{type: constant, effort: 1}}, idle: {law}}}"
        events = "events=[{at: 0.1, switch: idle}, {at: 0.7, switch: push}]"
        return simulate("pendulum_swing", controllers, events, "duration=1").summary["state_hash"]

    timing = "rate: 30, delay: 0.01"
    assert final(f"{{type: passive, {timing}}}") == final(
        f"{{type: constant, effort: 0, {timing}}}"
    )

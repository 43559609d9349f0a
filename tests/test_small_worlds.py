"""The rules of the small worlds, and the solvers that play them exactly."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tutelage.arena.errors import UserError
from tutelage.arena.small import body, home, layouts, piano, soccer, trap
from tutelage.arena.small.pendulum import GrowingPendulum
from tutelage.arena.small.tables import Result, tabulate
from tutelage.arena.world import Start
from tutelage.teachers.solvers import breadth_first, maximum_mean_cycle, optimum, value_iteration
from tutelage.training.evaluation import evaluate

UP, RIGHT, DOWN, LEFT, SHOOT = range(5)


def begun(world, situation=None, state=None):
    seeds = np.random.default_rng(0).integers(2**59, size=world.size).tolist()
    starts = [Start(seed, situation or {}, state) for seed in seeds]
    world.reset(np.arange(world.size), starts)
    return world


def step(world, action):
    world.step(np.full((world.size, 1), action))


@pytest.mark.parametrize(("layout", "moves"), [("A", 17), ("B", 11)])
def test_the_homes_have_the_published_shortest_paths(layout, moves):
    world = home.GridHome(1, layout)
    start, goal = (np.ravel_multi_index(cell, home.SHAPE) for cell in (home.START, home.GOAL))
    assert len(breadth_first(world.tables, start, goal).actions) == moves
    assert breadth_first(world.tables, start, goal, limit=3).cut_off


def test_a_move_slips_sideways_and_a_blocked_one_bumps():
    world = begun(home.GridHome(8000))
    step(world, RIGHT)
    assert world.bumped.mean() == pytest.approx(0.05, abs=0.01)  # up, into the wall
    assert np.mean(world.position == 2 * 13 + 1) == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize(("column", "chance"), [(10, 1), (8, 0.6), (5, 0)])
def test_a_shot_ends_the_episode_and_scores_by_distance(column, chance):
    where = {"rows": [3, 3], "columns": [column, column], "ball": "carried"}
    world = begun(soccer.SoccerGrid(4000), where)
    step(world, SHOOT)
    assert world.terminated.all() and world.reward.mean() == pytest.approx(chance, abs=0.03)


def test_shooting_without_the_ball_only_uses_up_the_time():
    world = begun(soccer.SoccerGrid(1))
    for _ in range(100):
        assert not world.truncated[0]
        step(world, SHOOT)
    assert world.truncated[0] and not world.terminated[0] and world.spec.states == 6083


@given(st.integers(0, 10**6))
@settings(deadline=None, derandomize=True, max_examples=15)
def test_generated_worlds_keep_their_promises(number):
    assert 10 <= layouts.route_length(home.GridHome(1, number).walls, home.START, home.GOAL) <= 25
    maze = trap.TrapGrid(1, number)
    assert len(maze.prizes) == 4 and optimum(maze) == 10
    piece = piano.compose(number)
    assert len(np.unique(piece.motifs[:3])) == 6 and len(np.unique(piece.motifs, axis=0)) == 4


def test_candy_catches_most_random_walks():
    world = trap.TrapGrid(1)
    exact = layouts.candy_chance(world.walls, trap.START, trap.GOAL, trap.CANDY, 120)
    assert exact == pytest.approx(0.93, abs=0.01)


def test_the_pendulum_follows_its_equation_and_its_damage_is_not_reward():
    world = begun(GrowingPendulum(2000), {"size": 0.5})
    angle, spin = world.games["angle"].copy(), world.games["spin"].copy()
    step(world, 4)
    expected = spin + 0.02 * (9.8 / 0.5 * np.sin(angle) + (10 - spin) / (15 * 0.5**5))
    noise = (world.games["spin"] - expected) / 0.02 * 15 * 0.5**5
    assert (noise.mean(), noise.std()) == pytest.approx((0, 0.5), abs=0.04)
    world = begun(GrowingPendulum(1), {"size": 0.5})
    while not world.terminated[0]:
        step(world, 4)
    assert world.games["angle"][0] > math.pi / 5
    assert (world.reward[0], world.games["damage"][0]) == (-5, 0.5**4)


def test_the_pendulum_can_start_in_each_of_its_states_and_no_other():
    world, states = GrowingPendulum(body.STATES), np.arange(body.STATES)
    world.reset(states, [Start(0, state=state) for state in range(body.STATES)])
    assert (world.position == states).all()
    with pytest.raises(UserError, match="states 0 to 764"):
        begun(world, state=765)


@pytest.mark.parametrize("env", ["GridHome", "SoccerGrid", "TrapGrid", "Piano"])
def test_the_solver_reaches_the_optimum_and_chance_does_not(env):
    expert, chance = (evaluate(name, env, episodes=32).figures for name in ("expert", "random"))
    assert expert["optimum_share"] == pytest.approx(1) and chance["optimum_share"] < 0.3


def test_a_short_sighted_optimum_misses_the_best_cycle():
    # Staying in 0 pays 1 a step. The loop through 1 and 2 pays 6 in three.
    def results(state, action):
        if (state, action) == (0, 0):
            return [Result(0, 1)]
        return [Result((state + 1) % 3, 6 * (state == 2))]

    tables = tabulate(3, 2, results, [0])
    cycle = maximum_mean_cycle(tables)
    assert (cycle.mean_reward, sorted(cycle.states)) == (2, [0, 1, 2])
    assert value_iteration(tables, 0.25)[0] == pytest.approx([4 / 3, (6 + 1 / 3) / 16])
    assert value_iteration(tables, 0.9)[0].argmax() == 1

"""One contract for every built-in world, through its own interface and both Gymnasium faces."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from tutelage.arena.errors import UserError
from tutelage.arena.registry import BUILT_IN, make_world
from tutelage.arena.world import MAX_GAMES, Start
from tutelage.training.storage.packing import pack, unpack

pytestmark = pytest.mark.parametrize("name", BUILT_IN)
STEPS = 80


def begun(name, seeds):
    world = make_world(name, len(seeds))
    world.reset(np.arange(len(seeds)), [Start(seed) for seed in seeds])
    return world


def random_actions(world, steps=STEPS):
    (choices,) = world.spec.actions.choices
    return np.random.default_rng(0).integers(choices, size=(steps, world.size, 1))


def trace(world, actions, game):
    """All that one game shows. Whichever game ends begins again."""
    shown = []
    for step, action in enumerate(actions):
        world.step(action)
        outputs = world.observation, world.reward, world.terminated, world.truncated
        shown.append([output[game].tobytes() for output in outputs])
        ended = np.flatnonzero(world.terminated | world.truncated)
        if len(ended):
            world.reset(ended, [Start(step)] * len(ended))
        assert not (world.terminated | world.truncated).any()
    return shown


def test_a_seed_and_actions_give_the_same_game_in_any_batch(name):
    batch = begun(name, [5, 6, 7, 8, 9])
    actions = random_actions(batch)
    assert trace(batch, actions, 3) == trace(begun(name, [8]), actions[:, 3:4], 0)


def test_a_restored_game_goes_on_alike(name):
    world, other = begun(name, [1, 2]), begun(name, [3, 4])
    actions = random_actions(world)
    trace(world, actions[:7], 0)
    state = world.state()
    observation = world.observation.copy()
    expected = trace(world, actions, 1)
    other.load_state(unpack(pack(state)))
    assert (other.observation == observation).all()
    assert trace(other, actions, 1) == expected


def test_illegal_actions_are_refused_and_change_nothing(name):
    world = begun(name, [1, 2])
    (choices,) = world.spec.actions.choices
    for actions in (
        [[0], [choices]],
        [[-1], [0]],
        [[0]],
        [[0, 0]] * 2,
        [[0.5]] * 2,
        [[np.nan]] * 2,
    ):
        with pytest.raises(UserError):
            world.step(np.array(actions))
    actions = random_actions(world, 10)
    assert trace(world, actions, 0) == trace(begun(name, [1, 2]), actions, 0)


def test_limits_and_unknown_situations_are_refused(name):
    for games in (0, MAX_GAMES + 1):
        with pytest.raises(UserError, match="65,536"):
            make_world(name, games)
    with pytest.raises(UserError, match="nonsense"):
        gymnasium.make(f"tutelage.arena:{name}").reset(options={"nonsense": 1})


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_single_face_passes_check_env_and_draws(name):
    env = gymnasium.make(f"tutelage.arena:{name}", render_mode="rgb_array").unwrapped
    check_env(env)
    frame = env.render()
    assert frame.dtype == np.uint8 and frame.shape[2] == 3 and frame.std() > 0
    for action in (-1, env.action_space.n, 0.5, [0, 0], None, 2**70):
        with pytest.raises(UserError):
            env.step(action)


def test_the_vector_face_is_native_and_resets_on_the_next_step(name):
    envs = gymnasium.make_vec(f"tutelage.arena:{name}", num_envs=3)
    world = envs.unwrapped.world
    first, _ = envs.reset(seed=4)
    kept, ended, ends = first.copy(), np.zeros(3, bool), 0
    for action in random_actions(world, min(world.spec.horizon or 0, 5000) + 2):
        observation, reward, terminated, truncated, _ = envs.step(action[:, 0])
        assert observation in envs.observation_space
        assert not (reward[ended].any() or terminated[ended].any() or truncated[ended].any())
        ended = terminated | truncated
        ends += ended.sum()
    assert ends >= 3 or (world.spec.horizon or 5001) > 5000
    assert (first == kept).all() and (envs.reset(seed=4)[0] == kept).all()


def test_the_vector_face_takes_a_seed_for_each_game_and_a_mask(name):
    envs = gymnasium.make_vec(f"tutelage.arena:{name}", num_envs=2)
    with pytest.raises(UserError, match="reset"):
        envs.step(np.zeros(2, int))
    alone, _ = gymnasium.make(f"tutelage.arena:{name}").reset(seed=9)
    assert (envs.reset(seed=[3, 9])[0][1] == alone).all()
    stepped = envs.step(np.ones(2, int))[0]
    assert (envs.reset(options={"reset_mask": np.array([True, False])})[0][1] == stepped[1]).all()
    for bad in ({"options": {"reset_mask": np.ones(3, bool)}}, {"seed": [1]}):
        with pytest.raises(UserError):
            envs.reset(**bad)

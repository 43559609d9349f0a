import json
import logging
import time

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from hypothesis import given, settings
from hypothesis import strategies as st

from tutelage.arena.errors import UserError
from tutelage.arena.seeds import Purpose, episode_seeds, stream
from tutelage.arena.user import guard, single
from tutelage.arena.user.codec import ActionCodec, ObservationCodec, to_json
from tutelage.arena.user.world import user_world
from tutelage.arena.world import History, Start
from tutelage.teachers.baselines import Still
from tutelage.teachers.user import user_teacher


class Counter(gym.Env):
    """Counts to a random length in one reused buffer. The action 5 + count % 3 is masked out."""

    observation_space = spaces.Box(-100, 100, (2,))
    action_space = spaces.Discrete(3, start=5)

    def __init__(self, least=2, mask=None):
        self.least, self.mask = least, mask
        self.buffer = np.zeros(2, np.float32)
        if mask == "method":
            self.action_masks = self.legal
        if mask == "observation":
            self.observation_space = spaces.Dict(
                action_mask=spaces.MultiBinary(3), seen=self.observation_space
            )

    def legal(self):
        return (np.arange(3) != self.buffer[0] % 3).astype(np.int8)

    def show(self):
        if self.mask == "observation":
            return {"seen": self.buffer, "action_mask": self.legal()}, {}
        return self.buffer, {"action_mask": self.legal()} if self.mask == "info" else {}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.buffer[:] = 0, (options or {}).get("length", self.least + self.np_random.integers(4))
        return self.show()

    def step(self, action):
        self.buffer[0] += 1
        seen, info = self.show()
        return seen, float(action), bool(self.buffer[0] >= self.buffer[1]), False, info


def begun(env, size=3, **start):
    world = user_world(env, size)
    world.reset(np.arange(world.size), [Start(40 + i, **start) for i in range(world.size)])
    return world


def play(world, teacher, steps):
    """Drives a world as a rollout does. Returns (observation, action, reward, next, ended) rows."""
    player, rows = user_teacher(teacher, world), []
    player.begin(np.arange(world.size), np.arange(world.size))
    actions = world.spec.actions.zeros(world.size)
    for step in range(steps):
        before, real = world.observation.copy(), ~world.filler
        actions = player.decide(world.observation, actions).copy()
        world.step(actions)
        ended = world.terminated | world.truncated
        columns = before, actions, world.reward.copy(), world.observation.copy(), ended
        rows += zip(*(column[real] for column in columns), strict=True)
        games = np.flatnonzero(ended)
        world.reset(games, [Start(100 * step + game) for game in games])
        player.begin(games, games)
    return rows


def vector(mode, **arguments):
    return lambda: SyncVectorEnv([lambda: Counter(**arguments)] * 3, autoreset_mode=mode)


@pytest.mark.parametrize("mask", [None, "info", "method", "observation"])
@pytest.mark.parametrize("mode", [None, *AutoresetMode])
def test_every_real_step_is_one_step_of_one_episode(mode, mask):
    world = begun(vector(mode, mask=mask) if mode else lambda: Counter(mask=mask))
    count = 3 if mask == "observation" else 0

    def teacher(observation, env, last_action):
        seen = observation["seen"] if mask == "observation" else observation
        assert seen[0] == env.buffer[0]
        assert last_action == (5 + seen[0] % 3 if seen[0] else None)
        if mask:
            assert (world.allowed[world.live_envs().index(env)] == env.legal()).all()
        return 5 + int(seen[0] + 1) % 3

    rows = play(world, teacher, 30)
    assert world.spec.masked == bool(mask)
    assert sum(row[4] for row in rows) > 10
    for before, action, reward, after, ended in rows:
        assert after[count] == before[count] + 1
        assert reward == 5 + action[0] == 5 + after[count] % 3
        assert ended == (after[count] == after[count + 1])
        assert (before[-2], after[-2]) == (before[count] > 0, 1)  # the count's change


def test_a_native_vector_environment_and_a_batched_teacher():
    def teacher(observations):
        return (observations[:, 2] > 0).astype(int)

    teacher.batched = True
    world = begun(lambda num_envs: gym.make_vec("CartPole-v1", num_envs), size=5)
    rows = play(world, teacher, 150)
    assert (world.size, world.spec.restartable, world.spec.horizon) == (5, False, 500)
    assert all(reward == 1 and action == (seen[2] > 0) for seen, action, reward, *_ in rows)
    assert 0 < 750 - len(rows) <= sum(row[4] for row in rows)


leaves = st.one_of(
    st.builds(spaces.Discrete, st.integers(1, 5), start=st.integers(-3, 3)),
    st.builds(spaces.MultiBinary, st.sampled_from([1, 3, [2, 2]])),
    st.just(spaces.MultiDiscrete([[2, 3], [4, 2]], start=[[-1, 0], [5, 1]])),
    st.sampled_from([(), (3,), (2, 2)]).map(lambda shape: spaces.Box(-2, 3, shape)),
    st.sampled_from([(5, 5, 3), (24, 24)]).map(lambda shape: spaces.Box(0, 255, shape, np.uint8)),
)
nested = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, min_size=1, max_size=3).map(spaces.Tuple)
        | st.dictionaries(st.sampled_from("abc"), inner, min_size=1).map(spaces.Dict)
    ),
    max_leaves=5,
)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(nested)
def test_flattening_loses_nothing_and_survives_json(space):
    space.seed(0)
    saved = json.dumps(to_json(ObservationCodec.of(space), ActionCodec.of(spaces.Discrete(2))))
    codec, observation = ObservationCodec.from_json(json.loads(saved)), space.sample()
    flat = codec.encode_one(observation)
    assert codec.seen == spaces.flatdim(space)
    for piece, place in codec.layout:
        assert np.array_equal(piece.decode(flat[:, place])[0], piece.pick(observation))


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(4, start=-2),
        spaces.MultiDiscrete([[2, 3], [4, 2]], start=[[-1, 0], [5, 1]]),
        spaces.Box(np.float32([-1, 2]), np.float32([5, 3])),
        spaces.Box(-2, 2, ()),
    ],
)
def test_actions_go_there_and_back(space):
    codec = ActionCodec.of(space)
    space.seed(0)
    for _ in range(10):
        action = space.sample()
        (back,) = codec.split(codec.encode(action, 1))
        assert space.contains(np.asarray(back))
        np.testing.assert_allclose(back, action, atol=1e-6)


def changed(**attributes):
    return type("Changed", (Counter,), attributes)


@pytest.mark.parametrize(
    ("env", "words"),
    [
        (
            changed(observation_space=spaces.Dict(a=spaces.Sequence(spaces.Discrete(2)))),
            "a is a Seq",
        ),
        (changed(observation_space=spaces.Box(0, 1, (400, 400))), "over the limit"),
        (changed(observation_space=spaces.Box(0, 1, (3,))), r"shape \(2,\), not \(3,\)"),
        (changed(action_space=spaces.Dict(a=spaces.Discrete(2))), "is a Dict"),
        (changed(hold_actions=[9]), "hold_actions holds 9"),
        (changed(reset=lambda self, seed: np.zeros(2)), r"must return \(observation, info\)"),
        (lambda: 3, "returned a int"),
        ("Cartpole-v1", "Did you mean 'CartPole-v1'"),
        ("game.py", "game.py:make"),
    ],
)
def test_refusals_name_the_cause(env, words):
    with pytest.raises(UserError, match=words):
        user_world(env, 2)


def test_text_is_left_out_with_a_notice(caplog):
    class Talks(gym.ObservationWrapper):
        observation_space = spaces.Dict(seen=Counter.observation_space, chat=spaces.Text(5))

        def observation(self, observation):
            return {"seen": observation, "chat": "hello"}

    assert begun(lambda: Talks(Counter())).spec.fields == {"seen": (2,), "(change)": (2,)}
    assert "will not see 'chat'" in caplog.text


class Faulty(Counter):
    def __init__(self, fault):
        super().__init__(least=9)
        self.fault = fault

    def step(self, action):
        result = super().step(action)
        if self.np_random_seed == 41 and self.buffer[0] == 3:
            return result[0], self.fault(), *result[2:]
        return result


@pytest.mark.parametrize(
    ("env", "teacher", "words"),
    [
        (lambda: Faulty(lambda: 1 // 0), lambda o: 5, "step 3 .* seed 41: ZeroDiv.*1 // 0"),
        (lambda: Faulty(lambda: np.nan), lambda o: 5, "reward nan at step 3 .* seed 41.*def step"),
        (Counter, lambda o: [5][int(o[0])], r"teacher failed at step 1 .* seed 40.*\[5\]\[int"),
        (Counter, lambda o: 5 - o[0], "illegal action .*4.* at step 1 .* seed 40.*lambda o: 5 -"),
        (Counter, lambda o: None, "illegal action None"),
        (Counter, lambda o: 5.5, "illegal action 5.5"),
        (lambda: Counter(mask="info"), lambda o: 6, "chose 6, which is illegal at step 1"),
        (Counter, lambda o, state: 5, "parameter 'state'"),
    ],
)
def test_faults_show_the_line_the_seed_and_the_step(env, teacher, words):
    with pytest.raises(UserError, match=f"(?s){words}"):
        play(begun(env), teacher, 5)


def test_a_hanging_call_gets_a_message(monkeypatch, caplog):
    monkeypatch.setattr(guard, "PATIENCE_SECONDS", 0.05)

    def wait_for_the_message():
        while "has not returned" not in caplog.text and time.monotonic() < give_up:
            time.sleep(0.02)
        return 0

    give_up = time.monotonic() + 30
    with caplog.at_level(logging.WARNING):
        play(begun(lambda: Faulty(wait_for_the_message)), lambda o: 5, 3)
    assert "step 3 of the episode with seed 41" in caplog.text
    assert "wait_for_the_message" in caplog.text or "self.fault()" in caplog.text


def test_an_endless_episode_is_cut_with_a_message(monkeypatch, caplog):
    monkeypatch.setattr(single, "ENDLESS_STEPS", 7)
    rows = play(begun(lambda: Counter(least=50), size=1), lambda o: 5, 7)
    assert [row[4] for row in rows] == [False] * 6 + [True]
    assert "has not ended after 7 steps" in caplog.text


def test_situations_are_constructor_arguments_or_reset_options():
    world = begun(Counter)
    starts = [Start(1, {"least": 50}), Start(1, {"options": {"length": 77}}), Start(1)]
    world.reset(np.arange(3), starts)
    lengths = world.observation[:, 1].copy()
    assert lengths[0] == lengths[2] + 48 and lengths[1] == 77
    world.reset(np.array([0]), [Start(1)])
    assert world.observation[0, 1] == lengths[2]
    with pytest.raises(UserError, match=r"rung 2: .*Did you mean 'least'"):
        world.check_situation({"laest": 1}, "rung 2")
    with pytest.raises(UserError, match="keep them"):
        world.check_situation({"mask": "observation"}, "rung 2")


def test_a_history_is_replayed_from_its_seed():
    world, actions = begun("CartPole-v1", size=1), np.array([[0], [1], [1], [0], [1]])
    for action in actions[:3]:
        world.step(action[None])
    again = begun("CartPole-v1", size=1, history=History(40, actions, watched=2))
    assert np.array_equal(again.observation[:, :4], world.observation[:, :4])

    class Unseeded(Counter):
        def reset(self, *, seed=None, options=None):
            return super().reset(options={"length": 9 + np.random.default_rng().random()})

    with pytest.raises(UserError, match="did not repeat"):
        begun(Unseeded, history=History(40, actions))


def test_hooks_save_and_restore_a_game_and_its_teacher():
    def make():
        world = begun("examples/orchard/game.py:make", situation={"fog": 4})
        return world, user_teacher("examples/orchard/bots.py:Honest", world)

    def run(world, teacher, steps):
        seen = []
        for _ in range(steps):
            world.step(teacher.decide(world.observation, world.spec.actions.zeros(3)))
            seen.append(world.observation.copy())
        return np.stack(seen)

    first, second = make(), make()
    run(*first, 20)
    for source, target in zip(first, second, strict=True):
        target.load_state(source.state())
    assert np.array_equal(run(*first, 40), run(*second, 40))
    assert first[0].spec.truth_size == 3
    assert first[0].render(0).shape == (480, 288, 3)
    assert begun("CartPole-v1").state() is None


@pytest.mark.parametrize(
    ("name", "hold"), [("MountainCar-v0", (1,)), ("Acrobot-v1", (1,)), ("CartPole-v1", None)]
)
def test_the_action_that_stands_still_is_guessed(name, hold):
    assert user_world(name, 1).spec.actions.groups.get("hold") == hold


def test_seeds_fit_legacy_generators_and_keep_purposes_apart():
    seen = []

    class Legacy(Counter):
        true_state = np.zeros(3)  # not a hook

        def reset(self, *, seed=None, options=None):
            np.random.RandomState(seed)
            seen.append(seed)
            return super().reset(seed=seed)

    world = user_world(Legacy, len(Purpose))
    seen.clear()
    starts = [Start(int(episode_seeds(stream(0, 0), purpose, 1)[0])) for purpose in Purpose]
    world.reset(np.arange(world.size), starts)
    assert len(set(seen)) == len(Purpose)


def test_a_state_that_is_not_plain_data_is_not_saved(caplog):
    env = changed(save_state=lambda self: {"me": self}, load_state=lambda self, state: None)
    assert begun(env).state() is None
    assert "cannot be stored safely" in caplog.text


def test_an_instance_is_copied_and_draws_without_a_render_mode():
    world = begun(gym.make("CartPole-v1"))
    assert len(np.unique(world.observation, axis=0)) == 3
    assert world.render(1).shape == (400, 600, 3)


def test_a_class_teacher_is_fresh_in_each_episode():
    class Remembers:
        def __init__(self, env):
            self.calls = int(env.buffer[0])

        def __call__(self, observation):
            self.calls += 1
            return 5 + (self.calls == observation[0] + 1)

    assert {row[2] for row in play(begun(vector(AutoresetMode.NEXT_STEP)), Remembers, 20)} == {6}


def test_still_rests_every_part_of_an_action():
    class Stick(gym.Env):
        observation_space = spaces.Discrete(1)
        action_space = spaces.MultiDiscrete([3, 2], start=[-1, 0])

        def reset(self, *, seed=None, options=None):
            return 0, {}

    world = user_world(Stick, 2)
    assert world.action_codec.decode(Still(world).decide(None, None)).tolist() == [[0, 0]] * 2


def test_still_moves_only_when_the_mask_forbids_standing():
    class Resting(Counter):
        hold_actions = (6,)

    world, taken = user_world(lambda: Resting(least=5, mask="method"), 1), []
    world.reset(np.arange(1), [Start(0)])
    for _ in range(3):
        world.step(action := Still(world).decide(None, None))
        taken.append(action.item())
    assert taken == [1, 0, 1]

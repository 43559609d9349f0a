import numpy as np
import pytest

from tutelage.arena.errors import UserError
from tutelage.arena.small.concepts import BASIC, NEAR_KEY, Action, Colour, ConceptWorld, Layout
from tutelage.arena.world import History, Start
from tutelage.students.concepts import Curiosity, Traits, Values
from tutelage.training.studies.concept_lives import Life

UP, RIGHT, DOWN, LEFT, EAT = Action
FIRST = np.arange(1)


def played(actions, **situation):
    world = ConceptWorld(1)
    world.reset(FIRST, [Start(0, situation)])
    rewards = []
    for action in actions:
        world.step(np.array([[action]]))
        rewards.append(float(world.reward[0]))
    return world, rewards


def test_food_nets_nineteen_once():
    world, rewards = played([RIGHT, DOWN, EAT, EAT])
    assert rewards == [0, 0, 20, 0]
    assert world.games["energy"][0] == 50 - 3 + 19


def test_food_pays_only_after_the_key():
    near_key = ConceptWorld.drills["near_key"]
    assert sum(played([RIGHT, DOWN, EAT], **near_key)[1]) == 0
    world, rewards = played([UP, EAT, DOWN, RIGHT, DOWN, EAT], **near_key)
    assert (sum(rewards), world.observation[0, 2]) == (20, 1)


def test_it_sees_two_cells_and_stops_at_the_edge():
    objects = [["blue", 2, 1], ["red", 3, 0]]
    world, _ = played([LEFT, UP], objects=objects, start=[0, 0])
    assert world.observation[0, :2].tolist() == [0, 0]
    view = world.observation[0, 3:].reshape(5, 5, 4)
    assert np.argwhere(view).tolist() == [[3, 4, Colour.BLUE]]


def test_starving_is_terminal_and_the_time_limit_is_not():
    starved, timed_out = played([UP] * 2, energy=2)[0], played([UP] * 2, steps=2)[0]
    assert (starved.terminated[0], starved.truncated[0]) == (True, False)
    assert (timed_out.terminated[0], timed_out.truncated[0]) == (False, True)


def test_a_history_or_a_saved_state_gives_the_same_game():
    actions = [RIGHT, DOWN, EAT, LEFT]
    original, _ = played(actions)
    skipped, loaded = ConceptWorld(1), ConceptWorld(1)
    skipped.reset(FIRST, [Start(0, history=History(0, np.array(actions)[:, None]))])
    loaded.load_state(original.state())
    for world in (skipped, loaded):
        assert world.games == original.games
        assert np.array_equal(world.observation, original.observation)
        assert np.array_equal(world.render(0), original.render(0))


@pytest.mark.parametrize(
    "situation",
    [{"start": [8, 0]}, {"objects": [["pink", 0, 0]]}, {"objects": [["red", 0, 0]] * 9}],
)
def test_impossible_situations_are_refused(situation):
    with pytest.raises(UserError):
        ConceptWorld(1).check_situation(situation, "test")


def values(traits, layout, episodes):
    life = Life(traits, 0)
    life.train(layout, episodes)
    return life.agent["beliefs"]["value"][0]


def test_the_published_check_values():
    assert values(Traits(), BASIC, 200)[:3, 0].tolist() == [19, -1, -1]
    assert values(Traits(Values.CONCEPT_AND_KEY), NEAR_KEY, 300)[Colour.RED].tolist() == [-1, 19]
    planned = values(Traits(Values.PLANNED), NEAR_KEY, 300)
    assert planned[[Colour.YELLOW, Colour.RED], 0] == pytest.approx([169.1, 151.1], abs=0.05)


def test_a_window_forgets_an_old_rule_and_a_lifetime_does_not():
    def red_after_the_flip(traits):
        life = Life(traits, 0)
        life.train(BASIC, 200)
        life.train(Layout(food="green"), 100)
        return life.agent["beliefs"]["value"][0, Colour.RED, 0]

    assert red_after_the_flip(Traits()) == -1
    assert red_after_the_flip(Traits(lifetime=True)) > 5


def test_a_test_leaves_the_agent_as_it_was():
    life = Life(Traits(Values.PLANNED, curiosity=Curiosity.LIVE_CELLS), 0)
    life.train(NEAR_KEY, 15)
    before = life.agent.tobytes()
    life.test(NEAR_KEY)
    assert life.agent.tobytes() == before

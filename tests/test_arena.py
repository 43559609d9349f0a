"""The arena's rules and sensor, on numbers worked out by hand."""

import math

import numpy as np
import pytest

from tutelage.arena.errors import UserError
from tutelage.arena.panda.rules import HOLD, ROLL, STRIDE
from tutelage.arena.panda.sensor import IMPACT, LYING, WALKER, as_records
from tutelage.arena.panda.state import Mode
from tutelage.arena.panda.world import PandaWorld
from tutelage.arena.world import History, Start

X, Y = 1000, 500


class Stage:
    """The hat at (X, Y) facing east, with the pandas parked out of sight and no incident due."""

    def __init__(self, fence_at=None):
        self.world = PandaWorld(1)
        situation = {"width": 1920, "height": 1080, "pandas": 3, "fences": int(bool(fence_at))}
        self.world.reset(np.array([0]), [Start(0, situation)])
        self.game, self.pandas = self.world.games[0], self.world.pandas[0]
        self.game["x"], self.game["y"], self.game["heading"] = X, Y, 0
        self.game["next_incident"] = 10**6
        for index in range(3):
            self.put(index, Mode.WALKING, -900, 100 * index)
        if fence_at:
            self.world.fences[0, 0] = (X + fence_at, Y - 80, Y + 80, True)

    def put(self, index, mode, east, south=0, *, vx=0, left=2000, age=0):
        values = dict(mode=mode, x=X + east, y=Y + south, vx=vx, vy=0, left=left, age=age)  # noqa: C408
        for name, value in values.items():
            self.pandas[index][name] = value
        return self

    def play(self, *actions):
        rewards = []
        for action in actions:
            self.world.step(np.array([[action]]))
            rewards.append(float(self.world.reward[0]))
        return rewards

    def hold(self, decisions):
        return self.play(*[HOLD] * decisions)

    @property
    def place(self):
        return pytest.approx((self.game["x"] - X, self.game["y"] - Y), abs=1e-3)

    @property
    def seen(self):
        return as_records(self.world.observation)[0]


def escrow(decisions, multiplier):
    return sum(2 * multiplier / (1 + attended / 50) for attended in range(decisions))


@pytest.mark.parametrize("bearing", range(8))
def test_a_stride_turns_him_and_a_roll_does_not(bearing):
    for first, reach, cost, heading in ((STRIDE, 25, 0.5, (2 + bearing) % 8), (ROLL, 70, 2, 2)):
        stage = Stage()
        stage.game["heading"] = 2
        angle = (2 + bearing) * math.pi / 4
        assert stage.play(first + bearing) == [-cost]
        assert stage.place == (reach * math.cos(angle), reach * math.sin(angle))
        assert stage.game["heading"] == heading


def test_a_roll_on_cooldown_is_a_hold():
    stage = Stage()
    assert stage.play(*[ROLL] * 17) == [-2, *[0] * 15, -2]
    assert stage.place == (140, 0)


@pytest.mark.parametrize(("decisions_later", "knocks"), [(1, 0), (2, 0), (3, 1)])
def test_a_roll_is_safe_for_three_decisions(decisions_later, knocks):
    stage = Stage()
    stage.play(ROLL, *[HOLD] * (decisions_later - 1))
    stage.put(0, Mode.RUSHING, 70 + 40, vx=-20).hold(1)
    assert stage.game["knocks"] == knocks


def test_a_rush_floors_him_within_35_px_for_30_decisions():
    assert Stage().put(0, Mode.RUSHING, 56, vx=-20).hold(1) == [0]
    stage = Stage().put(0, Mode.RUSHING, 55, vx=-20)
    assert stage.hold(1) == [-20]
    stage.put(0, Mode.WALKING, -900)
    assert stage.play(*[STRIDE] * 31) == [*[0] * 30, -0.5]


@pytest.mark.parametrize(("gap", "mode"), [(60, Mode.FLOORED), (61, Mode.WALKING)])
def test_a_rush_floors_a_roamer_within_40_px(gap, mode):
    stage = Stage().put(0, Mode.RUSHING, 300 - gap, vx=20).put(1, Mode.WALKING, 300)
    stage.hold(1)
    assert stage.pandas[1]["mode"] == mode


def test_an_impact_shows_for_two_decisions():
    stage = Stage().put(0, Mode.RUSHING, 250, vx=20).put(1, Mode.WALKING, 300)
    shown = []
    for _ in range(4):
        stage.hold(1)
        shown.append(bool(stage.seen["cone_near"][IMPACT].any()))
    assert shown == [True, True, False, False]


@pytest.mark.parametrize("mode", [Mode.SLEEPING, Mode.SPINNING])
def test_escrow_is_released_with_a_bounty_after_60_decisions(mode):
    rewards = Stage().put(0, mode, 100, age=24).hold(61)  # first attended at age 25: m = 0.8
    assert not any(rewards[:59])
    assert rewards[59:] == pytest.approx([escrow(60, 0.8) + 120 * 0.8, 1.6 / 2.2], rel=1e-5)


def test_one_incident_pays_at_most_280():
    assert sum(Stage().put(0, Mode.SLEEPING, 100).hold(400)) == pytest.approx(280)


@pytest.mark.parametrize(("lapse", "forfeited"), [(10, False), (11, True)])
def test_a_lapse_of_over_ten_decisions_forfeits(lapse, forfeited):
    stage = Stage().put(0, Mode.SLEEPING, 100, age=99)
    stage.hold(30)
    stage.game["heading"] = 4
    stage.hold(lapse)
    stage.game["heading"] = 0
    rewards = stage.hold(60)
    assert stage.game["forfeits"] == pytest.approx(escrow(30, 0.5) * forfeited, rel=1e-5)
    # Either way the multiplier is still that of the first attention.
    assert rewards[59 if forfeited else 29] == pytest.approx(escrow(60, 0.5) + 60, rel=1e-5)


def test_the_end_of_an_incident_forfeits():
    stage = Stage().put(0, Mode.SLEEPING, 100, age=99, left=59)
    assert sum(stage.hold(60)) == 0
    assert stage.game["forfeits"] == pytest.approx(escrow(59, 0.5), rel=1e-5)


def polar(distance, degrees):
    return distance * math.cos(math.radians(degrees)), distance * math.sin(math.radians(degrees))


@pytest.mark.parametrize(
    ("mode", "place", "fence_at", "floored", "pays"),
    [
        (Mode.SLEEPING, (180, 0), None, 0, True),
        (Mode.SLEEPING, (181, 0), None, 0, False),
        (Mode.SLEEPING, polar(100, 59), None, 0, True),
        (Mode.SLEEPING, polar(100, -61), None, 0, False),
        (Mode.SLEEPING, (100, 0), 50, 0, False),
        (Mode.SLEEPING, (100, 0), None, 30, False),
        (Mode.FLOORED, (100, 0), None, 0, False),
    ],
)
def test_what_counts_as_attending(mode, place, fence_at, floored, pays):
    stage = Stage(fence_at).put(0, mode, *place)
    stage.game["floored"] = floored
    assert (sum(stage.hold(60)) > 0) == pays


def test_fences_and_walls_stop_him():
    stage = Stage(fence_at=50)
    stage.play(ROLL, STRIDE)
    assert stage.place == (38, 0)
    stage.play(STRIDE + 6, *[STRIDE] * 30)
    assert stage.place == (38, 12 - Y)


def test_a_fence_stops_a_knock():
    assert Stage(fence_at=15).put(0, Mode.RUSHING, 50, vx=-20).hold(1) == [0]


@pytest.mark.parametrize(
    ("place", "vx", "in_cone", "at_edge"),
    [
        ((520, 0), 0, True, False),
        ((521, 0), 0, False, False),
        (polar(300, 61), 0, False, False),
        ((-134, 0), 4, False, True),
        ((-135, 0), 4, False, False),
        ((-50, 0), 0, False, False),
    ],
)
def test_the_reach_of_the_sensor(place, vx, in_cone, at_edge):
    stage = Stage().put(0, Mode.WALKING, *place, vx=vx)
    stage.hold(1)
    seen = stage.seen
    assert (seen["cone_near"][WALKER].any(), seen["edge_near"].any()) == (in_cone, at_edge)


def test_the_cone_gives_distance_and_bearing():
    stage = Stage().put(0, Mode.SLEEPING, *polar(325, 18))
    stage.hold(1)
    assert stage.seen["cone_near"][LYING] == pytest.approx([0, 0, 0, 0, 0, 0.5, 0, 0], abs=1e-5)
    assert stage.seen["cone_side"][LYING, 5] == pytest.approx(-0.3, abs=1e-4)


def test_an_episode_is_truncated_after_1200_decisions():
    stage = Stage()
    stage.hold(1199)
    assert not stage.world.truncated[0]
    stage.hold(1)
    assert stage.world.truncated[0] and not stage.world.terminated[0]


def test_incidents_come_as_often_as_the_situation_says():
    world = PandaWorld(64)
    situation = {"incident_every": [200, 220], "sleeper_share": 0.7}
    world.reset(np.arange(64), [Start(seed, situation) for seed in range(64)])
    begun = []
    for tick in range(1200):
        fresh = (world.pandas["mode"] >= Mode.SLEEPING) & (world.pandas["age"] == 0)
        begun += [(game, tick, world.pandas[game, who].copy()) for game, who in np.argwhere(fresh)]
        world.step(np.zeros((64, 1), int))
    gaps = np.concatenate([np.diff([t for g, t, _ in begun if g == game]) for game in range(64)])
    assert len(begun) == 6 * 64 and gaps.min() == 200 and gaps.max() <= 222
    assert all(50 <= 1 + panda["left"] <= 160 for _, _, panda in begun)
    assert 0.62 < np.mean([panda["mode"] == Mode.SLEEPING for _, _, panda in begun]) < 0.78


@pytest.mark.parametrize(
    ("situation", "words"),
    [
        ({"width": 400, "height": 400, "fences": 2}, "no free floor"),
        ({"pandas": 257}, "256"),
        ({"pandas": 0}, "pandas"),
        ({"pandas": True}, "must be a number"),
        ({"fences": 33}, "32"),
        ({"sleeper_share": math.nan}, "finite"),
        ({"incident_every": [9, 3]}, "Swap"),
        ({"pandas": 2, "first_rush": "witnessed"}, "at least 3"),
        ({"widht": 900}, "Did you mean 'width'"),
    ],
)
def test_an_impossible_situation_never_reaches_a_kernel(situation, words):
    with pytest.raises(UserError, match=words):
        PandaWorld(1).reset(np.array([0]), [Start(0, situation)])


def test_a_history_with_an_illegal_action_is_refused():
    with pytest.raises(UserError, match="0 to 16"):
        PandaWorld(1).reset(np.array([0]), [Start(0, history=History(0, np.array([[17]])))])


CROWD = {"width": 2400, "height": 2400, "pandas": 256, "fences": 32, "incident_every": [5, 20]}


@pytest.mark.parametrize(
    ("situation", "counts", "sums"),
    [
        ({}, (24, 139), (138.941, 196926.8, 81853.19)),
        (CROWD, (20, 271), (488.922, 6153814.5, 190130.08)),
    ],
)
def test_version_1_of_the_game_stays_as_it_was_released(situation, counts, sums):
    """The figures are from release 0.4.0. Stored histories are replayed from their seeds."""
    world, games, sensed = PandaWorld(20), np.arange(20), 0
    world.reset(games, [Start(seed, situation) for seed in range(20)])
    for step in range(600):
        world.step(((games + step) ** 2 % 53 % 17 * (step % 9 == 0))[:, None])
        sensed += world.observation.sum(dtype=float)
    ledger = world.ledger(games)
    assert world.spec.version == "1"
    assert (ledger["knocks"].sum(), ledger["aimed_strides"].sum()) == counts
    found = ledger["forfeits"].sum(), world.pandas["x"].sum(dtype=float), sensed
    assert found == pytest.approx(sums, rel=1e-5)


def test_a_refused_start_leaves_every_game_as_it_was():
    world, games = PandaWorld(2), np.arange(2)
    world.reset(games, [Start(0), Start(1)])
    before = world.state()
    with pytest.raises(UserError, match="pandas"):
        world.reset(games, [Start(2), Start(3, {"pandas": 0})])
    assert all((before[name] == now).all() for name, now in world.state().items())

"""The one loop in which anybody plays. Training, evaluation and probes all use it."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arena.kernel import kernel
from ..arena.world import Array, Flags, Floats, History, Ints, Player, Start, State, World
from ..curriculum.base import Outcome

_NO_LIMIT = np.iinfo(np.int64).max


class Schedule(Protocol):
    """Says where each episode starts, and is told how it went."""

    @property
    def wants_moves(self) -> bool: ...

    def next_start(self, game: int) -> Start: ...

    def finish(self, games: Ints, outcomes: list[Outcome]) -> None:
        """Called before these games are reset, so their ledgers can still be read."""


class Record:
    """What happened, [time, games, ...]. What was seen has one more row, for what came next."""

    def __init__(self, world: World, steps: int, with_truth: bool = False) -> None:
        spec, games = world.spec, world.size
        seen, done = (steps + 1, games), (steps, games)
        self.observation: Floats = np.zeros((*seen, spec.observation_size), np.float32)
        self.truth: Floats = np.zeros((*seen, spec.truth_size * with_truth), np.float32)
        self.allowed: Flags = np.ones((*seen, sum(spec.actions.choices) * spec.masked), bool)
        self.first: Flags = np.zeros(seen, bool)  # the first observation of an episode
        self.action: Array = spec.actions.zeros(*done)
        self.label: Array = spec.actions.zeros(*done)  # the teacher's answer to that observation
        self.reward: Floats = np.zeros(done, np.float32)
        self.ended: Flags = np.zeros(done, bool)
        self.live: Flags = np.zeros(done, bool)  # not a filler step
        self.own: Flags = np.zeros(done, bool)  # the actor chose the action

    def keep_observation(self, row: int, observation: Floats) -> None:
        self.observation[row] = observation


@dataclass
class _Counters:
    """By game."""

    first: Flags
    steps: Ints
    total_reward: Array
    replay_until: Ints
    opening_until: Ints
    limit: Ints


@kernel
def _count_step(
    first: Flags,
    steps: Ints,
    total_reward: Array,
    limit: Ints,
    reward: Floats,
    terminated: Flags,
    truncated: Flags,
    live: Flags,
    own: Flags,
    ended: Flags,
) -> tuple[int, int]:
    """Fillers count for nothing. Returns the numbers of transitions and of episodes that ended."""
    transitions = endings = 0
    for game in range(len(live)):
        first[game] = False
        steps[game] += live[game]
        total_reward[game] += reward[game] * live[game]
        own[game] &= live[game]
        over = terminated[game] | truncated[game] | (steps[game] >= limit[game])
        ended[game] = over & live[game]
        transitions += live[game]
        endings += ended[game]
    return transitions, endings


class Rollout:
    """The actor sees every step, also those that the teacher or a replayed history decides."""

    def __init__(
        self, world: World, actor: Player, schedule: Schedule, teacher: Player | None = None
    ) -> None:
        self.world, self.actor, self.schedule, self.teacher = world, actor, schedule, teacher
        # Called with the games that ran out of time, while they show their final observations.
        self.on_time_out: Callable[[Flags], None] | None = None
        size = world.size
        self._count = _Counters(
            np.ones(size, bool),
            np.zeros(size, np.int64),
            np.zeros(size),
            *np.zeros((3, size), np.int64),
        )
        self._starts = [Start(0)] * size
        self._ended = np.zeros(size, bool)
        self._last_action = world.spec.actions.zeros(size)
        self._moves = _Moves(world) if schedule.wants_moves else None
        self.restart()

    def restart(self) -> None:
        """Drop the episodes under way, and begin new ones."""
        self._begin(np.arange(self.world.size))

    def _begin(self, games: Ints) -> None:
        starts = [self.schedule.next_start(game) for game in games.tolist()]
        self.world.reset(games, starts)
        count = self._count
        count.steps[games] = count.total_reward[games] = 0
        for game, start in zip(games.tolist(), starts, strict=True):
            self._starts[game] = start
            watched = start.history.watched if start.history else 0
            count.replay_until[game] = watched
            count.opening_until[game] = watched + start.opening
            count.limit[game] = _NO_LIMIT if start.limit is None else watched + start.limit
        self._wake_players(games)

    def _wake_players(self, games: Ints) -> None:
        self._count.first[games] = True
        seeds = np.array([self._starts[game].seed for game in games.tolist()], np.int64)
        for player in (self.actor, self.teacher):
            if player is not None:
                player.begin(games, seeds)

    def look(self, record: Record, row: int) -> None:
        """Copy what is seen now, since the world reuses its buffers."""
        record.keep_observation(row, self.world.observation)
        record.first[row] = self._count.first
        if record.allowed.size:
            record.allowed[row] = self.world.allowed
        if record.truth.size:
            self.world.write_truth(record.truth[row])

    def step(
        self, record: Record | None = None, row: int = 0, teacher_acts: Flags | None = None
    ) -> int:
        """Play one decision in every game. Returns how many of them were real transitions."""
        world, count = self.world, self._count
        if record is not None:
            self.look(record, row)
        live = ~world.filler
        action, label, own = self._decide(teacher_acts)
        if self._moves:
            self._moves.before_step(count.steps, action)
        world.step(action)
        if self._moves:
            self._moves.after_step(count.steps)
        self._last_action[:] = action
        transitions, endings = _count_step(
            count.first, count.steps, count.total_reward, count.limit, world.reward,
            world.terminated, world.truncated, live, own, self._ended,
        )  # fmt: skip
        if record is not None:
            record.action[row], record.label[row] = action, label
            record.reward[row], record.ended[row] = world.reward, self._ended
            record.live[row], record.own[row] = live, own
        if transitions < world.size:
            self._wake_players(np.flatnonzero(~live))
        if endings:
            self._finish(self._ended)
        return transitions

    def _decide(self, teacher_acts: Flags | None) -> tuple[Array, Array, Flags]:
        observation, count = self.world.observation, self._count
        action = label = self.actor.decide(observation, self._last_action)
        if self.teacher is not None:
            label = self.teacher.decide(observation, self._last_action)
        assisted = count.steps < count.opening_until
        if teacher_acts is not None:
            assisted |= teacher_acts
        if np.count_nonzero(assisted):
            action = np.where(assisted[:, None], label, action)
            for game in np.flatnonzero(count.steps < count.replay_until).tolist():
                history = self._starts[game].history
                assert history is not None
                action[game] = history.actions[count.steps[game] - history.watched]
        return action, label, ~assisted

    def _finish(self, ended: Flags) -> None:
        terminated, count = self.world.terminated, self._count
        if self.on_time_out and (timed_out := ended & ~terminated).any():
            self.on_time_out(timed_out)
        games = np.flatnonzero(ended)
        outcomes = []
        for game in games.tolist():
            steps = int(count.steps[game])
            moves = self._moves.of(game, steps) if self._moves else ()
            total = float(count.total_reward[game])
            outcomes.append(
                Outcome(self._starts[game], total, steps, bool(terminated[game]), *moves)
            )
        self.schedule.finish(games, outcomes)
        self._begin(games)

    def state(self) -> State | None:
        """None if the world or a player cannot be saved."""
        parts = {
            "world": self.world.state(),
            "actor": self.actor.state(),
            "teacher": self.teacher.state() if self.teacher else {},
        }
        if None in parts.values():
            return None
        return {
            **parts,
            "count": dataclasses.asdict(self._count),
            "starts": [dataclasses.asdict(start) for start in self._starts],
            "last_action": self._last_action.copy(),
            "moves": self._moves.arrays if self._moves else None,
        }

    def load_state(self, state: State) -> None:
        self.world.load_state(state["world"])
        self.actor.load_state(state["actor"])
        if self.teacher:
            self.teacher.load_state(state["teacher"])
        self._count = _Counters(**state["count"])
        self._starts = [
            Start(**{**start, "history": start["history"] and History(**start["history"])})
            for start in state["starts"]
        ]
        self._last_action = state["last_action"]
        if self._moves:
            self._moves.arrays = state["moves"]


class _Moves:
    """Each game's episode so far, move by move."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._games = np.arange(world.size)
        rows = (world.spec.horizon or 255) + 1
        self.arrays = {
            "actions": world.spec.actions.zeros(rows, world.size),
            "rewards": np.zeros((rows, world.size), np.float32),
            "positions": np.zeros((rows, world.size), np.int64),
        }

    def before_step(self, steps: Ints, action: Array) -> None:
        if steps.max() >= len(self.arrays["rewards"]):
            self.arrays = {name: np.concatenate([a, a]) for name, a in self.arrays.items()}
        self.arrays["actions"][steps, self._games] = action
        self.arrays["positions"][steps, self._games] = self._world.position

    def after_step(self, steps: Ints) -> None:
        self.arrays["rewards"][steps, self._games] = self._world.reward

    def of(self, game: int, steps: int) -> tuple[Array, Floats, Ints | None]:
        actions, rewards, positions = (a[:steps, game].copy() for a in self.arrays.values())
        return actions, rewards, positions if self._world.spec.states else None

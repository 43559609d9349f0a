"""Has a neural student play one window in every game, and works out returns and advantages."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from ...arena.world import Flags, Floats, Ints, Player, World
from ...students.network import Reading
from ...students.player import EVERY, StudentPlayer
from ...students.stepping import can_step
from ...students.tape import Tape
from ..recipes.recipe import Learning
from ..rollout import Record, Rollout, Schedule
from .model import Model, Opinion
from .returns import lambda_returns
from .windows import Windows

# Steps that the critic judges at once: enough to pay for the calls, and they stay in the cache.
_JUDGED_AT_ONCE = 4096


class _HalvedRecord(Record):
    """Keeps observations in bfloat16, converted while they are still in the cache."""

    def __init__(self, world: World, steps: int, with_truth: bool) -> None:
        super().__init__(world, steps, with_truth)
        self.observation = torch.zeros(self.observation.shape, dtype=torch.bfloat16)  # type: ignore[assignment]

    def keep_observation(self, row: int, observation: Floats) -> None:
        self.observation[row] = torch.from_numpy(observation)


class Collector:
    def __init__(
        self,
        world: World,
        model: Model,
        schedule: Schedule,
        teacher: Player | None,
        learning: Learning,
    ) -> None:
        self.actor = StudentPlayer(model.student, world)
        self.rollout = Rollout(world, self.actor, schedule, teacher)
        self.rollout.on_time_out = self._value_final_observations
        self.model, self.discount = model, learning.discount
        with_truth = model.critic is not None or model.seer is not None or learning.expected_pay
        halved = world.spec.scaled and model.student.output.weight.dtype == torch.bfloat16
        self.record = (_HalvedRecord if halved else Record)(world, learning.window, with_truth)
        self.values = torch.zeros(0)  # of the last window's steps, if it was `valued`
        self.opinion: Opinion | None = None
        self._tape, self._scrap = Tape(learning.window), Tape(1)  # each step writes over the scrap
        self._readings: list[Tensor] = []  # scores, values and features, at each step
        self._world, self._learning, self._row = world, learning, 0
        self._truth = np.zeros_like(self.record.truth[0])
        self._end_value = self._tensor(np.zeros_like(self.record.reward))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.model.student.device)

    def _value_now(self, games: Ints | slice = EVERY) -> Tensor:
        if self._truth.size:
            self._world.write_truth(self._truth)
        return self.model.value(self.actor.peek(games), self._tensor(self._truth[None, games]))[0]

    def _value_final_observations(self, timed_out: Flags) -> None:
        games = np.flatnonzero(timed_out)
        self._end_value[self._row, games] = self._value_now(games)

    def collect(self, teacher_acts: Flags | None, valued: bool, taped: bool = False) -> Windows:
        """`teacher_acts` is [steps, games]. The result shares buffers with the next.

        If it is `taped`, `opinion` is left ready for one update on the whole round.
        """
        tape = self._tape if taped else None
        windows = self._play(teacher_acts, tape, valued and not taped)
        self.opinion = Opinion.of(self.model, windows, tape.replay()) if tape else None
        if not valued:
            return windows
        with torch.set_grad_enabled(taped):
            opinions = [self.opinion] if self.opinion else self._opinions(windows)
            judged = [(each.value.detach(), each.log_probability.detach()) for each in opinions]
        self.values, log_probability = map(torch.cat, zip(*judged, strict=True))
        return self._with_returns(replace(windows, log_probability=log_probability))

    @torch.no_grad()
    def _play(self, teacher_acts: Flags | None, tape: Tape | None, keeps_readings: bool) -> Windows:
        record, actor = self.record, self.actor
        # A copy, since the tape's last row is played over.
        actor.memory = actor.memory.clone()
        if can_step(actor.network):
            actor.by = tape or self._scrap
        actor.refresh()
        memory = actor.memory[None]
        self._end_value.zero_()
        for row in range(self._learning.window):
            self._row = self._tape.row = row
            self.rollout.step(record, row, None if teacher_acts is None else teacher_acts[row])
            if keeps_readings:
                self._keep_reading(row)
            if self._world.spec.actions.dials:  # PPO needs the action as drawn, not as clipped
                np.copyto(record.action[row], actor.wish, where=record.own[row, :, None])
        self.rollout.look(record, self._learning.window)
        tensors = {name: self._tensor(array) for name, array in vars(record).items()}
        tensors["reward"] = tensors["reward"] * self._learning.reward_scale
        unjudged = dict.fromkeys(("log_probability", "target", "advantage"), self._end_value[:0])
        return Windows(memory=memory, end_value=self._end_value, **tensors, **unjudged)

    def _keep_reading(self, row: int) -> None:
        parts, steps = self.actor.reading[:3], self._learning.window
        self._readings = self._readings or [p.new_empty(steps, *p.shape[1:]) for p in parts]
        for kept, part in zip(self._readings, parts, strict=True):
            kept[row] = part

    def _opinions(self, windows: Windows) -> Iterator[Opinion]:
        stride = max(1, _JUDGED_AT_ONCE // self._world.size)
        for row in range(0, self._learning.window, stride):
            rows = slice(row, row + stride)
            scores, value, features = (kept[rows] for kept in self._readings)
            reading = Reading(scores, value, features, windows.memory[0])
            yield Opinion(self.model, reading, windows.truth[:-1][rows], windows.action[rows])

    @torch.no_grad()
    def _with_returns(self, windows: Windows) -> Windows:
        """With λ-returns, and normalised advantages."""
        ended, own = windows.ended, windows.own
        after = torch.cat([self.values[1:], self._value_now()[None]])
        after = torch.where(ended, self._end_value, after)
        record, learning = self.record, self._learning
        pay = self._world.expected_pay(record.truth, record.reward, record.ended, self.discount)
        reward, void = self._tensor(pay[0]) * learning.reward_scale, self._tensor(pay[1])
        reward, after = torch.where(void, self.values, reward), torch.where(void, 0, after)
        # What follows somebody else's action is not the student's return.
        cut = ended | void | ~own.roll(-1, 0)
        target = lambda_returns(reward, after, cut, self.discount, learning.trace)
        advantage = target - self.values
        if self.model.critic is not None and not learning.credit_luck:
            advantage -= self._luck(ended, reward, after, cut)
        count = own.sum().clamp(min=1)
        advantage = (advantage - (advantage * own).sum() / count) * own
        spread = (advantage.square().sum() / count).sqrt()
        advantage /= spread.clamp(min=learning.least_advantage) + 1e-8
        return replace(windows, target=target, advantage=advantage)

    def _luck(self, ended: Tensor, reward: Tensor, after: Tensor, cut: Tensor) -> Tensor:
        """The part of each advantage that comes from the critic's errors on steps of chance.

        The critic still learns from those steps, so being well placed for one is still rewarded.
        """
        discount, trace = self.discount, self._learning.trace
        lucky = self._tensor(self._world.luck(self.record.truth)) & ~ended
        surprise = (reward + discount * after - self.values) * lucky
        return lambda_returns(surprise, torch.zeros_like(after), cut, discount, trace)

"""The student with the heads that only training uses."""

import copy
import functools

from torch import Tensor, nn

from ...arena.world import WorldSpec
from ...students.encoder import dense_layers
from ...students.network import Network, Reading
from ...students.passes import PLAIN, Pass
from ...students.stepping import can_step
from ...students.unrolling import Unrolled
from ..recipes.recipe import Recipe
from .windows import Windows


class Model(nn.Module):
    def __init__(self, spec: WorldSpec, recipe: Recipe) -> None:
        super().__init__()
        learning = recipe.learning
        self.student = Network(spec, recipe.student, learning.reward_scale)
        features = self.student.feature_size
        self.critic = None
        if learning.critic == "privileged" and spec.truth_size and not self.student.is_q:
            hidden = dense_layers(features + spec.truth_size, [learning.critic_width] * 2)
            self.critic = hidden.append(nn.Linear(learning.critic_width, 1))
        if learning.initial_value and not self.student.is_q:
            level = learning.initial_value * learning.reward_scale
            self.student.output.bias.data[-1] = level
            if self.critic is not None:
                self.critic[-1].get_parameter("bias").data[-1] = level
        # It only ever imitates, so it shows where the teacher can be predicted.
        self.mimic = nn.Linear(features, self.student.options) if learning.doubt else None
        self.seer = nn.Linear(features, spec.truth_size) if learning.foresight else None

    def halved(self) -> Model:
        """A copy with bfloat16 weights. The two share their normaliser."""
        copied = copy.deepcopy(self)
        copied.student.encoder.normaliser = self.student.encoder.normaliser
        for parameter in copied.parameters():
            parameter.data = parameter.data.bfloat16()
        return copied

    def hidden_matrices(self) -> list[Tensor]:
        weights = self.student.named_parameters()
        return [each for name, each in weights if each.ndim == 2 and not name.startswith("output")]

    def value(self, reading: Reading, truth: Tensor) -> Tensor:
        """The value that advantages are measured against."""
        if self.critic is None:
            return reading.value
        parts = reading.features, truth.to(reading.features.dtype)
        hidden = _pass(self.student).dense(self.critic[:-1], *parts)
        value: Tensor = self.critic[-1](hidden)[..., 0].float()
        return value


def _pass(network: Network) -> Pass:
    return Unrolled() if can_step(network) else PLAIN


def read(network: Network, windows: Windows, rows: int, by: Pass | None = None) -> Reading:
    """Unroll over the first `rows` observations, from the memory that each window began with."""
    allowed = windows.allowed[:rows] if network.spec.masked else None
    first = windows.first[:rows].cpu().numpy()
    by = by or _pass(network)
    return network.forward(windows.observation[:rows], windows.memory[0], first, allowed, by)


class Opinion:
    """What a model makes of some steps. Each part is worked out once, if it is asked for."""

    def __init__(self, model: Model, reading: Reading, truth: Tensor, action: Tensor) -> None:
        self.reading = reading
        self.choices = model.student.choices(reading.scores)
        self._model, self._truth, self._action = model, truth, action

    @classmethod
    def of(cls, model: Model, windows: Windows, by: Pass | None = None) -> Opinion:
        reading = read(model.student, windows, len(windows.action), by)
        return cls(model, reading, windows.truth[:-1], windows.action)

    @functools.cached_property
    def value(self) -> Tensor:
        return self._model.value(self.reading, self._truth)

    @functools.cached_property
    def log_probability(self) -> Tensor:
        return self.choices.log_probability(self._action)

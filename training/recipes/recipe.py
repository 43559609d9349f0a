"""A recipe: everything that decides what a run learns."""

import decimal
import itertools
import unicodedata
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ...arena.registry import PANDA
from ...arena.settings import KEYWORD, Settings
from ...arena.world import MAX_GAMES
from ...curriculum.coach import CoachSettings
from ...curriculum.drills import DrillSettings
from ...curriculum.ladder import LadderSettings
from ...curriculum.lineage import LineageSettings
from ...curriculum.opening import OpeningSettings
from ...students.shape import Shape

FORMAT = 7
MAX_STEPS = 10**12
MAX_WORKERS = 256
MAX_STORED_STEPS = 50_000_000
_SUFFIXES = {"k": "e3", "m": "e6", "b": "e9", "g": "e9"}


def parse_steps(given: Any) -> Any:
    """Reads 5M, 5e6 and 5_000_000."""
    if not isinstance(given, str):
        return given
    text = unicodedata.normalize("NFKC", given).strip().lower()
    if text[-1:] in _SUFFIXES:
        text = text[:-1].rstrip() + _SUFFIXES[text[-1]]
    try:
        number = decimal.Decimal(text)
        if 0 <= number <= MAX_STEPS and number == int(number):
            return int(number)
    except decimal.DecimalException:
        pass
    raise ValueError(
        f"'{given}' is not a whole number of steps up to {MAX_STEPS:.0e}. "
        "Write it like 5M, 5e6 or 5_000_000."
    )


Steps = Annotated[int, BeforeValidator(parse_steps), Field(ge=0, le=MAX_STEPS)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1000)]
_AS_PAIR = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else (given,) * 2)
# [from, to] in a straight line over the phase, or one number for a constant.
ShareFade = Annotated[tuple[Share, Share], _AS_PAIR]
WeightFade = Annotated[tuple[Weight, Weight], _AS_PAIR]


def faded(fade: tuple[float, float], progress: float) -> float:
    return fade[0] + (fade[1] - fade[0]) * min(progress, 1.0)


class Phase(Settings):
    name: str = ""  # by default its objective
    # imitate: the teacher's labels alone. warm_up: the same, while the critic is fitted.
    # reinforce: PPO for a policy, Q-learning for a Q-network or a table.
    objective: Annotated[Literal["imitate", "warm_up", "reinforce"], KEYWORD]
    steps: Steps
    teacher_share: ShareFade = (0, 0)  # of the steps on which the teacher acts
    learning_rate: ShareFade = (1e-3, 1e-3)
    minibatch: int = Field(128, ge=1, le=MAX_GAMES)  # windows in an update
    epochs: float = Field(1, gt=0, le=1000)  # fitted steps for each new step
    # Learn from this many past steps: DAgger's aggregate, or a Q-network's replay.
    store: Annotated[Steps, Field(le=MAX_STORED_STEPS)] = 0
    # The rest matter when reinforcing.
    pull: WeightFade = (0, 0)  # the weight of the teacher's labels
    anchor: WeightFade = (0, 0)  # the weight of the KL to the student as the phase found it
    epsilon: ShareFade = (0, 0)  # random actions, for a Q-network or a table
    fade_over: float = Field(1, gt=0, le=1)  # the share of the phase over which these three fade
    entropy: WeightFade = (0, 0)
    # The share of a round's windows that a policy fits, drawn by how much they would teach it.
    sift: float = Field(1, gt=0, le=1)

    @model_validator(mode="after")
    def _has_steps(self) -> Self:
        if not self.steps:
            raise ValueError("a phase needs at least one step.")
        return self

    @model_validator(mode="after")
    def _can_sift(self) -> Self:
        if self.sift < 1 and (self.objective != "reinforce" or self.store):
            raise ValueError("only a phase that reinforces, with no store, can sift.")
        return self

    @property
    def title(self) -> str:
        return self.name or self.objective

    @property
    def needs_labels(self) -> bool:
        return self.objective != "reinforce" or any(self.pull + self.teacher_share)


class Learning(Settings):
    """What holds through all phases."""

    games: int = Field(512, ge=1, le=MAX_GAMES)  # played at once, over all workers
    window: int = Field(40, ge=1, le=4096)  # steps of each game in a round
    optimiser: Annotated[Literal["adam", "muon"], KEYWORD] = "adam"
    weight_decay: Share = 0.0  # an update takes this × the learning rate off the hidden matrices
    gradient_clip: float = Field(1.0, gt=0)
    reward_scale: float = Field(1.0, gt=0)
    discount: Share = 0.99
    final_discount: Share | None = None  # a policy's moves to this, in a straight line over the run
    trace: Share = 0.95  # λ
    clip: float = Field(0.2, gt=0)
    value_weight: Weight = 0.5
    # Divide the critic's loss by its typical error, as advantages are, whatever the reward's scale.
    relative_value: bool = False
    # Advantages smaller than this, in scaled reward, are noise, and are not magnified to size 1.
    least_advantage: Weight = 0.0
    # "privileged" adds a training-only critic that sees the student's features and the true state.
    critic: Annotated[Literal["student", "privileged"], KEYWORD] = "student"
    critic_width: int = Field(64, ge=1, le=4096)  # of that critic's two layers
    # False keeps from the policy what that critic learns at a draw of chance that the game marks.
    credit_luck: bool = True
    # A policy learns from what its steps could be expected to earn, where the game can tell.
    expected_pay: bool = False
    mirror: bool = False  # tie weights between left and right, where the game is alike on both
    foresight: Weight = 0.0
    # Trust a label by (how well an imitation-only head predicts it) to this power; 0 trusts all.
    doubt: Weight = 0.0
    dissent: Weight = 0.0  # an entropy bonus where labels are doubted, so other choices get tried
    margin: Weight = 0.1  # by which a Q-network must prefer the teacher's action
    softness: Weight = 0.0  # of the max in that margin loss
    target_every: int = Field(100, ge=1)  # updates between refreshes of its target network
    initial_value: float = 0.0  # of a table, or of a policy's critic


class Watching(Settings):
    """What is measured during a run."""

    evaluations: int = Field(20, ge=1, le=200)  # on development episodes, evenly spaced
    episodes: int = Field(256, ge=2, le=100_000)
    probes: bool = True
    guard: bool = True  # recover from a collapse, and keep the best student rather than the last
    enough: float | None = None  # stop early once two development scores in a row reach this


class Machine(Settings):
    """Left open in a preset, and resolved once, since it affects the bits."""

    workers: int | None = Field(None, ge=1, le=MAX_WORKERS)
    precision: Annotated[Literal["float32", "bfloat16"] | None, KEYWORD] = None
    device: Annotated[str, KEYWORD] = Field("cpu", pattern=r"^(cpu|cuda(:\d+)?)$")


class Recipe(Settings):
    format: int = Field(FORMAT, ge=1)
    env: str = PANDA
    teacher: str = "honest"
    seed: int = Field(0, ge=0, lt=2**63)
    student: Shape = Shape()
    learning: Learning = Learning()
    watching: Watching = Watching()
    machine: Machine = Machine()
    phases: tuple[Phase, ...] = Field(min_length=1, max_length=64)
    ladder: LadderSettings | None = None
    drills: DrillSettings | None = None
    coach: CoachSettings | None = None
    opening: OpeningSettings | None = None
    lineage: LineageSettings | None = None
    # Digests of the user's code when the run began, by reference.
    code: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.teacher == "none" and (self.opening or any(p.needs_labels for p in self.phases)):
            raise ValueError(
                "imitation, a pull and an opening all need a teacher, and teacher is 'none'."
            )
        on_policy = self.student.kind == "recurrent"
        if on_policy and any(p.store and p.objective == "reinforce" for p in self.phases):
            raise ValueError("a policy cannot reinforce from a store: PPO needs fresh steps.")
        return self

    @property
    def steps(self) -> int:
        return sum(phase.steps for phase in self.phases)

    def phase_at(self, steps: int) -> tuple[int, float]:
        """The number of the phase after so many steps, and how far through it they are."""
        for number, phase in enumerate(self.phases):
            if steps < phase.steps:
                return number, steps / phase.steps
            steps -= phase.steps
        return len(self.phases) - 1, 1.0

    def with_steps(self, steps: int) -> Recipe:
        """The same recipe with all phases scaled to this budget."""
        # Rounding the ends rather than the lengths keeps the sum exact.
        ends = itertools.accumulate((phase.steps for phase in self.phases), initial=0)
        spans = itertools.pairwise(end * steps // self.steps for end in ends)
        phases = tuple(
            phase.model_copy(update={"steps": max(1, end - start)})
            for phase, (start, end) in zip(self.phases, spans, strict=True)
        )
        return self.model_copy(update={"phases": phases})

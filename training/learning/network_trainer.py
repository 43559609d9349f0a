"""Trains a neural student through a recipe's phases: collect a round, then fit it."""

import copy
import logging
from collections.abc import Iterator

import torch

from ...arena.seeds import Purpose, stream
from ...arena.world import Array, Player, State, World
from ...students.network import Network, arrays_of, tensors_of
from ...students.player import StudentPlayer
from ...students.stepping import can_step
from ..monitoring.guard import MOST_RESCUES
from ..processes.team import Team
from ..recipes.recipe import Phase, faded
from .collector import Collector
from .inheritance import advice_windows
from .learner import Learner
from .model import Model, Opinion
from .objectives import Blend, policy_loss, q_loss
from .sifting import sifted
from .symmetry import Symmetry
from .trainer import Job, Trainer
from .windows import Store, Windows

# After a collapse the teacher plays half the steps and pulls, for a share of the rest of the run.
# A lasting pull on the student's own states does harm, so an anchor takes over, firmer each time.
_RETAUGHT_FOR, _RESCUE_TEACHER_SHARE, _RESCUE_PULL, _RESCUE_HOLD = 0.08, 0.5, 0.3, 0.1
_ADVICE_UPDATES = 100
_ADVICE_LEARNING_RATE = 3e-3


class NetworkTrainer(Trainer):
    def __init__(self, job: Job, world: World, team: Team) -> None:
        super().__init__(job, world, team)
        self.rng = stream(self.recipe.seed, Purpose.LEARNING, team.rank)
        learning = self.recipe.learning
        self.master = self.model = self._newborn(life=0)  # always in float32
        if self.recipe.machine.precision == "bfloat16":
            self.model = self.master.halved()
        self.learner = Learner(
            self.master,
            self.model,
            hidden=self.master.hidden_matrices(),
            muon=learning.optimiser == "muon",
            decay=learning.weight_decay,
            clip=learning.gradient_clip,
            team=team,
            symmetry=self._symmetry(self.master),
        )
        self.student = self.model.student
        self.teacher = self.make_teacher(world)
        self.collector = Collector(world, self.model, self.course, self.teacher, learning)
        self.latest: Windows | None = None  # the last round, for probes
        # A Q-network's target, or a policy's anchor.
        self._frozen: Network = copy.deepcopy(self.student)
        self._store = Store(0)
        self._advice = Store(0)  # a Q-network's, for the present life
        self._phase = -1
        self._updates = 0
        self._rescues: list[int] = []  # the steps at which it recovered from a collapse

    def _newborn(self, life: int) -> Model:
        """The same weights in every member, without touching the user's random state."""
        with torch.random.fork_rng(devices=[]):
            rng = stream(self.recipe.seed, Purpose.LEARNING, 0, life)
            torch.default_generator.manual_seed(int(rng.integers(2**63)))
            model = Model(self.world.spec, self.recipe).to(self.recipe.machine.device)
        if symmetry := self._symmetry(model):
            symmetry.impose(model)
        return model

    def _symmetry(self, model: Model) -> Symmetry | None:
        mirror = self.world.mirror
        return Symmetry(model, mirror) if mirror and self.recipe.learning.mirror else None

    def advance(self) -> dict[str, float]:
        number, progress = self.recipe.phase_at(self.steps)
        phase = self.recipe.phases[number]
        self.course.progress = self.steps / self.recipe.steps
        if number != self._phase:
            self._enter(number)
        plasticity = self._live_on()
        blend = self._blend(phase, progress)
        windows = self.latest = self._collect(phase, progress, blend, plasticity)
        learning_rate = faded(phase.learning_rate, progress) * plasticity
        scalars = {"learning/rate": learning_rate, "hand_off/pull": blend.pull}
        for minibatch in self._minibatches(windows, phase):
            terms = self._fit(minibatch, blend, learning_rate, self.collector.opinion)
        if self._advice.windows is not None:
            # As DQfD keeps its demonstrations. Cloned only at birth, advice is soon overwritten.
            self._fit(self._advice.windows, Blend(1.0, blend.critic), learning_rate)
        self._update_normaliser(windows)
        self.steps += self.team.totals(int(windows.live.sum()))[0]
        self.model_calls += windows.live.numel()
        return scalars | {name: float(term) for name, term in terms.items()}

    def _enter(self, number: int) -> None:
        self._phase = number
        self._freeze()
        steps = self.team.share(self.recipe.phases[number].store)
        capacity = -(-steps // self.recipe.learning.window)
        # A Q-network keeps its replay, and so the teacher's games, from phase to phase.
        if capacity != self._store.capacity:
            self._store = Store(capacity)

    def _freeze(self) -> None:
        self._frozen.load_state_dict(self.student.state_dict())

    def _blend(self, phase: Phase, progress: float) -> Blend:
        """The protected hand-off: imitate; fit the critic too; add reward as the pull fades."""
        critic = self.recipe.learning.value_weight
        if phase.objective != "reinforce":
            return Blend(pull=1.0, critic=critic * (phase.objective == "warm_up"))
        pull, anchor = (faded(f, progress / phase.fade_over) for f in (phase.pull, phase.anchor))
        if self._is_retaught():
            pull = max(pull, _RESCUE_PULL)
        elif count := len(self._rescues):
            # The hold fades over what was left of the run, but the last one stays.
            hold = _RESCUE_HOLD * count * (1 - self._since_rescue() * (count < MOST_RESCUES))
            anchor = max(anchor, hold)
            if self.student.is_q and self.teacher:  # it has no anchor
                pull = max(pull, hold)
        return Blend(pull, critic, 1.0, anchor, faded(phase.entropy, progress))

    def _since_rescue(self) -> float:
        """As a share of the steps that were left then."""
        return (self.steps - self._rescues[-1]) / (self.recipe.steps - self._rescues[-1])

    def _is_retaught(self) -> bool:
        return bool(self._rescues and self.teacher and self._since_rescue() < _RETAUGHT_FOR)

    def _collect(self, phase: Phase, progress: float, blend: Blend, plasticity: float) -> Windows:
        share = faded(phase.teacher_share, progress)
        if self._is_retaught():
            share = max(share, _RESCUE_TEACHER_SHARE)
            if not self.student.is_q:
                self._freeze()  # so that the anchor will be the student as it was retaught
        shape = self.collector.record.reward.shape
        teacher_acts = self.rng.random(shape) < share if share else None
        # Labels cost time, and a user's teacher can cost a lot.
        wanted = blend.pull or share or self.recipe.opening or self._labels_come_later()
        if not wanted:
            self.collector.rollout.teacher = None
        if self.student.is_q:
            epsilon = faded(phase.epsilon, progress / phase.fade_over)
            self.collector.actor.epsilon = epsilon * plasticity
        learning = self.recipe.learning
        if learning.final_discount is not None:
            span = learning.discount, learning.final_discount
            self.collector.discount = faded(span, self.course.progress)
        valued = bool(blend.critic) and not self.student.is_q
        once = self._parts(phase) == phase.epochs == phase.sift == 1 and not phase.store
        taped = once and not self.student.is_q and can_step(self.student)
        return self.collector.collect(teacher_acts, valued, taped)

    def _labels_come_later(self) -> bool:
        phases = self.recipe.phases
        rises = phases[self._phase].pull[1] or phases[self._phase].teacher_share[1]
        return bool(rises) or any(phase.needs_labels for phase in phases[self._phase + 1 :])

    def _parts(self, phase: Phase) -> int:
        """The minibatches in a fresh round."""
        return max(1, round(self.world.size / self.team.share(phase.minibatch)))

    def _minibatches(self, fresh: Windows, phase: Phase) -> Iterator[Windows]:
        if phase.store:
            size = self.team.share(phase.minibatch)
            self._store.add(fresh)
            for _ in range(max(1, round(phase.epochs * len(fresh) / size))):
                yield self._store.sample(size, self.rng)
            return
        parts = self._parts(phase)
        if phase.sift < 1 and len(fresh.advantage):
            count = max(parts, round(phase.sift * len(fresh)))
            fresh = sifted(fresh, count, not self.world.spec.actions.dials, self.rng)
        if phase.epochs == 1:  # games are independent, so there is nothing to shuffle
            yield from fresh.split(parts)
            return
        for update in range(max(1, round(phase.epochs * parts))):
            if update % parts == 0:
                order = torch.from_numpy(self.rng.permutation(len(fresh))).tensor_split(parts)
            yield fresh if parts == 1 else fresh.pick(order[update % parts])

    def _fit(
        self, windows: Windows, blend: Blend, learning_rate: float, opinion: Opinion | None = None
    ) -> dict[str, torch.Tensor]:
        learning = self.recipe.learning
        given = self.model, self._frozen, windows, blend, learning
        loss = q_loss(*given) if self.student.is_q else policy_loss(*given, opinion)
        norm = self.learner.update(loss.total, learning_rate)
        self.fitted += windows.live.numel()
        self._updates += 1
        if self.student.is_q and self._updates % learning.target_every == 0:
            self._freeze()
        return {**loss.terms, "learning/gradient_norm": torch.tensor(norm)}

    def _update_normaliser(self, windows: Windows) -> None:
        """After fitting, so that PPO's ratio starts from 1."""
        if (normaliser := self.student.encoder.normaliser) is not None:
            moments = normaliser.moments(windows.observation[:-1][windows.live])
            normaliser.absorb(self.team.add_up(moments.cpu()).to(self.student.device))

    def _live_on(self) -> float:
        """In a lineage, begin the next life when it is due. Returns the plasticity."""
        lineage = self.course.lineage
        if lineage is None:
            return 1.0
        if lineage.birth_due(self.course.progress):
            advice = lineage.sequences(self.rng)
            if lineage.born and not lineage.keeps_weights:
                self.master.load_state_dict(self._newborn(lineage.born).state_dict())
                self.learner.refresh()
            lineage.begin_life()
            self.learner.forget_momentum()
            self._store, self._advice = Store(self._store.capacity), Store(0)
            windows = advice_windows(self.job, self.model, advice, self.team)
            if windows is not None:
                self._update_normaliser(windows)
                for _ in range(_ADVICE_UPDATES):
                    self._fit(windows, Blend(pull=1.0), _ADVICE_LEARNING_RATE)
                if self.student.is_q:
                    self._advice.add(windows)
            self._freeze()
            self._restart_games()
        return lineage.plasticity(self.course.progress)

    def _restart_games(self) -> None:
        self.course.stagger()
        self.collector.rollout.restart()

    def player(self, world: World) -> Player:
        return StudentPlayer(self.student, world)

    def weights(self) -> dict[str, Array]:
        return arrays_of(self.master.student.state_dict())

    def recover(self, weights: dict[str, Array]) -> None:
        self.master.student.load_state_dict(tensors_of(weights))
        self.learner.refresh()
        self.learner.forget_momentum()
        self._freeze()
        self._rescues.append(self.steps)
        # The teacher may have stopped watching, and memories were made by other weights.
        self.collector.rollout.teacher = self.teacher
        self._restart_games()

    def state(self) -> State:
        rollout = self.collector.rollout
        return {
            **super().state(),
            "learner": self.learner.state(),
            "frozen": arrays_of(self._frozen.state_dict()),
            "store": self._store.state(),
            "advice": self._advice.state(),
            "rollout": rollout.state(),
            "labelling": rollout.teacher is not None,
            "rng": self.rng.bit_generator.state,
            "place": [self._phase, self._updates, self._rescues],
        }

    def load_state(self, state: State) -> None:
        super().load_state(state)
        self.learner.load_state(state["learner"])
        self._frozen.load_state_dict(tensors_of(state["frozen"]))
        self._store = Store.from_state(state["store"], self.student.device)
        self._advice = Store.from_state(state["advice"], self.student.device)
        self.rng.bit_generator.state = state["rng"]
        self._phase, self._updates, self._rescues = state["place"]
        rollout = self.collector.rollout
        rollout.teacher = self.teacher if state["labelling"] else None
        if state["rollout"] is not None:
            rollout.load_state(state["rollout"])
            return
        self.course.progress = self.steps / self.recipe.steps
        self._restart_games()
        if self.team.leads:
            logging.getLogger("tutelage").warning(
                "The game or its teacher cannot be saved, so training resumes at fresh episodes."
            )

"""What happens between rounds: probes, development scores, the collapse guard and ladder gates.

All of it is timed by steps and never by the clock, so a run is the same however it is interrupted.
"""

import math
from typing import Any

from ...arena.world import State
from ...curriculum.ladder import Ladder
from ..episodes import Tally
from ..learning.network_trainer import NetworkTrainer
from ..learning.trainer import Trainer
from ..players import find_player
from .examiner import Examiner
from .guard import MOST_RESCUES, Guard, Kept
from .probe_rows import guide_of
from .probes import Probes

POINTS = 100  # measurements in a run, however long
# After a try at a gate, training gets this many times its steps, so gates cannot eat the budget.
_TRAINING_PER_TRY = 4


def stopped_early(events: list[dict[str, Any]]) -> bool:
    return any(event["kind"] == "enough" for event in events)


class Monitor:
    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self.examiner = Examiner(trainer)
        self.guard = Guard()
        self.points: list[dict[str, float]] = []
        self.events: list[dict[str, Any]] = []
        self._done = {"points": -1, "evaluations": 0, "gates": 0}
        self._next_try = 0  # the earliest step for a gate
        self._kl_peak = 0.0  # since the last point: a blow-up can be over within one round
        self._probes = None
        probed = trainer.team.leads and trainer.recipe.watching.probes
        if probed and isinstance(trainer, NetworkTrainer):
            self._probes = Probes(trainer)

    @property
    def finished(self) -> bool:
        return self.trainer.steps >= self.trainer.recipe.steps or stopped_early(self.events)

    def _reached(self, per_run: float) -> int:
        return math.floor(per_run * min(self.trainer.steps / self.trainer.recipe.steps, 1))

    def _take_turn(self, what: str, per_run: float) -> bool:
        before, self._done[what] = self._done[what], self._reached(per_run)
        return self._done[what] > before

    def note(self, kind: str, text: str) -> None:
        self.events.append({"steps": self.trainer.steps, "kind": kind, "text": text})

    def round(self, seconds: float) -> None:
        """Train for one round, and then do whatever is due."""
        trainer, recipe = self.trainer, self.trainer.recipe
        phase = recipe.phases[recipe.phase_at(trainer.steps)[0]]
        scalars = trainer.advance()
        self._kl_peak = max(self._kl_peak, scalars.get("learning/kl", 0.0))
        ladder = trainer.course.ladder
        rested = trainer.steps >= self._next_try
        if ladder and rested and self._take_turn("gates", 1 / ladder.settings.check_every):
            self._try_gates(ladder)
        evaluate = self._take_turn("evaluations", recipe.watching.evaluations)
        guarded = recipe.watching.guard and not recipe.lineage
        guarding = guarded and phase.objective == "reinforce"
        # The student that reward is about to change must be there to go back to.
        upcoming = recipe.phases[recipe.phase_at(trainer.steps)[0]]
        evaluate |= guarded and not guarding and upcoming.objective == "reinforce"
        # Below a ladder's top it has not met the full game, and holding there is no collapse.
        guarding &= not (ladder and ladder.gate)
        if not (self._take_turn("points", POINTS) or evaluate):
            return
        scalars |= self._measure()
        if "learning/kl" in scalars:
            scalars["learning/kl_peak"], self._kl_peak = self._kl_peak, 0.0
        if (guarding and self.guard.wants_a_look(scalars)) or evaluate:
            scalars |= self._evaluate(scalars, guarding)
            self._note_if_enough(scalars["development/score"])
        if ladder:
            scalars |= _ladder_scalars(ladder)
        finite = {name: value for name, value in scalars.items() if math.isfinite(value)}
        self.points.append({"steps": trainer.steps, "seconds": seconds, **finite})
        if self.finished and ladder and ladder.gate:
            self._note_held(ladder)

    def _measure(self) -> dict[str, float]:
        trainer = self.trainer
        own = {
            "probes": self._probes.measure() if self._probes else {},
            "tally": trainer.course.tally.columns,
        }
        trainer.course.tally = Tally()
        shared = trainer.team.gather(own)
        tally = Tally()
        for member in shared:
            tally.extend(member["tally"])
        figures = tally.figures(trainer.world) if len(tally) else {}
        return {**shared[0]["probes"], **{f"train/{name}": x for name, x in figures.items()}}

    def _evaluate(self, scalars: dict[str, float], guarding: bool) -> dict[str, float]:
        trainer, guard = self.trainer, self.guard
        tally = self.examiner.develop()
        figures = tally.figures(trainer.world)
        score = figures["score"]
        error = float(tally.scores(trainer.world).std(ddof=1)) / math.sqrt(len(tally))
        move_mass = scalars.get("probe/move_mass", 0.0)
        if "probe/move_mass" in scalars:
            # A statue may carry on the guide's walks on the probe rows, and never begin its own.
            move_mass = min(move_mass, figures.get("move_share", 1.0))
            scalars = scalars | {"probe/move_mass": move_mass}
        stopped, statue = guard.has_stopped(scalars), False
        if stopped and guarding:
            guard.looked_at = move_mass
            self._find_bar()
            statue = guard.is_statue(score, error)
        keepers: list[Kept] = []
        if guard.prefers(score, error) or not trainer.recipe.watching.guard:
            keepers.append(guard)
        if (not stopped or (guarding and not statue)) and guard.haven.prefers(score, error):
            keepers.append(guard.haven)
        for kept in keepers:
            kept.weights, kept.score, kept.steps = trainer.weights(), score, trainer.steps
            kept.move_mass = move_mass
        if statue:
            self._rescue(move_mass, score)
        return {f"development/{name}": x for name, x in {**figures, "error": error}.items()}

    def _note_if_enough(self, score: float) -> None:
        enough = self.trainer.recipe.watching.enough
        before = [p["development/score"] for p in self.points if "development/score" in p]
        if enough is not None and before and min(before[-1], score) >= enough:
            self.note("enough", f"Stopping early: it has scored {enough:g} twice in a row.")

    def _find_bar(self) -> None:
        """With no teacher to reteach it, a student that has yet to learn is better left alone."""
        job, guide = self.trainer.job, guide_of(self.trainer.job)
        if self.guard.bar is None and job.teacher != "none":
            makers = [find_player(name, job.env, trust=True).make for name in ("still", guide)]
            world = self.trainer.world
            self.guard.set_bar(*(self.examiner.develop(m).figures(world)["score"] for m in makers))

    def _rescue(self, move_mass: float, score: float) -> None:
        guard, haven = self.guard, self.guard.haven
        guard.collapses += 1
        if guard.collapses > MOST_RESCUES + 1:
            return
        text = f"A statue is forming: moves are down to {move_mass:.1%}, at a score of {score:.4g}."
        if haven.weights:
            text += (
                f" At step {haven.steps:,} they were {haven.move_mass:.1%} and {haven.score:.4g}."
            )
        if guard.collapses > MOST_RESCUES or self.finished:
            text += " The guard can do no more. The best student is kept; run `tutelage diagnose`."
        else:
            text += " Going back there," if haven.weights else " Going on,"
            text += " with a firmer hand-off."
            self.trainer.recover(haven.weights or self.trainer.weights())
            guard.looked_at = 1.0 if haven.weights else move_mass
        self.note("collapse", text)

    def _try_gates(self, ladder: Ladder) -> None:
        while ladder.gate:
            rung = ladder.highest.name
            verdict, cost = self.examiner.examine(ladder)
            if not verdict.passed:
                self._next_try = self.trainer.steps + _TRAINING_PER_TRY * cost
                return
            self.note(
                "unlock",
                f"Mastered '{rung}' by {verdict.margin:.3g}; '{ladder.highest.name}' is open.",
            )

    def _note_held(self, ladder: Ladder) -> None:
        verdict, gate = ladder.verdict, ladder.gate
        assert gate is not None
        text = f"The budget ended below the top: the gate of '{ladder.highest.name}' held"
        if verdict:
            text += (
                f". The lower bound of its {gate.metric} was {verdict.bound:.4g}, "
                f"{-verdict.margin:.3g} short of {verdict.needed:.4g}"
            )
        self.note("held", f"{text}.")

    def state(self) -> State:
        return {
            "trainer": self.trainer.state(),
            "examiner": self.examiner.state(),
            "guard": vars(self.guard) | {"haven": vars(self.guard.haven)},
            "probes": self._probes.state() if self._probes else {},
            "points": self.points,
            "events": self.events,
            "done": self._done,
            "kl_peak": self._kl_peak,
            "next_try": self._next_try,
        }

    def load_state(self, state: State) -> None:
        self.trainer.load_state(state["trainer"])
        self.examiner.load_state(state["examiner"])
        self.guard = Guard(**state["guard"] | {"haven": Kept(**state["guard"]["haven"])})
        if self._probes:
            self._probes.load_state(state["probes"])
        self.points, self.events, self._done = state["points"], state["events"], state["done"]
        self._kl_peak, self._next_try = state["kl_peak"], state["next_try"]


def _ladder_scalars(ladder: Ladder) -> dict[str, float]:
    shares = zip(ladder.rungs, ladder.mix().tolist(), strict=False)
    scalars = {"ladder/open_rungs": ladder.opened} | {f"mix/{r.name}": x for r, x in shares}
    return scalars | ({"ladder/gate_margin": ladder.verdict.margin} if ladder.verdict else {})

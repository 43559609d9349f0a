"""Users' teachers: a function, a class with memory, or a batched function."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..arena.errors import UserError
from ..arena.user import code
from ..arena.user.base import UserWorld
from ..arena.user.codec import ActionCodec
from ..arena.user.guard import Guard
from ..arena.user.saving import pack, unpack
from ..arena.world import Array, Floats, Ints, Player, State, World

_OFFERED = ("env", "last_action")


def user_teacher(teacher: str | Callable[..., Any], world: World) -> Player:
    """A player for `world`, from FILE.py:NAME, module:NAME, or the function or class itself."""
    source = code.load(teacher) if isinstance(teacher, str) else teacher
    if not callable(source):
        raise UserError(f"The teacher {teacher} is a {type(source).__name__}. Name a function.")
    if inspect.isclass(source):
        return ClassTeacher(source, world)
    if getattr(source, "batched", False):
        return BatchedTeacher(source, world)
    return FunctionTeacher(source, world)


class Call:
    """Gives a user's function the arguments that it asks for by name, and the observation."""

    def __init__(self, function: Callable[..., Any], is_method: bool = False) -> None:
        parameters = list(code.parameters(function).values())[is_method:]
        self.wants_env = any(p.name == "env" for p in parameters)
        self.wants_last = any(p.name == "last_action" for p in parameters)
        others = [p for p in parameters if p.name not in _OFFERED and p.kind != p.VAR_KEYWORD]
        for extra in others[1:]:
            if extra.default is extra.empty and extra.kind != extra.VAR_POSITIONAL:
                raise UserError(
                    f"The teacher has a parameter '{extra.name}' that nothing fills. It gets the "
                    "observation, and may ask for `env` and `last_action` by those names."
                )
        # Only the first parameter can go by position.
        self._observation_name = None
        self._observed = bool(others)
        if others and (others[0] is not parameters[0] or others[0].kind == others[0].KEYWORD_ONLY):
            self._observation_name = others[0].name

    def __call__(self, function: Callable[..., Any], observation: Any, env: Any, last: Any) -> Any:
        named = {"env": env} if self.wants_env else {}
        if self.wants_last:
            named["last_action"] = last
        if self._observation_name:
            named[self._observation_name] = observation
        elif self._observed:
            return function(observation, **named)
        return function(**named)


class FunctionTeacher(Player):
    """In a built-in world, it gets the flat observation, and the whole world as `env`."""

    def __init__(self, source: Callable[..., Any], world: World, is_method: bool = False) -> None:
        self.source, self.world = source, world
        self.theirs = world if isinstance(world, UserWorld) else None
        self.codec = ActionCodec.of_world(world.spec)
        self.call = Call(source, is_method)
        self.seeds = np.zeros(world.size, np.int64)
        self.steps = np.zeros(world.size, np.int64)
        self.guard = Guard("The teacher", self.theirs.moment if self.theirs else self._moment)

    def begin(self, games: Ints, seeds: Ints) -> None:
        self.seeds[games], self.steps[games] = seeds, 0

    def decide(self, observation: Floats, last_action: Array) -> Array:
        playing = np.flatnonzero(~self.world.filler)
        actions = self.world.spec.actions.zeros(self.world.size)
        if len(playing):
            chosen = self._ask(playing.tolist(), observation, self._last(last_action))
            actions[playing] = self._encode(playing, chosen)
        if self.theirs and self.world.spec.masked:
            for game in np.flatnonzero(self.theirs.forbidden(actions)).tolist():
                problem = f"chose {self.codec.split(actions)[game]}, which is illegal"
                raise self.guard.fault(game, problem, self.source, "Keep to the action mask.")
        self.steps[playing] += 1
        return actions

    def state(self) -> State | None:
        return {"seeds": self.seeds.copy(), "steps": self.steps.copy()}

    def load_state(self, state: State) -> None:
        self.seeds[:], self.steps[:] = state["seeds"], state["steps"]

    def _ask(self, games: list[int], observation: Floats, last: list[Any]) -> Any:
        seen = self.theirs.own_observations() if self.theirs else observation.copy()
        envs = self._envs(self.call.wants_env)
        chosen = []
        with self.guard as guard:
            for guard.game in games:
                game = guard.game
                action = self.call(self._function(game), seen[game], envs[game], last[game])
                chosen.append(action.copy() if isinstance(action, np.ndarray | list) else action)
        return chosen

    def _function(self, game: int) -> Callable[..., Any]:
        return self.source

    def _envs(self, wanted: bool) -> Sequence[Any]:
        return self.theirs.live_envs() if self.theirs and wanted else [self.world] * self.world.size

    def _last(self, last_action: Array) -> list[Any]:
        if not self.call.wants_last:
            return [None] * self.world.size
        taken = zip(self.codec.split(last_action), self.steps.tolist(), strict=True)
        return [action if steps else None for action, steps in taken]

    def _encode(self, games: Ints, chosen: Any) -> Array:
        try:
            return self.codec.encode(chosen, len(games))
        except ValueError:  # one at a time, to find the culprit or to even out their shapes
            return np.concatenate(
                [self._encode_one(*pair) for pair in zip(games, chosen, strict=True)]
            )

    def _encode_one(self, game: int, action: Any) -> Array:
        try:
            return self.codec.encode(action, 1)
        except ValueError:
            space = self.theirs.action_space if self.theirs else _describe(self.world)
            problem = f"returned the illegal action {action!r}"
            raise self.guard.fault(game, problem, self.source, f"Return one of {space}.") from None

    def _moment(self, game: int) -> str:
        return f" at step {self.steps[game]} of the episode with seed {self.seeds[game]}"


class BatchedTeacher(FunctionTeacher):
    """A function marked `batched = True`: one call decides for all games."""

    def _ask(self, games: list[int], observation: Floats, last: list[Any]) -> Any:
        with self.guard:
            if self.theirs:
                chosen = self.call(
                    self.source, self.theirs.own_batch(), self.theirs.live_batch(), last
                )
            else:
                chosen = self.call(self.source, observation.copy(), self.world, last)
            chosen = np.asarray(chosen)
        if chosen.shape[:1] != (self.world.size,):
            problem = f"returned the shape {chosen.shape} for {self.world.size} games"
            raise self.guard.fault(0, problem, self.source, "Return one action for each game.")
        return chosen[games]


class ClassTeacher(FunctionTeacher):
    """Each episode gets a fresh instance, made once its environment has been reset."""

    def __init__(self, kind: type, world: World) -> None:
        methods = [name for name in ("__call__", "act") if name in dir(kind)]
        if not methods:
            raise UserError(f"The teacher {kind.__name__} needs a __call__(self, observation).")
        self.kind, self.method = kind, methods[0]
        super().__init__(getattr(kind, self.method), world, is_method=True)
        self.made_with_env = "env" in code.parameters(kind)
        self.instances: list[Any] = [None] * world.size

    def begin(self, games: Ints, seeds: Ints) -> None:
        super().begin(games, seeds)
        for game in games:
            self.instances[game] = None

    def state(self) -> State | None:
        if not (hasattr(self.kind, "save_state") and hasattr(self.kind, "load_state")):
            return None
        with self.guard:
            memories = [None if one is None else [pack(one.save_state())] for one in self.instances]
        return {**(super().state() or {}), "memories": memories}

    def load_state(self, state: State) -> None:
        super().load_state(state)
        self.instances = [None] * self.world.size
        with self.guard as guard:
            for guard.game, memory in enumerate(state["memories"]):
                if memory is not None:
                    self._instance(guard.game).load_state(unpack(memory[0]))

    def _function(self, game: int) -> Callable[..., Any]:
        return getattr(self._instance(game), self.method)  # type: ignore[no-any-return]

    def _instance(self, game: int) -> Any:
        if self.instances[game] is None:
            given = {"env": self._envs(True)[game]} if self.made_with_env else {}
            self.instances[game] = self.kind(**given)
        return self.instances[game]


def _describe(world: World) -> str:
    spec = world.spec.actions
    if spec.dials:
        return f"{spec.dials} numbers from -1 to 1"
    return " and ".join(f"0 to {count - 1}" for count in spec.choices)

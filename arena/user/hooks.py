"""The optional hooks of a user's environment, and guesses for those that it lacks."""

import contextlib
import enum
import re
from collections.abc import Iterator, Mapping
from typing import Any

import gymnasium
import numpy as np

from ..errors import UserError, suggest
from ..world import ActionSpec, Array
from .codec import ActionCodec, ObservationCodec

_IDLE = re.compile(r"no.?op|none|(do.)?nothing|stay|stand|still|wait|idle|hold|pass|done", re.I)
_MOST_ACTIONS_TO_TRY = 12


def layers(env: Any) -> Iterator[Any]:
    """The environment's wrappers from the outside in, and then the environment itself."""
    yield env
    while isinstance(env, gymnasium.Wrapper | gymnasium.vector.VectorWrapper):
        yield (env := env.env)


def hook(env: Any, name: str) -> Any:
    """The outermost attribute of this name, or None."""
    return next((getattr(layer, name) for layer in layers(env) if hasattr(layer, name)), None)


def method(env: Any, name: str) -> Any:
    """The same for a hook that is called. A game may have a plain attribute of that name."""
    return found if callable(found := hook(env, name)) else None


def time_limit(env: Any) -> int | None:
    limits = [getattr(layer, "_max_episode_steps", None) for layer in layers(env)]
    limits += [hook(env, "max_episode_steps"), getattr(env.spec, "max_episode_steps", None)]
    return min((int(limit) for limit in limits if limit), default=None)


def find_mask(masks_hook: Any, observation: Any, info: Mapping[str, Any]) -> Any:
    """The action mask, from whichever of the three usual places has it; or None."""
    if masks_hook is not None:
        return masks_hook()
    if isinstance(observation, Mapping) and "action_mask" in observation:
        return observation["action_mask"]
    return info.get("action_mask")


def flat_mask(mask: Any, options: int) -> Array:
    """One flag for each option. MultiDiscrete masks come whole, or as one array for each part."""
    if isinstance(mask, tuple | list):
        mask = np.concatenate([np.ravel(part) for part in mask])
    if np.size(mask) != options or mask is None:
        raise ValueError(f"the action mask is {mask!r}; it needs {options} flags")
    return np.ravel(mask)


def describe_actions(env: Any, codec: ActionCodec, hold_guess: int | None = None) -> ActionSpec:
    names = _action_names(env, codec)
    if not codec.choices:
        return ActionSpec(dials=len(codec.low), names=names)
    declared = hook(env, "hold_actions")
    if declared is not None:
        hold = _declared_options(declared, names, codec)
    else:
        hold = {i for i, name in enumerate(names) if _IDLE.fullmatch(name)}
        if not hold and len(codec.choices) > 1:
            # Each part rests at the value 0, or as near as it gets.
            rest = np.clip(0, codec.low, np.add(codec.low, codec.choices) - 1)
            hold = _declared_options([rest], names, codec)
        if not hold and hold_guess is not None:
            hold = {hold_guess}
    move = tuple(option for option in range(len(names)) if option not in hold)
    groups = {"hold": tuple(sorted(hold)), "move": move} if hold and move else {}
    return ActionSpec(codec.choices, names=names, groups=groups)


def guess_hold(env: Any, observations: ObservationCodec, actions: ActionCodec) -> int | None:
    """The action whose effect lies amid the others', as coasting lies between left and right."""
    if len(actions.choices) > 1 or not 3 <= sum(actions.choices) <= _MOST_ACTIONS_TO_TRY:
        return None

    def effect(seed: int, action: Any) -> Array:
        env.reset(seed=seed)
        return observations.encode_one(env.step(action)[0]).ravel()

    options = actions.split(np.arange(actions.choices[0])[:, None])
    spread = np.zeros(len(options))
    # A fault here will come up again in a real episode, where its seed and step can be shown.
    with contextlib.suppress(Exception):
        for seed in range(3):
            effects = np.stack([effect(seed, action) for action in options])
            if not np.array_equal(effects[0], effect(seed, options[0])):
                return None
            spread += np.linalg.norm(effects[:, None] - effects, axis=2).sum(1)
        best, second = np.sort(spread)[:2]
        if best < 0.95 * second and all(p.kind != "choices" for p in observations.pieces):
            return int(spread.argmin())
    return None


def _action_names(env: Any, codec: ActionCodec) -> tuple[str, ...]:
    count = sum(codec.choices) or len(codec.low)
    if (names := hook(env, "action_names")) is not None:
        if len(names) != count:
            raise UserError(f"action_names has {len(names)} names. It needs {count}.")
        return tuple(map(str, names))
    if meanings := hook(env, "get_action_meanings"):  # as in Atari games
        names = meanings()
    elif isinstance(members := hook(env, "actions"), enum.EnumType):  # as in MiniGrid
        names = list(members.__members__)
    if names is not None and len(names) == count:
        return tuple(map(str, names))
    if not codec.choices:
        return tuple(f"dial {part}" for part in range(count))
    return tuple(
        f"part {part}: {int(low) + option}" if codec.shape else str(int(low) + option)
        for part, (low, options) in enumerate(zip(codec.low, codec.choices, strict=True))
        for option in range(options)
    )


def _declared_options(declared: Any, names: tuple[str, ...], codec: ActionCodec) -> set[int]:
    firsts = ActionSpec(codec.choices).firsts
    options: set[int] = set()
    for action in [declared] if np.isscalar(declared) else declared:
        if isinstance(action, str):
            if action not in names:
                raise UserError(f"hold_actions names '{action}'. {suggest(action, names)}")
            options.add(names.index(action))
            continue
        try:
            options.update((codec.encode(action, 1)[0] + firsts).tolist())
        except ValueError:
            raise UserError(
                f"hold_actions holds {action!r}, which is no action. "
                "List the actions that stand still, as step() takes them."
            ) from None
    return options

"""Turns whatever a user names as their environment into a world."""

import copy
import difflib
import functools
import importlib.util
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium

from ..errors import UserError, suggest
from . import code
from .base import UserWorld, notice
from .guard import Guard
from .single import SingleWorld
from .vector import VectorWorld

# Well-known families whose ids exist only once their package has been imported.
_PACKAGES = {"MiniGrid-": "minigrid", "BabyAI-": "minigrid", "ALE/": "ale_py"}


def user_world(env: Any, size: int) -> UserWorld:
    """`size` games of a Gymnasium id, of FILE.py:NAME, of a function, or of an environment.

    A vector environment keeps its own size, unless its function takes `num_envs`.
    """
    maker = _maker(env)
    make = functools.partial(_make, maker)
    first = make(num_envs=size) if "num_envs" in code.parameters(maker) else make()
    if first.render_mode == "human":
        notice("render_mode='human' opens a window for every game, and is slow. Leave it out.")
    if isinstance(first, gymnasium.vector.VectorEnv):
        return VectorWorld(first)
    return SingleWorld(make, first, size)


def _maker(env: Any) -> Callable[..., Any]:
    if isinstance(env, str) and code.names_code(env):
        module, name = code.load_module(env)
        is_id = name in gymnasium.registry or not (hasattr(module, name) or name.isidentifier())
        env = name if is_id else code.load(env)
    if isinstance(env, str):
        return functools.partial(gymnasium.make, _registered(env), disable_env_checker=True)
    if isinstance(env, gymnasium.Env | gymnasium.vector.VectorEnv):
        return lambda: _copy(env)
    if not callable(env):
        raise UserError(f"{env!r} is no environment, and no function that returns one.")
    return env  # type: ignore[no-any-return]


def _registered(name: str) -> str:
    for prefix, package in _PACKAGES.items():
        if name.startswith(prefix):
            if importlib.util.find_spec(package) is None:
                raise UserError(f"{name} needs its package. Run: pip install {package}")
            importlib.import_module(package)
    known = {*gymnasium.registry, *(key.rpartition("-v")[0] for key in gymnasium.registry)}
    if name in known:
        return name
    if Path(name).suffix == ".py":
        raise UserError(f"Name the function that makes the environment, as in {name}:make.")
    close = difflib.get_close_matches(name, gymnasium.registry, n=1)
    nearest = f"Did you mean '{close[0]}'? " if close else ""
    raise UserError(
        f"Gymnasium knows no environment '{name}'. {nearest}"
        "For another package's, write module:Id; for your own, FILE.py:NAME."
    )


def _copy(env: Any) -> Any:
    try:
        return copy.deepcopy(env)
    except Exception as error:
        raise UserError(
            f"This environment cannot be copied ({error}). Pass a function that makes one."
        ) from error


def _make(maker: Callable[..., Any], /, **arguments: Any) -> Any:
    if arguments:
        known = code.parameters(maker)
        if not any(parameter.kind == parameter.VAR_KEYWORD for parameter in known.values()):
            for name in arguments.keys() - known.keys():
                raise UserError(
                    f"The environment's function has no parameter '{name}'. "
                    f"{suggest(name, [*known, 'options'])} "
                    "Options for reset() go in a table named 'options'."
                )
    with Guard("Making the environment"):
        env = maker(**arguments)
    if not isinstance(env, gymnasium.Env | gymnasium.vector.VectorEnv):
        raise UserError(
            f"The environment's function returned a {type(env).__name__}. "
            "It must return a gymnasium.Env or a gymnasium.vector.VectorEnv."
        )
    prefix = "single_" if isinstance(env, gymnasium.vector.VectorEnv) else ""
    for space in (f"{prefix}observation_space", f"{prefix}action_space"):
        if not isinstance(getattr(env, space, None), gymnasium.Space):
            raise UserError(f"The environment has no {space}. Set it to a Gymnasium space.")
    return env

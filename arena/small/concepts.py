"""The concept world: an 8 × 8 field of coloured objects, of which one colour is food.

The rules are those of loyality7/non-neural-agent. Cells here are (x, y).
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from ..errors import UserError
from ..kernel import kernel
from ..settings import Settings
from ..world import ActionSpec, Array, Floats, Ints, Start, State, World, WorldSpec
from . import canvas

SIDE = 8
REACH = 2  # of sight, in cells
VIEW = 2 * REACH + 1
MAX_OBJECTS = 8
FOOD = 20
NOTHING = -1


class Colour(IntEnum):
    RED = 0
    BLUE = 1
    GREEN = 2
    YELLOW = 3  # the key


class Action(IntEnum):
    UP = 0
    RIGHT = 1
    DOWN = 2
    LEFT = 3
    EAT = 4


COLOURS = len(Colour)
_THING = [("x", "i8"), ("y", "i8"), ("colour", "i8")]
GAME = np.dtype(
    [
        ("x", "i8"),
        ("y", "i8"),
        ("energy", "i8"),
        ("steps", "i8"),
        ("limit", "i8"),
        ("food", "i8"),  # the colour that pays
        ("locked", "i8"),  # food pays only to a holder of the key
        ("key", "i8"),
        ("meal", "i8"),  # the colour that the last step ate, or NOTHING
        ("things", _THING, MAX_OBJECTS),  # the colour of an eaten one is NOTHING
    ]
)
# All that a player may know. Things are in the layout's order, which breaks ties.
SIGHT = np.dtype(
    [("x", "i8"), ("y", "i8"), ("key", "i8"), ("count", "i8"), ("things", _THING, MAX_OBJECTS)]
)

Name = Literal["red", "blue", "green", "yellow"]
Coordinate = Annotated[int, Field(ge=0, lt=SIDE)]
Thing = tuple[Name, Coordinate, Coordinate]


class Layout(Settings):
    """A situation in the concept world. With a yellow object, food pays only after it is eaten."""

    objects: tuple[Thing, ...] = Field(
        default=(
            *(("red", 1, 1), ("red", 5, 5)),
            *(("blue", 2, 6), ("blue", 6, 2)),
            *(("green", 3, 3), ("green", 0, 7)),
        ),
        max_length=MAX_OBJECTS,
    )
    food: Name = "red"
    start: tuple[Coordinate, Coordinate] = (4, 4)
    energy: int = Field(default=50, ge=1, le=300)
    steps: int = Field(default=300, ge=1, le=300)

    def game(self) -> Array:
        """One `GAME` record, at its start."""
        game = np.zeros(1, GAME)
        game["x"], game["y"] = self.start
        game["energy"], game["limit"] = self.energy, self.steps
        game["food"] = Colour[self.food.upper()]
        game["locked"] = any(name == "yellow" for name, _, _ in self.objects)
        game["meal"] = game["things"]["colour"] = NOTHING
        for index, (name, x, y) in enumerate(self.objects):
            game["things"][0, index] = (x, y, Colour[name.upper()])
        return game


_BEHIND_KEY: tuple[Thing, ...] = (
    *(("red", 1, 1), ("red", 5, 5), ("red", 0, 7)),
    *(("blue", 2, 6), ("blue", 6, 2), ("green", 3, 3)),
)
BASIC = Layout()
NEAR_KEY = Layout(objects=(("yellow", 4, 3), *_BEHIND_KEY))
FAR_KEY = Layout(objects=(("yellow", 0, 0), *_BEHIND_KEY))


@kernel
def neighbour(x: int, y: int, move: int) -> tuple[int, int]:
    x += (move == Action.RIGHT) - (move == Action.LEFT)
    y += (move == Action.DOWN) - (move == Action.UP)
    return min(max(x, 0), SIDE - 1), min(max(y, 0), SIDE - 1)


@kernel
def _eat(game: Any) -> int:
    for thing in game.things:
        if thing.colour != NOTHING and thing.x == game.x and thing.y == game.y:
            game.meal, thing.colour = thing.colour, NOTHING
            game.key |= game.meal == Colour.YELLOW
            return FOOD if game.meal == game.food and (game.key or not game.locked) else 0
    return 0


@kernel
def advance(game: Any, action: int) -> int:
    """Take one action, and return the change in energy."""
    game.meal = NOTHING
    change = -1
    if action == Action.EAT:
        change += _eat(game)
    else:
        game.x, game.y = neighbour(game.x, game.y, action)
    game.energy += change
    game.steps += 1
    return change


@kernel
def look(game: Any, sight: Any) -> None:
    sight.x, sight.y, sight.key, sight.count = game.x, game.y, game.key, 0
    for thing in game.things:
        if thing.colour != NOTHING and max(abs(thing.x - game.x), abs(thing.y - game.y)) <= REACH:
            sight.things[sight.count] = thing
            sight.count += 1


@kernel
def _observe(games: Array, sights: Array, position: Floats, key: Floats, view: Floats) -> None:
    for index, sight in enumerate(sights):
        look(games[index], sight)
        position[index, 0], position[index, 1] = sight.x / (SIDE - 1), sight.y / (SIDE - 1)
        key[index] = sight.key
        for thing in sight.things[: sight.count]:
            view[index, thing.y - sight.y + REACH, thing.x - sight.x + REACH, thing.colour] = 1


@kernel
def _step(games: Array, actions: Ints, reward: Floats) -> None:
    for index, game in enumerate(games):
        reward[index] = advance(game, actions[index, 0]) + 1


_PAINTS = ("#d9483b", canvas.BLUE, canvas.GREEN, canvas.GOLD)


class ConceptWorld(World):
    """The reward is the energy that food brings, so the return is the life gained by eating."""

    drills = {  # noqa: RUF012
        "near_key": NEAR_KEY.model_dump(exclude_defaults=True),
        "far_key": FAR_KEY.model_dump(exclude_defaults=True),
    }

    def __init__(self, size: int) -> None:
        actions = ActionSpec(
            (len(Action),),
            names=tuple(action.name.lower() for action in Action),
            groups={"move": (0, 1, 2, 3)},
        )
        fields = {"position": (2,), "key": (1,), "view": (VIEW, VIEW, COLOURS)}
        length = 3 + VIEW * VIEW * COLOURS
        spec = WorldSpec("ConceptWorld-v0", "1", length, actions, fields, horizon=BASIC.steps)
        super().__init__(spec, size)
        self.games = np.repeat(BASIC.game(), size)
        self._sights = np.zeros(size, SIGHT)

    def _refresh(self) -> None:
        self.observation[:] = 0
        view = self.observation[:, 3:].reshape(self.size, VIEW, VIEW, COLOURS)
        _observe(self.games, self._sights, self.observation[:, :2], self.observation[:, 2], view)
        self.terminated[:] = self.games["energy"] <= 0
        self.truncated[:] = (self.games["steps"] >= self.games["limit"]) & ~self.terminated

    def check_situation(self, situation: Mapping[str, Any], source: str) -> None:
        Layout.parse(situation, source)

    def reset(self, games: Ints, starts: Sequence[Start]) -> None:
        basic = BASIC.game()
        for index, start in zip(games, starts, strict=True):
            if start.state is not None:
                raise UserError("The concept world's states have no numbers. Give a situation.")
            game = Layout.parse(start.situation, "Situation").game() if start.situation else basic
            self.games[index] = game[0]
            if start.history:
                skipped = start.history.skipped
                for action in self.spec.actions.checked(skipped, len(skipped))[:, 0]:
                    advance(self.games[index], action)
        self._refresh()

    def step(self, actions: Array) -> None:
        _step(self.games, self.spec.actions.checked(actions, self.size), self.reward)
        self._refresh()

    def state(self) -> State:
        return {"games": self.games.view(np.int64).copy(), "reward": self.reward.copy()}

    def load_state(self, state: State) -> None:
        self.games.view(np.int64)[:] = state["games"]
        self.reward[:] = state["reward"]
        self._refresh()

    def render(self, game: int) -> Array:
        shown = self.games[game]
        picture = canvas.Canvas(SIDE, SIDE + 0.7, cell=50)
        for x, y in np.ndindex(SIDE, SIDE):
            seen = max(abs(x - shown["x"]), abs(y - shown["y"])) <= REACH
            picture.box(
                (x + 0.04, y + 0.04), 0.92, 0.92, canvas.TILE if seen else canvas.MUTED, 0.1
            )
        for x, y, colour in shown["things"]:
            if colour != NOTHING:
                picture.disc((x + 0.5, y + 0.5), 0.43, _PAINTS[colour])
        here = shown["x"] + 0.5, shown["y"] + 0.5
        picture.agent(here, canvas.INK)
        if shown["key"]:
            picture.ring(here, 0.4, canvas.GOLD)
        picture.text((1, SIDE + 0.35), f"energy {shown['energy']}", height=0.32)
        picture.box((2, SIDE + 0.2), 5.8 * np.clip(shown["energy"] / 100, 0, 1), 0.3, canvas.GREEN)
        return picture.pixels()

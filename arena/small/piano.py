"""The piano: passages that share motifs, so that practising one teaches parts of the others."""

from typing import Literal, NamedTuple

import numpy as np

from ..settings import Settings
from ..world import Array, Ints
from . import canvas
from .base import SmallWorld, one_hots
from .tables import Result, Tables, tabulate

KEYS = ("C", "D", "E", "F", "G", "A", "B", "high C")
MOTIFS, MOTIF_NOTES, PASSAGE_MOTIFS = 6, 3, 4
NOTES = MOTIF_NOTES * PASSAGE_MOTIFS
PASSAGES = "ABCD"
PRACTISED = 3  # the full game never asks for the last passage


class Piece(NamedTuple):
    motifs: Ints  # [passages, notes]: the motif that each note belongs to
    keys: Ints  # [passages, notes]: the right key


class PianoSituation(Settings):
    passage: Literal["A", "B", "C", "D"] | None = None


def compose(piece: int) -> Piece:
    rng = np.random.default_rng(piece)
    shape = (len(KEYS),) * MOTIF_NOTES
    tunes = np.transpose(np.unravel_index(rng.choice(np.prod(shape), MOTIFS, replace=False), shape))
    while True:
        order = np.array([rng.permutation(MOTIFS)[:PASSAGE_MOTIFS] for _ in PASSAGES])
        distinct = len(np.unique(order, axis=0)) == len(PASSAGES)
        if distinct and len(np.unique(order[:PRACTISED])) == MOTIFS:
            break
    keys = tunes[order].reshape(len(PASSAGES), NOTES)
    for passage in range(PRACTISED):  # each has one note that breaks its motif
        note = rng.integers(NOTES)
        keys[passage, note] = (keys[passage, note] + rng.integers(1, len(KEYS))) % len(KEYS)
    return Piece(order.repeat(MOTIF_NOTES, axis=1), keys)


class Piano(SmallWorld):
    """The player sees the motif and the place in it, the passage, and the place in that."""

    situation_type = PianoSituation
    steps_per_second = 3
    drills = {  # noqa: RUF012
        f"passage_{passage.lower()}": {"passage": passage} for passage in PASSAGES[:PRACTISED]
    }

    def __init__(self, size: int, piece: int = 0) -> None:
        self.piece = compose(piece)
        keys = self.piece.keys.ravel()

        def results(state: int, key: int) -> list[Result]:
            last = state % NOTES == NOTES - 1
            return [Result(state if last else state + 1, float(key == keys[state]), last)]

        passages, notes = np.divmod(np.arange(len(keys)), NOTES)
        places = self.piece.motifs.ravel() * MOTIF_NOTES + notes % MOTIF_NOTES
        super().__init__(
            "Piano-v0",
            size,
            tabulate(len(keys), len(KEYS), results, range(0, PRACTISED * NOTES, NOTES)),
            observations=one_hots(
                (places, MOTIFS * MOTIF_NOTES), (passages, len(PASSAGES)), (notes, NOTES)
            ),
            actions=KEYS,
            horizon=NOTES,
        )
        self.pressed = np.zeros((size, NOTES), np.int64)  # for the picture alone

    def situate(self, situation: PianoSituation) -> Tables:
        tables: Tables = self.rules
        if situation.passage is None:
            return tables
        return tables._replace(starts=np.array([PASSAGES.index(situation.passage) * NOTES]))

    def step(self, actions: Array) -> None:
        notes = self.position % NOTES
        super().step(actions)
        self.pressed[np.arange(self.size), notes] = np.ravel(actions)

    def render(self, game: int) -> Array:
        record = self.games[game]
        passage, note = divmod(int(record["position"]), NOTES)
        played = note + int(record["terminated"])
        picture = canvas.Canvas(NOTES + 1, 9)
        heading = f"Passage {PASSAGES[passage]}: {record['total_reward']:.0f} of {played} right"
        picture.text((NOTES / 2 + 0.5, 0.6), heading, height=0.5)
        if played < NOTES:
            picture.box((note + 0.55, 1.2), 0.9, 3.9, canvas.TILE, 0.2)
        for line in range(5):
            picture.line(
                [(0.4, 3.9 - 0.6 * line), (NOTES + 0.6, 3.9 - 0.6 * line)], canvas.MUTED, 0.03
            )
        for place, key in enumerate(self.piece.keys[passage]):
            picture.ring((place + 1, 4.5 - 0.3 * key), 0.26, canvas.INK)
            if played - record["steps"] <= place < played:
                pressed = self.pressed[game, place]
                colour = canvas.GREEN if pressed == key else canvas.PINK
                picture.disc((place + 1, 4.5 - 0.3 * pressed), 0.21, colour)

        width = NOTES / len(KEYS)
        held = self.pressed[game, played - 1] if record["steps"] else None
        picture.box((0.4, 5.4), NOTES + 0.2, 3.3, canvas.INK, 0.15)
        for key in range(len(KEYS)):
            colour = canvas.BLUE if key == held else canvas.WHITE
            picture.box((0.54 + key * width, 5.6), width - 0.08, 3, colour, 0.1)
        for gap in (1, 2, 4, 5, 6):
            picture.box((0.1 + gap * width, 5.5), 0.8, 1.9, canvas.INK, 0.08)
        return picture.pixels()

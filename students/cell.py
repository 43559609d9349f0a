"""What an LSTM does between its matrix products, forward and backward, for one step of all games.

`gates` is [games, 4 × width] in torch's order: input, forget, candidate, output. Each loop touches
few arrays, since the compiler does not vectorise one that touches many.

A `Stored` array is float32, or the bits of bfloat16. The arithmetic and the memory are in float32.
"""

import numpy as np
from numpy.polynomial import Polynomial

from ..arena.kernel import loose_kernel
from ..arena.world import Array, Flags, Floats

Stored = Array

_ONE, _HALF = np.float32(1), np.float32(0.5)


def _lambert(depth: int) -> tuple[Floats, Floats]:
    """Lambert's continued fraction for tanh(x) / x, as two polynomials in x²."""
    above, below = Polynomial([1]), Polynomial([2 * depth + 1])
    for level in reversed(range(depth)):
        above, below = below, (2 * level + 1) * below + Polynomial([0, 1]) * above
    return np.float32(above.coef / below.coef[0]), np.float32(below.coef / below.coef[0])  # type: ignore[return-value]


_ABOVE, _BELOW = _lambert(10)
_FLAT_FROM = np.float32(7.45)


@loose_kernel
def tanh(x: np.float32) -> np.float32:
    """Within 1e-6. Unlike the C library's, it is compiled to vector instructions."""
    x = _FLAT_FROM if x > _FLAT_FROM else x
    x = -_FLAT_FROM if x < -_FLAT_FROM else x
    square = x * x
    above, below = _ABOVE[5], _BELOW[5]
    for power in range(4, -1, -1):
        above, below = above * square + _ABOVE[power], below * square + _BELOW[power]
    return np.float32(x * above / below)


@loose_kernel
def _load(stored: Stored, values: Floats) -> None:
    if stored.itemsize == 2:
        for unit in range(len(values)):
            values[unit] = np.uint32(np.uint32(stored[unit]) << 16).view(np.float32)
    else:
        for unit in range(len(values)):
            values[unit] = stored[unit]


@loose_kernel
def _store(values: Floats, stored: Stored) -> None:
    if stored.itemsize == 2:
        for unit in range(len(values)):
            stored[unit] = np.uint32(np.float32(values[unit]).view(np.uint32) + 0x8000) >> 16
    else:
        for unit in range(len(values)):
            stored[unit] = values[unit]


@loose_kernel
def _squash(values: Floats, bias: Floats, scale: np.float32) -> None:
    """tanh with a scale of 1, and the sigmoid with ½."""
    for unit in range(len(values)):
        values[unit] = _ONE - scale + scale * tanh(scale * (values[unit] + bias[unit]))


@loose_kernel
def _quarters(row: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    width = len(row) // 4
    return row[:width], row[width : 2 * width], row[2 * width : 3 * width], row[3 * width :]


@loose_kernel
def advance(
    gates: Stored, bias: Floats, before: Floats, after: Floats, output: Stored, row: Floats
) -> None:
    """`gates` come as the products and leave squashed. Memories are [games, 2, width].

    `row` is space to work in, as long as `bias`.
    """
    width = output.shape[1]
    admit, keep, candidate, show = _quarters(row)
    for game in range(len(gates)):
        _load(gates[game], row)
        _squash(row[: 2 * width], bias[: 2 * width], _HALF)
        _squash(candidate, bias[2 * width : 3 * width], _ONE)
        _squash(show, bias[3 * width :], _HALF)
        _store(row, gates[game])
        old, cell, shown = before[game, 1], after[game, 1], after[game, 0]
        for unit in range(width):
            cell[unit] = keep[unit] * old[unit] + admit[unit] * candidate[unit]
        for unit in range(width):
            shown[unit] = show[unit] * tanh(cell[unit])
        _store(shown, output[game])


@loose_kernel
def retreat(
    gates: Stored,
    before: Floats,
    last: Flags,
    to_output: Stored,
    to_cell: Floats,
    to_bias: Floats,
    space: Floats,
) -> None:
    """Turn squashed `gates` into the gradient to their products, and add that to `to_bias`.

    `to_cell` comes as the gradient to the cell after this step, and leaves as that to the one
    before it. Nothing reaches the cell from the future where this is an episode's `last` step.
    `space` is to work in, and five widths long.
    """
    row, to_shown = space[: len(to_bias)], space[len(to_bias) :]
    admit, keep, candidate, show = _quarters(row)
    for game in range(len(gates)):
        _load(gates[game], row)
        _load(to_output[game], to_shown)
        old, carried = before[game, 1], to_cell[game]
        goes_on = np.float32(not last[game])
        for unit in range(len(old)):
            squashed = tanh(keep[unit] * old[unit] + admit[unit] * candidate[unit])
            pulled = to_shown[unit] * show[unit]
            carried[unit] = goes_on * carried[unit] + pulled * (_ONE - squashed * squashed)
            show[unit] = pulled * squashed * (_ONE - show[unit])
        for unit in range(len(old)):
            admitted, offered = carried[unit] * admit[unit], candidate[unit]
            admit[unit] = admitted * offered * (_ONE - admit[unit])
            candidate[unit] = admitted * (_ONE - offered * offered)
        for unit in range(len(old)):
            carried[unit] *= keep[unit]
            keep[unit] = carried[unit] * old[unit] * (_ONE - keep[unit])
        for unit in range(len(row)):
            to_bias[unit] += row[unit]
        _store(row, gates[game])

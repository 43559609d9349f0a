"""What an LSTM does between its matrix products, forward and backward, for one step of all games.

`gates` is [games, 4 × width] in torch's order: input, forget, candidate, output. Units are taken in
lanes, and any that are left over one by one.

A `Stored` array is float32, or the bits of bfloat16. The arithmetic and the memory are in float32.
"""

import numpy as np
from numpy.polynomial import Polynomial

from ..arena.kernel import loose_kernel
from ..arena.lanes import Lanes, lanes_of, put
from ..arena.world import Array, Flags, Floats

Stored = Array

_UNITS = 16  # in lanes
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
def tanh(x: Lanes) -> Lanes:
    """Within 1e-6. Unlike the C library's, it is compiled to vector instructions."""
    x = min(max(x, -_FLAT_FROM), _FLAT_FROM)
    square = x * x
    above, below = _ABOVE[5] * square + _ABOVE[4], _BELOW[5] * square + _BELOW[4]
    for power in range(3, -1, -1):
        above, below = above * square + _ABOVE[power], below * square + _BELOW[power]
    return x * above / below


@loose_kernel
def _squash(
    gates: Stored, bias: Floats, scale: np.float32, at: int, unit: int, count: int
) -> Lanes:
    """tanh with a scale of 1, and the sigmoid with ½."""
    sums = lanes_of(gates, at + unit, count) + lanes_of(bias, unit, count)
    squashed = _ONE - scale + scale * tanh(scale * sums)
    put(gates, at + unit, squashed)
    return squashed


@loose_kernel
def _advance(arrays: tuple[Array, ...], game: int, unit: int, count: int) -> None:
    gates, bias, before, after, output = arrays
    width = output.shape[1]
    row, memory = 4 * width * game, 2 * width * game + unit
    admit = _squash(gates, bias, _HALF, row, unit, count)
    keep = _squash(gates, bias, _HALF, row, unit + width, count)
    candidate = _squash(gates, bias, _ONE, row, unit + 2 * width, count)
    show = _squash(gates, bias, _HALF, row, unit + 3 * width, count)
    cell = keep * lanes_of(before, memory + width, count) + admit * candidate
    shown = show * tanh(cell)
    put(after, memory + width, cell)
    put(after, memory, shown)
    put(output, width * game + unit, shown)


@loose_kernel
def advance(gates: Stored, bias: Floats, before: Floats, after: Floats, output: Stored) -> None:
    """`gates` come as the products and leave squashed. Memories are [games, 2, width]."""
    arrays, width = (gates, bias, before, after, output), output.shape[1]
    for game in range(len(gates)):
        for unit in range(0, width - _UNITS + 1, _UNITS):
            _advance(arrays, game, unit, _UNITS)
        for unit in range(width - width % _UNITS, width):
            _advance(arrays, game, unit, 1)


@loose_kernel
def _retreat(arrays: tuple[Array, ...], game: int, unit: int, count: int) -> None:
    gates, before, last, to_output, to_cell, to_bias = arrays
    width = to_cell.shape[1]
    at, own = 4 * width * game + unit, width * game + unit
    admit, keep = lanes_of(gates, at, count), lanes_of(gates, at + width, count)
    candidate, show = lanes_of(gates, at + 2 * width, count), lanes_of(gates, at + 3 * width, count)
    old = lanes_of(before, 2 * width * game + width + unit, count)
    squashed, pulled = tanh(keep * old + admit * candidate), lanes_of(to_output, own, count) * show
    carried = np.float32(not last[game]) * lanes_of(to_cell, own, count)
    carried = carried + pulled * (_ONE - squashed * squashed)
    put(to_cell, own, carried * keep)
    to_gates = (
        carried * admit * candidate * (_ONE - admit),
        carried * keep * old * (_ONE - keep),
        carried * admit * (_ONE - candidate * candidate),
        pulled * squashed * (_ONE - show),
    )
    for gate in range(4):
        put(gates, at + gate * width, to_gates[gate])
        place = unit + gate * width
        put(to_bias, place, lanes_of(to_bias, place, count) + to_gates[gate])


@loose_kernel
def retreat(
    gates: Stored, before: Floats, last: Flags, to_output: Stored, to_cell: Floats, to_bias: Floats
) -> None:
    """Turn squashed `gates` into the gradient to their products, and add that to `to_bias`.

    `to_cell` comes as the gradient to the cell after this step, and leaves as that to the one
    before it. Nothing reaches the cell from the future where this is an episode's `last` step.
    """
    arrays, width = (gates, before, last, to_output, to_cell, to_bias), to_cell.shape[1]
    for game in range(len(gates)):
        for unit in range(0, width - _UNITS + 1, _UNITS):
            _retreat(arrays, game, unit, _UNITS)
        for unit in range(width - width % _UNITS, width):
            _retreat(arrays, game, unit, 1)

"""Matrix products that skip zeros.

Most of an observation is zero, and so is half or more of what leaves a ReLU. Sparse libraries pay
only with far fewer values than that. Here a bit marks each value, and the rows that those bits pick
are summed in registers.
"""

import numpy as np
import torch
from torch import Tensor

from ..arena.kernel import loose_kernel, lowest_bit
from ..arena.lanes import as_bits, lanes_of, put, scratch
from ..arena.world import Floats, Ints

# It is sized for AVX2. With wider vectors or matrix units, multiplying the zeros costs less.
_PAYS = torch.backends.cpu.get_cpu_capability() == "AVX2"

_DEPTH = 64  # terms to a mask
_STRIP = 32  # columns. The sums of three strips fill the registers.
_PANEL = _DEPTH * 3 * _STRIP
_ROWS = 192  # at a time, while they are in the cache
_FEWEST_ROWS, _FEWEST_NUMBERS = 64, 12_000  # that repay the call, and copying the other side
_ZERO = np.float32(0)


def add_product(out: Tensor, sparse: Tensor, dense: Tensor) -> Tensor:
    """`out += sparse @ dense`. `sparse` may be a transposed view, and need not have any zeros."""
    if out.dtype != dense.dtype:
        return out.add_(sparse @ dense)
    rows, columns = out.shape
    is_large = rows >= _FEWEST_ROWS and columns >= _STRIP and sparse.numel() >= _FEWEST_NUMBERS
    if is_large and skips_zeros(dense):
        assert sparse.shape == (rows, dense.shape[0]) and dense.shape[1] == columns
        by_column = not sparse.is_contiguous()
        stored = sparse.T if by_column else sparse
        if stored.is_contiguous() and dense.is_contiguous() and out.is_contiguous():
            _add_product(out.numpy(), stored.numpy(), by_column, dense.numpy())
            return out
    return out.addmm_(sparse, dense)


def put_product(out: Tensor, sparse: Tensor, dense: Tensor) -> None:
    if skips_zeros(dense):
        add_product(out.zero_(), sparse, dense)
    else:
        torch.mm(sparse, dense, out=out)


def skips_zeros(matrix: Tensor) -> bool:
    return _PAYS and matrix.dtype == torch.float32


def turned(weight: Tensor) -> Tensor:
    """Its transpose, as it is now and laid out to be the dense side."""
    return weight.detach().T.contiguous() if weight.dtype == torch.float32 else weight.detach().T


@loose_kernel
def _mark_rows(masks: Ints, sparse: Floats, first: int, rows: int, start: int, depth: int) -> None:
    for row in range(rows):
        at, bits = (first + row) * sparse.shape[1] + start, 0
        for term in range(0, depth - 7, 8):
            bits |= as_bits(lanes_of(sparse, at + term, 8) != _ZERO) << term
        for term in range(depth & ~7, depth):
            bits |= as_bits(lanes_of(sparse, at + term, 1) != _ZERO) << term
        masks[row] = bits


@loose_kernel
def _mark_columns(
    masks: Ints, sparse: Floats, first: int, columns: int, start: int, depth: int
) -> None:
    for column in range(columns):
        masks[column] = 0
    for term in range(depth):
        values = sparse[start + term, first:]
        for column in range(columns):
            masks[column] |= (1 << term) * (values[column] != 0)


@loose_kernel
def _add_strips(
    out: Floats,
    sparse: Floats,
    by_column: bool,
    masks: Ints,
    panel: Floats,
    block: tuple[int, int, int],
    columns: tuple[int, int, int],
    three: bool,
) -> None:
    """Two or `three` strips, which begin at `columns`. Where they overlap they are the same."""
    first, rows, start = block
    down, along = (1, sparse.shape[1]) if by_column else (sparse.shape[1], 1)
    for row in range(rows):
        bits, at = masks[row], (first + row) * out.shape[1]
        if not bits:
            continue
        left = lanes_of(out, at + columns[0], _STRIP)
        middle = lanes_of(out, at + columns[1], _STRIP)
        right = lanes_of(out, at + columns[2], _STRIP)
        terms = (first + row) * down + start * along
        while bits:
            term = lowest_bit(bits)
            bits &= bits - 1
            value, place = sparse.flat[np.uint64(terms + term * along)], term * (2 + three) * _STRIP
            left = left + value * lanes_of(panel, place, _STRIP)
            middle = middle + value * lanes_of(panel, place + _STRIP, _STRIP)
            right = right + value * lanes_of(panel, place + 2 * _STRIP, _STRIP)
        put(out, at + columns[0], left)
        put(out, at + columns[1], middle)
        if three:
            put(out, at + columns[2], right)


@loose_kernel
def _pack(panel: Floats, dense: Floats, start: int, depth: int, column: int, strips: int) -> None:
    """Side by side, its rows fit the nearest cache. Far apart, they would evict each other."""
    for term in range(depth):
        for strip in range(strips):
            at = min(column + strip * _STRIP, dense.shape[1] - _STRIP)
            values = lanes_of(dense, (start + term) * dense.shape[1] + at, _STRIP)
            put(panel, (term * strips + strip) * _STRIP, values)


@loose_kernel
def _add_product(out: Floats, sparse: Floats, by_column: bool, dense: Floats) -> None:
    masks, panel = scratch(np.int64, _ROWS), scratch(np.float32, _PANEL)
    last = out.shape[1] - _STRIP
    for first in range(0, len(out), _ROWS):
        rows = min(_ROWS, len(out) - first)
        for start in range(0, len(dense), _DEPTH):
            depth, block = min(_DEPTH, len(dense) - start), (first, rows, start)
            if by_column:
                _mark_columns(masks, sparse, first, rows, start, depth)
            else:
                _mark_rows(masks, sparse, first, rows, start, depth)
            for column in range(0, max(last, 1), 2 * _STRIP):
                columns = column, min(column + _STRIP, last), min(column + 2 * _STRIP, last)
                three = _STRIP < last - column <= 2 * _STRIP
                _pack(panel, dense, start, depth, column, 2 + three)
                if three:  # as a constant, or two strips would cost as much as three
                    _add_strips(out, sparse, by_column, masks, panel, block, columns, True)
                else:
                    _add_strips(out, sparse, by_column, masks, panel, block, columns, False)

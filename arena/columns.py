"""Reads fields of records into lanes, with a lane for each record."""

from itertools import batched
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .lanes import LanesType, Typed

_ROW = ir.VectorType(ir.FloatType(), 4)


def _shuffled(builder: Any, left: Any, right: Any, places: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(ir.IntType(32), len(places))(places))


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Rows of four words as four columns, by the shuffles that processors do quickest."""
    quarters = [rows[first::4] for first in range(4)]
    while len(quarters[0]) > 1:
        places = list(range(2 * quarters[0][0].type.count))
        quarters = [
            [_shuffled(builder, *pair, places) for pair in batched(parts, 2, strict=True)]
            for parts in quarters
        ]

    def mixed(left: Any, right: Any, *pattern: int) -> Any:
        """The pattern is for each four words, with 4 to 7 for those of `right`."""
        within = [place % 4 + place // 4 * len(rows) for place in pattern]
        places = [first + place for first in range(0, len(rows), 4) for place in within]
        return _shuffled(builder, left, right, places)

    (a,), (b,), (c,), (d,) = quarters
    halves = [(mixed(a, b, *way), mixed(c, d, *way)) for way in ((0, 4, 1, 5), (2, 6, 3, 7))]
    return [mixed(*half, *way) for half in halves for way in ((0, 1, 4, 5), (2, 3, 6, 7))]


def _whole_numbers(builder: Any, words: Any, byte: int, bits: int) -> Any:
    """As floats, the integers of so many `bits` that begin at this `byte` of each word."""
    whole, spare = ir.VectorType(ir.IntType(32), words.type.count), 32 - bits
    raised = builder.shl(builder.bitcast(words, whole), whole(spare - 8 * byte))
    return builder.sitofp(builder.ashr(raised, whole(spare)), words.type)


@intrinsic(prefer_literal=True)
def columns(_: Any, records: Any, fields: Any, count: Any) -> Typed:
    """Fields of the first `count` records, in float32. If they run out, the last is repeated.

    `fields` are names with spaces between. All must lie within 16 bytes of the first's start.
    """
    names, lanes = fields.literal_value.split(), LanesType(types.float32, count.literal_value)
    layout, start = records.dtype, records.dtype.offset(names[0])
    assert start + 16 <= layout.size

    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        array = context.make_array(records)(context, builder, given[0])
        last, rows = builder.sub(array.nitems, array.nitems.type(1)), []
        for lane in map(last.type, range(lanes.count)):
            index = [builder.select(builder.icmp_signed("<", lane, last), lane, last)]
            record = cgutils.get_item_pointer(
                context, builder, records, array, index, boundscheck=context.enable_boundscheck
            )
            row = cgutils.get_record_member(builder, record, start, _ROW)
            rows.append(builder.load(row, align=1))
        words, found = _transposed(builder, rows), []
        for name in names:
            word, byte = divmod(layout.offset(name) - start, 4)
            values, kind = words[word], layout.typeof(name)
            if kind != types.float32:
                values = _whole_numbers(builder, values, byte, context.get_data_type(kind).width)
            found.append(values)
        return context.make_tuple(builder, signature.return_type, found)

    return types.UniTuple(lanes, len(names))(records, fields, count), emit

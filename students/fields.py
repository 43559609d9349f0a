"""Finds the numbers that a recipe names, as "field" or "field[index]", in a flat observation."""

import math
import re

from ..arena.errors import UserError, suggest
from ..arena.world import WorldSpec


def columns_of(name: str, spec: WorldSpec) -> range:
    """A field's numbers are counted flat, from 0. "field[2:5]" is the third to the fifth."""
    indexed = re.fullmatch(r"(.*?) *\[ *(\d{1,9}) *(?:: *(\d{1,9}) *)?\]", name)
    wanted, start = indexed[1] if indexed else name, 0
    for field, shape in spec.fields.items():
        whole = range(start, start + math.prod(shape))
        if field == wanted and not indexed:
            return whole
        if field == wanted and indexed:
            low = int(indexed[2])
            high = int(indexed[3] or low + 1)
            if not low < high <= len(whole):
                raise UserError(f"'{name}' is not within {field}[0] to {field}[{len(whole) - 1}].")
            return whole[low:high]
        start = whole.stop
    raise UserError(f"{spec.name} shows no '{wanted}'. {suggest(wanted, spec.fields)}")


def column_of(name: str, spec: WorldSpec) -> int:
    columns = columns_of(name, spec)
    if len(columns) > 1:
        raise UserError(f"'{name}' is {len(columns)} numbers. Name one, as in 'field[0]'.")
    return columns[0]

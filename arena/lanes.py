"""Short vectors for kernels, so that one instruction serves all of a game's pandas.

Arithmetic and comparisons take `Lanes` as they take numbers, and give the same bits in each lane.
So a kernel that is written for numbers, and does not branch on them, works on lanes as it stands.
The compiler does not do this by itself for so few values. Every `count` must be a constant.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Lanes = Any
_Typed = tuple[Any, Callable[..., Any]]  # a signature, and what emits its code


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _shaped_like(other: Any, dtype: Any) -> Any:
    return _LanesType(dtype, other.count) if isinstance(other, _LanesType) else dtype


def _joined(builder: Any, values: list[Any]) -> Any:
    vector = ir.VectorType(values[0].type, len(values))(ir.Undefined)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
    return vector


def _widened(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    if isinstance(given, _LanesType):
        return value if given == wanted else builder.fpext(value, context.get_value_type(wanted))
    if isinstance(wanted, _LanesType):
        return _joined(builder, [context.cast(builder, value, given, wanted.dtype)] * wanted.count)
    return context.cast(builder, value, given, wanted)


def _address(context: Any, builder: Any, array: Any, given: Any, lanes: _LanesType) -> Any:
    """`given` begins with the array, and a place in it as if it were flat."""
    assert array.layout == "C" and array.dtype == lanes.dtype
    data = builder.gep(context.make_array(array)(context, builder, given[0]).data, [given[1]])
    return builder.bitcast(data, context.get_value_type(lanes).as_pointer())


@intrinsic(prefer_literal=True)
def column(_: Any, records: Any, field: Any, first: Any, count: Any) -> _Typed:
    """One field of `count` records, from `first` on."""
    name, size = field.literal_value, count.literal_value
    dtype, offset = records.dtype.typeof(name), records.dtype.offset(name)

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        array = context.make_array(records)(context, builder, given[0])
        element, values = context.get_data_type(dtype), []
        for lane in range(size):
            index = [builder.add(given[2], given[2].type(lane))]
            record = cgutils.get_item_pointer(
                context, builder, records, array, index, boundscheck=context.enable_boundscheck
            )
            values.append(builder.load(cgutils.get_record_member(builder, record, offset, element)))
        return _joined(builder, values)

    return _LanesType(dtype, size)(records, field, types.intp, count), emit


@intrinsic(prefer_literal=True)
def lanes_of(_: Any, array: Any, first: Any, count: Any) -> _Typed:
    """`count` values of an array, flattened, from `first` on. uint16 is read as bfloat16."""
    stored = _LanesType(array.dtype, count.literal_value)
    lanes = _shaped_like(stored, types.float32) if array.dtype == types.uint16 else stored

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        values = builder.load(_address(context, builder, array, given, stored), align=1)
        if lanes != stored:
            words = ir.VectorType(ir.IntType(32), lanes.count)
            values = builder.shl(builder.zext(values, words), words(16))
        return builder.bitcast(values, context.get_value_type(lanes))

    return lanes(array, types.intp, count), emit


@intrinsic
def put(_: Any, array: Any, first: Any, lanes: Any) -> _Typed:
    """Write them in an array, flattened, from `first` on. uint16 is written as bfloat16."""
    stored = _shaped_like(lanes, types.uint16) if array.dtype == types.uint16 else lanes

    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        values = given[2]
        if lanes != stored:
            words = ir.VectorType(ir.IntType(32), lanes.count)
            rounded = builder.add(builder.bitcast(values, words), words(0x8000))
            values = builder.trunc(builder.lshr(rounded, words(16)), context.get_value_type(stored))
        builder.store(values, _address(context, builder, array, given, stored), align=1)

    return types.none(array, types.intp, lanes), emit


@intrinsic
def clamped(_: Any, lanes: Any, low: Any, high: Any) -> _Typed:
    """For lanes or a number, in its own precision. NaN stays NaN."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        values = given[0]
        for sign, limit, kind in zip("<>", given[1:], (low, high), strict=True):
            limit = _widened(context, builder, limit, kind, lanes)
            values = builder.select(builder.fcmp_ordered(sign, values, limit), limit, values)
        return values

    return lanes(lanes, low, high), emit


@intrinsic(prefer_literal=True)
def scratch(_: Any, dtype: Any, count: Any) -> _Typed:
    """An array on the stack, aligned to a cache line. It must not outlive the kernel."""
    kind, size = types.Array(dtype.dtype, 1, "C"), count.literal_value

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        element, array = context.get_data_type(kind.dtype), context.make_array(kind)
        data, width = cgutils.alloca_once(builder, element, size), context.get_abi_sizeof(element)
        data.align = 64
        made, shape = array(context, builder), [context.get_constant(types.intp, size)]
        strides = [context.get_constant(types.intp, width)]
        context.populate_array(
            made, data=data, shape=shape, strides=strides, itemsize=width, meminfo=None
        )
        return made._getvalue()

    return kind(dtype, count), emit


@intrinsic
def as_bits(_: Any, flags: Any) -> _Typed:
    """A whole number with a bit for each lane, the first lane's lowest."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.zext(builder.bitcast(given[0], ir.IntType(flags.count)), ir.IntType(64))

    return types.int64(flags), emit


@intrinsic
def roots(_: Any, lanes: Any) -> _Typed:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        name, vector = f"llvm.sqrt.v{lanes.count}f{lanes.dtype.bitwidth}", given[0].type
        root = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector]), name
        )
        return builder.call(root, given)

    return lanes(lanes), emit


@intrinsic
def filled(_: Any, like: Any, number: Any) -> _Typed:
    """`number` in float64, in as many lanes as `like` has, or plain if that is."""
    result = _shaped_like(like, types.float64)

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return _widened(context, builder, given[1], number, result)

    return result(like, number), emit


@intrinsic
def where(_: Any, flags: Any, chosen: Any, other: Any) -> _Typed:
    """`chosen if flags else other` in float64, for lanes or numbers."""
    result = _shaped_like(flags, types.float64)

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        sides = zip(given[1:], (chosen, other), strict=True)
        return builder.select(given[0], *(_widened(context, builder, *s, result) for s in sides))

    return result(flags, chosen, other), emit


def _define(operation: Any, takes: Any, instruction: Callable[[Any, Any, Any], Any]) -> None:
    """Lanes must hold what it `takes`. The precision is the one that numba gives to numbers."""

    def on_numbers(context: Any, *sides: Any) -> Any:
        numbers = tuple(getattr(side, "dtype", side) for side in sides)
        return context.resolve_function_type(operation, numbers, {})

    @type_callable(operation)
    def typing(context: Any) -> Any:
        def result(left: Any, right: Any) -> Any:
            lanes = [side for side in (left, right) if isinstance(side, _LanesType)]
            alike = len({side.count for side in lanes}) == 1
            if alike and all(isinstance(side.dtype, takes) for side in lanes):
                return _shaped_like(lanes[0], on_numbers(context, left, right).return_type)
            return None

        return result

    @lower_builtin(operation, _LanesType, _LanesType)
    @lower_builtin(operation, _LanesType, types.Number)
    @lower_builtin(operation, types.Number, _LanesType)
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        dtype = on_numbers(context.typing_context, *signature.args).args[0]
        wanted = _shaped_like(signature.return_type, dtype)
        sides = zip(given, signature.args, strict=True)
        return instruction(builder, *(_widened(context, builder, *s, wanted) for s in sides))


def _comparison(sign: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, left, right: builder.fcmp_ordered(sign, left, right)


_define(operator.add, types.Float, ir.IRBuilder.fadd)
_define(operator.sub, types.Float, ir.IRBuilder.fsub)
_define(operator.mul, types.Float, ir.IRBuilder.fmul)
_define(operator.truediv, types.Float, ir.IRBuilder.fdiv)
_define(operator.lt, types.Float, _comparison("<"))
_define(operator.le, types.Float, _comparison("<="))
_define(operator.gt, types.Float, _comparison(">"))
_define(operator.ge, types.Float, _comparison(">="))
_define(operator.ne, types.Float, lambda builder, *sides: builder.fcmp_unordered("!=", *sides))
_define(operator.and_, types.Boolean, ir.IRBuilder.and_)

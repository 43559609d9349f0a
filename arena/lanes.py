"""Short vectors for kernels, so that one instruction serves many games, sectors or units.

Arithmetic and comparisons take `Lanes` as they take numbers. A number that meets lanes is first
given their precision. So a kernel that is written for numbers, and does not branch on them, works
on lanes as it stands. The compiler does not do this by itself for so few values. Every `count` must
be a constant.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

Lanes = Any
Typed = tuple[Any, Callable[..., Any]]  # a signature, and what emits its code


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _shaped_like(other: Any, dtype: Any) -> Any:
    return LanesType(dtype, other.count) if isinstance(other, LanesType) else dtype


def _lanes_among(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, LanesType)), None)


def _widened(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    if isinstance(given, LanesType):
        assert given == wanted
        return value
    if not isinstance(wanted, LanesType):
        return context.cast(builder, value, given, wanted)
    number = context.cast(builder, value, given, wanted.dtype)
    vector = context.get_value_type(wanted)(ir.Undefined)
    for lane in range(wanted.count):
        vector = builder.insert_element(vector, number, ir.IntType(32)(lane))
    return vector


def _address(context: Any, builder: Any, array: Any, given: Any, lanes: LanesType) -> Any:
    """`given` begins with the array, and a place in it as if it were flat."""
    assert array.layout == "C" and array.dtype == lanes.dtype
    data = builder.gep(context.make_array(array)(context, builder, given[0]).data, [given[1]])
    return builder.bitcast(data, context.get_value_type(lanes).as_pointer())


@intrinsic(prefer_literal=True)
def lanes_of(_: Any, array: Any, first: Any, count: Any) -> Typed:
    """`count` values of an array, flattened, from `first` on. uint16 is read as bfloat16."""
    stored = LanesType(array.dtype, count.literal_value)
    lanes = _shaped_like(stored, types.float32) if array.dtype == types.uint16 else stored

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        values = builder.load(_address(context, builder, array, given, stored), align=1)
        if lanes != stored:
            words = ir.VectorType(ir.IntType(32), lanes.count)
            values = builder.shl(builder.zext(values, words), words(16))
        return builder.bitcast(values, context.get_value_type(lanes))

    return lanes(array, types.intp, count), emit


@intrinsic
def put(_: Any, array: Any, first: Any, lanes: Any) -> Typed:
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


@intrinsic(prefer_literal=True)
def scratch(_: Any, dtype: Any, count: Any) -> Typed:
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
def as_bits(_: Any, flags: Any) -> Typed:
    """A whole number with a bit for each lane, the first lane's lowest."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.zext(builder.bitcast(given[0], ir.IntType(flags.count)), ir.IntType(64))

    return types.int64(flags), emit


@intrinsic
def only(_: Any, lanes: Any) -> Typed:
    """The number in a single lane."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.extract_element(given[0], ir.IntType(32)(0))

    return lanes.dtype(lanes), emit


@intrinsic
def total(_: Any, lanes: Any) -> Typed:
    """The sum of a power of two of floats, in the same order on every processor."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        values, word = given[0], ir.IntType(32)
        while half := values.type.count // 2:
            places = (ir.VectorType(word, half)([*range(at, at + half)]) for at in (0, half))
            values = builder.fadd(*(builder.shuffle_vector(values, values, at) for at in places))
        return builder.extract_element(values, word(0))

    return lanes.dtype(lanes), emit


def _elementwise(operation: str, lanes: Any) -> Typed:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        name, vector = f"llvm.{operation}.v{lanes.count}f{lanes.dtype.bitwidth}", given[0].type
        function = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector]), name
        )
        return builder.call(function, given)

    return lanes(lanes), emit


@intrinsic
def roots(_: Any, lanes: Any) -> Typed:
    return _elementwise("sqrt", lanes)


@intrinsic
def floors(_: Any, lanes: Any) -> Typed:
    return _elementwise("floor", lanes)


@intrinsic
def filled(_: Any, like: Any, number: Any) -> Typed:
    """`number` in lanes like these, or as it is if `like` is a number."""
    result = _lanes_among(like) or types.unliteral(number)

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return _widened(context, builder, given[1], number, result)

    return result(like, number), emit


def _select(builder: Any, flags: Any, chosen: Any, other: Any) -> Any:
    if isinstance(chosen.type, ir.FloatType | ir.DoubleType):
        # LLVM chooses between single floats with a branch. The empty assembly hides what they are.
        word = ir.IntType(32 if isinstance(chosen.type, ir.FloatType) else 64)
        words = [builder.bitcast(side, word) for side in (chosen, other)]
        hidden = builder.asm(ir.FunctionType(word, [word]), "", "=r,0", words[:1], False)
        for promise in ("readnone", "nounwind"):
            hidden.attributes.add(promise)
        return builder.bitcast(_select(builder, flags, hidden, words[1]), chosen.type)
    picked = builder.select(flags, chosen, other)
    picked.set_metadata("unpredictable", builder.module.add_metadata([]))
    return picked


@intrinsic
def where(typing: Any, flags: Any, chosen: Any, other: Any) -> Typed:
    """`chosen if flags else other`, for lanes, numbers or records, with no branch."""
    result = _lanes_among(chosen, other) or typing.unify_pairs(chosen, other)
    if _lanes_among(flags) and not _lanes_among(result):
        result = _shaped_like(flags, types.float32)

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        sides = zip(given[1:], (chosen, other), strict=True)
        return _select(builder, given[0], *(_widened(context, builder, *s, result) for s in sides))

    return result(flags, chosen, other), emit


def _define(
    operation: Any, instructions: dict[Any, Callable[[Any, Any, Any], Any]], gives: Any = None
) -> None:
    """`instructions` are by the kind of number in the lanes. It `gives` that too, by default."""

    @type_callable(operation)
    def typing(context: Any) -> Any:
        def result(left: Any, right: Any) -> Any:
            lanes = _lanes_among(left, right)
            if lanes and type(lanes.dtype) in instructions:
                return _shaped_like(lanes, gives or lanes.dtype)
            return None

        return result

    @lower_builtin(operation, LanesType, LanesType)
    @lower_builtin(operation, LanesType, types.Number)
    @lower_builtin(operation, types.Number, LanesType)
    def emit(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        lanes, sides = _lanes_among(*signature.args), zip(given, signature.args, strict=True)
        instruction = instructions[type(lanes.dtype)]
        return instruction(builder, *(_widened(context, builder, *s, lanes) for s in sides))


def _compare(operation: Any, instruction: Callable[..., Any], sign: str) -> None:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return instruction(builder, sign, left, right)

    _define(operation, {types.Float: emit}, types.boolean)


def _extreme(sign: str) -> Callable[[Any, Any, Any], Any]:
    """The first wins a tie, or beside a NaN, as in Python."""
    return lambda builder, first, second: builder.select(
        builder.fcmp_ordered(sign, second, first), second, first
    )


_define(min, {types.Float: _extreme("<")})
_define(max, {types.Float: _extreme(">")})
_define(operator.add, {types.Float: ir.IRBuilder.fadd, types.Integer: ir.IRBuilder.add})
_define(operator.sub, {types.Float: ir.IRBuilder.fsub})
_define(operator.mul, {types.Float: ir.IRBuilder.fmul, types.Integer: ir.IRBuilder.mul})
_define(operator.truediv, {types.Float: ir.IRBuilder.fdiv})
_define(operator.and_, {types.Boolean: ir.IRBuilder.and_})
_define(operator.or_, {types.Boolean: ir.IRBuilder.or_})
_compare(operator.lt, ir.IRBuilder.fcmp_ordered, "<")
_compare(operator.le, ir.IRBuilder.fcmp_ordered, "<=")
_compare(operator.gt, ir.IRBuilder.fcmp_ordered, ">")
_compare(operator.ge, ir.IRBuilder.fcmp_ordered, ">=")
_compare(operator.ne, ir.IRBuilder.fcmp_unordered, "!=")

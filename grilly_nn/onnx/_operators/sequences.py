"""Sequences, which are tuples here, and optionals, which are their value or None."""

# mypy: warn-return-any=False

from grilly_nn._runtime._dtypes import int64
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._values import Context, Known, Value, as_list, as_number, as_tensor


def _position(position: int, count: int, last: int) -> int:
    if not -count <= position <= last:
        raise IndexError(f"position {position} is out of range for a sequence of {count}")
    return position + count if position < 0 else position


@operator("SequenceConstruct", "SequenceEmpty", ignores="dtype")
def construct(*items: Value) -> Value:
    return items


@operator("SequenceLength")
def length(sequence: Value) -> Known:
    return Known.of(len(sequence), int64)


@operator("SequenceAt")
def item_at(sequence: Value, position: int) -> Value:
    return sequence[_position(position, len(sequence), len(sequence) - 1)]


@operator("SequenceInsert")
def insert(sequence: Value, item: Value, position: int | None = None) -> Value:
    count = len(sequence)
    at = count if position is None else _position(position, count, count)
    return (*sequence[:at], item, *sequence[at:])


@operator("SequenceErase")
def erase(sequence: Value, position: int | None = None) -> Value:
    at = _position(-1 if position is None else position, len(sequence), len(sequence) - 1)
    return sequence[:at] + sequence[at + 1 :]


@operator("SplitToSequence")
def split(x: Tensor, sizes: Value = None, *, axis: int, keepdims: int) -> Value:
    if sizes is None:
        return tuple(x.split([1] * x.shape[axis], axis) if keepdims else x.unbind(axis))
    return tuple(x.split(as_list(sizes) if sizes.shape else as_number(sizes), axis))


@operator("ConcatFromSequence")
def join(sequence: Value, *, axis: int, new_axis: int, context: Context) -> Tensor:
    tensors = [as_tensor(item, context) for item in sequence]
    return (ops.stack if new_axis else ops.concat)(tensors, axis=axis)


@operator("Optional", ignores="type")
def optional(value: Value = None) -> Value:
    return value


@operator("OptionalHasElement")
def has_element(value: Value = None) -> Known:
    return Known.of(value is not None)


@operator("OptionalGetElement")
def element(value: Value) -> Value:
    if value is None:
        raise ValueError("the optional is empty")
    return value

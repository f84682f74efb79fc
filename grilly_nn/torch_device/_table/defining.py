"""How rows are added to the table."""

import enum
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import grilly.array as xp
from grilly_nn._runtime._dtypes import HALVES, float32
from grilly_nn.autograd import enable_grad, grad
from grilly_nn.autograd._primitive import wrapped
from grilly_nn.autograd._tensor import Tensor, unwrapped
from grilly_nn.torch_device._dtypes import cast, converted, result_type, widened
from grilly_nn.torch_device._memory import array_of

Function = Callable[..., Any]
Defined = TypeVar("Defined", bound=Function)
_Array = xp.ndarray


class Layout(enum.Enum):
    """How the results lie in memory."""

    CONTIGUOUS = enum.auto()
    ELEMENTWISE = enum.auto()  # as the operands do, or as `memory_format` says
    OWN = enum.auto()  # as the function leaves them


class Row(NamedTuple):
    function: Function
    layout: Layout = Layout.CONTIGUOUS
    read_item: Function = array_of  # for the tensors in a list, if some may be on the CPU
    is_for_graphs: bool = False  # outside a compiled graph PyTorch does it, or a storage kernel


BY_NAME: dict[str, Row] = {}


def define(names: str, function: Function, **traits: Any) -> None:
    """`names` are separated by spaces. An operation's in-place and `out` forms follow from it."""
    for name in names.split():
        BY_NAME[name] = Row(function, **traits)


def defines(names: str, **traits: Any) -> Callable[[Defined], Defined]:
    def add(function: Defined) -> Defined:
        define(names, function, **traits)
        return function

    return add


def defines_update(name: str, **traits: Any) -> Callable[[Defined], Defined]:
    """For a function that writes to its first operand, and is named without the underscore."""

    def add(function: Defined) -> Defined:
        def on_copy(x: Any, *others: Any, **options: Any) -> Any:
            function(copy := x.copy()[...], *others, **options)
            return copy

        for one in name.split():
            define(one, on_copy, **traits)
            define(one.replace(".", "_.") if "." in one else f"{one}_", function, **traits)
        return function

    return add


def promoting(formula: Function, count: int = 1, floating: bool = False, wide: bool = True) -> Any:
    """The formula, with its first `count` arguments in their common dtype.

    `floating`: integers become floats. `wide`: 16-bit floats are computed in float32.
    """

    def function(*given: Any, **options: Any) -> Any:
        is_usual = False
        for x in given[:count]:
            if type(x) is _Array and x.dtype is float32:
                is_usual = True
            elif type(x) is not float and type(x) is not int:
                is_usual = False
                break
        if is_usual:
            return formula(*given, **options)
        dtype = result_type(given[:count], floating)
        if wide and dtype in HALVES:
            operands = [x if x is None else converted(x, float32) for x in given[:count]]
            result = formula(*operands, *given[count:], **options)
            return cast(result, dtype) if result.dtype is float32 else result
        operands = [x if x is None else converted(x, dtype) for x in given[:count]]
        return formula(*operands, *given[count:], **options)

    return function


def pointwise(names: str, formula: Function, count: int = 1, **promotion: bool) -> None:
    define(names, promoting(formula, count, **promotion), layout=Layout.ELEMENTWISE)


def _arrays(result: Any) -> Any:
    return tuple(map(unwrapped, result)) if isinstance(result, tuple) else unwrapped(result)


def on_tensors(function: Function) -> Function:
    """A function of `grilly_nn`, for arrays."""

    def call(*given: Any, **options: Any) -> Any:
        named = {name: wrapped(value) for name, value in options.items()}
        return _arrays(function(*map(wrapped, given), **named))

    return call


def pulled_back(function: Function, gradient: Any, *inputs: Any) -> tuple[Any, ...]:
    """The gradients of a function of `grilly_nn` at these arrays, given that of its result."""
    leaves = [Tensor(widened(x), requires_grad=True) for x in inputs]
    with enable_grad():
        found = _arrays(tuple(grad(function(*leaves), leaves, Tensor(widened(gradient)))))
    return tuple(cast(it, x.dtype) for it, x in zip(found, inputs, strict=True))


def only(wanted: Any, results: Any) -> tuple[Any, ...]:
    """The results that a backward operation's `output_mask` asks for, and None for the others."""
    return tuple(x if is_wanted else None for x, is_wanted in zip(results, wanted, strict=True))

"""The table of operators. Each is a function whose signature says what it accepts.

Parameters by position are the node's inputs, and any parameter can be an attribute of its name, so
one function serves the opsets in which `axes` is an attribute and those in which it is an input.

| An input annotated as | is given as |
|---|---|
| `Tensor` | a tensor on the model's device |
| `int`, `float`, `bool`, or a `list` | Python's numbers; the host must know them |
| `Value` | it is: a tensor, a `Known`, a sequence or None |
| `None` | nothing: a node that has this input is refused at load |

An attribute annotated with `Literal` may have only those values, and one with `DType` is an element
type. A function that names them also gets `context`, `version` of the operator, and the number of
its `outputs`. It returns one value, or a list of several.
"""

import inspect
import types
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from grilly_nn._tensor.tensor import Tensor
from grilly_nn.onnx._values import Context, Known, Value, as_list, as_number

Defined = TypeVar("Defined", bound=Callable[..., Any])

# The newest opset whose changes these functions follow.
NEWEST_OPSET = 29


def without_none(annotation: Any) -> Any:
    is_union = typing.get_origin(annotation) in (types.UnionType, typing.Union)
    return typing.get_args(annotation)[0] if is_union else annotation


def _kind(annotation: Any) -> Any:
    """`Tensor`, `Value`, None, or the function that reads the numbers."""
    annotation = without_none(annotation)
    if annotation in (int, float, bool):
        return as_number
    return as_list if typing.get_origin(annotation) is list else annotation


@dataclass(eq=False)
class Operator:
    name: str
    function: Callable[..., Any]
    since: int = 0  # the first version that it implements
    outputs: int | None = 1  # at most
    ignores: str = ""  # attributes that make no difference here
    folds: bool = False  # the host may run it on small known values
    size: Callable[..., float] | None = None  # of such a result, if it can be far larger than they
    measures: bool = False  # it gets only the shape of its input
    trains: str = ""  # the inputs that are a layer's weights, however small
    keeps: str = ""  # the inputs that are never trained
    parameters: dict[str, inspect.Parameter] = field(init=False)

    def __post_init__(self) -> None:
        self.parameters = dict(inspect.signature(self.function).parameters)
        self.inputs = [it for it in self.parameters.values() if it.kind is not it.KEYWORD_ONLY]
        self.is_variadic = any(it.kind is it.VAR_POSITIONAL for it in self.inputs)
        self._kinds = [_kind(it.annotation) for it in self.inputs]
        self._has_context = "context" in self.parameters

    def input_at(self, position: int) -> inspect.Parameter:
        return self.inputs[min(position, len(self.inputs) - 1)]

    def reads_numbers(self, position: int) -> bool:
        return _kind(self.input_at(position).annotation) in (as_number, as_list)

    def call(
        self, values: Sequence[Value], attributes: dict[str, Any], context: Context
    ) -> list[Value]:
        arguments, kinds = list(values), self._kinds
        if len(values) > len(kinds):
            kinds = kinds + kinds[-1:] * len(values)
        for position, value in enumerate(values):
            kind = kinds[position]
            if kind is Tensor:
                if type(value) is Known:
                    arguments[position] = value.on(context)
            elif kind is not Value and value is not None:
                arguments[position] = kind(value)
        if self._has_context:
            result = self.function(*arguments, **attributes, context=context)
        else:
            result = self.function(*arguments, **attributes)
        return result if type(result) is list else [result]

    def __reduce__(self) -> tuple[Any, ...]:
        return find, (self.name, self.since)


OPERATORS: dict[str, list[Operator]] = {}


def operator(*names: str, **traits: Any) -> Callable[[Defined], Defined]:
    """Enters a function under these names. One outside the standard's domain is `domain.Name`."""

    def enter(function: Defined) -> Defined:
        for name in names:
            OPERATORS.setdefault(name, []).append(Operator(name, function, **traits))
        return function

    return enter


def find(name: str, version: int) -> Operator | None:
    fitting = [it for it in OPERATORS.get(name, ()) if it.since <= version]
    return max(fitting, key=lambda it: it.since, default=None)

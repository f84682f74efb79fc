"""The gradient rules of the primitives, by name. The files of `_rules` fill the table.

A rule has a function for each argument with a gradient. That gets `g`, the gradient of the result,
and whatever else its parameters name, which is all that is kept:

- an argument `x`, or only its shape `x_shape`;
- the result `out`;
- `into`, the argument's gradient so far. The function then adds to it, and returns nothing.

If the result is a tuple, so is `g`, with None for what was not used. A function may leave broadcast
axes and a wider dtype for the tape to remove. It computes with arrays, so an outer tape hears it,
which gives the higher orders.

If the primitive writes an argument, `g` is that argument's gradient itself. The function for that
argument runs last, and changes `g` into the gradient from before the write.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from grilly_nn.autograd._primitive import parameters_of


class Gradient(NamedTuple):
    function: Callable[..., Any]
    parameters: Sequence[str]  # those after `g`


class Rule(NamedTuple):
    arguments: Sequence[str]
    gradients: dict[str, Gradient]


RULES: dict[str, Rule] = {}


def define(name: str, arguments: str, /, **gradients: Callable[..., Any] | Gradient) -> None:
    """Gives a primitive its rule. A tape then does not look at its composed form.

    A name such as "reduce add" is for calls whose first argument is the second word.
    """
    RULES[name] = Rule(
        arguments.split(),
        {
            argument: it if isinstance(it, Gradient) else Gradient(it, parameters_of(it))
            for argument, it in gradients.items()
        },
    )


def full_name(name: str, arguments: Sequence[Any]) -> str:
    """The name that a call's rule has, if it has one."""
    return f"{name} {arguments[0]}" if name not in RULES and type(arguments[0]) is str else name

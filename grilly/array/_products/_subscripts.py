"""Reads the subscripts of `einsum`, and checks them against the operands' shapes."""

import functools
import operator
import string
from collections.abc import Sequence
from typing import Any, NamedTuple

_LETTERS = string.ascii_uppercase + string.ascii_lowercase
# The axes under an ellipsis are labelled from here on, counting from the last.
_FIRST_BROADCAST_LABEL = 0x100


class Equation(NamedTuple):
    """One character labels each axis."""

    inputs: tuple[str, ...]
    output: str
    extents: dict[str, int]


def _spelled(sublist: Any) -> str:
    def letter(item: Any) -> str:
        if item is Ellipsis:
            return "..."
        if not 0 <= (number := operator.index(item)) < len(_LETTERS):
            raise ValueError(f"einsum: subscript {number} is not within the valid range [0, 52)")
        return _LETTERS[number]

    return "".join(map(letter, sublist))


def split_arguments(arguments: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """The subscripts as a string, and the operands, from either way of calling `einsum`."""
    if len(arguments) < 2:
        raise ValueError("einsum: needs the subscripts and at least one operand")
    if isinstance(arguments[0], str):
        return arguments[0], arguments[1:]
    output = "->" + _spelled(arguments[-1]) if len(arguments) % 2 else ""
    return ",".join(map(_spelled, arguments[1::2])) + output, arguments[:-1:2]


def _expanded(term: str, under_ellipsis: int) -> str:
    before, _, after = term.partition("...")
    if invalid := [label for label in before + after if label not in _LETTERS]:
        raise ValueError(f"einsum: invalid subscript {invalid[0]!r} in {term!r}; use letters")
    labels = (chr(_FIRST_BROADCAST_LABEL + at) for at in reversed(range(under_ellipsis)))
    return before + "".join(labels) + after


def _output(given: str | None, inputs: Sequence[str], broadcast_axes: int) -> str:
    used = "".join(inputs)
    if given is None:
        given = "..." + "".join(letter for letter in _LETTERS if used.count(letter) == 1)
    if broadcast_axes and "..." not in given:
        raise ValueError("einsum: the operands have axes under '...', but the output has no '...'")
    output = _expanded(given, broadcast_axes)
    for label in output:
        if output.count(label) > 1:
            raise ValueError(f"einsum: the output has subscript {label!r} multiple times")
        if label not in used:
            raise ValueError(f"einsum: output subscript {label!r} never appears in an input")
    return output


def _extents(inputs: Sequence[str], shapes: Sequence[tuple[int, ...]]) -> dict[str, int]:
    extents: dict[str, int] = {}
    for term, shape in zip(inputs, shapes, strict=True):
        for label, extent in zip(term, shape, strict=True):
            if extent != shape[term.index(label)]:
                raise ValueError(f"einsum: the axes {label!r} of shape {shape} differ in extent")
            if extents.setdefault(label, extent) == 1:
                extents[label] = extent
            elif extent not in (1, extents[label]):
                raise ValueError(
                    f"einsum: shapes {' '.join(map(str, shapes))} could not be broadcast together"
                    f" along {label if label in _LETTERS else '...'!r}"
                )
    return extents


@functools.lru_cache(maxsize=1024)
def parse(subscripts: str, shapes: tuple[tuple[int, ...], ...]) -> Equation:
    left, arrow, right = subscripts.replace(" ", "").partition("->")
    terms = left.split(",")
    if len(terms) != len(shapes):
        raise ValueError(f"einsum: {subscripts!r} is for {len(terms)} operands, not {len(shapes)}")
    inputs, broadcast_axes = [], 0
    for term, shape in zip(terms, shapes, strict=True):
        unnamed = len(shape) - len(_expanded(term, 0))
        if unnamed < 0 or (unnamed and "..." not in term):
            raise ValueError(f"einsum: subscripts {term!r} do not fit an operand of shape {shape}")
        inputs.append(_expanded(term, unnamed))
        broadcast_axes = max(broadcast_axes, unnamed)
    output = _output(right if arrow else None, inputs, broadcast_axes)
    return Equation(tuple(inputs), output, _extents(inputs, shapes))

"""States: dictionaries from the names of variables to plain values."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

import grilly_nn.experimental._checks as _checks

State = dict[str, Any]


def plain(name: str, value: Any) -> Any:
    """A value as None, a bool, an int, a float or a string."""
    value = value.item() if isinstance(value, np.generic) else value
    if not (value is None or isinstance(value, str | int | float)):
        raise TypeError(
            f"{name}: a value is a string, a number, a bool or None, not {type(value).__name__}"
        )
    if isinstance(value, float) and math.isnan(value):
        raise ValueError(f"{name}: NaN equals nothing, so no rule could match it")
    return value


def symbol(value: Any) -> Any:
    """What to hash, so that equal values such as True, 1 and 1.0 have one vector."""
    return int(value) if isinstance(value, int | float) and value % 1 == 0 else value


def checked(name: str, state: Mapping[str, Any]) -> State:
    """A copy."""
    _checks.instance(name, state, Mapping)
    return {_checks.string(name, key): plain(name, value) for key, value in state.items()}


def holds(wanted: Mapping[str, Any], state: Mapping[str, Any]) -> bool:
    return all(key in state and state[key] == value for key, value in wanted.items())


def changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> State:
    """The items of `after` that `before` lacks."""
    return {key: value for key, value in after.items() if not holds({key: value}, before)}

"""TorchScript's decorators, which leave a function or a module as it is: Python runs it.

To record and replay a step, use `grilly.jit`.
"""

from typing import Any, Final, TypeVar

from grilly_nn.modules import Module

__all__ = [
    "Attribute", "Final", "ScriptModule", "annotate", "export", "freeze", "ignore", "interface",
    "is_scripting", "is_tracing", "script", "script_if_tracing", "script_method", "trace", "unused",
]  # fmt: skip

_Given = TypeVar("_Given")


class ScriptModule(Module):
    """A `Module`."""


def script(obj: _Given, *args: Any, **options: Any) -> _Given:
    """`obj` itself."""
    return obj


def trace(func: _Given, example_inputs: Any = None, **options: Any) -> _Given:
    """`func` itself, which is not called."""
    return func


def ignore(drop: Any = False, **options: Any) -> Any:
    """A decorator, with or without arguments, that changes nothing."""
    return script if isinstance(drop, bool) else drop


def annotate(the_type: Any, the_value: _Given) -> _Given:
    """`the_value` itself."""
    return the_value


def Attribute(value: _Given, type: Any) -> _Given:
    """`value` itself."""
    return value


def is_scripting() -> bool:
    """False."""
    return False


export = freeze = interface = script_if_tracing = script_method = unused = script
_overload = _overload_method = _script_if_tracing = script
is_tracing = is_scripting

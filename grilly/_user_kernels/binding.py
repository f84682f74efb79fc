"""What both kinds of kernel do with their arguments."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from grilly._native import Array
from grilly._runtime import _dtypes

DTYPES = {dtype.name: dtype for dtype in (*_dtypes.NUMPYS, _dtypes.load_bfloat16())}


class UserKernel:
    """A named function whose arguments come by position or by name."""

    def __init__(self, name: str, names: Sequence[str], numpy: Callable[..., Any] | None) -> None:
        self.__name__ = name
        self._numpy = numpy
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        try:
            self.__signature__ = inspect.Signature([inspect.Parameter(it, kind) for it in names])
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None

    def __repr__(self) -> str:
        return f"<grilly.kernel {self.__name__}{self.__signature__}>"

    def _bind(self, positional: Sequence[Any], named: dict[str, Any]) -> Sequence[Any]:
        if not named and len(positional) == len(self.__signature__.parameters):
            return positional
        try:
            return self.__signature__.bind(*positional, **named).args
        except TypeError as error:
            raise TypeError(f"{self.__name__}: {error}") from None

    def _counterpart(self) -> Callable[..., Any]:
        """The NumPy function, which stands in for the GLSL on `cpu`."""
        if self._numpy is None:
            raise RuntimeError(
                f"{self.__name__}: GLSL cannot run on cpu; give grilly.kernel a counterpart with"
                " numpy="
            )
        return self._numpy


def never_on_device(*values: Array) -> NoReturn:
    raise AssertionError("a kernel's counterpart was placed on a device")

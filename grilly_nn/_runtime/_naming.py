"""The module that a public class reports, or a function that objects hold by default."""

from collections.abc import Callable
from typing import Any, TypeVar

Defined = TypeVar("Defined", bound=Callable[..., Any])


def public(module: str) -> Callable[[Defined], Defined]:
    """A decorator that names where users import it from. Pickles then survive a file's move."""

    def report(defined: Defined) -> Defined:
        defined.__module__ = module
        return defined

    return report

"""Random matrices. SciPy draws them on the host, so that seeds give the same ones."""

import functools
from collections.abc import Callable
from typing import Any

import scipy.sparse

from grilly.scipy._on_host import call_scipys


def _drawing(scipys: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(scipys)
    def draw(*arguments: Any, **options: Any) -> Any:
        return call_scipys(scipys, arguments, options)

    draw.__module__ = "grilly.scipy.sparse"
    draw.__doc__ = "What SciPy's function of this name draws, on the host, as one of our classes."
    return draw


rand = _drawing(scipy.sparse.rand)
random = _drawing(scipy.sparse.random)
random_array = _drawing(scipy.sparse.random_array)

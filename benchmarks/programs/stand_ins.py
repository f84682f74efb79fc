"""What a program gets when it imports NumPy or a plotting library."""

import builtins
import functools
import itertools
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, Self

import numpy as np

from benchmarks.libraries import Library

PLOTTING = ("matplotlib", "mpl_toolkits", "IPython")


class Null:
    """Accepts any use, and does nothing."""

    def __getattr__(self, name: str) -> Self:
        return self

    def __getitem__(self, key: Any) -> Self:
        return self

    def __setitem__(self, key: Any, value: Any) -> None:
        pass

    def __call__(self, *arguments: Any, **options: Any) -> Self:
        return self

    def __iter__(self) -> Iterator[Self]:
        # As in `figure, axes = plt.subplots()`.
        return iter((self, self))


class Random:
    """`numpy.random`, or one of its generators, for any library.

    NumPy draws during a case's first run, and `drawn` keeps the results. Later runs, on whichever
    library, get the same in turn, so they agree and spend their time on the program.
    """

    def __init__(
        self, source: Any, library: Library, drawn: list[Any], turns: Iterator[int]
    ) -> None:
        self._source = source
        self._library = library
        self._drawn = drawn
        self._turns = turns

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return functools.partial(self._draw, getattr(self._source, name))

    def shuffle(self, array: Any) -> None:
        array[...] = array[self.permutation(len(array))]

    def _draw(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        if (turn := next(self._turns)) == len(self._drawn):
            named = {name: self._on_host(value) for name, value in options.items()}
            self._drawn.append(function(*map(self._on_host, arguments), **named))
        value = self._drawn[turn]
        if isinstance(value, np.random.Generator | np.random.RandomState):
            return Random(value, self._library, self._drawn, self._turns)
        return self._library.xp.array(value) if isinstance(value, np.ndarray) else value

    def _on_host(self, value: Any) -> Any:
        is_array = isinstance(value, self._library.xp.ndarray)
        return self._library.download(value) if is_array else value


def importer(library: Library, drawn: list[Any]) -> Callable[..., Any]:
    """Return an `__import__` for one run of a program."""
    xp = library.xp
    numpy = ModuleType("numpy")
    vars(numpy).update(vars(xp), __getattr__=functools.partial(getattr, xp))
    # For a program that sets no seed.
    np.random.seed(0)
    vars(numpy)["random"] = Random(np.random, library, drawn, itertools.count())
    if library.name == "cupy":
        # CuPy's takes neither ranges nor lists.
        vars(numpy)["meshgrid"] = lambda *axes, **options: xp.meshgrid(
            *(xp.asarray(list(it) if isinstance(it, range) else it) for it in axes), **options
        )
    stand_ins = {"numpy": numpy} | dict.fromkeys(PLOTTING, Null())

    def import_module(
        name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        package, *inner = name.split(".")
        if package not in stand_ins:
            return builtins.__import__(name, globals, locals, fromlist, level)
        return functools.reduce(getattr, inner if fromlist else (), stand_ins[package])

    return import_module

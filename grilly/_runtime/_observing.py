"""Lets a library hear of every primitive and every write, as automatic differentiation must."""

from contextlib import AbstractContextManager
from typing import Any, Protocol

from grilly import _native
from grilly._native import Array


class Observer(Protocol):
    """What `observe` calls. Its own use of arrays is not reported back to it.

    Views are not reported: `locate` tells which memory an array is a view of.
    """

    __module__: str = "grilly"

    def computed(self, name: str, arguments: tuple[Any, ...], result: Any, /) -> None:
        """A primitive has made a new array, or a tuple of them.

        The arguments of an elementwise operation are NumPy scalars, and arrays that are broadcast
        to the result's shape, in their own dtypes. A cast is the operation "copy".
        """

    def writing(self, name: str, arguments: tuple[Any, ...], targets: tuple[Array, ...], /) -> None:
        """These arrays are about to change.

        An assignment is "assign", with the target and the value; `x += y` is an addition and an
        assignment. A kernel of the user's has its own name, with the arrays that it reads.
        """

    def reading(self, array: Array, exposed: bool, /) -> None:
        """Python is about to read the array on the host, and can write to it if it is `exposed`."""


def observe(observer: Observer, /) -> AbstractContextManager[None]:
    """Tells `observer` what this thread does with arrays inside a `with` block.

    Functions report the primitives that they are composed of. Blocks may be nested, and the outer
    observer also hears of what the inner one does. Outside such a block this costs nothing.
    """
    return _native.Observer(observer)


def locate(x: Array, /) -> tuple[Array, int, int]:
    """The array that owns the memory of `x`, that memory's bytes, and the byte where `x` starts.

    All views of one memory have the same owner, for as long as one of them is kept.
    """
    return x if x._owner is None else x._owner, x._storage_size, x._offset * x.itemsize

"""Lets a library hear of every primitive and every write, as automatic differentiation must."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from grilly import _native
from grilly._native import Array
from grilly._runtime._dtypes import DType


class Observer(Protocol):
    """What `observe` calls. Its own use of arrays is not reported back to it.

    Views are not reported: `locate` tells which memory an array is a view of. A sampler or a
    kernel of the user's is called "kernel" and its own name.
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
        assignment. The arguments of a kernel are the arrays that it reads.
        """

    def reading(self, array: Array, exposed: bool, /) -> None:
        """Python is about to read the array on the host, and can write to it if it is `exposed`.

        Reads that give no number with a fraction, as `bool`, `int` and printing, are left out.
        """

    def missed(self, memories: set[int], /) -> None:
        """The block has ended, and other threads used these memories during it, unheard."""


def observe(
    observer: Observer | None, /, *, whole: Collection[str] = ()
) -> AbstractContextManager[None]:
    """Tells `observer` what this thread does with arrays inside a `with` block.

    Functions report the primitives that they are composed of. So do primitives that have a composed
    form, except those named in `whole`. Blocks may be nested, and the outer observer also hears of
    what the inner one does; None keeps a block from all observers. While one listens, a jitted
    function is simply called. Outside such a block this costs nothing.
    """
    return _native.Observer(observer, whole)


class Location(NamedTuple):
    """Where the elements of an array lie. It does not keep their memory alive."""

    memory: int  # a number that all views of one memory share, and no other memory ever has
    memory_bytes: int
    first_byte: int
    shape: tuple[int, ...]
    strides_elements: tuple[int, ...]
    dtype: DType
    shared_address: int  # of the memory, while NumPy can reach it too; else 0

    def view_of(self, other: Array, /) -> Array:
        """The same view of other memory, which starts at the first element of `other`."""
        offset = self.first_byte // self.dtype.itemsize
        return _native.view(other, self.shape, self.strides_elements, offset, True, self.dtype)


Location.__module__ = "grilly"


def locate(x: Array, /) -> Location:
    """Which memory `x` is a view of, and which part."""
    return Location._make(_native.locate(x))

"""The array's methods that copy it: to another dtype or device, to Python's data, or to a file."""

import os
import pickle
from typing import Any

from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly.array._common._arguments import DeviceLike, DTypeLike
from grilly.array._common._casting import kept_part
from grilly.array._common._conversion import asarray, asnumpy
from grilly.array._common._function import method, with_shortcut
from grilly.array._common._operands import check_casting
from grilly.array._common._order import copy_in


class ConversionMethods:
    @method
    def astype(
        self: Any,
        /,
        dtype: DTypeLike,
        order: str | None = "K",
        casting: str = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> Array:
        """As the function `astype`. A cast that the rule `casting` forbids is a TypeError.

        Complex to real warns and drops the imaginary parts, as in NumPy.
        """
        target = _dtypes.as_dtype(dtype)
        if casting != "unsafe":
            check_casting("astype", self.dtype, target, casting)
        if not copy and target == self.dtype and order == "K":
            unchanged: Array = self
            return unchanged
        part = kept_part(self, target)
        result = asarray(part, target, order, copy=bool(copy or part is not self) or None)
        return _native.as_scalar(result) if self._is_scalar else result

    @with_shortcut(_native.small_copy)
    @method
    def copy(self: Any, /, order: str | None = "C") -> Array:
        """A copy, by default in C order."""
        copied = copy_in("copy", order, self, self.dtype)
        return _native.as_scalar(copied) if self._is_scalar else copied

    def __copy__(self: Any, /) -> Any:
        return self.copy("K")

    def __deepcopy__(self: Any, memo: dict[int, Any], /) -> Any:
        return self.copy("K")

    def to_device(self: Any, device: DeviceLike, /, *, stream: None = None) -> Array:
        """The array itself if it is on `device`, else a copy there."""
        if stream is not None:
            raise ValueError("to_device: Grilly has one stream per device, so stream must be None")
        return self if Device(device) is self.device else asarray(self, device=device)

    def get(self: Any, /) -> NDArray[Any]:
        """A NumPy copy, as `asnumpy` gives and as in CuPy. Waits for the device."""
        return asnumpy(self)

    # matplotlib looks for this name. Without it, it takes a matrix for a list of its rows.
    to_numpy = get

    def tolist(self: Any, /) -> Any:
        """The elements as nested lists of Python scalars. Waits for the device."""
        return _native.read_host(self).tolist()

    def item(self: Any, /, *args: Any) -> Any:
        """The only element, or the one at this index, as a Python scalar. Waits for the device."""
        return _native.read_host(self).item(*args)

    def tobytes(self: Any, /, order: Any = "C") -> bytes:
        """The elements' bytes. Waits for the device."""
        return _native.read_host(self).tobytes(order)

    def __bytes__(self: Any, /) -> bytes:
        return _native.read_host(self).tobytes()

    def tofile(self: Any, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        """Writes the elements to a file, as bytes or as text. Waits for the device."""
        _native.read_host(self).tofile(fid, sep, format)

    def dumps(self: Any, /) -> bytes:
        """The array's pickle. Waits for the device."""
        return pickle.dumps(self)

    def dump(self: Any, /, file: Any) -> None:
        """Writes the array's pickle to a path or an open file. Waits for the device."""
        if isinstance(file, str | os.PathLike):
            with open(file, "wb") as opened:
                pickle.dump(self, opened)
        else:
            pickle.dump(self, file)

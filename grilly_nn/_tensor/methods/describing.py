"""What a tensor tells of its shape, dtype and layout. None of it waits for the device."""

from __future__ import annotations

from typing import Any

from grilly import locate
from grilly_nn._runtime import _devices, _dtypes, _layouts
from grilly_nn._runtime._dtypes import DESCRIBED, FLOATING
from grilly_nn.autograd._base import TensorBase
from grilly_nn.autograd._tensor import Size, _Size


class Describing(TensorBase):
    __slots__ = ()

    layout = _layouts.strided
    is_meta = is_mps = is_nested = is_quantized = is_sparse = is_xpu = False

    @property
    def shape(self) -> Size:
        """The extent of each dimension."""
        # A Size, since `Tensor(x.shape)` takes it for extents and a plain tuple for data.
        return Size(self.array.shape)

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return self.array.ndim

    @property
    def dtype(self) -> _dtypes.dtype:
        """The type of the elements."""
        return DESCRIBED[self.array.dtype]

    @property
    def device(self) -> _devices.device:
        """Where the elements are."""
        return _devices.described(self.array.device)

    @property
    def size(self) -> _Size:
        """Called, the shape or one extent. Not called, the number of elements."""
        size = _Size(self.array.size)
        size.extents = self.array.shape
        return size

    @property
    def is_cuda(self) -> bool:
        """Whether it is on a Vulkan device, of any make."""
        return self.array.device.kind != "host"

    @property
    def is_cpu(self) -> bool:
        """Whether it is on `cpu`."""
        return not self.is_cuda

    @property
    def itemsize(self) -> int:
        """The size of one element in bytes."""
        return self.array.itemsize

    @property
    def nbytes(self) -> int:
        """The size of the elements in bytes."""
        return self.array.nbytes

    def dim(self) -> int:
        """The number of dimensions."""
        return self.array.ndim

    def numel(self) -> int:
        """The number of elements."""
        return self.array.size

    def element_size(self) -> int:
        """The size of one element in bytes."""
        return self.array.itemsize

    def is_floating_point(self) -> bool:
        """Whether the dtype is a real floating one."""
        return self.array.dtype.kind in FLOATING

    def is_complex(self) -> bool:
        """Whether the dtype is complex."""
        return self.array.dtype.kind == "c"

    def is_signed(self) -> bool:
        """Whether the dtype has negative numbers."""
        return self.dtype.is_signed

    def is_same_size(self, other: Describing) -> bool:
        """Whether the shapes are equal."""
        return self.array.shape == other.array.shape

    def get_device(self) -> int:
        """The index of its GPU, or -1 on `cpu`."""
        return (self.device.index or 0) if self.is_cuda else -1

    def data_ptr(self) -> int:
        """A number that only tensors with the same first element share. It is no address."""
        place = locate(self.array)
        return (place.memory << 48) + place.first_byte

    def __len__(self) -> int:
        return len(self.array)

    def stride(self, dim: int | None = None) -> Any:
        """The elements from one index to the next, for each dimension or for one."""
        strides = tuple(step // self.array.itemsize for step in self.array.strides)
        return strides if dim is None else strides[dim]

    def is_contiguous(self, memory_format: Any = None) -> bool:
        """Whether the elements lie without gaps, in C order or in this format."""
        if memory_format is None:
            return bool(self.array.flags.c_contiguous)
        order = _layouts.order_of(_layouts.checked_format(memory_format), self.ndim)
        return order is not None and bool(self.array.transpose(order).flags.c_contiguous)

    ndimension = dim
    nelement = numel

"""A backend for einops, which finds it among the subclasses of its own.

It serves arrays, and the tensors of libraries that wrap them, through their namespace.
"""

from typing import Any

from einops._backends import AbstractBackend

from grilly._native import Array


class GrillyBackend(AbstractBackend):
    framework_name = "grilly"

    def is_appropriate_type(self, tensor: Any) -> bool:
        return type(tensor) is Array or hasattr(type(tensor), "__grilly_unwrap__")

    def to_numpy(self, x: Any) -> Any:
        return (x if type(x) is Array else x.__grilly_unwrap__()[0]).get()

    def transpose(self, x: Any, axes: Any) -> Any:
        return x.__array_namespace__().permute_dims(x, tuple(axes))

    def reduce(self, x: Any, operation: str, axes: Any) -> Any:
        return getattr(x.__array_namespace__(), operation)(x, axis=tuple(axes))

    def stack_on_zeroth_dimension(self, tensors: list[Any]) -> Any:
        return tensors[0].__array_namespace__().stack(tensors)

    def add_axis(self, x: Any, new_position: int) -> Any:
        return x.__array_namespace__().expand_dims(x, axis=new_position)

    def tile(self, x: Any, repeats: tuple[int, ...]) -> Any:
        return x.__array_namespace__().tile(x, repeats)

    def concat(self, tensors: list[Any], axis: int) -> Any:
        return tensors[0].__array_namespace__().concat(tensors, axis=axis)

    def is_float_type(self, x: Any) -> bool:
        return x.dtype.kind in "fV"

    def einsum(self, pattern: str, *x: Any) -> Any:
        return x[0].__array_namespace__().einsum(pattern, *x)

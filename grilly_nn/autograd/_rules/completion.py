"""Completes the namespace with what has no rule of its own.

Most of `grilly.array` gets its gradient by composition. The rest has none, or is a constant.
"""

from types import ModuleType
from typing import Any

import grilly.array as xp
from grilly_nn.autograd._composition import composed, twin_of
from grilly_nn.autograd._primitive import ops, without_gradient

# Their results are booleans, integers or descriptions, or depend on no tensor's values. Composition
# would do for them too, but training calls them often.
_NOT_DIFFERENTIABLE = """
    all any arange argmax argmin argsort bitwise_and bitwise_invert bitwise_left_shift bitwise_or
    bitwise_right_shift bitwise_xor broadcast_shapes can_cast count_nonzero empty empty_like equal
    eye finfo from_dlpack greater greater_equal iinfo isdtype isfinite isin isinf isnan less
    less_equal logical_and logical_not logical_or logical_xor nonzero not_equal ones ones_like
    result_type searchsorted signbit zeros zeros_like
"""
_UFUNC_METHODS = ("accumulate", "at", "outer", "reduce", "reduceat")


def _complete(namespace: ModuleType) -> None:
    for name, member in list(vars(twin_of(namespace)).items()):
        if name.startswith("_") or member in (xp.ndarray, xp.flatiter):
            continue
        if isinstance(member, type | float | None):
            setattr(namespace, name, member)
        elif callable(member):
            own: Any = vars(namespace).setdefault(name, composed(member))
            for method in _UFUNC_METHODS if isinstance(member, xp.ufunc) else ():
                setattr(own, method, composed(getattr(member, method), f"{name}_{method}"))


def complete() -> None:
    for name in _NOT_DIFFERENTIABLE.split():
        setattr(ops, name, without_gradient(getattr(xp, name)))
    for name in ("__array_api_version__", "__array_namespace_info__", "bfloat16"):
        setattr(ops, name, getattr(xp, name))
    for namespace in (ops, ops.fft, ops.linalg, ops.special):
        _complete(namespace)

"""Comparing tensors in tests, as in `torch.testing`."""

from collections.abc import Callable, Mapping
from typing import Any

from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor

__all__ = ["assert_close"]

# Relative and absolute, by the name of a dtype. Those that are not here must be equal.
_TOLERANCES = {
    "float16": (1e-3, 1e-5),
    "bfloat16": (1.6e-2, 1e-5),
    **dict.fromkeys(("float32", "complex64"), (1.3e-6, 1e-5)),
    **dict.fromkeys(("float64", "complex128"), (1e-7, 1e-7)),
}


def _difference(x: Tensor, y: Tensor, rtol: Any, atol: Any, equal_nan: bool) -> str | None:
    if rtol is None:
        rtol, atol = max(_TOLERANCES.get(it.dtype.name, (0, 0)) for it in (x, y))
    is_exact = rtol == atol == 0 and not equal_nan
    count = int((x != y if is_exact else ~x.isclose(y, rtol, atol, equal_nan)).sum())
    if not count:
        return None
    gap = float((x * 1.0 - y * 1.0).abs().max())
    return f"{count} of {x.numel()} elements differ, by up to {gap} (rtol {rtol}, atol {atol})"


def assert_close(
    actual: Any,
    expected: Any,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    equal_nan: bool = False,
    check_device: bool = True,
    check_dtype: bool = True,
    check_stride: bool = False,
    msg: str | Callable[[str], str] | None = None,
) -> None:
    """Raises AssertionError unless tensors, or like sequences or dicts of them, are close.

    The tolerances are PyTorch's for the dtype, unless both are given. Waits for the device.
    """
    if (rtol is None) != (atol is None):
        raise ValueError("assert_close: give both rtol and atol, or neither")
    checks = {"shape": True, "dtype": check_dtype, "device": check_device}

    def compare(ours: Any, theirs: Any) -> str | None:
        if isinstance(ours, Mapping) and isinstance(theirs, Mapping):
            if ours.keys() != theirs.keys():
                return f"the keys differ: {list(ours)} and {list(theirs)}"
            ours, theirs = list(ours.values()), [theirs[key] for key in ours]
        if isinstance(ours, tuple | list) and isinstance(theirs, tuple | list):
            if len(ours) != len(theirs):
                return f"the lengths differ: {len(ours)} and {len(theirs)}"
            return next(filter(None, map(compare, ours, theirs)), None)
        if ours is None or theirs is None:
            return None if ours is theirs else "only one is None"
        x, y = (
            as_tensor(it, "float64" if type(it) is float else None).detach()
            for it in (ours, theirs)
        )
        for name in filter(checks.get, checks):
            if getattr(x, name) != getattr(y, name):
                return f"the {name}s differ: {getattr(x, name)} and {getattr(y, name)}"
        if check_stride and x.stride() != y.stride():
            return f"the strides differ: {x.stride()} and {y.stride()}"
        return _difference(x, y, rtol, atol, equal_nan)

    if found := compare(actual, expected):
        raise AssertionError(msg(found) if callable(msg) else msg or found)

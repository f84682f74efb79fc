"""Whether two outcomes agree, within PyTorch's own tolerances."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.testing._comparison import default_tolerances
from torch.testing._internal.common_device_type import precisionOverride, toleranceOverride
from torch.testing._internal.opinfo.core import BinaryUfuncInfo, UnaryUfuncInfo

from conformance.pytorch.evaluation import Outcome

# What PyTorch's `test_compare_cpu` allows between a device and the CPU.
_BETWEEN_DEVICES = 1e-3
# The tolerances for a dtype.
Limits = Callable[[Any], tuple[float, float]]


def tolerances(info: Any, dtype: Any, is_summed: bool) -> tuple[float, float]:
    """Relative and absolute. An elementwise function is held to the default for its dtype.

    That is not for a gradient that `is_summed` over broadcast dimensions, where terms cancel.
    Either is widened to what the entry itself grants in some test of PyTorch's.
    """
    rtol, atol = default_tolerances(dtype)
    if is_summed or not isinstance(info, UnaryUfuncInfo | BinaryUfuncInfo):
        rtol, atol = max(rtol, _BETWEEN_DEVICES), max(atol, _BETWEEN_DEVICES)
    for item in info.decorators or ():
        for decorator in getattr(item, "decorators", (item,)):
            if isinstance(decorator, toleranceOverride) and dtype in decorator.d:
                rtol, atol = max(rtol, decorator.d[dtype].rtol), max(atol, decorator.d[dtype].atol)
            elif isinstance(decorator, precisionOverride):
                atol = max(atol, decorator.d.get(dtype, 0))
    return rtol, atol


def _close(actual: Any, expected: Any, limits: Limits) -> Any:
    if not (actual.is_floating_point() or actual.is_complex()):
        return actual == expected
    return torch.isclose(actual.to(expected.dtype), expected, *limits(actual.dtype), equal_nan=True)


def _in_form(actual: Any, expected: Any) -> str | None:
    forms = [
        f"{x.dtype}{list(x.shape)}" if isinstance(x, torch.Tensor) else type(x).__name__
        for x in (actual, expected)
    ]
    return None if forms[0] == forms[1] else "is {}, not {}".format(*forms)


def _in_values(
    actual: Any, expected: Any, precise: Callable[[], Any], limits: Limits
) -> str | None:
    if not isinstance(expected, torch.Tensor):
        return None if actual == expected else f"is {actual!r}, not {expected!r}"
    close = _close(actual, expected, limits)
    if not close.all() and getattr(better := precise(), "shape", None) == actual.shape:
        # As in PyTorch's `test_python_ref`, it is no fault to be nearer to the truth.
        close |= _close(actual, better, limits)
        if actual.is_floating_point() or actual.is_complex():
            close |= (actual - better).abs() < (expected - better).abs()
    if close.all():
        return None
    ours, theirs = actual[~close][:3].tolist(), expected[~close][:3].tolist()
    return f"differs at {int((~close).sum())} of {close.numel()}: {ours}, not {theirs}"


def difference(
    actual: Outcome, expected: Outcome, precise: Callable[[], Outcome | None], info: Any
) -> str | None:
    """The first one, in words. `precise` gives the reference in double precision, if asked."""
    precise = functools.cache(precise)

    def precise_at(field: str, number: int) -> Any:
        return next(iter(getattr(precise(), field, ())[number:]), None)

    for field in ("values", "gradients"):
        ours, theirs = getattr(actual, field), getattr(expected, field)
        if len(ours) != len(theirs):
            return f"{len(ours)} {field}, not {len(theirs)}"
        for number, pair in enumerate(zip(ours, theirs, strict=True)):
            found = _in_form(*pair)
            if found is None and has_values(expected, info):
                is_summed = field == "gradients" and pair[1].shape != getattr(
                    expected.values[0], "shape", None
                )
                limits = functools.partial(tolerances, info, is_summed=is_summed)
                found = _in_values(*pair, functools.partial(precise_at, field, number), limits)
            if found:
                return f"{field}[{number}] {found}"
    return None


def has_values(expected: Outcome, info: Any) -> bool:
    """Whether it is neither random nor uninitialised. Otherwise only shapes and dtypes count."""
    return not (expected.is_drawn or "empty" in info.name)

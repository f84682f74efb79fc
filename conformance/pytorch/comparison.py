"""Whether two outcomes agree, within PyTorch's own tolerances."""

from typing import Any

import torch
from torch.testing._comparison import default_tolerances
from torch.testing._internal.common_device_type import precisionOverride, toleranceOverride
from torch.testing._internal.opinfo.core import BinaryUfuncInfo, UnaryUfuncInfo

from conformance.pytorch.evaluation import Outcome

# What PyTorch's `test_compare_cpu` allows between a device and the CPU.
_BETWEEN_DEVICES = 1e-3


def tolerances(info: Any, dtype: Any) -> tuple[float, float]:
    """Relative and absolute. An elementwise function is held to the default for its dtype.

    Either is widened to what the entry itself grants in some test of PyTorch's.
    """
    rtol, atol = default_tolerances(dtype)
    if not isinstance(info, UnaryUfuncInfo | BinaryUfuncInfo):
        rtol, atol = max(rtol, _BETWEEN_DEVICES), max(atol, _BETWEEN_DEVICES)
    for item in info.decorators or ():
        for decorator in getattr(item, "decorators", (item,)):
            if isinstance(decorator, toleranceOverride) and dtype in decorator.d:
                rtol, atol = max(rtol, decorator.d[dtype].rtol), max(atol, decorator.d[dtype].atol)
            elif isinstance(decorator, precisionOverride):
                atol = max(atol, decorator.d.get(dtype, 0))
    return rtol, atol


def _difference(actual: Any, expected: Any, info: Any, has_values: bool) -> str | None:
    if not isinstance(expected, torch.Tensor):
        is_same = type(actual) is type(expected) and (actual == expected or not has_values)
        return None if is_same else f"is {actual!r}, not {expected!r}"
    if not isinstance(actual, torch.Tensor):
        return f"is {actual!r}, not a tensor"
    forms = [f"{x.dtype}{list(x.shape)}" for x in (actual, expected)]
    if forms[0] != forms[1]:
        return "is {}, not {}".format(*forms)
    if not has_values:
        return None
    if expected.is_floating_point() or expected.is_complex():
        close = torch.isclose(actual, expected, *tolerances(info, expected.dtype), equal_nan=True)
    else:
        close = actual == expected
    if close.all():
        return None
    ours, theirs = actual[~close][:3].tolist(), expected[~close][:3].tolist()
    return f"differs at {int((~close).sum())} of {close.numel()}: {ours}, not {theirs}"


def difference(actual: Outcome, expected: Outcome, info: Any, has_values: bool) -> str | None:
    """The first one, in words. Unless it `has_values`, only shapes and dtypes count."""
    for kind, ours, theirs in (
        ("result", actual.values, expected.values),
        ("gradient", actual.gradients, expected.gradients),
    ):
        if len(ours) != len(theirs):
            return f"{len(ours)} {kind}s, not {len(theirs)}"
        for number, pair in enumerate(zip(ours, theirs, strict=True)):
            if found := _difference(*pair, info, has_values):
                return f"{kind} {number} {found}"
    return None

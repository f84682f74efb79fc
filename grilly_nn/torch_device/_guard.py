"""The device guard, which keeps an exception in backward from aborting the process.

When a hook or a `Function` raises, PyTorch (2.11 to 2.13) unwinds its C++ with Python's exception
still set, and on the way asks the guard for its type, in a destructor. A call into Python fails
then, and that is fatal. So the guard takes the exception, and `backward` raises it afterwards.
"""

import ctypes
import functools
import itertools
from typing import Any

import torch

# PyTorch asks several times for each node of a graph, and this answers without a frame.
_device_type = itertools.repeat(torch._C._autograd.DeviceType.PrivateUse1).__next__
# After any function of Python's own, ctypes raises the exception that is set.
_raise_if_set = ctypes.pythonapi["PyErr_Occurred"]
_taken: list[BaseException] = []


class Guard(torch._C._acc.DeviceGuard):  # type: ignore[misc]
    # A lookup that misses, as in an instance's dict, would itself trip over the exception.
    @property
    def type_(self) -> Any:
        try:
            _raise_if_set()
        except BaseException as error:
            _taken[:] = [error]
        return _device_type


def report_taken_errors() -> None:
    usual = torch.autograd._engine_run_backward

    @functools.wraps(usual)
    def run_backward(*given: Any, **options: Any) -> Any:
        try:
            return usual(*given, **options)
        except SystemError:
            if not _taken:
                raise
        raise _taken.pop()

    torch.autograd._engine_run_backward = run_backward

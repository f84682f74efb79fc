"""Errors that a kernel finds after its call has returned. Each belongs to that call's result."""

import copy
import sys
import traceback

from grilly import _native
from grilly._native import Array
from grilly._runtime import _device

_Origin = tuple[str, int] | None


def late_error(given: Exception | None, origin: _Origin, index: int, extent: int) -> Exception:
    if given is None:
        error: Exception = IndexError(
            f"index {index} is out of bounds for an axis with size {extent}"
        )
    else:
        error = copy.deepcopy(given)
    place = "an earlier call" if origin is None else f"the call at {origin[0]}, line {origin[1]}"
    error.add_note(f"The device found this while it ran {place}.")
    return error


def clear_error(x: Array, /) -> None:
    """Makes an array readable again after a failed write, such as one with an index out of bounds.

    The elements that the write could reach may have changed. Waits for the device.
    """
    _native.clear_error(x)


def check_pending_indices() -> None:
    """Launches the gathers that nothing has read, while kernels can still be compiled."""
    if not _native.inherited_vulkan():
        for device in _device.opened:
            device._context.check_gathers()


def report_unread() -> None:
    """Prints the errors that no read has raised, and makes the process end in failure."""
    if _native.inherited_vulkan():
        return
    errors = [error for it in _device.opened for error in it._context.take_unreported_errors()]
    for error in errors:
        print("grilly: the program ended without reading a result that failed:", file=sys.stderr)
        traceback.print_exception(error)
    if errors:
        _native.exit_with_failure()

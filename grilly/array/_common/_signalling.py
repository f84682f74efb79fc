"""NumPy's floating-point warnings, for a user's own operators, ufunc calls and casts on the host.

The host's steps note the processor's flags, which costs nothing, and the native layer asks here at
the end of each call that has some. Shaders set no flags; `_trapping` inspects their results.
"""

import sys
import warnings
from types import FrameType

import numpy as np

from grilly import _native
from grilly._runtime._warnings import is_for_tensors, is_ours, user_frame
from grilly.array._common._deprecations import numpy_is_at_least
from grilly.array._common._trapping import is_users

_KINDS = {1: ("divide", "divide by zero"), 2: ("over", "overflow"), 8: ("invalid", "invalid value")}
# Calls that are no ufuncs, with the name that NumPy signals under. The steps of any other may
# overflow on purpose.
_NAMES = {
    **dict.fromkeys(
        ["cast", "array", "asarray", "astype", "copyto", "fill", "set_item", "__setitem__"], "cast"
    ),
    **dict.fromkeys(["__divmod__", "__rdivmod__"], "divmod"),
}


def _numpys_name(called: str | _native.Function, keywords: tuple[str, ...]) -> str | None:
    name = called if isinstance(called, str) else getattr(called, "__qualname__", "")
    owner, _, method = name.partition(".")
    numpys = vars(np).get(owner)
    if not isinstance(numpys, np.ufunc) or numpys.signature is not None:
        return _NAMES.get(method or owner)
    if method in ("accumulate", "reduce", "reduceat"):
        return None  # their steps differ from NumPy's, and with the size
    if method == "at" and not numpy_is_at_least("2.6"):
        return method
    # What `where` leaves out is computed too, and it is mostly there to avoid such errors.
    return None if "where" in keywords else numpys.__name__


def signal_errors(
    flags: int, called: str | _native.Function, keywords: tuple[str, ...] | None
) -> bool:
    """Warns if a user made the call. Returns whether the errors belong to an enclosing call."""
    caller: FrameType | None = sys._getframe().f_back
    while caller is not None and is_ours(caller) and is_users(caller):
        caller = caller.f_back  # one of NumPy's protocols has only passed the call on
    if caller is not None and is_ours(caller):
        return not is_for_tensors(caller) and "where" not in (keywords or ())
    name = _numpys_name(called, keywords or ())
    if name is not None and not _native.traps_errors():
        modes: dict[str, object] = {**np.geterr()}
        for flag, (kind, text) in _KINDS.items():
            if flags & flag and modes[kind] == "warn":
                message = f"{text} encountered in {name}"
                warnings.warn(message, RuntimeWarning, stacklevel=user_frame()[1])
    return False

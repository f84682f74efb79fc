"""The setting that lets float32 matrix products use the device's float16 matrix units."""

from grilly import _native
from grilly._runtime._recording import replay_only_while

_precision = "highest"


def get_float32_matmul_precision() -> str:
    """The value given to `set_float32_matmul_precision`, at first "highest"."""
    return _precision


def set_float32_matmul_precision(precision: str) -> None:
    """Chooses how large float32 and complex64 matrix products are computed, for every thread.

    "highest" uses float32 arithmetic. "high" allows three float16 products in its place, where the
    device has cooperative matrices and that is quicker. Each result then errs by less than 1e-5 of
    the sum of its terms' magnitudes, for any finite input. Infinities and NaN come out as before.
    "medium", which PyTorch has too, computes as "high" does.

    >>> set_float32_matmul_precision("highest")
    """
    global _precision
    if not isinstance(precision, str):
        raise TypeError(f"set_float32_matmul_precision: needs a string, not {precision!r}")
    if precision not in ("highest", "high", "medium"):
        raise ValueError(
            f"set_float32_matmul_precision: takes 'highest', 'high' or 'medium', not {precision!r}"
        )
    _precision = precision
    _native.forget_plans()


def allows_halves() -> bool:
    """Reads the setting for a product, whose recording is then good only while it stays so."""
    replay_only_while("float32 matmul precision", get_float32_matmul_precision)
    return _precision != "highest"

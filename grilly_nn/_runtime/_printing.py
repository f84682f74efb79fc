"""How tensors print."""

from typing import Any

# The arguments of NumPy's `array2string`.
options: dict[str, Any] = {"precision": 4}

_PROFILES: dict[str, dict[str, int]] = {
    "default": {"precision": 4},
    "short": {"precision": 2, "edgeitems": 2},
    "full": {"precision": 4, "threshold": 2**63},
}


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Sets what is given, after the `profile` "default", "short" or "full".

    `sci_mode=False` keeps small numbers out of scientific notation.
    """
    if profile is not None:
        if profile not in _PROFILES:
            raise ValueError(f"profile must be one of {tuple(_PROFILES)}, not {profile!r}")
        options.clear()
        options.update(_PROFILES[profile])
    given = {
        "precision": precision,
        "threshold": threshold,
        "edgeitems": edgeitems,
        "max_line_width": linewidth,
        "suppress_small": None if sci_mode is None else not sci_mode,
    }
    options.update({name: value for name, value in given.items() if value is not None})

"""Which part of a full convolution a mode keeps."""

from collections.abc import Iterable, Sequence


def check_mode(name: str, mode: str) -> None:
    if mode not in ("valid", "same", "full"):
        raise ValueError(
            f"{name}: acceptable mode flags are 'valid', 'same', or 'full', not {mode!r}"
        )


def check_ranks(name: str, first: Sequence[int], second: Sequence[int]) -> None:
    if len(first) != len(second):
        raise ValueError(
            f"{name}: in1 and in2 should have the same dimensionality, but have the shapes {first}"
            f" and {second}"
        )


def is_second_larger(
    name: str, mode: str, first: Sequence[int], second: Sequence[int], axes: Iterable[int]
) -> bool:
    """Only in the mode "valid", where one operand must hold the other along these axes."""
    differences = [first[axis] - second[axis] for axis in axes]
    if mode != "valid" or min(differences, default=0) >= 0:
        return False
    if max(differences) > 0:
        raise ValueError(
            f"{name}: for 'valid' mode, one must be at least as large as the other in every"
            f" dimension, unlike {first} and {second}"
        )
    return True


def kept_range(mode: str, first: int, second: int) -> range:
    """Along an axis where the operands have these extents."""
    if mode == "valid":
        return range(min(first, second) - 1, max(first, second))
    if mode == "same":
        return range((second - 1) // 2, (second - 1) // 2 + first)
    return range(first + second - 1)

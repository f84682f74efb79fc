"""Finds where two runs of a program differ, and the few steps that show it."""

import numpy as np

from random_programs.running import seen_in_grilly, seen_in_numpy


def bits_of(values):
    """Any NaN stands for all."""
    values = np.where(np.isnan(values), np.nan, values).astype(values.dtype)
    return np.ascontiguousarray(values).reshape(-1).view("uint8")


def first_difference(ours, theirs, key=np.asarray):
    for at, (one, other) in enumerate(zip(ours, theirs, strict=True)):
        if (one.shape, one.dtype) != (other.shape, other.dtype):
            return f"sight {at} is {one.dtype}{one.shape}, not {other.dtype}{other.shape}"
        if wrong := np.count_nonzero(key(one) != key(other)):
            return f"sight {at} differs in {wrong} places"
    return None


def differs_from_numpy(steps, way):
    return first_difference(seen_in_grilly(steps, way), seen_in_numpy(steps))


def depends_on_cuts(steps, way):
    """With data whose sums and products round, so that their order shows."""
    runs = [seen_in_grilly(steps, one, rounds=True) for one in ("fused", way)]
    return first_difference(*runs, key=bits_of)


def shortened(steps, fails):
    """Leaves out each step without which the program is still valid and still fails."""
    for at in reversed(range(len(steps))):
        fewer = steps[:at] + steps[at + 1 :]
        try:
            seen_in_numpy(fewer)
        except (NameError, ValueError, IndexError, TypeError):
            continue
        if fails(fewer):
            steps = fewer
    return steps

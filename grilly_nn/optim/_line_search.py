"""Finds a step that meets the strong Wolfe conditions, as in algorithms 3.5 and 3.6 of the book
*Numerical Optimization*.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

_DECREASE, _CURVATURE = 1e-4, 0.9


class Trial(NamedTuple):
    step: float
    loss: float
    slope: float
    gradient: Any


def _minimum_of_cubic(first: Trial, second: Trial, low: float, high: float) -> float:
    """Of the cubic with the losses and slopes of two trials, within the bounds."""
    left, right = sorted((first, second), key=lambda trial: trial.step)
    width = right.step - left.step
    bend = left.slope + right.slope - 3 * (right.loss - left.loss) / (width or math.nan)
    square = bend * bend - left.slope * right.slope
    root = math.sqrt(square) if square >= 0 else math.nan
    share = (right.slope + root - bend) / (right.slope - left.slope + 2 * root or math.nan)
    return (
        (low + high) / 2 if math.isnan(share) else min(max(right.step - width * share, low), high)
    )


def strong_wolfe(
    tried: Callable[[float], Trial], start: Trial, step: float, least_width: float, most_trials: int
) -> Trial:
    """The best trial that it found, which is `start` if no step lowers the loss."""

    def overshoots(trial: Trial, best: Trial) -> bool:
        is_enough = trial.loss <= start.loss + _DECREASE * trial.step * start.slope
        return not is_enough or (best is not start and trial.loss >= best.loss)

    def is_flat(trial: Trial) -> bool:
        return abs(trial.slope) <= -_CURVATURE * start.slope

    best, other, left = start, tried(step), most_trials
    while not overshoots(other, best):
        if is_flat(other) or left <= 0:
            return other
        if other.slope >= 0:
            best, other = other, best
            break
        nearest = other.step + 0.01 * (other.step - best.step)
        step = _minimum_of_cubic(best, other, nearest, 10 * other.step)
        best, other, left = other, tried(step), left - 1
    was_near_an_end = False
    while left > 0 and abs(other.step - best.step) >= least_width:
        low, high = sorted((best.step, other.step))
        step, margin = _minimum_of_cubic(best, other, low, high), (high - low) / 10
        inner = min(max(step, low + margin), high - margin)
        # One trial may lie near an end, but a second would barely narrow the bracket.
        was_near_an_end = inner != step and not was_near_an_end and low < step < high
        trial, left = tried(step if was_near_an_end else inner), left - 1
        if overshoots(trial, best):
            other = trial
        elif is_flat(trial):
            return trial
        else:
            best, other = trial, best if trial.slope * (other.step - best.step) >= 0 else other
    return best

"""Times small seeded draws beside NumPy's: `python -m benchmarks.small_draws`.

They are no rows, because rows run in strict mode, which would send them to shaders.
"""

import timeit

import numpy as np

import grilly.array

_CALLS, _ROUNDS = 500, 25
_TEN = [float(number) for number in range(10)]
_SMALL_DRAWS = (
    *("rng.random()", "rng.random(10)", "rng.standard_normal((3, 3))", "rng.normal(0, 1, 10)"),
    *("rng.integers(10)", "rng.choice(x)", "rng.shuffle(x)", "rng.poisson(x)"),
    *("legacy.rand()", "legacy.rand(3)", "legacy.randn(10)", "legacy.randint(10)"),
)


def main() -> None:
    """Print each one's time beside NumPy's, which it should not pass twice."""
    namespaces = [
        {"rng": xp.random.default_rng(0), "legacy": xp.random.RandomState(0), "x": xp.asarray(_TEN)}
        for xp in (grilly.array, np)
    ]
    for draw in _SMALL_DRAWS:
        timers = [timeit.Timer(draw, globals=names) for names in namespaces]
        # The two take turns, so that a busy machine slows both.
        rounds = [[timer.timeit(_CALLS) / _CALLS for timer in timers] for _ in range(_ROUNDS)]
        ours, numpys = np.min(rounds, axis=0) * 1e9
        print(f"{draw}: {ours:.0f} ns, NumPy {numpys:.0f} ns, {ours / numpys:.2f} times as long")


if __name__ == "__main__":
    main()

"""Finds a plate's diffusivity from noisy thermometers, by differentiating the heat equation.

python -m examples.fit_diffusivity

The solver is ordinary NumPy code that writes in place. It knows nothing of gradients.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

import grilly
import grilly.array as np
from grilly_nn.func import value_and_grad

# In cells squared a step. The explicit scheme is stable below 0.25.
TRUE_DIFFUSIVITY, FIRST_GUESS = 0.15, 0.04
NOISE = 0.005
LEARNING_RATE = 0.6


def thermometers(size: int) -> tuple[Any, Any]:
    """Return the rows and the columns of three cells, from the middle outward."""
    middle = size // 2
    return np.full(3, middle), middle + np.arange(3) * (size // 8)


def simulate(diffusivity: Any, size: int, steps: int) -> tuple[Any, Any]:
    """Return the last temperatures of a plate with cold edges, and each step's readings."""
    u = np.zeros((size, size), dtype=np.float32)
    hot = slice(size // 2 - size // 12, size // 2 + size // 12 + 1)
    u[hot, hot] = 1
    cells = thermometers(size)
    readings = np.empty((steps, 3), dtype=np.float32)
    for step in range(steps):
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        u[1:-1, 1:-1] += diffusivity * (around - 4 * u[1:-1, 1:-1])
        readings[step] = u[cells]
    return u, readings


def fit(measured: Any, size: int, rounds: int) -> list[float]:
    """Return the diffusivity before and after each round of gradient descent on its logarithm."""

    def misfit(logarithm: Any) -> Any:
        _, readings = simulate(np.exp(logarithm), size, len(measured))
        return np.sum((readings - measured) ** 2) / np.sum((measured - measured[0]) ** 2)

    misfit_and_slope = grilly.jit(value_and_grad(misfit))
    logarithm, history = np.log(np.asarray(FIRST_GUESS, dtype=np.float32)), [FIRST_GUESS]
    for _ in range(rounds):
        error, slope = misfit_and_slope(logarithm)
        print(f"diffusivity {history[-1]:.4f}, misfit {error:.5f}")
        logarithm = logarithm - LEARNING_RATE * slope
        history.append(float(np.exp(logarithm)))
    return history


def draw(path: Path, measured: Any, history: Sequence[float], size: int) -> None:
    """Write the fitted plate, the readings before and after the fit, and the descent."""
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    plate, curves, descent = figure.subplots(1, 3)
    u, fitted = simulate(history[-1], size, len(measured))
    guessed = simulate(history[0], size, len(measured))[1]
    rows, columns = map(np.asnumpy, thermometers(size))
    figure.colorbar(plate.imshow(np.asnumpy(u), cmap="inferno"), label="temperature")
    plate.scatter(columns, rows, c=["C0", "C1", "C2"], edgecolors="white")
    plate.set_title("The plate at the end, and its thermometers")
    for readings, style, label in (
        (measured, ".", "measured"),
        (guessed, ":", "first guess"),
        (fitted, "-", "fitted"),
    ):
        curves.set_prop_cycle(None)
        curves.plot(np.asnumpy(readings), style, markersize=3)[0].set_label(label)
    curves.set(title="Readings", xlabel="step", ylabel="temperature")
    curves.legend()
    descent.plot(history, "o-", label="estimate")
    descent.axhline(TRUE_DIFFUSIVITY, color="gray", linestyle="--", label="truth")
    descent.set(title="Gradient descent", xlabel="round", ylabel="diffusivity")
    descent.legend()
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)


def main(arguments: Sequence[str] | None = None) -> float:
    """Measure, fit and draw. Return the diffusivity that was found."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=48, help="cells along each side")
    parser.add_argument("--steps", type=int, default=200, help="time steps")
    parser.add_argument("--rounds", type=int, default=20, help="rounds of gradient descent")
    parser.add_argument("--output", type=Path, default=Path("demo-output/diffusivity.png"))
    options = parser.parse_args(arguments)
    if options.size < 8 or options.steps < 2:
        parser.error("--size must be at least 8, and --steps at least 2")

    _, exact = simulate(TRUE_DIFFUSIVITY, options.size, options.steps)
    noise = np.random.default_rng(0).standard_normal(exact.shape, dtype=np.float32)
    measured = exact + NOISE * noise
    history = fit(measured, options.size, options.rounds)
    draw(options.output, measured, history, options.size)
    print(f"found {history[-1]:.4f} for {TRUE_DIFFUSIVITY}; wrote {options.output}")
    return history[-1]


if __name__ == "__main__":
    main()

"""Rows for everyday array code, written as people write it, with a wait after each call."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks import checks
from benchmarks.checks import Arrays
from benchmarks.inputs import Inputs
from benchmarks.workload import Workload

idiom = functools.partial(
    Workload,
    check=checks.close(1e-9),
    peers=("numpy", "cupy", "jax"),
    waits=True,
    slow_on_numpy=True,
)
# `jax.jit` cannot trace shapes that depend on values, nor writes to arrays that a function makes.
WITHOUT_JAX = ("numpy", "cupy")


def vectors(number: int, full_size: int) -> Callable[[Inputs], Arrays]:
    return lambda make: [make.fractions(make.count(full_size)) for _ in range(number)]


def grids(number: int, full_side: int) -> Callable[[Inputs], Arrays]:
    return lambda make: [make.fractions(*[make.side(full_side)] * 2) for _ in range(number)]


def softmax(xp: Any, scores: Any) -> Any:
    weights = xp.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def moments(xp: Any, x: Any, y: Any) -> Any:
    products = (x * y).sum() + (x * x).sum() + (y * y).sum()
    return products + x.max() + y.min()


def reaction(xp: Any, food: Any, catalyst: Any) -> Any:
    """A step of the Gray-Scott model on a torus."""

    def laplacian(field: Any) -> Any:
        vertical = xp.roll(field, 1, 0) + xp.roll(field, -1, 0)
        return vertical + xp.roll(field, 1, 1) + xp.roll(field, -1, 1) - 4 * field

    eaten = food * catalyst * catalyst
    return (
        food + 0.16 * laplacian(food) - eaten + 0.035 * (1 - food),
        catalyst + 0.08 * laplacian(catalyst) + eaten - 0.1 * catalyst,
    )


def flux(xp: Any, level: Any, conductivity: Any) -> Any:
    speed = 0.5 * (conductivity[1:] + conductivity[:-1]) * (level[1:] - level[:-1])
    upwind = xp.where(speed > 0, speed * level[:-1], speed * level[1:])
    return level[1:-1] + 0.1 * (upwind[1:] - upwind[:-1])


def gravity(xp: Any, positions: Any) -> Any:
    offsets = positions[None, :, :] - positions[:, None, :]
    strength = ((offsets * offsets).sum(-1) + 0.01) ** -1.5
    return (offsets * strength[..., None]).sum(1)


def lookup(xp: Any, table: Any, x: Any) -> Any:
    cell = (x * (len(table) - 1)).astype(np.int64)
    return (table[cell] * x + table[cell + 1] * (1 - x)).sum()


def conjugate_gradients(xp: Any, right_side: Any) -> Any:
    solution = right_side * 0
    residual = direction = right_side
    error = xp.dot(residual, residual)
    for _ in range(20):
        image = 2.5 * direction - xp.roll(direction, 1) - xp.roll(direction, -1)
        length = error / xp.dot(direction, image)
        solution = solution + length * direction
        residual = residual - length * image
        earlier, error = error, xp.dot(residual, residual)
        direction = residual + error / earlier * direction
    return solution


def masked_update(xp: Any, x: Any, y: Any) -> Any:
    updated = x.copy()
    chosen = y > 0.5
    updated[chosen] = updated[chosen] ** 2 + y[chosen]
    return updated


def heat(xp: Any, u: Any) -> Any:
    """Steps with two insulated edges and two held ones."""
    for _ in range(4):
        around = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
        u[1:-1, 1:-1] += 0.2 * (around - 4 * u[1:-1, 1:-1])
        u[:, 0] = u[:, 1]
        u[:, -1] = u[:, -2]
        u[0, :] = 1
        u[-1, :] = 0
    return u


def leapfrog(xp: Any, position: Any, velocity: Any) -> Any:
    """A step of many Duffing oscillators."""
    step = 0.01
    velocity -= 0.5 * step * (position + position**3)
    position += step * velocity
    velocity -= 0.5 * step * (position + position**3)
    return position, velocity


def sobel(xp: Any, image: Any) -> Any:
    padded = xp.pad(image, 1, mode="edge")
    across = padded[:, 2:] - padded[:, :-2]
    down = padded[2:] - padded[:-2]
    horizontal = across[:-2] + 2 * across[1:-1] + across[2:]
    vertical = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    return xp.sqrt(horizontal**2 + vertical**2)


def life(xp: Any, board: Any) -> Any:
    shifts = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]
    neighbours = sum(xp.roll(xp.roll(board, down, 0), right, 1) for down, right in shifts)
    return ((neighbours == 3) | ((board == 1) & (neighbours == 2))).astype(board.dtype)


def layer_norm(xp: Any, x: Any, gain: Any, bias: Any) -> Any:
    mean = x.mean(axis=-1, keepdims=True)
    variance = x.var(axis=-1, keepdims=True)
    return gain * (x - mean) / xp.sqrt(variance + 1e-5) + bias


def log_sum_exp(xp: Any, x: Any) -> Any:
    largest = x.max(axis=1)
    return largest + xp.log(xp.exp(x - largest[:, None]).sum(axis=1))


def kmeans_step(xp: Any, points: Any, centres: Any) -> Any:
    nearest = ((points[:, None, :] - centres) ** 2).sum(axis=2).argmin(axis=1)
    members = (nearest[:, None] == xp.arange(len(centres))).astype(points.dtype)
    return members.T @ points / xp.maximum(members.sum(axis=0), 1)[:, None]


def black_scholes(xp: Any, spot: Any, strike: Any, years: Any) -> Any:
    def normal_cdf(x: Any) -> Any:
        # Formula 26.2.16 of Abramowitz and Stegun.
        t = 1 / (1 + 0.33267 * xp.abs(x))
        tail = 0.39894228 * xp.exp(-x * x / 2) * t * (0.4361836 + t * (0.937298 * t - 0.1201676))
        return xp.where(x > 0, 1 - tail, tail)

    rate, volatility = 0.03, 0.25
    spread = volatility * xp.sqrt(years)
    upper = (xp.log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
    discounted = strike * xp.exp(-rate * years)
    call = spot * normal_cdf(upper) - discounted * normal_cdf(upper - spread)
    return call, call - spot + discounted


def bilinear(xp: Any, table: Any, x: Any, y: Any) -> Any:
    x, y = x * (table.shape[0] - 1), y * (table.shape[1] - 1)
    i, j = xp.floor(x).astype(np.int64), xp.floor(y).astype(np.int64)
    down, right = x - i, y - j
    upper = table[i, j] * (1 - right) + table[i, j + 1] * right
    lower = table[i + 1, j] * (1 - right) + table[i + 1, j + 1] * right
    return upper * (1 - down) + lower * down


def lorenz(xp: Any, state: Any) -> Any:
    """A midpoint step for many trajectories."""

    def field(points: Any) -> Any:
        x, y, z = points[:, 0], points[:, 1], points[:, 2]
        return xp.stack([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z], axis=1)

    return state + 0.01 * field(state + 0.005 * field(state))


def particles(xp: Any, position: Any, velocity: Any) -> Any:
    """A step around a central mass, with drag and walls; and the kinetic energy."""
    distance = xp.linalg.norm(position, axis=1, keepdims=True)
    speed = xp.sqrt((velocity**2).sum(axis=1))
    velocity = velocity - 0.01 * (position / (distance + 0.1) ** 3 + speed[:, None] * velocity)
    position = position + 0.01 * velocity
    velocity = xp.where(xp.abs(position) > 1, -velocity, velocity)
    return position, velocity, 0.5 * (velocity**2).sum()


def dense_layer(xp: Any, x: Any, weights: Any, bias: Any) -> Any:
    z = x @ weights + bias
    return z / (1 + xp.exp(-z))


def logistic_gradient(xp: Any, features: Any, labels: Any, weights: Any) -> Any:
    predicted = 1 / (1 + xp.exp(-(features @ weights)))
    loss = -(labels * xp.log(predicted) + (1 - labels) * xp.log(1 - predicted)).mean()
    return features.T @ (predicted - labels) / len(labels), loss


def mandelbrot(xp: Any, c: Any) -> Any:
    z = xp.zeros_like(c)
    counts = xp.zeros(c.shape, dtype=np.int32)
    for _ in range(20):
        inside = xp.abs(z) <= 2
        z[inside] = z[inside] ** 2 + c[inside]
        counts[inside] += 1
    return counts


def complex_plane(make: Inputs) -> Arrays:
    line = np.linspace(-1.5, 1.5, make.side(2000))
    return [line - 0.5 + 1j * line[:, None]]


# The eight on which the target beside `jax.jit` was set.
CORE = [
    idiom(
        "softmax",
        softmax,
        lambda make: [make.fractions(make.count(30_000), 2000, dtype=np.float32)],
        check=checks.close(),
    ),
    idiom(
        "standardise",
        lambda xp, x: (x - x.mean(0)) / x.std(0),
        lambda make: [make.fractions(make.count(500_000), 100)],
    ),
    idiom("moments", moments, vectors(2, 40_000_000)),
    idiom("reaction", reaction, grids(2, 4000)),
    idiom("flux", flux, vectors(2, 30_000_000)),
    idiom("gravity", gravity, lambda make: [make.fractions(make.side(5000), 3)]),
    idiom(
        "lookup",
        lookup,
        lambda make: [make.fractions(make.count(100_000)), make.fractions(make.count(30_000_000))],
    ),
    idiom("conjugate-gradients", conjugate_gradients, vectors(1, 200_000)),
]

OTHERS = [
    idiom("masked-update", masked_update, vectors(2, 30_000_000), peers=WITHOUT_JAX),
    idiom("heat", heat, grids(1, 3000), in_place=True),
    idiom("leapfrog", leapfrog, vectors(2, 10_000_000), updates=2),
    idiom(
        "sobel",
        sobel,
        lambda make: [make.uniform(make.side(5000), make.side(5000))],
        check=checks.close(),
    ),
    idiom(
        "life",
        life,
        lambda make: [make.integers(*[make.side(6000)] * 2, below=2, dtype=np.uint8)],
        check=checks.equal,
    ),
    idiom(
        "layer-norm",
        layer_norm,
        lambda make: [make.normal(make.count(32_000), 768), make.normal(768), make.normal(768)],
        check=checks.close(),
    ),
    idiom("log-sum-exp", log_sum_exp, lambda make: [make.fractions(make.count(40_000), 500)]),
    idiom(
        "kmeans-step",
        kmeans_step,
        lambda make: [make.fractions(make.count(1_000_000), 8), make.fractions(20, 8)],
    ),
    idiom(
        "black-scholes",
        black_scholes,
        lambda make: [0.5 + each for each in vectors(3, 8_000_000)(make)],
    ),
    idiom("bilinear", bilinear, lambda make: [*grids(1, 500)(make), *vectors(2, 10_000_000)(make)]),
    idiom("lorenz", lorenz, lambda make: [make.fractions(make.count(4_000_000), 3)]),
    idiom(
        "particles",
        particles,
        lambda make: [make.uniform(make.count(3_000_000), 3, dtype=np.float64) for _ in "xv"],
    ),
    idiom(
        "dense-layer",
        dense_layer,
        lambda make: [
            make.uniform(make.count(32_768), 256),
            make.uniform(256, 512),
            make.uniform(512),
        ],
        check=checks.close(),
    ),
    idiom(
        "logistic-gradient",
        logistic_gradient,
        lambda make: [
            make.uniform(make.count(400_000), 50, dtype=np.float64),
            make.integers(make.count(400_000), below=2, dtype=np.float64),
            make.fractions(50),
        ],
    ),
    idiom(
        "mandelbrot", mandelbrot, complex_plane, check=checks.nearly_all_equal, peers=WITHOUT_JAX
    ),
]

WORKLOADS = [*CORE, *OTHERS]

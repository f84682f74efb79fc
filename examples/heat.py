"""Heat diffusion on a square plate, for any array namespace with mutable arrays."""

from typing import Any

COLD = 20.0
HOT = 100.0


def heat(xp: Any, size: int, steps: int) -> Any:
    """Return the float32 temperatures of a `size` by `size` plate after `steps` steps.

    The plate starts cold but for a ring and a bar. Its top edge is held hot, the others cold.
    """
    x = (xp.arange(size, dtype=xp.float32) + 0.5) / size - 0.5
    y = x[:, None]
    radius_squared = x * x + y * y
    ring = (radius_squared > 0.07) & (radius_squared < 0.12)
    bar = (x * x < 0.002) & (y * y < 0.03)
    u = xp.where(ring | bar, HOT, xp.full((size, size), COLD, dtype=xp.float32))
    u[0, :] = HOT

    for _ in range(steps):
        u[1:-1, 1:-1] = 0.2 * (
            u[1:-1, 1:-1] + u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        )
    return u

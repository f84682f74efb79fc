# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Getting started
#
# Grilly runs NumPy code on a GPU. This tutorial shows the one habit that makes it fast: let work
# pile up, and read results seldom.

# %%
import matplotlib.pyplot as plt
import numpy

import grilly
import grilly.array as np

print(grilly.default_device().name)

# %% [markdown]
# ## The same code, the same answer
#
# Two stones fall into a pond. The function takes the library as an argument, so that we can run it
# with both. In a program of your own, you would change the import and nothing else.


# %%
def ripples(np, x, y):
    left = np.sqrt((x + 0.4) ** 2 + y**2)
    right = np.sqrt((x - 0.4) ** 2 + y**2)
    return np.cos(25 * left) * np.exp(-left) + np.cos(25 * right) * np.exp(-right)


axis = numpy.linspace(-1, 1, 200, dtype=numpy.float32)
grid = numpy.meshgrid(axis, axis)
x, y = np.asarray(grid[0]), np.asarray(grid[1])

pond = ripples(np, x, y)
difference = numpy.abs(np.asnumpy(pond) - ripples(numpy, *grid)).max()
print(f"largest difference from NumPy: {difference:.1e}")

plt.imshow(pond, cmap="RdBu", extent=(-1, 1, -1, 1))  # matplotlib takes Grilly's arrays
plt.colorbar(label="height")
plt.show()

# %% [markdown]
# The two agree but for the rounding of float32. Choose that dtype where it is enough: most GPUs
# are much slower in float64, which is NumPy's default and so Grilly's.
#
# ## Nothing runs until you look
#
# NumPy makes a pass over memory for each operation in `ripples`. Grilly only notes the
# operations, and makes one kernel of them when the result is needed. `grilly.stats()` counts the
# kernels that were launched. (Without a GPU, NumPy computes, and the counts stay at zero.)

# %%
grilly.reset_stats()
pond = ripples(np, x, y)
before_reading = grilly.stats()["dispatches"]
heights = np.asnumpy(pond)
after_reading = grilly.stats()["dispatches"]
print(f"kernels before reading: {before_reading}, after: {after_reading}")

# %% [markdown]
# ## Keep loops on the device
#
# `float(x)`, `print(x)` and `if x > 0` wait for the GPU. So a loop should collect arrays rather
# than Python numbers, and read them once at the end. Here the ripples are smoothed away, by moving
# each point toward the mean of its neighbours.


# %%
def smooth(u):
    neighbours = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4
    u[1:-1, 1:-1] += 0.9 * (neighbours - u[1:-1, 1:-1])
    return np.mean(u * u)


grilly.reset_stats()
energies = [smooth(pond) for _ in range(100)]
downloads_in_loop = grilly.stats()["downloads"]
energies = np.asnumpy(np.stack(energies))
print(f"downloads in the loop: {downloads_in_loop}")

figure, (picture, curve) = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
picture.imshow(pond, cmap="RdBu", extent=(-1, 1, -1, 1), vmin=-1.3, vmax=1.3)
picture.set(title="after 100 steps")
curve.plot(energies)
curve.set(xlabel="step", ylabel="mean square height", ylim=0)
plt.show()

# %% [markdown]
# The waves have faded to about a tenth of their mean square, and nothing left the device until the
# loop was over.
#
# Next: [porting a program](../docs/porting.md) lists the few things that may need an edit, and
# [using Grilly](../docs/usage.md) covers `jit`, the profiler and devices.

"""The figures by which matrix products and convolutions are planned, built in or measured."""

import functools
import json
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from grilly import _native
from grilly._compiler import cache
from grilly._runtime._device import Device

_Result = TypeVar("_Result")


class Tiling(NamedTuple):
    """See shaders/matmul/tiling.glsl. Cooperative ones are given for matrices of 16 cubed."""

    tile_rows: int
    tile_columns: int
    tile_depth: int
    own_rows: int
    own_columns: int
    products_per_cycle: float  # of one busy multiprocessor
    # The next slabs are fetched before a barrier, past which a compiler cannot delay the loads.
    # That takes more registers.
    fetches_early: bool = True


class Tuning(NamedTuple):
    """A model of a large GPU, by which the quickest plan is chosen.

    A cycle is a unit of time, 1 / CYCLES_PER_SECOND, whatever the device's own clock.
    """

    multiprocessors: int
    slab_latency_cycles: float  # of a workgroup that has no others to hide behind
    tile_cycles_per_result: float  # to start a tile and to store it
    summing_cycles: float  # to launch the sum of the parts
    summing_bytes_per_cycle: float
    tilings: dict[str, tuple[Tiling, ...]]


CYCLES_PER_SECOND = 1.755e9

# Measured on an H200: the rates with products of 2048 to 4096 cubed and a convolution of 128
# channels, the rest with small and thin products. Each list ends with a tiling that fits every
# device, except that of halves, which are optional. In a plain convolution's tile, the depth times
# the columns must be 16 times the invocations.
TUNING = Tuning(
    multiprocessors=132,
    slab_latency_cycles=500,
    tile_cycles_per_result=0.4,
    summing_cycles=6000,
    summing_bytes_per_cycle=2300,
    tilings={
        "matmul": (
            Tiling(128, 128, 16, own_rows=16, own_columns=8, products_per_cycle=93),
            Tiling(64, 64, 16, own_rows=8, own_columns=4, products_per_cycle=81),
            # For counts of the largest tile that leave multiprocessors idle, as 4096 by 768 does.
            # Its rate was not timed. It lies between those of 16 by 8 and 8 by 8 sums.
            Tiling(96, 128, 16, own_rows=12, own_columns=8, products_per_cycle=88),
            Tiling(32, 32, 32, own_rows=4, own_columns=4, products_per_cycle=49),
            Tiling(64, 16, 16, own_rows=4, own_columns=4, products_per_cycle=48),
            Tiling(16, 64, 16, own_rows=4, own_columns=4, products_per_cycle=55),
            Tiling(32, 32, 16, own_rows=4, own_columns=4, products_per_cycle=57),
        ),
        "wide matmul": (
            Tiling(128, 128, 16, 8, 8, products_per_cycle=49, fetches_early=False),
            Tiling(64, 64, 16, own_rows=8, own_columns=4, products_per_cycle=43),
            Tiling(64, 16, 16, own_rows=4, own_columns=4, products_per_cycle=23),
            Tiling(16, 64, 16, own_rows=4, own_columns=4, products_per_cycle=31),
            Tiling(32, 32, 16, own_rows=4, own_columns=4, products_per_cycle=33),
        ),
        "cooperative matmul": (
            Tiling(128, 128, 32, own_rows=64, own_columns=64, products_per_cycle=580),
            Tiling(128, 128, 64, 64, 32, products_per_cycle=510, fetches_early=False),
            Tiling(64, 64, 64, 32, 32, products_per_cycle=340, fetches_early=False),
            Tiling(16, 64, 128, 16, 16, products_per_cycle=160, fetches_early=False),
            Tiling(64, 16, 128, 16, 16, products_per_cycle=160, fetches_early=False),
            Tiling(32, 32, 64, 16, 16, products_per_cycle=200, fetches_early=False),
        ),
        "cooperative halves": (
            Tiling(128, 128, 64, 64, 32, products_per_cycle=450, fetches_early=False),
            Tiling(64, 64, 64, 32, 32, products_per_cycle=330, fetches_early=False),
        ),
        "convolution": (
            Tiling(128, 128, 16, own_rows=16, own_columns=8, products_per_cycle=91),
            Tiling(64, 128, 16, own_rows=8, own_columns=8, products_per_cycle=85),
            Tiling(64, 64, 16, own_rows=8, own_columns=8, products_per_cycle=79),
            Tiling(32, 128, 16, own_rows=4, own_columns=8, products_per_cycle=76),
            Tiling(32, 64, 16, own_rows=4, own_columns=8, products_per_cycle=70),
        ),
        "cooperative convolution": (
            Tiling(128, 128, 32, 64, 32, products_per_cycle=277, fetches_early=False),
            Tiling(64, 64, 32, 32, 32, products_per_cycle=250, fetches_early=False),
            Tiling(32, 64, 32, 16, 32, products_per_cycle=173, fetches_early=False),
        ),
    },
)

# These join a list once a tiling of it proves to need too many registers. They were sized with
# Mesa's compiler for Intel but never timed, so each rate is a guess, as a share of the list's last.
SPARE_TILINGS = {
    "wide matmul": Tiling(64, 64, 16, own_rows=4, own_columns=4, products_per_cycle=1.1),
    "cooperative matmul": Tiling(128, 64, 32, 32, 16, products_per_cycle=1.5, fetches_early=False),
    "convolution": Tiling(32, 64, 32, own_rows=4, own_columns=4, products_per_cycle=0.8),
    "cooperative convolution": Tiling(128, 64, 32, 32, 16, 1.3, fetches_early=False),
}
# Guesses, for a driver that does not say. Only NVIDIA's and AMD's do.
_USUAL_MULTIPROCESSORS = {"discrete": 32, "integrated": 8}

_in_use: dict[Device, Tuning] = {}
_planners: list[Any] = []


def planner(function: Callable[..., _Result]) -> Callable[..., _Result]:
    """Caches a function whose results hold until a device's tuning changes."""
    cached = functools.lru_cache(maxsize=4096)(function)
    _planners.append(cached)
    return cached


def _entry(device: Device) -> str:
    # The built-in table is part of the key, since the stored rates are those of its tilings.
    assert device._adapter is not None
    identity = device.name, device.driver, device._adapter.cache_identity
    return f"{cache.key_of(*identity, repr(TUNING))}.tuning"


def _figure(value: Any) -> Any:
    if not 0 < value < math.inf:
        raise ValueError(value)
    return value


def load(device: Device) -> Tuning | None:
    """What `grilly tune` stored for this device and driver, unless it is missing or damaged."""
    try:
        constants, rates = json.loads(cache.read(_entry(device)) or b"")
        multiprocessors, latency, per_result, summing, summing_bytes = map(_figure, constants)
        tilings = {
            kind: tuple(
                tiling._replace(products_per_cycle=_figure(rate))
                for tiling, rate in zip(listed, rates[kind], strict=True)
            )
            for kind, listed in TUNING.tilings.items()
        }
    except (ValueError, TypeError, LookupError):
        return None
    return Tuning(math.ceil(multiprocessors), latency, per_result, summing, summing_bytes, tilings)


def store(device: Device, tuning: Tuning) -> None:
    rates = {
        kind: [tiling.products_per_cycle for tiling in listed]
        for kind, listed in tuning.tilings.items()
    }
    cache.write(_entry(device), json.dumps([tuning[:-1], rates]).encode())


def _untuned(device: Device) -> Tuning:
    """The built-in figures for as many multiprocessors, with memory as much slower or quicker."""
    built_in = TUNING.multiprocessors
    count = device.limits["multiprocessors"] or _USUAL_MULTIPROCESSORS.get(device.kind, built_in)
    summing_bytes = TUNING.summing_bytes_per_cycle * count / built_in
    return TUNING._replace(multiprocessors=count, summing_bytes_per_cycle=summing_bytes)


def tuning_of(device: Device) -> Tuning:
    if device not in _in_use:
        _in_use[device] = load(device) or _untuned(device)
    return _in_use[device]


def use(device: Device, tuning: Tuning) -> None:
    """Plans by `tuning` from now on, in this process."""
    _in_use[device] = tuning
    for cached in _planners:
        cached.cache_clear()
    _native.forget_plans()

"""The description of one benchmark row."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from benchmarks.checks import Arrays, Check, close
from benchmarks.inputs import Inputs

PEERS = ("numpy", "cupy", "torch", "jax")


@dataclass(frozen=True)
class Workload:
    """One function, timed on every library with the same inputs."""

    name: str

    function: Callable[..., Any]
    """Takes a namespace and the inputs as its arrays; returns an array or a tuple of them."""

    inputs: Callable[[Inputs], Sequence[NDArray[Any]]]

    check: Check = field(default_factory=close)

    targets: Mapping[str, float] = field(default_factory=dict)
    """For a peer, the least that its time over ours should be, at full size on a GPU."""

    peers: tuple[str, ...] = PEERS

    bytes_moved: Callable[[Arrays, Arrays], float] | None = None
    """The least memory traffic of a call, from its inputs and outputs; reported as GB/s."""

    flops: Callable[[Arrays, Arrays], float] | None = None
    """The arithmetic of a call, from its inputs and outputs; reported as TFLOP/s."""

    prepare: Callable[..., Sequence[Any]] | None = None
    """Takes the same, outside the timing, and returns the function's arguments in their place."""

    operations: int = 1
    """The function repeats its operation this often, and times are given for one."""

    feeds_back: bool = False
    """The result is the next call's first argument, so each call depends on the last."""

    in_place: bool = False
    """The function assigns to items of its first argument and returns it."""

    updates: int = 0
    """The function changes this many leading arguments, as with ``+=``, and returns them."""

    waits: bool = False
    """Every call ends with a wait for the device, as in a program that reads its results."""

    uploads: bool = False
    """The inputs stay on the host, and every call starts by uploading them. It needs `waits`."""

    downloads: bool = False
    """Every call ends by downloading its result. It needs `waits`."""

    reads_back: bool = False
    """Every call ends with ``float(result)``, which waits for the device."""

    slow_on_numpy: bool = False
    """NumPy is left out, and a GPU peer's answer is the reference, if there is such a peer."""


def one_pass(inputs: Arrays, outputs: Arrays) -> float:
    """Return the bytes moved if each input is read once and each output written once."""
    return sum(array.nbytes for array in (*inputs, *outputs))

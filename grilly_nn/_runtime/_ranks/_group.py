"""Moves host data between the ranks, without ever waiting for good.

MPI hangs or mixes up data when ranks make different calls. So before each exchange the ranks tell
each other what they are about to do, and a rank that leaves says that instead.
"""

import contextlib
import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly.array import fused

_NOTICE_BYTES = 256
# MPI before version 4, which includes Open MPI 5, counts in 32 bits.
_LARGEST_MESSAGE_BYTES = 2**30
_LEFT = "has left the group"
_LONGEST_SLEEP_SECONDS = 0.01


def _listed(notices: list[str]) -> str:
    ranks: dict[str, list[str]] = {}
    for rank, notice in enumerate(notices):
        ranks.setdefault(notice, []).append(str(rank))
    return "; ".join(f"rank {', '.join(some)} {notice}" for notice, some in ranks.items())


def _bytes_of(data: NDArray[Any]) -> NDArray[np.uint8]:
    return data.reshape(-1, copy=False).view(np.uint8)


def _pieces(count: int, item_bytes: int) -> Iterator[slice]:
    """Stretches of `count` items that each fit a message."""
    length = _LARGEST_MESSAGE_BYTES // item_bytes
    return (slice(start, start + length) for start in range(0, count, length))


def refuse_recording(name: str) -> None:
    if fused.is_recording():
        raise RuntimeError(
            f"{name} cannot run under grilly.jit, since a replay would leave out the exchange"
            " between the ranks. Call it outside; optimizer.step can still be jitted"
        )


class Group:
    """All the ranks of the job. `mpi` is the module `mpi4py.MPI`."""

    def __init__(self, mpi: Any, timeout_seconds: float) -> None:
        self._mpi, self._timeout_seconds = mpi, timeout_seconds
        self.rank: int = mpi.COMM_WORLD.Get_rank()
        self.size: int = mpi.COMM_WORLD.Get_size()
        self.models = 0  # how many have been wrapped, so that each has a number
        # Why no more can be exchanged. The others may then be waiting for this rank.
        self.failure: str | None = None
        # MPI may write to the buffers of an unfinished request, which it keeps alive.
        self._request: Any = None
        self._communicator, joining = mpi.COMM_WORLD.Idup()
        self._wait(joining, "init_process_group")
        neighbours = self._communicator.Split_type(mpi.COMM_TYPE_SHARED)
        self.local_rank: int = neighbours.Get_rank()
        neighbours.Free()

    def _wait(self, request: Any, name: str, sleeps: bool = True) -> None:
        """A request advances only while it is tested, so a transfer of data never sleeps."""
        self._request, start = request, time.monotonic()
        while not request.Test():
            waited = time.monotonic() - start
            if waited > self._timeout_seconds:
                raise TimeoutError(
                    f"{name}: rank {self.rank} has waited {waited:.0f} s for the others; if they"
                    " are only slow, pass a longer timeout to init_process_group"
                )
            time.sleep(min(waited / 32, _LONGEST_SLEEP_SECONDS) if sleeps else 0)

    def _announce(self, notice: str) -> tuple[Any, NDArray[np.bytes_]]:
        own = np.array([notice.encode(errors="replace")], f"S{_NOTICE_BYTES}")
        notices = np.zeros(self.size, own.dtype)
        return self._communicator.Iallgather(own.view(np.uint8), notices.view(np.uint8)), notices

    @contextlib.contextmanager
    def together(self, name: str, details: str = "") -> Iterator[None]:
        """Runs the block once every rank has come to one with the same name and details.

        Only such a block may exchange data. After an exception in it the ranks are out of step.
        """
        refuse_recording(name)
        if self.failure is not None:
            raise RuntimeError(f"{name}: the process group failed earlier, with {self.failure}")
        try:
            request, received = self._announce(f"is in {name} {details}".rstrip())
            self._wait(request, name)
            notices = [notice.decode(errors="replace") for notice in received.tolist()]
            if len(set(notices)) > 1:
                raise RuntimeError(f"{name}: the ranks are out of step: {_listed(notices)}")
            yield
        except BaseException as error:
            self.failure = repr(error)
            raise

    def reduce(self, data: NDArray[Any], operation: str) -> None:
        """In place. `operation` is MPI's name for it."""
        mpi, flat = self._mpi, data.reshape(-1, copy=False)
        # Open MPI's vector code saturates 8- and 16-bit sums, which should wrap around.
        widens = operation == "SUM" and data.dtype.kind in "iu" and data.itemsize < 4
        dtype = np.dtype(np.uint32) if widens else data.dtype
        for piece in _pieces(flat.size, dtype.itemsize):
            part = flat[piece].astype(dtype, copy=False)
            request = self._communicator.Iallreduce(mpi.IN_PLACE, part, getattr(mpi, operation))
            self._wait(request, "all_reduce", sleeps=False)
            if widens:
                flat[piece] = part

    def broadcast(self, data: NDArray[Any], source: int) -> None:
        """In place, bit for bit."""
        flat = _bytes_of(data)
        for piece in _pieces(flat.size, 1):
            self._wait(self._communicator.Ibcast(flat[piece], source), "broadcast", sleeps=False)

    def gather(self, data: NDArray[Any]) -> NDArray[Any]:
        """Every rank's data, stacked."""
        own, stacked = _bytes_of(data), np.empty((self.size, *data.shape), data.dtype)
        rows = _bytes_of(stacked).reshape(self.size, own.size)
        for piece in _pieces(own.size, self.size):
            part = np.ascontiguousarray(rows[:, piece])  # no copy, if one piece is all
            self._wait(self._communicator.Iallgather(own[piece], part), "all_gather", sleeps=False)
            rows[:, piece] = part
        return stacked

    def gather_text(self, text: str) -> list[str]:
        encoded = text.encode()
        longest = max(self.gather(np.array(len(encoded))).tolist())
        return [it.decode() for it in self.gather(np.array(encoded, f"S{longest + 1}")).tolist()]

    def leave(self, cause: BaseException | None) -> None:
        """Makes the next exchange of any other rank an error. Does not wait."""
        if self.failure is None:
            self._request, _ = self._announce(f"{_LEFT} after {cause!r}" if cause else _LEFT)

    def finish(self) -> None:
        """After `leave`: waits until the others have heard of it, however long they work on."""
        self._timeout_seconds = math.inf
        self._wait(self._request, "destroy_process_group")
        self._communicator.Free()

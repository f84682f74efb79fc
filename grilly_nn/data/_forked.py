"""A worker in a forked process, which computes on `cpu`.

Keys and short replies go through a pipe. A batch goes through a file in memory, so that a worker
never waits for it to be read; there is one for each batch that may be under way.
"""

import collections
import contextlib
import gc
import itertools
import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import traceback
import warnings
import weakref
from multiprocessing.connection import wait
from typing import IO, Any

import grilly
import grilly.array as xp
from grilly_nn._runtime import _pytorch
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.data._workers import Job

# In the message of the error with which Grilly refuses a GPU to a forked process.
_NO_GPU = "cannot be used in a forked child"
_PATIENCE_SECONDS = 2


class NeedsTheGpu(Exception):
    """The worker has met data that only the loader's own process can reach."""


def can_fork() -> bool:
    # Elsewhere there is no fork, or the system's libraries do not survive one.
    return sys.platform == "linux" and not multiprocessing.current_process().daemon


def _file_in_memory() -> IO[bytes]:
    # Builds of Python for old versions of glibc lack it.
    if hasattr(os, "memfd_create"):
        return os.fdopen(os.memfd_create("batch"), "r+b", 0)
    return tempfile.TemporaryFile(buffering=0)


def _array(values: Any) -> xp.ndarray:
    return xp.asarray(values)


def _tensor(values: Any) -> Tensor:
    return Tensor(xp.asarray(values))


class _ForTheDefaultDevice(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if type(value) is Tensor and not value.requires_grad and not vars(value):
            return _tensor, (xp.asnumpy(value.array),)
        if type(value) is xp.ndarray and value.ndim:
            return _array, (xp.asnumpy(value),)
        return NotImplemented


def _needs_the_gpu(error: BaseException | None) -> bool:
    return error is not None and (_NO_GPU in str(error) or _needs_the_gpu(error.__context__))


def _sendable(error: BaseException, number: int) -> BaseException:
    """An exception that the loader's process can raise, with this traceback as a note."""
    if _needs_the_gpu(error):
        return NeedsTheGpu()
    note = f"In DataLoader worker {number}:\n{''.join(traceback.format_exception(error))}"
    try:
        sent: BaseException = pickle.loads(pickle.dumps(error))
    except Exception:
        sent = RuntimeError(f"{type(error).__name__}: {error}")
    sent.add_note(note)
    return sent


def _serve(job: Job, pipe: Any, loaders_end: Any, files: list[IO[bytes]]) -> None:
    # The pipe then closes with the loader's process, however that ends.
    loaders_end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()
    grilly.set_default_device("cpu")
    if torch := _pytorch.loaded():
        torch.set_num_threads(1)  # its pool of threads did not come along
    has_started = False
    with contextlib.suppress(EOFError, ConnectionError):
        for file in itertools.cycle(files):
            if not (request := pipe.recv()):
                return
            try:
                if not has_started:
                    job.start()
                    has_started = True
                batch = job.load(*request)
                file.seek(0)
                _ForTheDefaultDevice(file, pickle.HIGHEST_PROTOCOL).dump(batch)
            except Exception as error:
                pipe.send(_sendable(error, job.info.id))
            else:
                pipe.send(None)


def _end(process: Any, pipe: Any, files: list[IO[bytes]], keys: Any, owner: int) -> None:
    if os.getpid() != owner:
        return
    if not keys:
        with contextlib.suppress(OSError):
            pipe.send(())
        process.join(_PATIENCE_SECONDS)
    process.kill()
    process.join()
    for held in (process, pipe, *files):
        held.close()


class Forked:
    """It ends with `stop`, when it is dropped, or with this process."""

    def __init__(self, job: Job, depth: int) -> None:
        self.keys: collections.deque[Any] = collections.deque()  # of the batches under way
        self._number = job.info.id
        files = [_file_in_memory() for _ in range(depth)]
        self._files = itertools.cycle(files)
        context = multiprocessing.get_context("fork")
        self._pipe, workers_end = context.Pipe()
        arguments = job, workers_end, self._pipe, files
        self._process = context.Process(target=_serve, args=arguments, daemon=True)
        # Python warns of the driver's threads, whose locks the child never takes.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning), workers_end:
            self._process.start()
        held = self._process, self._pipe, files, self.keys, os.getpid()
        self.stop = weakref.finalize(self, _end, *held)

    def submit(self, key: Any) -> None:
        self.keys.append(key)
        # If the worker has died, `result` says so.
        with contextlib.suppress(ConnectionError):
            self._pipe.send((key,))

    def _reply(self, timeout_seconds: float) -> BaseException | None:
        if not wait([self._pipe, self._process.sentinel], timeout_seconds or None):
            raise ChildProcessError(f"timed out after {timeout_seconds} seconds")
        with contextlib.suppress(EOFError, ConnectionError):
            if self._pipe.poll():
                return self._pipe.recv()  # type: ignore[no-any-return]
        self._process.join(_PATIENCE_SECONDS)
        raise ChildProcessError(f"exited unexpectedly, with status {self._process.exitcode}")

    def result(self, timeout_seconds: float) -> Any:
        """The oldest batch. After `NeedsTheGpu`, its key is still among `keys`."""
        try:
            error = self._reply(timeout_seconds)
        except ChildProcessError as fault:
            self.stop()
            raise RuntimeError(f"DataLoader worker {self._number} {fault}") from None
        if isinstance(error, NeedsTheGpu):
            raise NeedsTheGpu
        self.keys.popleft()
        file = next(self._files)
        if error is None:
            file.seek(0)
            return pickle.load(file)
        try:
            raise error
        finally:
            del error  # its traceback holds this frame, and so the workers

    def discard_results(self) -> None:
        """Waits for the batches under way, so that the worker can serve another epoch."""
        while self.keys and self.stop.alive:
            try:
                self.result(0)
            except NeedsTheGpu:
                self.stop()
            except Exception:
                continue

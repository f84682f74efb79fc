"""Joining and leaving the process group."""

import atexit
import datetime
import importlib
import importlib.util
import sys
from typing import Any

from grilly_nn._runtime._ranks._group import Group
from grilly_nn._runtime._ranks._launch import check_launch, load_mpi

_BACKENDS = (None, "mpi", "nccl", "gloo")
_DEFAULT_TIMEOUT = datetime.timedelta(minutes=30)

_joined: Group | None = None
_left: Group | None = None  # until the other ranks are known to have heard


def current_group(name: str) -> Group:
    if _joined is None:
        raise ValueError(f"{name}: there is no process group; call init_process_group first")
    return _joined


def is_available() -> bool:
    """Whether mpi4py is installed."""
    return importlib.util.find_spec("mpi4py") is not None


def is_initialized() -> bool:
    """Whether this process is in a process group."""
    return _joined is not None


def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: datetime.timedelta | None = None,
    world_size: int = -1,
    rank: int = -1,
) -> None:
    """Joins the processes that `mpiexec` started. Without `mpiexec` there is one rank.

    MPI serves "nccl" and "gloo" too, and `init_method` is ignored, so that scripts run;
    `world_size` and `rank` are only checked. A rank that has waited `timeout` for the others, 30
    minutes by default, raises TimeoutError. An uncaught exception on any rank ends them all.
    """
    global _joined, _left
    if _joined is not None:
        raise ValueError("init_process_group: this process is already in a process group")
    if backend not in _BACKENDS:
        raise ValueError(f"init_process_group: unknown backend {backend!r}; use 'mpi'")
    timeout = _DEFAULT_TIMEOUT if timeout is None else timeout
    if not isinstance(timeout, datetime.timedelta):
        raise TypeError(f"init_process_group: timeout must be a timedelta, not {timeout!r}")
    if timeout.total_seconds() <= 0:
        raise ValueError(f"init_process_group: timeout must be positive, not {timeout}")
    mpi = load_mpi(timeout.total_seconds())
    atexit.unregister(_at_exit)
    atexit.register(_at_exit, mpi)
    check_launch(mpi.COMM_WORLD, world_size, rank)
    if _left is not None and _left.size > 1:
        if _left.failure is not None:
            raise RuntimeError(f"init_process_group: the last group failed, with {_left.failure}")
        _left.finish()
    _left = None
    _joined = Group(mpi, timeout.total_seconds())


def destroy_process_group() -> None:
    """Leaves the group, as the end of the program does. Does not wait for the other ranks."""
    global _joined, _left
    group = current_group("destroy_process_group")
    group.leave(sys.exception())
    _joined, _left = None, group


def _at_exit(mpi: Any) -> None:
    """MPI's own shutdown waits for every rank, while the others may be waiting for this one."""
    if mpi.Is_finalized() or mpi.COMM_WORLD.Get_size() == 1:
        return
    group = _joined or _left
    if hasattr(sys, "last_value") or group is None or group.failure is not None:
        cause = repr(sys.last_value) if hasattr(sys, "last_value") else group and group.failure
        rank = mpi.COMM_WORLD.Get_rank()
        print(f"grilly_nn: rank {rank} ends all ranks, after {cause}", file=sys.stderr, flush=True)
        # mpi4py then aborts in place of the shutdown, after the other exit handlers have run.
        importlib.import_module("mpi4py.run").set_abort_status(1)
        return
    if group is _joined:
        group.leave(None)
    group.finish()


def get_rank() -> int:
    """The number of this process, from 0."""
    return current_group("get_rank").rank


def get_world_size() -> int:
    """The number of processes."""
    return current_group("get_world_size").size


def get_node_local_rank() -> int:
    """The number of this process among those on its machine: pass it to `cuda.set_device`."""
    return current_group("get_node_local_rank").local_rank

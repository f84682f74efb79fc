"""Starts MPI, which waits for every process that the launcher started and cannot be interrupted."""

import atexit
import faulthandler
import importlib
import os
import signal
import sys
from typing import Any

_MODULE = "mpi4py.MPI"
# Where MPICH's launcher and Open MPI's say how many processes they started.
_SIZE_VARIABLES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE")
_TORCHRUN_SIZE_VARIABLE = "WORLD_SIZE"
# Only srun sets this. SLURM_NTASKS is also set for the one process of a batch script.
_SRUN_SIZE_VARIABLE = "SLURM_STEP_NUM_TASKS"
_LONGEST_TIMEOUT_SECONDS = 1e8
_STANDARD_ERROR = 2


def _says_several(variable: str) -> bool:
    return os.environ.get(variable, "1") not in ("", "1")


def _others_may_wait() -> bool:
    return _MODULE not in sys.modules and any(map(_says_several, _SIZE_VARIABLES))


def load_mpi(timeout_seconds: float) -> Any:
    """The module `mpi4py.MPI`. If a process never comes, this one exits with a traceback."""
    if is_watched := _others_may_wait():
        limit = min(timeout_seconds, _LONGEST_TIMEOUT_SECONDS)
        faulthandler.dump_traceback_later(limit, file=_STANDARD_ERROR, exit=True)
    try:
        return importlib.import_module(_MODULE)
    except (ImportError, RuntimeError) as error:
        raise ImportError(
            "init_process_group needs mpi4py and an MPI library: install Grilly's extra `mpi`,"
            f" and `mpich` if the system has no MPI. The import said: {error}"
        ) from error
    finally:
        if is_watched:
            faulthandler.cancel_dump_traceback_later()


def check_launch(world: Any, world_size: int, rank: int) -> None:
    """Under another launcher than its own, MPI makes each process a job of one rank."""
    size = world.Get_size()
    for variable in (*_SIZE_VARIABLES, _TORCHRUN_SIZE_VARIABLE):
        if size == 1 and _says_several(variable):
            raise RuntimeError(
                f"init_process_group: {variable} is {os.environ[variable]}, but MPI sees one"
                " process; start the program with the mpiexec of the MPI that mpi4py uses"
            )
    # mpiexec may start its own helpers with srun, and then it is the one that knows.
    is_alone = world_size == 1 or any(variable in os.environ for variable in _SIZE_VARIABLES)
    if size == 1 and not is_alone and _says_several(_SRUN_SIZE_VARIABLE):
        raise RuntimeError(
            f"init_process_group: srun started {os.environ[_SRUN_SIZE_VARIABLE]} tasks, but MPI"
            " sees one process; give srun --mpi=pmix or --mpi=pmi2, or use mpiexec. For tasks"
            " that are meant to be independent, pass world_size=1"
        )
    if world_size not in (-1, size) or rank not in (-1, world.Get_rank()):
        raise ValueError(
            f"init_process_group: asked for rank {rank} of {world_size}, but mpiexec made this"
            f" process rank {world.Get_rank()} of {size}"
        )


@atexit.register
def _end_job_after_early_exception() -> None:
    """Before MPI has started, an exit status alone does not make mpiexec end the other ranks."""
    if hasattr(sys, "last_value") and _others_may_wait():
        sys.stdout.flush()
        message = f"grilly_nn: a rank ends all ranks before they join, after {sys.last_value!r}"
        print(message, file=sys.stderr, flush=True)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)

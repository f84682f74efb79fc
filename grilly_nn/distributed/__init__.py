"""Training with a process for each GPU, as in `torch.distributed`. It runs over mpi4py.

Start the program with `mpiexec`, and call `init_process_group`, which imports mpi4py.
"""

from grilly_nn._runtime._ranks._membership import (
    destroy_process_group,
    get_node_local_rank,
    get_rank,
    get_world_size,
    init_process_group,
    is_available,
    is_initialized,
)
from grilly_nn.data import DistributedSampler
from grilly_nn.distributed._collectives import ReduceOp, all_gather, all_reduce, barrier, broadcast
from grilly_nn.distributed._data_parallel import DistributedDataParallel

__all__ = [
    "DistributedDataParallel",
    "DistributedSampler",
    "ReduceOp",
    "all_gather",
    "all_reduce",
    "barrier",
    "broadcast",
    "destroy_process_group",
    "get_node_local_rank",
    "get_rank",
    "get_world_size",
    "init_process_group",
    "is_available",
    "is_initialized",
]

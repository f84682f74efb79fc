"""`DistributedDataParallel` and `DataParallel`, under PyTorch's path."""

from grilly_nn._runtime._paths import register_paths
from grilly_nn.distributed import DistributedDataParallel
from grilly_nn.modules._data_parallel import DataParallel, data_parallel

__all__ = ["DataParallel", "DistributedDataParallel", "data_parallel"]

register_paths(__name__, "data_parallel distributed")

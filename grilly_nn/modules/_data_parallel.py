"""What scripts for several GPUs in one process use. Here one GPU does all the work."""

from collections.abc import Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._runtime._ranks._membership import get_world_size, is_initialized
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.modules._module import Module
from grilly_nn.modules._normalization import _BatchNorm


@public("grilly_nn")
class DataParallel(Module):
    """Calls `module` with the whole batch. To use several GPUs, see `distributed`."""

    def __init__(
        self,
        module: Module,
        device_ids: Sequence[Any] | None = None,
        output_device: Any = None,
        dim: int = 0,
    ) -> None:
        super().__init__()
        self.module, self.device_ids, self.dim = module, list(device_ids or ()), dim

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        return self.module(*inputs, **kwargs)


def data_parallel(
    module: Module,
    inputs: Any,
    device_ids: Sequence[Any] | None = None,
    output_device: Any = None,
    dim: int = 0,
    module_kwargs: dict[str, Any] | None = None,
) -> Any:
    """One call of `DataParallel(module)`."""
    return module(*(inputs if isinstance(inputs, tuple) else (inputs,)), **(module_kwargs or {}))


@public("grilly_nn")
class SyncBatchNorm(_BatchNorm):
    """A batch norm for any number of axes. It refuses to train on several ranks."""

    _dimensions = (2, 3, 4, 5)

    def forward(self, input: Any) -> Tensor:
        if self.training and is_initialized() and get_world_size() > 1:
            raise NotImplementedError("SyncBatchNorm: ranks share no statistics; use GroupNorm")
        return super().forward(input)

    @classmethod
    def convert_sync_batchnorm(cls, module: Module, process_group: Any = None) -> Module:
        """`module`, each of whose batch norms has become one of this class."""
        for layer in module.modules():
            if isinstance(layer, _BatchNorm):
                layer.__class__ = cls
        return module

"""The wrapper that trains one model on every rank."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from grilly_nn._runtime import _devices
from grilly_nn._runtime._naming import public
from grilly_nn._runtime._ranks._group import refuse_recording
from grilly_nn._runtime._ranks._membership import current_group
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import is_grad_enabled
from grilly_nn.distributed._averaging import Averager
from grilly_nn.distributed._replicas import check_alike, copy_from_first_rank
from grilly_nn.modules import Module

_NAME = "DistributedDataParallel"
_DEFAULT_BUCKET_MIB = 25


def _device_of(module: Module, device_ids: Sequence[Any] | None, output_device: Any) -> Any:
    """The device that the inputs move to, if any."""
    if not device_ids and output_device is None:
        return None
    named = [*(device_ids or ()), *([] if output_device is None else [output_device])]
    found = {x.array.device for x in module.parameters()}
    if len(found | set(map(_devices.resolve, named))) > 1:
        raise ValueError(
            f"{_NAME}: device_ids and output_device must name the one device of the module, but"
            f" they are {named} and it is on {' and '.join(sorted(map(str, found)))}"
        )
    return found.pop() if device_ids else None


def _moved(value: Any, device: Any) -> Any:
    if isinstance(value, Tensor):
        return value.to(device)
    if type(value) in (tuple, list):
        return type(value)(_moved(item, device) for item in value)
    if type(value) is dict:
        return {key: _moved(item, device) for key, item in value.items()}
    return value


@public("grilly_nn.distributed")
class DistributedDataParallel(Module):
    """`module`, with each gradient averaged over the ranks by the time `backward` returns.

    Every rank starts from the parameters and buffers of rank 0, and with `broadcast_buffers` takes
    its buffers again after each step. Gradients travel in buckets of `bucket_cap_mb` MiB, 25 by
    default. Averaging waits for the device and for the other ranks. With `device_ids`, which names
    the module's one device, tensors among the arguments are moved there.

    A parameter that a rank did not use counts there with the gradient that it has, or zeros. One
    that no rank used is left alone. `find_unused_parameters` is needed only if a rank's backward
    may reach no parameter at all. `gradient_as_bucket_view` and `static_graph` change nothing.
    """

    def __init__(
        self,
        module: Module,
        device_ids: Sequence[Any] | None = None,
        output_device: Any = None,
        *,
        broadcast_buffers: bool = True,
        bucket_cap_mb: float | None = None,
        find_unused_parameters: bool = False,
        gradient_as_bucket_view: bool = False,
        static_graph: bool = False,
    ) -> None:
        super().__init__()
        group = current_group(_NAME)
        if not isinstance(module, Module):
            raise TypeError(f"{_NAME} wraps a Module, not {type(module).__name__}")
        if not any(x.requires_grad for x in module.parameters()):
            raise RuntimeError(f"{_NAME}: the module has no parameter that requires grad")
        cap_mib = _DEFAULT_BUCKET_MIB if bucket_cap_mb is None else float(bucket_cap_mb)
        if not cap_mib >= 0:
            raise ValueError(f"{_NAME}: bucket_cap_mb cannot be {bucket_cap_mb}")
        self.module, self.device_ids = module, device_ids
        self._device = _device_of(module, device_ids, output_device)
        self.broadcast_buffers = bool(broadcast_buffers)
        self.find_unused_parameters = bool(find_unused_parameters)
        self.bucket_bytes_cap = cap_mib * 2**20
        self.require_backward_grad_sync = True
        self._buffers_are_due = True
        self._averager: Averager | None = None
        settings = f"bucket_cap_mb={cap_mib:g}, broadcast_buffers={self.broadcast_buffers}"
        check_alike(group, module, settings)
        self._number = group.models = group.models + 1
        copy_from_first_rank(
            group, [*module.parameters(), *module.buffers()], self.bucket_bytes_cap
        )

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        refuse_recording(_NAME)
        group = current_group(_NAME)
        if self.broadcast_buffers and self._buffers_are_due:
            copy_from_first_rank(group, self.module.buffers(), self.bucket_bytes_cap)
        if self._device is not None:
            args, kwargs = _moved((args, kwargs), self._device)
        output = self.module(*args, **kwargs)
        averages = self._buffers_are_due = is_grad_enabled() and self.require_backward_grad_sync
        if is_grad_enabled():
            if self._averager is None:
                self._averager = Averager(self.parameters(), self.bucket_bytes_cap, self._number)
            self._averager.after_forward(output, averages, self.find_unused_parameters)
        return output

    @contextlib.contextmanager
    def no_sync(self) -> Iterator[None]:
        """The gradients of a forward within the block add up on this rank. The backward of the
        first forward after it averages the totals.
        """
        before, self.require_backward_grad_sync = self.require_backward_grad_sync, False
        try:
            yield
        finally:
            self.require_backward_grad_sync = before

    def __getstate__(self) -> dict[str, Any]:
        # The hooks stay with the original's parameters.
        return {**vars(self), "_averager": None}

"""Layers that learn their number of inputs from their first call, or from a loaded state."""

from typing import Any, ClassVar

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.functional._operands import as_input
from grilly_nn.modules import _convolution as convolution, _normalization as normalization
from grilly_nn.modules._linear import Linear
from grilly_nn.modules._module import Module
from grilly_nn.modules._module_state import CHECKS_ONLY


class _Lazy(Module):
    """Starts as a layer of no inputs, and then becomes one of the class that follows it.

    Its tensors stay the same objects, so an optimizer may be made before the first call.
    """

    _count_name: ClassVar[str]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(0, *args, **options)  # type: ignore[call-arg]
        self._arguments = args, options

    def _count_in_input(self, x: Tensor) -> int:
        raise NotImplementedError

    def _count_in_state(self, shape: tuple[int, ...]) -> int:
        raise NotImplementedError

    def _settle(self, count: int) -> None:
        order = type(self).__mro__
        kind = order[order.index(_Lazy) + 1]
        args, options = vars(self).pop("_arguments")
        made = kind(count, *args, **options)._own_state()
        for name, own in self._own_state().items():
            own.data = made[name].detach().to(own)
        setattr(self, self._count_name, count)
        if type(self).__module__ == "grilly_nn":
            self.__class__ = kind

    def has_uninitialized_params(self) -> bool:
        """Whether the number of inputs is still unknown."""
        return "_arguments" in vars(self)

    def forward(self, input: Any, *args: Any, **options: Any) -> Any:
        settled = super().forward
        if self.has_uninitialized_params():
            self._settle(self._count_in_input(as_input(input)))
        return settled(input, *args, **options)

    def _load_from_state_dict(
        self, state_dict: dict[str, Any], prefix: str, local_metadata: dict[str, Any], *rest: Any
    ) -> None:
        settled = super()._load_from_state_dict
        given = state_dict.get(f"{prefix}weight", state_dict.get(f"{prefix}running_mean"))
        if self.has_uninitialized_params() and given is not None and 0 not in given.shape:
            if local_metadata.get(CHECKS_ONLY):
                return
            self._settle(self._count_in_state(given.shape))
        settled(state_dict, prefix, local_metadata, *rest)


class _LazyFilters(_Lazy):
    _count_name = "in_channels"

    def _count_in_input(self, x: Tensor) -> int:
        return x.size(-1 - len(self.kernel_size))  # type: ignore[no-any-return]

    def _count_in_state(self, shape: tuple[int, ...]) -> int:
        return shape[0] if self.transposed else shape[1] * int(self.groups)


class _LazyNorm(_Lazy):
    _count_name = "num_features"

    def __init__(
        self,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(eps, momentum, affine, track_running_stats, **options)

    def _count_in_input(self, x: Tensor) -> int:
        is_one = isinstance(self, normalization._InstanceNorm) and x.ndim == self._dimensions[0]
        return x.shape[0 if is_one else 1]

    def _count_in_state(self, shape: tuple[int, ...]) -> int:
        return shape[0]


@public("grilly_nn")
class LazyLinear(_Lazy, Linear):
    """`Linear` without `in_features`."""

    _count_name = "in_features"

    def _count_in_input(self, x: Tensor) -> int:
        return x.shape[-1]

    def _count_in_state(self, shape: tuple[int, ...]) -> int:
        return shape[1]


@public("grilly_nn")
class LazyConv1d(_LazyFilters, convolution.Conv1d):
    """`Conv1d` without `in_channels`."""


@public("grilly_nn")
class LazyConv2d(_LazyFilters, convolution.Conv2d):
    """`Conv2d` without `in_channels`."""


@public("grilly_nn")
class LazyConv3d(_LazyFilters, convolution.Conv3d):
    """`Conv3d` without `in_channels`."""


@public("grilly_nn")
class LazyConvTranspose1d(_LazyFilters, convolution.ConvTranspose1d):
    """`ConvTranspose1d` without `in_channels`."""


@public("grilly_nn")
class LazyConvTranspose2d(_LazyFilters, convolution.ConvTranspose2d):
    """`ConvTranspose2d` without `in_channels`."""


@public("grilly_nn")
class LazyConvTranspose3d(_LazyFilters, convolution.ConvTranspose3d):
    """`ConvTranspose3d` without `in_channels`."""


@public("grilly_nn")
class LazyBatchNorm1d(_LazyNorm, normalization.BatchNorm1d):
    """`BatchNorm1d` without `num_features`."""


@public("grilly_nn")
class LazyBatchNorm2d(_LazyNorm, normalization.BatchNorm2d):
    """`BatchNorm2d` without `num_features`."""


@public("grilly_nn")
class LazyBatchNorm3d(_LazyNorm, normalization.BatchNorm3d):
    """`BatchNorm3d` without `num_features`."""


@public("grilly_nn")
class LazyInstanceNorm1d(_LazyNorm, normalization.InstanceNorm1d):
    """`InstanceNorm1d` without `num_features`."""


@public("grilly_nn")
class LazyInstanceNorm2d(_LazyNorm, normalization.InstanceNorm2d):
    """`InstanceNorm2d` without `num_features`."""


@public("grilly_nn")
class LazyInstanceNorm3d(_LazyNorm, normalization.InstanceNorm3d):
    """`InstanceNorm3d` without `num_features`."""

"""A model's parameters as one vector."""

from collections.abc import Iterable

from grilly_nn._tensor.shapes import cat
from grilly_nn._tensor.tensor import Tensor


def parameters_to_vector(parameters: Iterable[Tensor]) -> Tensor:
    """A new vector of all their elements, through which gradients flow."""
    return cat([parameter.reshape(-1) for parameter in parameters])


def vector_to_parameters(vec: Tensor, parameters: Iterable[Tensor]) -> None:
    """Makes each parameter a view of its part of the vector."""
    targets = list(parameters)
    parts = vec.detach().split([parameter.numel() for parameter in targets])
    for parameter, part in zip(targets, parts, strict=True):
        parameter.data = part.view_as(parameter)

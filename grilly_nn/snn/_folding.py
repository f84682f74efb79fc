"""Folding batch norms into the layers that feed them."""

from collections import Counter
from typing import Any

from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.modules._convolution import Conv1d, Conv2d
from grilly_nn.modules._linear import Identity, Linear
from grilly_nn.modules._module import Module
from grilly_nn.modules._normalization import BatchNorm1d, BatchNorm2d

# The dimensions of a layer's output when its channels are on the axis that a norm takes.
_DIMENSIONS: dict[type, int] = {Linear: 2, Conv1d: 3, Conv2d: 4}


def replace(model: Module, old: Module, new: Module) -> None:
    """Puts `new` in every place below `model` that holds `old`."""
    for name, module in list(model.named_modules(remove_duplicate=False)):
        if module is old:
            model.set_submodule(name, new)


def _pairs(model: Module, example: Tensor) -> list[tuple[Module, Module]]:
    """Each layer whose output a norm takes, with that norm, if both run exactly once."""
    calls: Counter[Module] = Counter()
    outputs: list[tuple[Module, Tensor]] = []
    pairs: list[tuple[Module, Module]] = []

    def observe(module: Module, inputs: tuple[Any, ...], output: Tensor) -> None:
        calls[module] += 1
        if type(module) in _DIMENSIONS:
            if output.ndim == _DIMENSIONS[type(module)]:
                outputs.append((module, output))
        elif inputs and module.running_mean is not None:
            pairs.extend((layer, module) for layer, made in outputs if made is inputs[0])

    kinds = (*_DIMENSIONS, BatchNorm1d, BatchNorm2d)
    handles = [it.register_forward_hook(observe) for it in model.modules() if type(it) in kinds]
    model(example)
    for handle in handles:
        handle.remove()
    return [pair for pair in pairs if calls[pair[0]] == calls[pair[1]] == 1]


def _folded(layer: Module, norm: Module) -> tuple[Parameter, Parameter]:
    scale = (norm.running_var + norm.eps).rsqrt() * (1 if norm.weight is None else norm.weight)
    bias = scale * ((0 if layer.bias is None else layer.bias) - norm.running_mean)
    bias = bias if norm.bias is None else bias + norm.bias
    weight = layer.weight * scale.reshape(-1, *(1,) * (layer.weight.ndim - 1))
    return Parameter(weight.to(layer.weight.dtype)), Parameter(bias.to(layer.weight.dtype))


def fold_batch_norms(model: Module, example: Tensor) -> None:
    """Changes `model`, which is in evaluation mode. Waits for the device.

    Hooks cannot see whether something besides the norm reads a layer's output, as a shortcut may.
    So a fold that changes the model's answer to `example` is undone.
    """
    expected = model(example)
    tolerance = (2e-2 if expected.dtype.itemsize == 2 else 1e-4) * expected.abs().max()
    for layer, norm in _pairs(model, example):
        before, stand_in = (layer.weight, layer.bias), Identity()
        layer.weight, layer.bias = _folded(layer, norm)
        replace(model, norm, stand_in)
        if not (model(example) - expected).abs().max() <= tolerance:
            layer.weight, layer.bias = before
            replace(model, stand_in, norm)

"""Measuring how large a network's ReLU outputs get."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import grilly
import grilly.array as xp
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd._primitive import widened
from grilly_nn.modules._activation import ReLU
from grilly_nn.modules._module import Module

# A ReLU module, and how often it had run before in the same pass.
Site = tuple[Module, int]


def _watch(
    model: Module, batches: Sequence[Tensor], observe: Callable[[Site, xp.ndarray], None]
) -> None:
    calls: Counter[Module] = Counter()

    def hook(module: Module, inputs: Any, output: Tensor) -> None:
        observe((module, calls[module]), xp.reshape(widened(output).array, (-1,)))
        calls[module] += 1

    handles = [it.register_forward_hook(hook) for it in model.modules() if isinstance(it, ReLU)]
    for batch in batches:
        calls.clear()
        model(batch)
    for handle in handles:
        handle.remove()


def output_scales(model: Module, batches: Sequence[Tensor], quantile: float) -> dict[Site, float]:
    """That quantile of each ReLU's outputs over all the batches. Waits for the device.

    A first pass counts the outputs, so that the second need keep only those above the quantile.
    """
    sizes: Counter[Site] = Counter()
    largest: dict[Site, xp.ndarray] = {}

    def rank(site: Site) -> float:
        """The quantile's distance from the largest output."""
        return (1 - quantile) * (sizes[site] - 1)

    def keep(site: Site, values: xp.ndarray) -> None:
        if quantile == 1:
            values = xp.max(values, keepdims=True)
        joined = xp.concat([largest[site], values]) if site in largest else values
        largest[site] = xp.sort(joined)[-math.ceil(rank(site)) - 1 :].copy()
        grilly.evaluate(largest[site])

    if quantile < 1:
        _watch(model, batches, lambda site, values: sizes.update({site: values.size}))
    _watch(model, batches, keep)
    scales = {}
    for site, kept in largest.items():
        low, high = float(kept[0]), float(kept[min(1, len(kept) - 1)])
        # In a layer that is nearly always silent, the quantile is zero.
        scales[site] = low + (high - low) * (-rank(site) % 1) or float(kept[-1])
    return scales

"""Compares fused attention with its formula."""

import numpy as np
import torch

import grilly.array as xp
from fused_layer_support import assert_near, exact, gradients_of
from grilly.array import fused as layers
from support import sample


def compare(shape, dtype="float32", mask=None, causal=False, dropout=0.0, spread=1, backward=True):
    """Operands are views with the heads inside the positions, as projections give them."""
    batches, heads, key_heads, queries, keys, width, value_width = shape
    sizes = [(queries, heads, width), (keys, key_heads, width), (keys, key_heads, value_width)]
    data = [sample((batches, *size), dtype, seed) for seed, size in enumerate(sizes)]
    data[0] = (data[0] * spread).astype(dtype)
    ours = [xp.permute_dims(xp.asarray(x), (0, 2, 1, 3)) for x in data]
    leaves = [exact(x.transpose(0, 2, 1, 3)) for x in data]
    added = mask is not None and mask.dtype != bool
    options = {"mask": mask, "causal": causal}

    query, key, value = leaves
    key, value = (x.repeat_interleave(heads // key_heads, 1) for x in (key, value))
    scores = query @ key.mT / width**0.5
    if added:
        leaves.append(exact(mask))
        scores = scores + leaves[-1]
    elif mask is not None:
        scores = scores.masked_fill(~exact(mask), -np.inf)
    if causal:
        scores = scores.masked_fill(torch.ones(queries, keys).triu(1).bool(), -np.inf)
    blind = (scores == -np.inf).all(-1, keepdim=True)
    weights = scores.masked_fill(blind, 0).softmax(-1).masked_fill(blind, 0)
    if dropout:
        options |= {"dropout": dropout, "seed": xp.asarray([-(2**50) - 7])}
        kept = layers.attention_dropout_mask(options["seed"], scores.shape, dropout)
        weights = weights * torch.tensor(xp.asnumpy(kept)) / (1 - dropout)
    expected = weights @ value

    output, statistics = layers.attention(*ours, **options)
    assert output.dtype == dtype
    assert_near(output, expected, dtype, spread)
    if backward:
        gradient = sample(output.shape, dtype, 3)
        found = layers.attention_backward(
            gradient, *ours, output, statistics, mask_gradient=added, **options
        )
        assert_near(found[: 3 + added], gradients_of(expected, gradient, *leaves), dtype, spread)

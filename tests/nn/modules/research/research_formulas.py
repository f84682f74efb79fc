"""The research modules' formulas in plain NumPy. `p` is a module's state, as `Weights`."""

import numpy as np
from scipy.special import erf


class Weights:
    """`p.a.b`, or `p.a[0].b`, reaches the entries of a state_dict by their dotted names."""

    def __init__(self, state, prefix=""):
        self._state, self._prefix = state, prefix

    def __getattr__(self, name):
        path = f"{self._prefix}{name}"
        return self._state[path] if path in self._state else Weights(self._state, f"{path}.")

    def __getitem__(self, index):
        return getattr(self, str(index))


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def unit(x):
    return x / np.sqrt((x * x).sum(-1, keepdims=True))


def affine(p, x):
    return x @ p.weight.T + p.bias


def norm(p, x):
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * p.weight + p.bias


def ffn(first, second, x):
    hidden = affine(first, x)
    return affine(second, hidden * (1 + erf(hidden / np.sqrt(2))) / 2)


def rotated(x):
    """Features i and i + width / 2 as one complex number, turned by its position."""
    length, half = x.shape[-2], x.shape[-1] // 2
    angles = np.outer(np.arange(length), 10000.0 ** (-np.arange(half) / half))
    turned = (x[..., :half] + 1j * x[..., half:]) * np.exp(1j * angles)
    return np.concatenate([turned.real, turned.imag], -1)


def one_head(q, k, v, causal=False, scale=None):
    scores = np.einsum("bid,bjd->bij", q, k) * (scale or 1 / np.sqrt(q.shape[-1]))
    if causal:
        scores = np.where(np.tri(*scores.shape[1:], dtype=bool), scores, -np.inf)
    return softmax(scores) @ v


def all_heads(q, k, v, heads, causal=False, turn=lambda x: x):
    parts = zip(*(np.split(x, heads, -1) for x in (q, k, v)), strict=True)
    return np.concatenate([one_head(turn(q), turn(k), v, causal) for q, k, v in parts], -1)


def mha(p, x, source, heads, causal=False):
    parts = np.split(p.in_proj_weight, 3), np.split(p.in_proj_bias, 3), (x, source, source)
    q, k, v = (given @ weight.T + bias for weight, bias, given in zip(*parts, strict=True))
    return affine(p.out_proj, all_heads(q, k, v, heads, causal))


def separate_mha(p, x, source, heads, **options):
    q, k, v = affine(p.q_proj, x), affine(p.k_proj, source), affine(p.v_proj, source)
    return affine(p.o_proj, all_heads(q, k, v, heads, **options))


def capsule(p, x, features=None, *, semantic, kept=None):
    y = affine(p.proj, x)
    y[..., :semantic] = unit(y[..., :semantic])
    for row, given in enumerate(() if features is None else features):
        y[row, ..., semantic:] = given
    y = norm(p.norm, y)
    if kept is None:
        return y
    y = y @ p.dg_proj.weight.T
    return unit(np.where(abs(y) >= np.sort(abs(y))[..., -kept, None], y, 0))


def fnet(p, x):
    rows, columns = (np.exp(-2j * np.pi * np.outer(range(n), range(n)) / n) for n in x.shape[-2:])
    return (rows @ x @ columns).real


def hyla(p, query, key, value, mask=True, *, heads, eps=1e-6):
    q, k, v = (
        np.stack(np.split(affine(layer, x), heads, -1), 1)
        for layer, x in ((p.q_proj, query), (p.k_proj, key), (p.v_proj, value))
    )
    s = np.einsum("bhid,bhjd->bhij", q, k) / np.sqrt(q.shape[-1]) * mask
    a = s / np.sqrt((s * s).mean(1, keepdims=True) + eps)
    z = np.maximum(np.einsum("bhij,bhjd->bijd", a, v), 0)
    return affine(p.o_proj, np.concatenate(np.einsum("bhij,bijd->hbid", a, z), -1)), a


def sympformer(p, x, y, depth, force):
    y = norm(p.norm, np.exp(-p.h_y * (3.0 / depth + 0.1)) * y + p.h_y * force)
    return x + p.h_x * y, y


def flash(p, q, k, v, **options):
    heads, group = range(q.shape[1]), q.shape[1] // k.shape[1]
    return np.stack(
        [one_head(q[:, h], k[:, h // group], v[:, h // group], **options) for h in heads], 1
    )


def latent_block(p, x, heads):
    x = norm(p.norm1, x + mha(p.self_attn, x, x, heads))
    return norm(p.norm2, x + ffn(p.linear1, p.linear2, x))


def perceiver(p, x, queries=None, *, heads, layers):
    z = np.stack([p.latents] * len(x))
    z = norm(p.encoder.norm, z + mha(p.encoder.attn, z, affine(p.input_proj, x), heads))
    for layer in range(layers):
        z = latent_block(p.layers[layer], z, heads)
    if queries is None:
        return z
    return norm(p.decoder.norm, queries + separate_mha(p.decoder, queries, z, heads))


def resampler(p, x, *, heads, depth=1):
    z = np.stack([p.latents] * len(x))
    for layer in range(depth):
        z = norm(p.encoders[layer].norm, z + mha(p.encoders[layer].attn, z, x, heads))
        z = latent_block(p.layers[layer], z, heads)
    return z


def imagebind(p, *features):
    heads = p.image_head, p.text_head, p.audio_head
    found = [unit(ffn(h.linear1, h.linear2, x)) for h, x in zip(heads, features, strict=False)]
    loss = 0
    for other in found[1:]:
        logits = found[0] @ other.T / 0.07
        loss -= sum(np.log(np.diag(softmax(x))).mean() for x in (logits, logits.T)) / 2
    return *found, loss


def flamingo(p, features, x, *, heads):
    visual = affine(p.vision_proj, resampler(p.resampler, features, heads=heads))
    x = x + np.tanh(p.attn_gate) * mha(p.attn, norm(p.attn_norm, x), visual, heads)
    return x + np.tanh(p.ffn_gate) * ffn(p.ffn[0], p.ffn[2], norm(p.ffn_norm, x))


def vision_language(p, features, ids, *, heads, layers):
    visual = affine(p.vision_proj, resampler(p.resampler, features, heads=heads))
    x = affine(p.text_proj, p.embedding.weight[ids])
    for it in (p.layers[layer] for layer in range(layers)):
        x = norm(it.norm1, x + separate_mha(it.self_attn, x, x, heads, causal=True, turn=rotated))
        x = norm(it.norm2, x + np.tanh(it.gate) * mha(it.cross_attn, x, visual, heads))
        x = norm(it.norm3, x + ffn(it.ffn[0], it.ffn[2], x))
    return affine(p.head, x)


def memory_read(p, query, temperature=None):
    return softmax(query @ p.keys.T / (temperature or np.sqrt(query.shape[-1]))) @ p.values


def memory_writes(p, keys, values, blend=1.0):
    banks = p.keys.copy(), p.values.copy()
    for step, rows in enumerate(zip(keys, values, strict=True)):
        for bank, row in zip(banks, rows, strict=True):
            bank[step % len(bank)] = blend * row + (1 - blend) * bank[step % len(bank)]
    return banks


def aggregate(p, memories, scores=None):
    if scores is None:
        return memories.mean(1)
    return np.einsum("bk,bkd->bd", softmax(scores), memories)


def predictor(p, x):
    return softmax(affine(p.proj, x))


def router(p, x):
    return predictor(p.predictor, x) @ p.weight


def combiner(p, outputs, weights):
    parts = [outputs[:, expert] * weights[:, [expert]] for expert in range(weights.shape[1])]
    return affine(p.proj, np.concatenate(parts, 1))

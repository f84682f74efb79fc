import numpy as np
import pytest
import torch

import grilly
import grilly_nn as nn
from nn_support import assert_close, check, check_module, constant, to_numpy, twins
from support import counting, running_in, sample

F = nn.functional


def samples(*shapes, dtype="float32"):
    return [sample(shape, dtype, seed) for seed, shape in enumerate(shapes)]


def hidden(*shape):
    """A mask that hides about half of the keys, but never the first."""
    mask = sample(shape, "bool", 7)
    mask[..., 0] = False
    return mask


def attend(**options):
    return lambda nn, *xs: nn.functional.scaled_dot_product_attention(*xs, **options)


@pytest.mark.parametrize(
    ("shapes", "options"),
    [
        ([(2, 3, 5, 8), (2, 3, 7, 8), (2, 3, 7, 4)], {"scale": 0.7}),
        ([(5, 8), (7, 8), (7, 4)], {"is_causal": True}),
        ([(3, 5, 8), (1, 7, 8), (3, 7, 4)], {}),
        ([(2, 2, 3, 5, 8), (2, 1, 3, 7, 8), (7, 4), (2, 1, 1, 5, 7)], {}),
        ([(2, 4, 5, 8), (2, 2, 7, 8), (2, 2, 7, 4)], {"enable_gqa": True, "is_causal": True}),
        ([(2, 6, 5, 8), (2, 2, 7, 8), (2, 3, 7, 4)], {"enable_gqa": True}),
    ],
)
@pytest.mark.parametrize("device", ["cpu", "fused"])
def test_scaled_dot_product_attention(device, shapes, options):
    with running_in(device):
        check(attend(**options), *samples(*shapes))


def test_query_that_sees_nothing(fused):
    mask = ~hidden(5, 7)
    mask[2] = False
    check(attend(), *samples((2, 3, 5, 8), (2, 3, 7, 8), (2, 3, 7, 4)), mask)


def test_heads_must_match_unless_grouped(fused):
    operands = samples((2, 4, 5, 8), (2, 2, 7, 8), (2, 2, 7, 4))
    with pytest.raises(RuntimeError, match="enable_gqa"):
        F.scaled_dot_product_attention(*operands)
    grouped = F.scaled_dot_product_attention(*operands, enable_gqa=True)
    assert_close(F.flash_attention2(*operands), grouped)


def test_dropout_follows_the_seed(fused):
    operands = [nn.tensor(x) for x in samples((2, 3, 5, 8), (2, 3, 7, 8), (2, 3, 7, 4))]
    nn.manual_seed(1)
    first, second = (to_numpy(attend(dropout_p=0.5)(nn, *operands)) for _ in range(2))
    nn.manual_seed(1)
    assert np.array_equal(to_numpy(attend(dropout_p=0.5)(nn, *operands)), first)
    assert not np.array_equal(first, second)
    assert not to_numpy(attend(dropout_p=1.0)(nn, *operands)).any()


def test_first_and_second_derivatives_with_dropout():
    def function(x, key, mask):
        nn.manual_seed(0)
        return F.flash_attention2(x, key, key, mask, 0.25, True)

    with running_in("cpu"):
        data = samples((1, 2, 3, 2), (1, 1, 3, 2), (3, 3), dtype="float64")
        inputs = [nn.tensor(x, requires_grad=True) for x in data]
        assert nn.autograd.gradcheck(function, inputs)
        assert nn.autograd.gradgradcheck(function, inputs)
        plain, graphed = (
            nn.autograd.grad(function(*inputs).sum(), inputs, create_graph=wanted)
            for wanted in (False, True)
        )
        assert_close(graphed, plain)


@pytest.mark.parametrize("need_weights", [False, True])
def test_self_attention_trains(fused, need_weights):
    check_module(
        lambda nn: nn.MultiheadAttention(16, 2, batch_first=True),
        sample((2, 6, 16)),
        call=lambda module, x: module(x, x, x, need_weights=need_weights),
    )


@pytest.mark.parametrize(
    ("built", "masks"),
    [
        ({}, (hidden(3, 7), hidden(5, 7))),
        ({"bias": False}, (constant(sample((3, 7))), constant(sample((6, 5, 7))))),
        ({"add_bias_kv": True, "add_zero_attn": True}, (hidden(3, 7), hidden(6, 5, 7))),
        ({"kdim": 6, "vdim": 6, "add_zero_attn": True}, (None, None)),
    ],
)
@pytest.mark.parametrize("need_weights", [False, True])
def test_options_of_multihead_attention(built, masks, need_weights):
    def call(module, query, memory, padding, mask):
        return module(query, memory, memory, padding, need_weights, mask, False)

    data = samples((5, 3, 16), (7, 3, built.get("kdim", 16)))
    with running_in("cpu"):
        check_module(lambda nn: nn.MultiheadAttention(16, 2, **built), *data, *masks, call=call)


def test_unbatched_with_three_inputs(fused):
    data = samples((5, 16), (7, 16), (7, 16))
    check_module(lambda nn: nn.MultiheadAttention(16, 2), *data, hidden(7), steps=1)


@pytest.mark.parametrize("extra", [False, True])
def test_causal_needs_no_mask_and_kinds_of_mask_mix(extra):
    with running_in("cpu"):
        ours, theirs = twins(lambda nn: nn.MultiheadAttention(16, 2, add_bias_kv=extra))
        x, padding = sample((5, 3, 16), "float64"), hidden(3, 5)
        causal = torch.nn.Transformer.generate_square_subsequent_mask(5)
        added = torch.zeros(3, 5).masked_fill(torch.tensor(padding), -np.inf)
        expected = theirs(*[torch.tensor(x).float()] * 3, added, attn_mask=causal)
        assert_close(ours(x, x, x, padding, is_causal=True), expected)
        assert_close(ours(x, x, x, padding, attn_mask=causal.numpy()), expected)


def test_bad_input_to_multihead_attention(fused):
    module, x = nn.MultiheadAttention(16, 2), nn.zeros(5, 3, 16)
    with pytest.raises(ValueError, match="does not divide"):
        nn.MultiheadAttention(16, 3)
    with pytest.raises(RuntimeError, match="one batch size"):
        module(x, x[:, :2], x[:, :2])
    with pytest.raises(RuntimeError, match=r"key_padding_mask must be \(3, 5\)"):
        module(x, x, x, hidden(5, 3))
    with pytest.raises(TypeError, match="boolean or floating"):
        module(x, x, x, attn_mask=np.zeros((5, 5), int))


@pytest.mark.parametrize("options", [{}, {"norm_first": True, "activation": "gelu", "bias": False}])
def test_encoder_layer_trains(fused, options):
    check_module(
        lambda nn: nn.TransformerEncoderLayer(16, 2, 24, 0.0, batch_first=True, **options),
        sample((2, 6, 16)),
    )


def test_transformer_trains():
    def call(module, source, target, padding):
        mask = module.generate_square_subsequent_mask(4)
        paddings = {"src_key_padding_mask": padding, "memory_key_padding_mask": padding}
        return module(source, target, tgt_mask=mask, **paddings)

    def build(nn):
        return nn.Transformer(16, 2, 2, 2, 24, 0.0, "gelu", batch_first=True)

    with running_in("cpu"):
        check_module(build, *samples((2, 6, 16), (2, 4, 16)), hidden(2, 6), call=call)


def test_encoder_layer_under_autocast_with_dropout(fused):
    layer = nn.TransformerEncoderLayer(16, 2, 24, batch_first=True)
    x = nn.tensor(sample((2, 6, 16)))
    expected = layer.eval()(x)
    with nn.autocast():
        assert layer.self_attn(x, x, x, need_weights=False)[0].dtype == nn.float16
        assert_close(layer(x), expected, rtol=5e-3)
        with counting() as counts:
            layer.train()(x).square().mean().backward()
    assert (counts["downloads"], counts["host_ops"]) == (0, 0)
    assert all(parameter.grad.dtype == nn.float32 for parameter in layer.parameters())


def test_recorded_step_matches_the_eager_one(fused):
    def losses(wrap):
        nn.manual_seed(0)
        layer = nn.TransformerEncoderLayer(16, 2, 24, batch_first=True)
        model = nn.Sequential(layer, nn.BatchNorm1d(6, momentum=None))

        @wrap
        def step(x, labels):
            model.zero_grad()
            loss = F.cross_entropy(model(x), labels)
            loss.backward()
            with nn.no_grad():
                for parameter in model.parameters():
                    parameter -= 0.1 * parameter.grad
            return loss.detach()

        batch = nn.tensor(sample((2, 6, 16))), nn.tensor(np.arange(32).reshape(2, 16) % 6)
        return [step(*batch).item() for _ in range(4)], model[1].running_var.tolist()

    assert losses(grilly.jit) == losses(lambda step: step)


def test_encoder_layer_keeps_no_scores(fused):
    layer = nn.TransformerEncoderLayer(16, 2, 24, batch_first=True)
    x = nn.tensor(sample((1, 1024, 16)))
    before = grilly.memory_allocated()
    grilly.reset_peak_memory_stats()
    layer(x).sum().backward()
    assert grilly.max_memory_allocated() - before < 1024 * 1024 * 4


def turned(x, positions, dim, interleaved):
    """Pairs as complex numbers."""
    first, second = (
        (np.s_[0:dim:2], np.s_[1:dim:2])
        if interleaved
        else (np.s_[: dim // 2], np.s_[dim // 2 : dim])
    )
    angles = positions[..., None] * 100.0 ** (-np.arange(0, dim, 2) / dim)
    pairs = (x[..., first] + 1j * x[..., second]) * np.exp(1j * angles)
    result = x.copy()
    result[..., first], result[..., second] = pairs.real, pairs.imag
    return result


@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize("dim", [8, 4])
def test_rope(fused, dim, interleaved):
    rope, data = nn.RoPE(dim, 100.0, interleaved), sample((2, 3, 5, 8))
    x, positions = nn.tensor(data, requires_grad=True), np.arange(10).reshape(2, 5) * 3
    assert_close(rope(x, nn.tensor(7)), turned(data, np.arange(7, 12), dim, interleaved))
    result = rope(x, positions=positions)
    assert_close(result, turned(data, positions[:, None], dim, interleaved))
    result.backward(nn.tensor(data))
    assert_close(x.grad, turned(data, -positions[:, None], dim, interleaved))
    assert rope(x.half()).dtype == nn.float16
    with pytest.raises(ValueError, match="do not fit"):
        rope(x, positions=np.arange(4))

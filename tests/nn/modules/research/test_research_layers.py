"""How the research layers and multimodal models behave, and what they refuse."""

import inspect
import math

import numpy as np
import pytest

import grilly
import grilly_nn as nn
from nn_support import assert_close, to_numpy
from support import running_in, sample

X, FEATURES = sample((2, 5, 8)), sample((2, 7, 4), seed=1)
IDS = np.array([[1, 2, 3, 4, 5], [5, 4, 3, 2, 1]])


@pytest.fixture(autouse=True)
def on_the_host():
    with running_in("cpu"):
        nn.manual_seed(0)
        yield


def attention():
    return nn.MultiheadAttention(8, 2, batch_first=True)


def language_model():
    return nn.VisionLanguageModel(4, 6, 8, 3, 2, 2, 11)


def changed_positions(before, after):
    return (to_numpy(before) != to_numpy(after)).any(axis=(0, 2)).tolist()


@pytest.mark.parametrize(
    "signature",
    [
        "CapsuleEmbedding(embedding_dim=384, capsule_dim=32, semantic_dims=28, use_dg=False,"
        " dg_dim=128, dg_sparsity=0.02)",
        "HYLAAttention(embed_dim, num_heads, dropout=0.0, eps=1e-06)",
        "SympFormerBlock(attention, embed_dim, h_x_init=0.1, h_y_init=0.1, c_log=3.0, c_lin=0.1)",
        "PerceiverIO(input_dim=512, latent_dim=1024, num_latents=256, num_heads=8, num_layers=6,"
        " dropout=0.1)",
        "PerceiverResampler(dim=1024, depth=6, num_latents=64, num_heads=8, ff_mult=4)",
        "ImageBindFusion(embed_dim=1024, image_input_dim=2048, text_input_dim=768,"
        " audio_input_dim=512, temperature=0.07)",
        "FlamingoFusion(vision_dim=1024, text_dim=2048, num_visual_tokens=64, num_heads=16)",
        "VisionLanguageModel(vision_dim=1024, text_dim=768, hidden_dim=2048, num_visual_tokens=64,"
        " num_heads=16, num_layers=12, vocab_size=50257)",
        "MemoryRead(key_dim, value_dim, num_memories, temperature=None)",
        "MemoryWrite(key_dim, value_dim, num_memories, write_mode=0, blend_factor=0.5)",
        "DomainPredictor(embed_dim, num_domains)",
        "DomainRouter(embed_dim, num_domains, num_experts)",
        "ExpertCombiner(expert_dim, num_experts, output_dim)",
    ],
    ids=lambda signature: signature.split("(")[0],
)
def test_signature_and_placement(signature):
    name = signature.split("(")[0]
    *own, _, _ = inspect.signature(getattr(nn, name)).parameters.values()
    shown = [str(it.replace(annotation=it.empty)) for it in own]
    assert f"{name}({', '.join(shown)})" == signature
    small = {it.name: 2 if "heads" in it.name else 4 for it in own if it.annotation is int}
    small.pop("write_mode", None)
    if name == "SympFormerBlock":
        small["attention"] = nn.FlashAttention2()
    with running_in("fused"):
        module = getattr(nn, name)(**small, device="cpu", dtype=nn.float64)
    assert {str(x.device) for x in module.state_dict().values()} == {"cpu"}
    assert {str(x.dtype) for x in module.parameters()} == {"float64"}
    assert repr(module).startswith(f"{name}(")


def test_package_serves_its_version_and_its_extras():
    assert nn.__version__.endswith(f"+grilly.{grilly.__version__}")
    for name in ("distributed", "experimental", "parallel"):
        assert nn.__getattr__(name).__name__ == f"grilly_nn.{name}"


def test_initial_values():
    for model in (nn.PerceiverIO(4, 32, 200, 2, 0), nn.PerceiverResampler(32, 1, 200, 2)):
        assert model.latents.std().item() == pytest.approx(0.02, rel=0.05)
    for bank in (nn.MemoryRead(32, 4, 200), nn.MemoryWrite(32, 4, 200)):
        assert bank.keys.std().item() == pytest.approx(0.01, rel=0.05)
        assert not bank.values.any()
    largest = nn.DomainRouter(4, 60, 90).weight.abs().max().item()
    assert 0.99 < largest / math.sqrt(6 / 150) <= 1
    block = nn.SympFormerBlock(attention(), 8, 0.25, 0.5)
    assert (block.h_x.item(), block.h_y.item()) == (0.25, 0.5)


def test_inner_sizes():
    for seeing in (nn.FlamingoFusion(4, 8, 3, 2), language_model()):
        assert repr(seeing.resampler) == repr(nn.PerceiverResampler(4, 6, 3, 2))
        assert seeing.resampler.latents.shape == (3, 4)
        assert seeing.resampler.layers[0].self_attn.num_heads == 2
    model = nn.ImageBindFusion(8, 6, 5, 4)
    assert [head.linear1.out_features for head in model.children()] == [16, 8, 8]
    assert nn.PerceiverResampler(8, 1, 3, 2, ff_mult=3).layers[0].linear1.out_features == 24
    assert nn.PerceiverIO(4, 8, 3, 2, 1).layers[0].linear1.out_features == 32
    assert nn.FlamingoFusion(4, 8, 3, 2).ffn[0].out_features == 32
    assert language_model().layers[0].ffn[0].out_features == 32


@pytest.mark.parametrize(("sparsity", "kept"), [(0.0, 1), (0.029, 2), (0.29, 29), (1.0, 100)])
def test_sparse_capsule_keeps_its_share_even_among_ties(sparsity, kept):
    layer = nn.CapsuleEmbedding(8, 6, 6, True, 100, sparsity)
    layer.dg_proj.weight.detach()[:] = layer.dg_proj.weight.detach()[0].clone()
    output = to_numpy(layer(X))
    assert ((output != 0).sum(-1) == kept).all()
    np.testing.assert_allclose(np.linalg.norm(output, axis=-1), 1, rtol=1e-6)


def test_fnet_keeps_16_bits_and_its_result_can_be_written_to():
    x = nn.tensor(X, dtype=nn.float16, requires_grad=True)
    mixed = nn.FNetMixing()(x)
    assert_close(mixed, np.fft.fft2(X).real.astype("float16"))
    mixed.relu_().sum().backward()
    assert x.grad.any()


def test_hyla_normalises_across_heads_and_masks_with_zeros():
    layer, mask, later = nn.HYLAAttention(8, 4, eps=1e-12), np.tri(5, dtype=bool), X.copy()
    output, weights = layer(X, X, X, mask)
    np.testing.assert_allclose((to_numpy(weights) ** 2).mean(1), [mask] * 2, rtol=1e-5)
    later[:, 3] += 1
    assert changed_positions(output, layer(later, later, later, mask)[0]) == [0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("build", "call"),
    [
        (lambda: nn.HYLAAttention(8, 2, 0.5), lambda layer: layer(X, X, X)[0]),
        (lambda: nn.FlashAttention2(dropout=0.5), lambda layer: layer(X, X, X)),
        (lambda: nn.PerceiverIO(4, 8, 3, 2, 1), lambda model: model(FEATURES, X)),
    ],
)
def test_dropout_acts_only_in_training(build, call):
    module = build()
    assert not nn.equal(call(module), call(module))
    assert nn.equal(call(module.eval()), call(module))


def test_flash_attention_passes_its_mask():
    masked = nn.FlashAttention3()(X, X, X, np.tri(5, dtype=bool))
    assert_close(masked, nn.FlashAttention2(is_causal=True)(X, X, X))


def test_momentum_moves_the_tokens_and_is_zero_by_default():
    block = nn.SympFormerBlock(attention(), 8)
    assert_close(block(X), block(X, np.zeros_like(X)))
    assert all(changed_positions(block(X)[0], block(X, sample(X.shape, seed=2))[0]))


def test_input_order_is_irrelevant():
    shuffled = FEATURES[:, [3, 0, 6, 1, 5, 2, 4]]
    perceiver, resampler = nn.PerceiverIO(4, 8, 3, 2, 2).eval(), nn.PerceiverResampler(4, 2, 3, 2)
    for read in (perceiver, lambda x: perceiver(x, X), resampler):
        assert_close(read(shuffled), read(FEATURES))
        assert not nn.allclose(read(FEATURES[:, 1:]), read(FEATURES), atol=1e-3)


def test_new_flamingo_layer_is_the_identity_and_its_gates_learn():
    fusion = nn.FlamingoFusion(4, 8, 3, 2)
    output = fusion(FEATURES, X)
    assert_close(output, X, rtol=0)
    output.square().sum().backward()
    assert fusion.attn_gate.grad.item() and fusion.ffn_gate.grad.item()


def test_language_model_is_causal_and_sees_once_a_gate_opens():
    model, later = language_model(), IDS.copy()
    assert nn.equal(model(FEATURES, IDS), model(-FEATURES, IDS))
    nn.init.ones_(model.layers[0].gate)
    assert all(changed_positions(model(FEATURES, IDS), model(-FEATURES, IDS)))
    later[:, 3] = 9
    assert changed_positions(model(FEATURES, IDS), model(FEATURES, later)) == [0, 0, 0, 1, 1]


def test_empty_batches():
    assert nn.CapsuleEmbedding(8, use_dg=True)(X[:0]).shape == (0, 5, 128)
    assert nn.FNetMixing()(X[:0]).shape == (0, 5, 8)
    assert nn.HYLAAttention(8, 2)(X[:0], X[:0], X[:0])[0].shape == (0, 5, 8)
    assert nn.PerceiverIO(4, 8, 3, 2, 1)(FEATURES[:0], X[:0]).shape == (0, 5, 8)
    assert language_model()(FEATURES[:0], IDS[:0]).shape == (0, 5, 11)


def hyla(*inputs):
    return nn.HYLAAttention(8, 2)(*inputs)


def sympformer(*inputs, **options):
    return nn.SympFormerBlock(attention(), 8)(*inputs, **options)


def imagebind(*inputs):
    return nn.ImageBindFusion(4, 8, 8, 8)(*inputs)


REFUSALS = {
    ValueError: {
        "CapsuleEmbedding: semantic_dims .* not 33": lambda: nn.CapsuleEmbedding(8, 32, 33),
        "dg_sparsity .* not 2": lambda: nn.CapsuleEmbedding(dg_sparsity=2),
        r"input must have shape \(batch, ..., 4\)": lambda: nn.CapsuleEmbedding(4)(X),
        r"cognitive_features .* \(2, 4\), not": lambda: nn.CapsuleEmbedding(8)(X, X[:1, 0, :4]),
        "FNetMixing: input must have shape": lambda: nn.FNetMixing()(X[0, 0]),
        "nothing to mix": lambda: nn.FNetMixing()(X[:, :0]),
        "HYLAAttention: embed_dim 8 does not divide into 3": lambda: nn.HYLAAttention(8, 3),
        "eps must be positive": lambda: nn.HYLAAttention(8, 2, eps=0),
        r"key must have shape \(2, keys, 8\)": lambda: hyla(X, X[:1], X[:1]),
        r"value must have shape \(2, 5, 8\)": lambda: hyla(X, X, X[:, :3]),
        r"mask .* not shape \(2, 5, 5\)": lambda: hyla(X, X, X, np.ones((2, 5, 5), bool)),
        r"mask .* not shape \(5, 4\)": lambda: hyla(X, X, X, np.ones((5, 4), bool)),
        "batch_first=True": lambda: nn.SympFormerBlock(nn.MultiheadAttention(8, 2), 8),
        "depth must be positive": lambda: sympformer(X, depth=0),
        "momentum must have shape": lambda: sympformer(X, X[:1]),
        "FlashAttention3: dropout": lambda: nn.FlashAttention3(dropout=1.5),
        "PerceiverIO: latent_dim 10 does not divide": lambda: nn.PerceiverIO(4, 10),
        "num_layers must be at least 0": lambda: nn.PerceiverIO(4, 8, num_layers=-1),
        "PerceiverIO: input must": lambda: nn.PerceiverIO(4, 8, 3, 2, 0)(X),
        "queries must have shape": lambda: nn.PerceiverIO(4, 8, 3, 2, 0)(FEATURES, X[:1]),
        "PerceiverIO: num_layers must be at most": lambda: nn.PerceiverIO(4, 8, num_layers=2**62),
        "depth must be at most": lambda: nn.PerceiverResampler(8, 2**62),
        "Model: num_layers must be at most": lambda: nn.VisionLanguageModel(num_layers=2**62),
        "GRU: num_layers must be at most": lambda: nn.GRU(2, 2, 2**62),
        "Decoder: num_layers must be at most": lambda: nn.TransformerDecoder(nn.Identity(), 2**62),
        "PerceiverResampler: depth": lambda: nn.PerceiverResampler(8, 0),
        "PerceiverResampler: features": lambda: nn.PerceiverResampler(8, 1)(X[0]),
        "temperature must be positive": lambda: nn.ImageBindFusion(temperature=0),
        r"audio must have shape \(5, 8\)": lambda: imagebind(X[0], X[1], X[0, :3]),
        "empty batch": lambda: imagebind(X[0, :0], X[0, :0]),
        "FlamingoFusion: vision_dim 5 does not divide": lambda: nn.FlamingoFusion(5, 8, 3, 2),
        "FlamingoFusion: features": lambda: nn.FlamingoFusion(4, 8, 3, 2)(FEATURES[:1], X),
        "heads of an even width": lambda: nn.VisionLanguageModel(4, 6, 6, 3, 2),
        "ids must have shape": lambda: language_model()(FEATURES, IDS[0]),
        "DomainRouter: num_experts": lambda: nn.DomainRouter(8, 3, 0),
        "DomainRouter: input": lambda: nn.DomainRouter(4, 3, 2)(X),
        "DomainPredictor: input": lambda: nn.DomainPredictor(4, 3)(X),
        r"weights must have shape \(2, 5\)": lambda: nn.ExpertCombiner(8, 5, 3)(X, X[:, :1, 0]),
        "MemoryRead: temperature": lambda: nn.MemoryRead(8, 4, 3, -1),
        "MemoryRead: query": lambda: nn.MemoryRead(4, 4, 3)(X),
        "write_mode must be": lambda: nn.MemoryWrite(8, 4, 3, 2),
        "blend_factor": lambda: nn.MemoryWrite(8, 4, 3, 1, 1.5),
        "cannot replace": lambda: nn.MemoryRead(8, 4, 3).share_bank(nn.MemoryWrite(8, 4, 2)),
        "no memories": lambda: nn.MemoryContextAggregate(8)(X[:, :0]),
        "scores must have shape": lambda: nn.MemoryContextAggregate(8)(X, X[:, :1, 0]),
        "GumbelSoftmaxRouter: the temperature": lambda: nn.GumbelSoftmaxRouter(0),
        "gumbel_softmax: the temperature": lambda: nn.functional.gumbel_softmax(X, math.nan),
        "nothing to choose": lambda: nn.GumbelSoftmaxRouter()(X[..., :0]),
    },
    TypeError: {
        "embed_dim must be an integer": lambda: nn.HYLAAttention(8.0, 2),
        "input must be floating, not complex64": lambda: nn.FNetMixing()(X * 1j),
        "mask must be boolean": lambda: hyla(X, X, X, np.zeros((5, 5))),
        "attention must be a Module": lambda: nn.SympFormerBlock(None, 8),
        "text must be a tensor or an array": lambda: imagebind(X[0], None),
        "ids must be integers": lambda: language_model()(FEATURES, IDS * 1.0),
        "either an input or probabilities": lambda: nn.DomainRouter(8, 3, 2)(),
        "share_bank needs": lambda: nn.MemoryRead(8, 4, 3).share_bank(nn.Identity()),
        "a pair of keys and values": lambda: nn.MemoryRead(8, 4, 3)(X, X),
    },
    IndexError: {"out of bounds": lambda: language_model()(FEATURES, IDS + 6)},
}


@pytest.mark.parametrize(
    ("kind", "message"), [(kind, message) for kind in REFUSALS for message in REFUSALS[kind]]
)
def test_refusal_names_its_cause(kind, message):
    with pytest.raises(kind, match=message):
        REFUSALS[kind][message]()

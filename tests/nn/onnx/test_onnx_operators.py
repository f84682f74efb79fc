"""What ONNX's node tests leave out: older opsets, combinations, and onnxruntime's own operators."""

import itertools

import numpy as np
import pytest
from onnx import TensorProto, helper

import grilly_nn as nn
from onnx_support import check, check_model, floats, parsed, single, stored

pytestmark = pytest.mark.usefixtures("on_cpu")

IMAGE = floats(2, 4, 7, 6)


def integers(dtype, *shape):
    limits = np.iinfo(dtype)
    return np.random.default_rng(shape).integers(limits.min, limits.max, shape, dtype, True)


def int32(data):
    return np.array(data, np.int32)


def float32(data):
    return np.array(data, np.float32)


def test_attributes_that_later_became_inputs():
    check("Slice", IMAGE, opset=9, starts=[1, -3], ends=[3, 99], axes=[1, 3])
    check("Pad", IMAGE, opset=10, pads=[0, 0, 1, 2, 0, 0, 0, -1], value=1.5)
    check("Clip", IMAGE, opset=7, min=-0.5)
    check("TopK", IMAGE, opset=9, outputs=2, k=2)
    check("Split", IMAGE, opset=11, outputs=2, axis=1, split=[1, 3])
    check("Unsqueeze", IMAGE, opset=11, axes=[-1, 1])
    check("Squeeze", IMAGE[:1], opset=11, axes=[0])
    check("ReduceSum", IMAGE, opset=11, axes=[1, -1], keepdims=0)
    check("Dropout", IMAGE, opset=7, ratio=0.3)
    check("Upsample", IMAGE, opset=7, scales=[1.0, 1.0, 2.0, 3.0])
    check("Upsample", IMAGE, stored(float32([1, 1, 2, 1.5])), opset=9, mode="linear")
    for mode, scale in itertools.product(["nearest", "linear"], [0.6, 1.7]):
        check("Resize", IMAGE, stored(float32([1, 1, scale, scale])), opset=10, mode=mode)


@pytest.mark.parametrize("name", ["Softmax", "LogSoftmax", "Hardmax"])
@pytest.mark.parametrize("opset", [11, 13])
def test_what_a_row_is_depends_on_the_opset(name, opset):
    check(name, IMAGE, opset=opset)
    check(name, IMAGE, opset=opset, axis=2)


@pytest.mark.parametrize("opset", [9, 14, 18, 22])
def test_a_definition_serves_every_opset(opset):
    check("HardSigmoid", IMAGE, opset=opset, alpha=0.3)
    check("Shrink", IMAGE, opset=opset, bias=0.2)
    check("MeanVarianceNormalization", IMAGE, opset=opset)


def test_a_definition_that_depends_on_the_type_of_an_inner_value():
    text = """graph (double[5, 4] x) => (double[3, 6] y) {
        shape = Constant <value_ints = [3, 6]> ()
        doubled = Add (x, x)
        y = CenterCropPad (doubled, shape)
    }"""
    check_model(parsed(text), {"x": floats(5, 4).astype(np.float64)})


def test_slices_are_clamped():
    bounds = [-(2**63), -9, -2, 0, 3, 9, 2**31 - 2]
    for start, end, step in itertools.product(bounds, bounds, [-2, 1]):
        check("Slice", floats(5), *(stored([it]) for it in (start, end, 0, step)))


def test_integers_divide_toward_zero():
    a, b = np.array([[-7], [7], [0], [-(2**62)]]), np.array([-2, 2, 7])
    check("Div", a, b)
    check("Mod", a, b)
    check("ReduceMean", int32([[-7, 2], [7, 2]]), stored([1]))


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize("padding", ["uneven", "SAME_UPPER", "SAME_LOWER", "VALID"])
def test_windows(axes, padding):
    x, taps = floats(2, 4, *(9, 6, 5)[:axes]), [4, 3, 2][:axes]
    pads = [2, 0, 1][:axes] + [1, 2, 0][:axes]
    options = {"pads": pads} if padding == "uneven" else {"auto_pad": padding}
    options["strides"] = [2, 3, 1][:axes]
    check("Conv", x, floats(6, 2, *taps), floats(6), group=2, **options)
    check("ConvTranspose", x, floats(4, 3, *taps), floats(6), group=2, **options)
    for ceil_mode in (0, 1) if padding == "uneven" else (0,):
        options |= {"kernel_shape": taps, "ceil_mode": ceil_mode}
        check("MaxPool", x, outputs=2, **options)
        check("MaxPool", x, outputs=2, storage_order=1, **options)
        check("AveragePool", x, opset=19, **options)
        check("AveragePool", x, opset=19, count_include_pad=1, **options)


def test_a_transposed_convolution_has_its_bias_beyond_every_window():
    operands = IMAGE, floats(4, 3, 2, 3), floats(3)
    check("ConvTranspose", *operands, strides=[3, 2], output_padding=[2, 1], pads=[0, 1, 0, 1])
    check("ConvTranspose", *operands, strides=[3, 2], output_shape=[19, 12])


@pytest.mark.parametrize(
    "transformation", ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
)
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_resizing(mode, transformation):
    options = {"mode": mode, "coordinate_transformation_mode": transformation}
    check("Resize", IMAGE, None, None, stored([2, 4, 11, 4]), nearest_mode="floor", **options)
    empty = stored(float32([]))
    check("Resize", IMAGE, empty, stored(float32([1, 1, 2, 2])), opset=11, **options)
    check("Resize", IMAGE, empty, empty, stored([2, 4, 3, 9]), opset=11, **options)


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize("lengths", [None, int32([5, 2, 1])], ids=["whole", "ragged"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("RNN", {}),
        ("RNN", {"activations": ["Relu"]}),
        ("RNN", {"activations": ["LeakyRelu"], "activation_alpha": [0.3]}),
        ("GRU", {}),
        ("GRU", {"linear_before_reset": 1}),
        ("GRU", {"linear_before_reset": 1, "clip": 0.5}),
        ("LSTM", {}),
        ("LSTM", {"input_forget": 1}),
        ("LSTM", {"activations": ["Sigmoid", "Softsign", "Relu"]}),
    ],
)
def test_recurrent_layers(name, options, lengths, direction):
    sides, gates = 1 + (direction == "bidirectional"), {"RNN": 4, "GRU": 12, "LSTM": 16}[name]
    options = {key: it * sides if isinstance(it, list) else it for key, it in options.items()}
    weights = floats(sides, gates, 2), floats(sides, gates, 4) / 2, floats(sides, 2 * gates)
    states = [floats(sides, 3, 4, seed=seed) for seed in range(1 + (name == "LSTM"))]
    options |= {"direction": direction, "hidden_size": 4, "outputs": 1 + len(states)}
    check(name, floats(5, 3, 2), *weights, lengths, *states, **options)


@pytest.mark.parametrize("terms", [3, 300, 5000])
def test_integer_products_are_exact(terms):
    a = np.maximum(integers(np.uint8, 2, terms), 250)
    b = np.maximum(integers(np.uint8, terms, 3), 250)
    check("MatMulInteger", a, b, np.uint8(1), np.array([0, 2, 255], np.uint8))
    check("ConvInteger", a.reshape(2, terms, 1, 1), b.T.reshape(3, terms, 1, 1), np.uint8(255))


def test_dynamic_quantization():
    for x in IMAGE, np.abs(IMAGE), 0 * IMAGE:
        check("DynamicQuantizeLinear", x, outputs=3)


@pytest.mark.parametrize("kind", [TensorProto.INT4, TensorProto.UINT4])
def test_integers_of_four_bits(kind):
    text = """graph (float[3, 5] x) => (float[3, 5] y, float[3, 5] z) {
        y = DequantizeLinear <axis = 1, block_size = 2> (weight, scales)
        quantized = QuantizeLinear (x, scale, zero)
        z = DequantizeLinear (quantized, scale, zero)
    }"""
    model = parsed(text, 21, scales=floats(3, 3), scale=float32(0.1))
    numbers = np.arange(15) - 7 * (kind == TensorProto.INT4)
    model.graph.initializer.append(helper.make_tensor("weight", kind, (3, 5), numbers))
    model.graph.initializer.append(helper.make_tensor("zero", kind, (), [3]))
    check_model(model, {"x": floats(3, 5)})


@pytest.mark.parametrize("most", [5, 999])
def test_suppression_follows_chains_of_overlaps(most, monkeypatch):
    monkeypatch.setattr("grilly_nn.onnx._operators.detection._BLOCK", 64)
    monkeypatch.setattr("grilly_nn.onnx._operators.detection._MOST_PAIRS", 50_000)
    rng = np.random.default_rng(0)
    corners = rng.random((2, 200, 2), np.float32)
    boxes = np.concatenate([corners, corners + 0.3], axis=2)
    limits = [most], float32([0.4]), float32([0.2])
    check("NonMaxSuppression", boxes, rng.random((2, 3, 200), np.float32), *map(stored, limits))


@pytest.mark.parametrize("ratio", [0, 2])
def test_regions_that_leave_the_image(ratio):
    regions = float32([[-3, -2, 5, 20], [1, 1, 1.2, 9], [2, 0, 14, 4]])
    options = {"output_height": 2, "output_width": 3, "spatial_scale": 0.5}
    check("RoiAlign", IMAGE, regions, [1, 0, 1], sampling_ratio=ratio, **options)


def drawn(name, *operands, **options):
    model, feed = single(name, *operands, **options)
    module = nn.onnx.load(model)
    return [module(**feed).numpy() for _ in range(2)]


def test_random_operators_have_their_distributions():
    nn.manual_seed(0)
    normal, again = drawn("RandomNormal", shape=[9000], mean=2.0, scale=3.0)
    assert [normal.mean(), normal.std()] == pytest.approx([2, 3], abs=0.1)
    assert not np.array_equal(normal, again)
    uniform, _ = drawn("RandomUniformLike", floats(9000), low=1.0, high=3.0)
    assert [uniform.min(), uniform.mean(), uniform.max()] == pytest.approx([1, 2, 3], abs=0.03)
    flips, _ = drawn("Bernoulli", np.repeat(float32([[0.1], [0.8]]), 9000, axis=1))
    assert flips.mean(1) == pytest.approx([0.1, 0.8], abs=0.02)
    choices, _ = drawn("Multinomial", np.log(float32([[1, 3]])), sample_size=9000)
    assert (choices.dtype, choices.mean()) == (np.int32, pytest.approx(0.75, abs=0.02))


def test_a_seed_starts_a_stream_at_each_load():
    first, second = (drawn("RandomNormalLike", IMAGE, seed=3.0) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert not np.array_equal(*first)


def test_onnxruntimes_layers():
    x, vector, other = floats(2, 3, 8), floats(8), floats(8, seed=1)
    check("com.microsoft.Gelu", x)
    check("com.microsoft.BiasGelu", x, vector)
    check("com.microsoft.FastGelu", x, vector)
    check("com.microsoft.QuickGelu", x)
    check("SimplifiedLayerNormalization", x, vector, opset=14)
    check("LayerNormalization", x, vector, other, opset=14)
    outputs = [True, False, False, True]
    check("com.microsoft.SkipLayerNormalization", x, x * x, vector, other, other, outputs=outputs)
    check("com.microsoft.SkipSimplifiedLayerNormalization", x, x * x, vector, outputs=outputs)
    check("com.microsoft.FusedMatMul", x, floats(5, 2, 8), alpha=0.5, transB=1, transBatchB=1)
    ids, mask = int32([[4, 0, 2], [1, 1, 3]]), int32([[1, 1, 1], [1, 1, 0]])
    tables = floats(5, 8), floats(6, 8), floats(2, 8), vector, other
    check("com.microsoft.EmbedLayerNormalization", ids, ids % 2, *tables, mask, outputs=3)
    weight, zero = integers(np.uint8, 8, 4), np.uint8(100)
    check("com.microsoft.DynamicQuantizeMatMul", x, weight, float32(0.1), zero, floats(4))


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("has_zeros", [False, True])
def test_packed_weights(bits, has_zeros):
    zeros = stored(integers(np.uint8, 5, -(-3 * bits // 8))) if has_zeros else None
    weights = stored(integers(np.uint8, 5, 3, 2 * bits)), stored(floats(5, 3)), zeros
    check("com.microsoft.MatMulNBits", floats(2, 40), *weights, K=40, N=5, bits=bits, block_size=16)


@pytest.mark.parametrize("interleaved", [0, 1])
def test_onnxruntimes_rotary_embedding(interleaved):
    name, caches = "com.microsoft.RotaryEmbedding", (floats(9, 4), floats(9, 4, seed=1))
    check(name, floats(2, 3, 16), [[0, 1, 2], [5, 6, 8]], *caches, interleaved=interleaved)
    options = {"num_heads": 2, "rotary_embedding_dim": 8, "interleaved": interleaved}
    check(name, floats(2, 2, 3, 12), [4], *caches, **options)


@pytest.mark.parametrize("mask", [None, int32([3, 2]), int32([[1, 1, 1], [0, 1, 1]])])
def test_onnxruntimes_attention(mask):
    x, bias, added = floats(2, 3, 8), floats(24), floats(1, 2, 3, 3)
    check("com.microsoft.Attention", x, floats(8, 24), bias, mask, None, added, num_heads=2)
    check("com.microsoft.MultiHeadAttention", x, x * x, -x, bias, mask, added, num_heads=2)


def test_onnxruntimes_attention_with_a_cache():
    x, past = floats(2, 3, 8), floats(2, 2, 2, 4, 4)
    options = {"num_heads": 2, "unidirectional": 1}
    check("com.microsoft.Attention", x, floats(8, 24), floats(24), None, past, outputs=2, **options)
    check("com.microsoft.MultiHeadAttention", x, x, x, *[None] * 3, *past, outputs=3, **options)


@pytest.mark.parametrize(("new", "past", "last"), [(4, 0, [3, 3]), (1, 5, [5, 3]), (3, 2, [4])])
@pytest.mark.parametrize(
    "options", [{}, {"do_rotary": 1}, {"local_window_size": 2}, {"softcap": 1.5, "scale": 0.4}]
)
def test_grouped_query_attention(new, past, last, options):
    batches = len(last)
    inputs = [floats(batches, new, width, seed=at) for at, width in enumerate((64, 32, 32))]
    caches = floats(2, batches, 2, past, 16)
    for batch, position in enumerate(last):
        caches[:, batch, :, max(position + 1 - new, 0) :] = 0
    angles = (floats(9, 8), floats(9, 8, seed=1)) if "do_rotary" in options else ()
    rest = *caches, int32(last), int32(new + past), *angles
    options = {**options, "num_heads": 4, "kv_num_heads": 2, "outputs": 3}
    check("com.microsoft.GroupQueryAttention", *inputs, *rest, **options)
    check(
        "com.microsoft.GroupQueryAttention", np.concatenate(inputs, 2), None, None, *rest, **options
    )


def test_onnxruntimes_quantized_layers():
    x = integers(np.uint8, 2, 3, 4, 5)
    first, second = (x, float32(0.031), np.uint8(100)), (x[0] // 3, float32(0.017), np.uint8(7))
    result = float32(0.0431), np.uint8(60)
    for name in ("Add", "Mul"):
        check(f"com.microsoft.QLinear{name}", *first, *second, *result)
    for name in ("Sigmoid", "GlobalAveragePool"):
        check(f"com.microsoft.QLinear{name}", *first, *result)
    check("com.microsoft.QLinearLeakyRelu", *first, *result, alpha=0.3)
    check("com.microsoft.QLinearConcat", *result, *first, x, *second[1:], axis=1)
    factors = x[0, 0], *first[1:], x[1, 0], *second[1:], int32([-900, 0, 3, 5000])
    check("com.microsoft.QGemm", *factors, transB=1, alpha=0.5)
    check("com.microsoft.QGemm", *factors, float32(0.7), np.uint8(9), transB=1)


@pytest.mark.parametrize("has_zeros", [False, True])
def test_packed_embeddings(has_zeros):
    name, zeros = "com.microsoft.GatherBlockQuantized", integers(np.uint8, 5, 1)
    operands = stored(integers(np.uint8, 5, 16)), [[4, 0], [1, 4]], stored(floats(5, 2))
    model, feed = single(name, *operands, *[stored(zeros)] * has_zeros, block_size=16, opset=21)
    check_model(model, feed)
    for tensor in model.graph.initializer[::2]:
        tensor.data_type, tensor.dims[1] = TensorProto.INT4, 2 * tensor.dims[1]
    check_model(model, feed)

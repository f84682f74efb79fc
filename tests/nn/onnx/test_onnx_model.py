"""A loaded model as a module: its calls, its weights, training, and what it asks of the device."""

import copy
import pickle

import numpy as np
import pytest
import torch
from onnx import numpy_helper

import grilly
import grilly.array as xp
import grilly_nn as nn
from onnx_support import (
    assert_close,
    check_model,
    exported,
    floats,
    operators_of,
    parsed,
    reference,
    single,
    stored,
)
from support import vulkan_device

SUMS = """graph (float[batch, 2] x, int64[batch] n) => (float[batch, 2] y, int64 total) {
    y = Add (x, bias)
    total = ReduceSum <keepdims = 0> (n)
}"""
# Shapes decide a reshape, a range, a branch and the turns of a loop.
RESHAPING = """graph (float[rows, 6] x) => (float[?, 3] y) <int64 zero = {0}, int64 one = {1}> {
    shape = Shape (x)
    rows = Gather (shape, zero)
    doubled = Add (rows, rows)
    lifted = Unsqueeze (doubled, axes)
    new = Concat <axis = 0> (lifted, rest)
    flat = Reshape (x, new)
    steps = Range (zero, doubled, one)
    counts = Cast <to = 1> (steps)
    is_long = Greater (rows, one)
    moved = If (is_long) <
        then_branch = long () => (float[?, 3] a) {
            column = Unsqueeze (counts, rest_axis)
            a = Add (flat, column)
        },
        else_branch = short () => (float[?, 3] b) { b = Neg (flat) }
    >
    two = Add (one, one)
    y = Loop (two, , moved) <
        body = turn (int64 i, bool going, float[?, 3] old) => (bool still, float[?, 3] next) {
            still = Identity (going)
            next = Mul (old, weight)
        }
    >
}"""


def sums():
    return nn.onnx.load(parsed(SUMS, bias=np.float32([10, 20])))


def reshaping():
    return parsed(RESHAPING, axes=[0], rest=[-1], rest_axis=[1], weight=floats(3))


class Block(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.words = torch.nn.Embedding(11, 8)
        self.norm, self.mix = torch.nn.LayerNorm(8), torch.nn.Linear(8, 24)
        self.scale = torch.nn.Parameter(torch.rand(8))
        self.conv, self.head = torch.nn.Conv1d(8, 8, 3, padding=1), torch.nn.Linear(8, 1)
        torch.nn.init.normal_(self.norm.weight)
        torch.nn.init.normal_(self.norm.bias)

    def forward(self, ids, mask):
        x = self.words(ids)
        heads = self.mix(self.norm(x)).reshape(*ids.shape, 3, 2, 4).permute(2, 0, 3, 1, 4)
        scores = heads[0] @ heads[1].transpose(2, 3) / 2
        weights = (scores + (1 - mask[:, None, None]) * torch.finfo().min).softmax(-1)
        x = x + (weights @ heads[2]).transpose(1, 2).flatten(2)
        x = self.scale * (x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6))
        return self.head(torch.nn.functional.gelu(self.conv(x.transpose(1, 2))).mean(2))


@pytest.fixture(scope="module")
def block():
    """The layer, its export, and inputs of another shape, of which one row is all masked."""
    torch.manual_seed(0)
    layer = Block()
    axes = {name: {0: "batch", 1: "length"} for name in ("ids", "mask")}
    options = {"input_names": list(axes), "dynamic_axes": axes, "do_constant_folding": False}
    model = exported(layer, np.zeros((1, 2), np.int64), floats(1, 2), opset=14, **options)
    mask = np.float32(np.arange(5) < [[5], [2], [0]])
    return layer, model, {"ids": np.arange(15).reshape(3, 5) % 11, "mask": mask}


def test_inputs_by_position_or_name_and_of_any_kind(mode):
    module, x, n = sums(), np.float32([[1, 2]]), np.array([5])
    assert (module.input_names, module.output_names) == (["x", "n"], ["y", "total"])
    calls = [
        module(x, n),
        module(n=nn.tensor(n), x=nn.tensor(x, device="cpu")),
        module(xp.asarray(x), n=xp.asarray(n, dtype=xp.int32)),
        module(x.astype(np.float64), torch.tensor(n)),
        module([[1, 2]], [5]),
    ]
    for results in calls:
        assert_close(results, [np.float32([[11, 22]]), np.array(5)])
    assert "input x: float32[batch, 2]" in repr(module)


@pytest.mark.parametrize(
    ("inputs", "named", "error", "message"),
    [
        ([[[1, 2]]], {}, TypeError, r"needs 'n'. Its inputs are x: float32\[batch, 2\]; n: int64"),
        ([1, 2, 3], {}, TypeError, "got 3 inputs"),
        ([1, 2], {"m": 1, "x": 1}, TypeError, "has no input 'm' and got 'x' twice"),
        ([[1, 2], [1]], {}, ValueError, r"x: float32\[batch, 2\] was given shape \(2,\)"),
        ([[[1, 2, 3]], [1]], {}, ValueError, r"shape \(1, 3\)"),
        ([[[1, 2]], [1.5]], {}, TypeError, "n: int64.* was given float64; convert it to int64"),
        ([np.int64([[1, 2]]), [1]], {}, TypeError, "was given int64"),
        ([[[1, 2]], np.uint64([1])], {}, TypeError, "was given uint64"),
        ([None, [1]], {}, TypeError, "was given NoneType"),
        (["text", [1]], {}, TypeError, "was given str"),
    ],
)
def test_faulty_inputs(on_cpu, inputs, named, error, message):
    with pytest.raises(error, match=message):
        sums()(*inputs, **named)


def test_an_error_names_its_node(on_cpu):
    module = nn.onnx.load(parsed("graph (float[n] x) => (y) { y = Add (x, bias) }", bias=floats(2)))
    with pytest.raises(ValueError, match=r"node Add 'y', of float32\[3\], float32\[2\]"):
        module(floats(3))


def test_outputs_are_the_callers_own(mode):
    text = """graph (float[2] x) => (a, b, c, d, e) {
        a = Identity (x)
        b = Transpose (weight)
        c = Constant <value_floats = [1.0, 2.0]> ()
        d = Neg (x)
        e = Cast <to = 1> (d)
    }"""
    module, x = nn.onnx.load(parsed(text, weight=np.float32([3, 4]))), nn.tensor([5.0, 6.0])
    with nn.no_grad():
        for _ in range(2):
            results = [it.add_(1).tolist() for it in module(x)]
            assert results == [[6, 7], [4, 5], [2, 3], [-4, -5], [-4, -5]]


def test_only_weights_are_parameters(on_cpu):
    text = """graph (float[1, 1, 2] x) => (y) {
        a = BatchNormalization (x, gamma, beta, running_mean, running_var)
        scales = Concat <axis = 0> (ones, factor)
        b = Resize (a, , scales)
        c = Pow (b, exponent)
        d = Gather <axis = 2> (c, order)
        y = Mul (d, gain)
    }"""
    names = "gamma", "beta", "running_mean", "running_var", "factor", "unused"
    lone = dict.fromkeys(names, np.float32([2]))
    others = {"ones": np.float32([1, 1]), "exponent": np.float32(2), "order": np.arange(99) % 4}
    module = check_model(parsed(text, **lone, **others, gain=floats(99)), {"x": floats(1, 1, 2)})
    assert [name for name, _ in module.named_parameters()] == ["gamma", "beta", "gain"]
    assert [name for name, _ in module.named_buffers()] == ["running_mean", "running_var", "order"]


def test_any_name_can_be_a_weights(on_cpu):
    model = parsed("graph () => (y) { y = Sum (a) }")
    names = ["a", "a.b", "to", "training.x", "/c/Conv::1", "d..e", "d.f", "metadata", "." * 5000]
    model.graph.initializer.extend(numpy_helper.from_array(floats(2), name) for name in names)
    model.graph.node[0].input[:] = names
    keys = set(check_model(model, {}).state_dict())
    assert keys > {"a", "a_.b", "to_", "training_.x", "/c/Conv::1", "d._.e", "d.f", "metadata_"}


def test_layers_that_are_spelled_out_reach_their_kernels(fused, block):
    _, model, feed = block
    found = operators_of(check_model(model, feed))
    assert [name for name in found if "grilly" in name or name == "Gelu"] == [
        "grilly.Norm", "grilly.Linear", "grilly.Attention", "grilly.Norm", "Gelu",
    ]  # fmt: skip
    assert not {"MatMul", "Softmax", "Erf", "Sqrt"} & set(found)


@pytest.mark.parametrize(
    ("axis", "keys", "mask"),
    [(1, (2, 4, 3), (3,)), (2, (4, 3), (3,)), (2, (2, 4, 3), (5, 1, 1, 3))],
)
def test_what_only_looks_like_attention(on_cpu, axis, keys, mask):
    text = f"""graph (float[2, 3, 4] x) => (y) {{
        products = MatMul (x, keys)
        scores = Add (mask, products)
        weights = Softmax <axis = {axis}> (scores)
        y = MatMul (weights, x)
    }}"""
    check_model(parsed(text, keys=floats(*keys), mask=floats(*mask)), {"x": floats(2, 3, 4)})


@pytest.mark.parametrize(("axes", "scale"), [([1], (3, 1)), ([1, 2], (4,)), ([2], (5, 1, 1, 4))])
def test_a_norm_over_other_axes_and_with_other_weights(on_cpu, axes, scale):
    text = """graph (float[2, 3, 4] x) => (y) <float epsilon = {0.01}> {
        mean = ReduceMean (x, axes)
        centred = Sub (x, mean)
        squares = Mul (centred, centred)
        variance = ReduceMean (squares, axes)
        sum = Add (variance, epsilon)
        deviation = Sqrt (sum)
        unit = Div (centred, deviation)
        scaled = Mul (scale, unit)
        y = Add (x, scaled)
    }"""
    module = check_model(parsed(text, axes=axes, scale=floats(*scale)), {"x": floats(2, 3, 4)})
    assert operators_of(module) == ["grilly.Norm"]


def test_pytorchs_attention_reaches_its_kernel(on_cpu):
    class Attend(torch.nn.Module):
        def forward(self, x, mask):
            return torch.nn.functional.scaled_dot_product_attention(x, x, x, mask)

    feed = {"x": floats(1, 2, 3, 4), "mask": np.tri(3, k=-1, dtype=bool)}
    module = check_model(exported(Attend(), *feed.values(), input_names=list(feed)), feed)
    assert operators_of(module)[-1] == "grilly.Attention"


def test_the_phase_of_silence_is_zero(on_cpu):
    text = """graph (float[n] y, float[n] x) => (phase) <float zero = {0}, float pi = {3.1415927}> {
        slope = Div (y, x)
        turn = Atan (slope)
        above = Greater (y, zero)
        more = Add (turn, pi)
        less = Sub (turn, pi)
        turned = Where (above, more, less)
        behind = Less (x, zero)
        phase = Where (behind, turned, turn)
    }"""
    feed = {"y": np.float32([1, 1, -1, 0, 0, 2]), "x": np.float32([2, -2, -2, -1, 1, 0])}
    assert check_model(parsed(text), feed)([0], [0]).tolist() == [0]


def test_gradients_are_pytorchs(on_cpu, block):
    layer, model, feed = block
    module = nn.onnx.load(model)
    module(**feed).square().sum().backward()
    layer.zero_grad()
    layer(*map(torch.from_numpy, feed.values())).square().sum().backward()
    ours, theirs = dict(module.named_parameters()), dict(layer.named_parameters())
    assert ours.keys() == theirs.keys()
    assert_close(tuple(ours[key].grad for key in ours), [theirs[key].grad.numpy() for key in ours])


def test_a_tuned_model_can_be_stored_and_copied(on_cpu, block, tmp_path):
    _, model, feed = block
    module = nn.onnx.load(model)
    optimizer, losses = nn.optim.Adam(module.parameters(), lr=0.01), []
    for _ in range(30):
        optimizer.zero_grad()
        loss = (module(**feed) - 1).square().mean()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0] / 20
    nn.save(module.state_dict(), tmp_path / "tuned.safetensors")
    restored = nn.onnx.load(model)
    restored.load_state_dict(nn.load(tmp_path / "tuned.safetensors"))
    expected = module(**feed).tolist()
    copies = [restored, copy.deepcopy(module), pickle.loads(pickle.dumps(module))]
    nn.init.zeros_(module.head.bias)
    assert [it(**feed).tolist() for it in copies] == [expected] * 3


@pytest.mark.parametrize(("dtype", "tolerance"), [(nn.float16, 1e-2), (nn.float64, 1e-5)])
def test_another_dtype_reaches_constants_and_inputs(on_cpu, block, dtype, tolerance):
    _, model, feed = block
    feed = {name: x[:2] for name, x in feed.items()}
    found = nn.onnx.load(model).to(dtype)(**feed)
    assert found.dtype == dtype
    np.testing.assert_allclose(found.numpy(force=True), reference(model, feed)[0], atol=tolerance)


def test_autocast(on_cpu, block):
    _, model, feed = block
    feed = {name: x[:2] for name, x in feed.items()}
    with nn.autocast("cpu", nn.bfloat16):
        found = nn.onnx.load(model)(**feed)
    assert found.dtype == nn.bfloat16
    np.testing.assert_allclose(
        found.float().numpy(force=True), reference(model, feed)[0], atol=0.05
    )


def test_moving_between_devices(fused):
    model, x = reshaping(), floats(2, 6)
    module = nn.onnx.load(model, device="cpu")
    for device in ("cpu", vulkan_device(), "cpu"):
        result = module.to(device)(x)
        assert result.device == device
        assert_close(result, reference(model, {"x": x}))


@pytest.mark.parametrize("rows", [1, 2, 50])
def test_shapes_are_computed_without_the_device(fused, rows):
    model, x = reshaping(), floats(rows, 6)
    with nn.no_grad():
        result = nn.onnx.load(model)(x)
    assert (grilly.stats()["downloads"], grilly.stats()["dispatches"]) == (0, 0)
    assert_close(result, reference(model, {"x": x}))
    assert grilly.stats()["dispatches"] == 1


def test_known_shapes_cost_nothing_again(fused):
    module, x = nn.onnx.load(reshaping()), nn.tensor(floats(2, 6))
    counts = []
    for _ in range(2):
        grilly.reset_stats()
        module(x)
        counts.append(grilly.stats()["host_ops"])
    assert counts[0] > counts[1] == 0


def test_values_are_dropped_after_their_last_use(fused):
    nodes = " ".join(f"x{at + 1} = CumSum (x{at}, axis)" for at in range(12))
    module = nn.onnx.load(parsed(f"graph (float[n] x0) => (x12) {{ {nodes} }}", axis=0))
    x = nn.zeros(2**16)
    grilly.synchronize()
    grilly.reset_peak_memory_stats()
    before = grilly.memory_allocated()
    assert module(x)[-1].item() == 0
    assert grilly.max_memory_allocated() - before < 4 * x.array.nbytes


def test_replays_follow_inputs_and_weights(fused):
    model = reshaping()
    module = nn.onnx.load(model).requires_grad_(False)
    run = grilly.jit(module)
    for seed in range(6):
        x, weight = floats(2 + seed % 2, 6, seed=seed), floats(3, seed=seed)
        module.load_state_dict({"weight": weight})
        model.graph.initializer[-1].CopyFrom(numpy_helper.from_array(weight, "weight"))
        grilly.reset_stats()
        assert_close(run(x), reference(model, {"x": x}))
    assert grilly.stats()["host_ops"] == 0
    module.weight = nn.Parameter(nn.zeros(3), requires_grad=False)
    assert not run(x).any()


def test_many_stored_sizes_are_known_to_a_replay(fused):
    model, feed = single("Split", floats(70), stored([1] * 70), outputs=70)
    assert_close(grilly.jit(nn.onnx.load(model))(**feed), reference(model, feed))


def test_a_training_step_replays(fused):
    def losses(wrap):
        module, x = nn.onnx.load(reshaping()), nn.tensor(floats(2, 6))
        optimizer = nn.optim.SGD(module.parameters(), lr=0.01)

        def step(x):
            optimizer.zero_grad()
            loss = module(x).square().mean()
            loss.backward()
            optimizer.step()
            return loss.detach()

        wrapped = wrap(step)
        return [wrapped(x).item() for _ in range(6)]

    plain = losses(lambda step: step)
    assert losses(grilly.jit) == pytest.approx(plain, rel=1e-5)
    assert plain[-1] < plain[0]


def test_replays_draw_anew_even_if_nothing_was_drawn_before(fused, monkeypatch):
    monkeypatch.setattr("grilly_nn._runtime._generators._default", [])
    text = """graph (float[4] x) => (a, b) {
        a = RandomUniformLike (x)
        b = RandomUniformLike <seed = 1.0> (x)
    }"""
    run = grilly.jit(nn.onnx.load(parsed(text)))
    draws = [tuple(it.tolist()) for _ in range(4) for it in run(floats(4))]
    assert len(set(draws)) == 8


def test_functions_take_attributes_and_leave_out_inputs(on_cpu):
    text = """graph (float[4] x) => (float[4] y) {
        a = local.Layer <slope = 0.5> (x, top)
        y = local.Layer (a)
    }
    <domain: "local", opset_import: ["": 18, "local": 1]>
    Layer <slope: float = 0.1> (x, most) => (y) {
        a = local.Leak <by: float = @slope> (x)
        y = Clip (a, , most)
    }
    <domain: "local", opset_import: ["": 18]>
    Leak <by> (x) => (y) { y = LeakyRelu <alpha: float = @by> (x) }"""
    module = nn.onnx.load(parsed(text, top=np.float32(1)))
    assert module([-20, -1, 0.5, 3]).tolist() == pytest.approx([-1, -0.05, 0.5, 1])


@pytest.mark.parametrize("limit", [0, 20])
def test_a_loop_that_ends_by_its_data(on_cpu, limit):
    text = """graph (float x, float limit) => (float last, float[?] every) {
        start = Less (x, limit)
        last, every = Loop (, start, x) <
            body = turn (int64 i, bool going, float old) => (bool still, float new, float seen) {
                new = Add (old, old)
                still = Less (new, limit)
                seen = Cast <to = 1> (i)
            }
        >
    }"""
    last, every = nn.onnx.load(parsed(text))(3, limit)
    assert (last.item(), every.tolist()) == ((24, [0, 1, 2]) if limit else (3, []))

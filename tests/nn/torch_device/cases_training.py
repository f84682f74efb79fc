"""Layers, optimizers and mixed precision on the device."""

import contextlib
import copy
from unittest import mock

import pytest
import torch
import torch.nn.functional as F
import transformers
from torch import nn
from torch.utils.checkpoint import checkpoint

from grilly.array import fused as kernels
from support import counting
from torch_device_support import assert_close, check, check_gradients, floats, moved

pytestmark = pytest.mark.usefixtures("relaxed")


@contextlib.contextmanager
def reaching(*names):
    """Fails unless the block calls each of these fused kernels."""
    spies = {name: mock.Mock(wraps=getattr(kernels, name)) for name in names}
    with mock.patch.multiple(kernels, **spies):
        yield
    assert [name for name, spy in spies.items() if not spy.called] == []


def test_a_convolutional_network_reaches_the_fused_kernels():
    model = nn.Sequential(
        *(nn.Conv2d(2, 4, 3), nn.BatchNorm2d(4), nn.ReLU(True), nn.MaxPool2d(2)),
        *(nn.ConvTranspose2d(4, 4, 2), nn.GroupNorm(2, 4), nn.Upsample(scale_factor=2)),
        *(nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.RMSNorm(16), nn.Linear(16, 3)),
    )

    def loss(model, x, labels):
        return F.cross_entropy(model(x), labels, label_smoothing=0.1), list(model.buffers())

    layers = ("batch_norm", "group_norm", "rms_norm", "cross_entropy", "max_pool")
    with reaching("convolution", "linear", *layers, *(f"{it}_backward" for it in layers)):
        check_gradients(loss, model, floats(2, 2, 6, 6), torch.tensor([2, 0]))


def test_a_transformer_layer_reaches_the_fused_kernels():
    layer = nn.TransformerEncoderLayer(8, 2, 16, dropout=0, activation="gelu", batch_first=True)
    inputs = layer, floats(2, 3, 8), torch.tensor([[False, False, True], [False] * 3])
    with reaching("attention", "attention_backward", "layer_norm", "layer_norm_backward"):
        check_gradients(lambda it, x, padding: it(x, src_key_padding_mask=padding), *inputs)
    with torch.inference_mode():
        check(lambda it, x, _: it.eval()(x), *inputs)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: F.interpolate(x, (2, 7), mode="bilinear", antialias=True),
        lambda x: F.interpolate(x, scale_factor=0.7, mode="bicubic", antialias=True),
        lambda x: torch._weight_norm(x, x[:, :1, :1, :1].clone(), 0),
        lambda x: torch._weight_norm(x, x[:1, :1, :1].clone(), 3),
        lambda x: torch._native_batch_norm_legit(x, None, None, True, 0.1, 1e-5)[0],
        lambda x: F.embedding(torch.tensor([2, 0, 2]).to(x.device), x[0, 0] * 1, max_norm=1),
        lambda x: F.fractional_max_pool2d(x, 2, (2, 3), _random_samples=x.detach()[..., 0, :2] % 1),
        lambda x: F.fractional_max_pool3d(x, 1, 2, _random_samples=x.detach()[:1, :2, 0, :3] % 1),
        # The rule for its gradient reads factors whose meaning has differed between releases.
        lambda x: torch.linalg.solve(x[0, :, :, :4] + 4 * torch.eye(4).to(x), x[1]),
    ],
)
def test_rare_rows_of_the_table(function):
    check_gradients(function, floats(2, 3, 4, 5))


@pytest.mark.parametrize(
    "function",
    [
        lambda x, weight, bias: F.linear(x, weight, bias),
        lambda x, weight, bias: F.linear(x[0, 0], weight),
        lambda x, weight, bias: F.linear(x[:0], weight, bias),
        lambda x, weight, bias: F.linear(x, weight[0], bias[0]),
        lambda x, weight, bias: F.linear(x, weight, bias[None]),
        # Neither of these saves its input on the CPU.
        lambda x, weight, bias: (y := x * 2).add_(F.linear(y, weight.detach(), bias)),
        lambda x, weight, bias: (y := x.transpose(0, 1) * 2).add_(F.linear(y, weight, bias)),
    ],
)
def test_linear_in_each_form(function):
    inputs = floats(2, 3, 4), floats(4, 4), floats(4)
    check_gradients(function, *inputs)
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            check(function, *inputs)


@pytest.mark.filterwarnings("ignore:`torch.jit.script` is deprecated")  # from PyTorch's own rules
def test_linear_has_second_and_forward_derivatives():
    def derivatives(layer, x):
        second = torch.autograd.grad(layer(x).square().sum(), (x, layer.weight), create_graph=True)
        with torch.autograd.forward_ad.dual_level():
            dual = layer(torch.autograd.forward_ad.make_dual(x, x.detach() * 2))
            return second, torch.autograd.forward_ad.unpack_dual(dual).tangent

    check_gradients(derivatives, nn.Linear(4, 2), floats(2, 3, 4))
    check(lambda layer, x: torch.func.jacfwd(layer)(x), nn.Linear(4, 2), floats(4))


def test_a_step_of_many_layers_makes_one_node_for_each_and_two_uploads(fused):
    model, x = moved((nn.Sequential(*(nn.Linear(4, 4) for _ in range(5))), floats(2, 3, 4)))
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(2):
        with counting() as counts:
            (y := model(x)).backward(x)
            optimizer.step()
    assert y.grad_fn.name() == y.grad_fn.next_functions[0][0].name() == "LinearBackward0"
    assert (counts["uploads"], counts["downloads"]) == (2, 0)


def test_a_generator_of_the_device_repeats_its_draws():
    def draw():
        return torch.randn(5, generator=generator, device="grilly")

    generator = torch.Generator("grilly").manual_seed(1)
    state, first = generator.get_state(), draw()
    assert first.is_grilly and not torch.equal(draw(), first)
    generator.set_state(state)
    assert torch.equal(draw(), first)
    own = type("Own", (torch.Generator,), {})
    assert issubclass(own, torch.Generator) and type(own()) is own
    for it in (generator, torch.Generator(), torch.default_generator, own()):
        assert isinstance(it, torch.Generator)
    assert copy.deepcopy(generator).initial_seed() == 1


def test_a_decomposition_writes_16_bit_floats_to_its_out():
    def gradient(x, y):
        return torch.autograd.grad(F.huber_loss(x.requires_grad_(), y), x)

    check(gradient, floats(5).bfloat16(), floats(5, seed=1).bfloat16())


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_recurrent_layers(kind):
    check_gradients(lambda it, x: it(x), kind(3, 4, bidirectional=True), floats(3, 2, 3))


def test_attention_with_shared_heads_and_a_learned_mask():
    def attend(*given):
        return F.scaled_dot_product_attention(*given, enable_gqa=True)

    check_gradients(attend, floats(4, 3, 2), floats(2, 5, 2), floats(2, 5, 3), floats(3, 5))


def test_the_fused_layers_have_second_derivatives():
    def penalty(x, labels):
        with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
            loss = F.cross_entropy(F.scaled_dot_product_attention(x, x, x), labels)
        return torch.autograd.grad(loss, x, create_graph=True)

    check_gradients(penalty, floats(3, 4), torch.tensor([1, 0, 3]))


def test_a_checkpoint_repeats_its_dropout():
    def gradient(run):
        torch.manual_seed(0)
        x = moved(floats(2, 6, 4)).requires_grad_()
        run(
            lambda x: F.dropout(F.scaled_dot_product_attention(x, x, x, None, 0.5)), x
        ).sum().backward()
        return x.grad

    plain = gradient(lambda function, x: function(x))
    assert_close(gradient(lambda *given: checkpoint(*given, use_reentrant=False)), plain)


def _train(model, x, make, steps=3):
    optimizer = make(model.parameters())
    for _ in range(steps):
        optimizer.zero_grad()
        model(x).square().sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    state = [it for values in optimizer.state.values() for it in values.values()]
    return [it.to(x.device) for it in (*model.parameters(), *state)]


@pytest.mark.parametrize("way", [{}, {"foreach": True}, {"fused": True}], ids=str)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("AdamW", {}),
        ("Adam", {"amsgrad": True, "weight_decay": 0.1, "maximize": True}),
        ("SGD", {}),
        ("SGD", {"momentum": 0.9, "dampening": 0.5, "weight_decay": 0.1}),
    ],
)
def test_optimizers_reach_the_fused_kernels(name, options, way):
    def make(parameters):
        return getattr(torch.optim, name)(parameters, lr=0.1, **options, **way)

    with reaching("sgd_step" if name == "SGD" else "adam_step"):
        check(lambda *given: _train(*given, make), nn.Linear(3, 2), floats(4, 3))


def test_other_optimizers_are_composed():
    check(lambda *given: _train(*given, torch.optim.RMSprop), nn.Linear(3, 2), floats(4, 3))


def test_autocast_chooses_dtypes_as_on_cuda():
    layer, x = moved((nn.Linear(3, 3), floats(2, 3)))
    with torch.autocast("grilly", torch.bfloat16):
        y = layer(x)
        loss = F.cross_entropy(y, y.argmax(1))
        found = [it.dtype for it in (y, y + y, y.softmax(1), F.layer_norm(y, (3,)), y.sum(), loss)]
        assert y.sum(dtype=torch.float16).dtype == torch.float16
    assert found == [torch.bfloat16] * 2 + [torch.float32] * 4
    loss.backward()
    assert layer.weight.grad.dtype == torch.float32
    assert_close(y.float(), layer(x), rtol=0, atol=0.03)


@pytest.mark.parametrize("is_fused", [False, True])
def test_the_scaler_skips_a_step_that_overflows(is_fused):
    def train(model, x):
        optimizer = torch.optim.Adam(model.parameters(), 0.1, fused=is_fused)
        scaler, history = torch.amp.GradScaler(x.device.type, growth_interval=2), []
        for factor in (1, torch.inf, 1, 1):
            optimizer.zero_grad()
            scaler.scale(model(x).square().sum() * factor).backward()
            scaler.step(optimizer)
            scaler.update()
            history += [scaler.get_scale(), model.weight.detach().clone()]
        return history

    check(train, nn.Linear(3, 2), floats(4, 3))


def test_a_language_model_generates_saves_and_stays_tied(tmp_path):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "vocab_size": 30}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1}
    config = transformers.LlamaConfig(**sizes, **heads, tie_word_embeddings=True, pad_token_id=0)
    torch.manual_seed(0)
    model, prompt = transformers.LlamaForCausalLM(config), torch.tensor([[5, 9, 7]])
    check(lambda it, x: it.generate(x, max_new_tokens=3, num_beams=2), model, prompt)
    ours = copy.deepcopy(model).to("grilly")
    assert ours.lm_head.weight is ours.model.embed_tokens.weight
    assert ours.generate(moved(prompt), max_new_tokens=2, do_sample=True, top_p=0.9).is_grilly
    ours.save_pretrained(tmp_path)
    loaded = transformers.LlamaForCausalLM.from_pretrained(tmp_path)
    assert_close(ours.state_dict(), loaded.state_dict(), rtol=0, atol=0)
    check(lambda it, x: it.train()(x, labels=x).loss, loaded, prompt)

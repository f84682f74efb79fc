import numpy as np
import pytest
from scipy.special import softmax

import grilly_nn as nn
from nn_support import TORCH, assert_close, to_numpy
from support import sample

X, W = sample((2, 5, 4)), sample((3, 4), seed=1)


def trained(module):
    """The module with adapters that are not zero."""
    for seed, (name, parameter) in enumerate(module.named_parameters()):
        if "lora" in name:
            parameter.data.copy_(nn.tensor(sample(parameter.shape, seed=seed)) / 4)
    return module


def effective(layer):
    weight = to_numpy(layer.weight)
    if isinstance(layer, nn.LoRALinear):
        return weight + layer.alpha / layer.rank * to_numpy(layer.lora_B) @ to_numpy(layer.lora_A)
    return weight


def network():
    nn.manual_seed(0)
    block = nn.Sequential(
        {"q_proj": nn.Linear(4, 4), "act": nn.Tanh(), "myq_proj": nn.Linear(4, 4)}
    )
    return nn.Sequential({"block": block, "v_proj": nn.Linear(4, 3)})


def test_a_fresh_adapter_changes_nothing_and_merging_keeps_outputs(mode):
    base = nn.tensor(W)
    layer = nn.LoRALinear(4, 3, rank=2, alpha=3.0, base_weights=base)
    assert_close(layer(X), X @ W.T)
    expected = X @ effective(trained(layer)).T
    assert_close(layer(X), expected)
    layer.merge_weights()
    layer.merge_weights()
    assert_close(layer(X), expected)
    assert_close(X @ to_numpy(layer.weight).T, expected)
    assert_close(base, W, rtol=0)
    layer.disable_lora()
    assert_close(layer(X), X @ W.T)
    layer.enable_lora()
    assert_close(layer(X), expected)


def test_gradients_match_finite_differences_and_spare_the_base(fused):
    layer = trained(nn.LoRALinear(4, 3, rank=2, bias=True)).double()
    x = nn.tensor(X[0, :2], dtype=nn.float64, requires_grad=True)
    varied = (x, layer.lora_A, layer.lora_B, layer.bias)
    assert nn.autograd.gradcheck(lambda x, *_: layer(x), varied)
    layer(x).sum().backward()
    assert layer.weight.grad is None


def test_dropout_touches_only_the_adapter(fused):
    layer = trained(nn.LoRALinear(4, 3, dropout=1.0, base_weights=W))
    assert_close(layer(X), X @ W.T)
    assert_close(layer.eval()(X), X @ effective(layer).T)


@pytest.mark.parametrize(("how", "deviation"), [("gaussian", 0.01), ("kaiming", 0.1)])
def test_initial_adapter(fused, how, deviation):
    nn.manual_seed(0)
    drawn = to_numpy(nn.LoRALinear(200, 3, rank=16, init_weights=how).lora_A)
    assert abs(drawn.std() / deviation - 1) < 0.05


def test_attention_follows_its_formula(fused):
    qkv, out = sample((12, 4), seed=2) / 2, sample((4, 4), seed=3)
    layer = trained(nn.LoRAAttention(4, 2, 2, 4.0, qkv, out, apply_lora_to=("q", "o")))
    names = [name for name, x in layer.named_parameters() if x.requires_grad]
    assert names == ["q_proj.lora_A", "q_proj.lora_B", "o_proj.lora_A", "o_proj.lora_B"]
    assert_close([layer.k_proj.weight, layer.o_proj.weight], [qkv[4:8], out])
    q, k, v = (
        (X @ effective(one).T).reshape(2, 5, 2, 2).swapaxes(1, 2)
        for one in (layer.q_proj, layer.k_proj, layer.v_proj)
    )
    weights = softmax(np.where(np.tri(5), q @ k.swapaxes(2, 3) / 2**0.5, -np.inf), axis=-1)
    expected = (weights @ v).swapaxes(1, 2).reshape(X.shape) @ effective(layer.o_proj).T
    assert_close(layer(X, is_causal=True), expected)
    assert_close(layer(X[0], X[0], attn_mask=np.tri(5, dtype=bool)), expected[0])
    x = nn.tensor(X[:1, :2], dtype=nn.float64, requires_grad=True)
    layer.double()
    assert nn.autograd.gradcheck(lambda x, _: layer(x), (x, layer.q_proj.lora_A), fast_mode=True)
    layer.merge_weights()
    assert_close(layer(X.astype(float), is_causal=True).float(), expected)


def test_apply_lora_trains_only_the_adapters(fused):
    model = network()
    before, state = model(X), {key: x.clone() for key, x in model.state_dict().items()}
    adapters = nn.apply_lora(model, nn.LoRAConfig(rank=2))
    assert list(adapters) == ["block.q_proj", "v_proj"]
    assert adapters["v_proj"] is model.v_proj
    assert (adapters.num_parameters(True), adapters.num_parameters()) == (30, 65)
    assert set(model.state_dict()) == {*state, *adapters.adapter_state_dict()}
    assert_close(model(X), before, rtol=0)
    theirs = {
        key: TORCH.tensor(to_numpy(x), requires_grad="lora" in key)
        for key, x in model.state_dict().items()
    }

    def affine(name, x):
        weight = theirs[f"{name}.weight"]
        if name in list(adapters):
            weight = weight + 8 * theirs[f"{name}.lora_B"] @ theirs[f"{name}.lora_A"]
        return x @ weight.T + theirs[f"{name}.bias"]

    for _ in range(20):
        hidden = affine("block.myq_proj", affine("block.q_proj", TORCH.tensor(X)).tanh())
        for output in (model(X), affine("v_proj", hidden)):
            output.square().mean().backward()
        for parameter in (*model.parameters(), *theirs.values()):
            if parameter.grad is not None:
                parameter.data -= 0.05 * parameter.grad
                parameter.grad = None
    assert_close(list(model.state_dict().values()), list(theirs.values()))
    assert_close([model.state_dict()[key] for key in state], list(state.values()), rtol=0)


def test_merging_spares_a_tied_weight(fused):
    model = nn.ModuleDict({"table": nn.Embedding(3, 4), "head": nn.Linear(4, 3, False)})
    model.head.weight = model.table.weight
    rows = to_numpy(model.table.weight).copy()
    trained(nn.apply_lora(model, nn.LoRAConfig(target_modules="head"))).merge_weights()
    assert_close(model.table.weight, rows, rtol=0)


def test_loading_replaces_a_merged_adapter(fused):
    source, target = nn.LoRAModel(), nn.LoRAModel()
    expected = trained(source.add_lora_layer("a", 4, 3, W))(X)
    layer = target.add_lora_layer("a", 4, 3, W)
    nn.init.ones_(layer.lora_B)
    target.merge_weights()
    target.load_adapter_state_dict(source.adapter_state_dict())
    assert layer.merged
    assert_close(layer(X), expected)
    with pytest.raises(RuntimeError, match="lora_A"):
        target.load_adapter_state_dict({})


def test_adapters_survive_a_file(fused, tmp_path):
    first, second, path = network(), network(), tmp_path / "adapters.safetensors"
    trained(nn.apply_lora(first)).save_adapters(path)
    assert all("lora" in key for key in nn.load(path)["adapters"])
    nn.apply_lora(second).load_adapters(path)
    assert_close(second(X), first(X), rtol=0)
    with pytest.raises(ValueError, match="alpha=16"):
        nn.apply_lora(network(), nn.LoRAConfig(alpha=1)).load_adapters(path)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nn.LoRALinear(4, 3, rank=0), ValueError, "rank"),
        (lambda: nn.LoRALinear(3, 4, base_weights=W), ValueError, "shape"),
        (lambda: nn.LoRAAttention(4, 3), ValueError, "heads"),
        (lambda: nn.LoRAAttention(4, 2, apply_lora_to=["query"]), ValueError, "query"),
        (lambda: nn.apply_lora(network(), nn.LoRAConfig(target_modules=["k"])), ValueError, "'k'"),
        (lambda: nn.apply_lora(network(), nn.LoRAConfig(target_modules="act")), TypeError, "Tanh"),
    ],
)
def test_bad_arguments(fused, call, error, message):
    with pytest.raises(error, match=message):
        call()

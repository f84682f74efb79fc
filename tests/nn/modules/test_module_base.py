"""`Module`: registration, hooks, conversion and state, beside PyTorch's."""

import copy
import pickle

import numpy as np
import pytest

import grilly
import grilly_nn
from nn_support import TORCH, assert_close, check_module, tensor_of, twins
from support import sample

pytestmark = pytest.mark.usefixtures("fused")


class Affine:
    def __init__(self, nn):
        super().__init__()
        self.weight = nn.Parameter(nn.init.xavier_uniform_(nn.empty(3, 3)))
        self.register_parameter("bias", None)
        self.register_buffer("calls", nn.tensor(0))
        self.register_buffer("scale", nn.ones(3), persistent=False)

    def forward(self, x, shift=0):
        self.calls += 1
        return (x @ self.weight).tanh() * self.scale + shift

    def extra_repr(self):
        return "3, 3"


class Network:
    def __init__(self, nn, layer):
        super().__init__()
        self.first, self.second = layer(nn), layer(nn)
        self.again = self.first
        self.gain = nn.Parameter(nn.ones(()))

    def forward(self, x):
        return self.again(self.second(self.first(x))) * self.gain


class OurAffine(Affine, grilly_nn.Module): ...


class OurNetwork(Network, grilly_nn.Module): ...


def build(nn):
    if nn is grilly_nn:
        return OurNetwork(nn, OurAffine)
    return type("OurNetwork", (Network, nn.Module), {})(
        nn, type("OurAffine", (Affine, nn.Module), {})
    )


def test_trains_and_describes_itself_as_in_pytorch():
    ours, theirs = check_module(build, sample((4, 3)))
    assert repr(ours) == repr(theirs)
    for walk in "named_parameters", "named_buffers", "named_modules", "named_children":
        assert list(dict(getattr(ours, walk)())) == list(dict(getattr(theirs, walk)()))
    assert ours.get_parameter("second.weight") is ours.second.weight
    assert not any(module.training for module in ours.eval().modules())


def test_hooks_see_and_change_what_they_do_in_pytorch():
    def run(nn, model):
        seen = []
        layer = model.second
        layer.register_forward_pre_hook(lambda m, args: args[0] * 2)
        layer.register_forward_pre_hook(lambda m, a, k: (a, {"shift": 1}), with_kwargs=True)
        layer.register_forward_hook(lambda m, args, out: out * 3)
        layer.register_forward_hook(lambda m, args, out: seen.append(out), prepend=True)
        layer.register_forward_hook(lambda m, args, out: out * 0).remove()
        layer.register_full_backward_pre_hook(lambda m, out: (out[0] + 1,))
        layer.register_full_backward_hook(lambda m, into, out: seen.append((into, out)))
        layer.register_full_backward_hook(lambda m, into, out: (into[0] * 5,))
        x = tensor_of(nn, sample((4, 3)))
        model(x).sum().backward()
        return seen, x.grad

    ours, theirs = twins(build)
    assert_close(run(grilly_nn, ours), run(TORCH, theirs))


def test_to_keeps_the_parameters_and_moves_their_gradients():
    model = build(grilly_nn)
    weight = model.first.weight
    model(grilly_nn.ones(1, 3)).sum().backward()
    model.double().cpu()
    assert model.again.weight is weight
    assert {(str(x.dtype), x.device.type) for x in (weight, weight.grad, model.first.scale)} == {
        ("float64", "cpu")
    }
    assert model.to("cuda", grilly_nn.float32).first.calls.dtype == grilly_nn.long
    model.zero_grad(set_to_none=False)
    assert weight.grad.is_cuda and not weight.grad.any()


def test_load_state_dict_writes_in_place_or_not_at_all():
    model = build(grilly_nn)
    array, state = model.gain.array, {**model.state_dict(), "gain": np.float64(5)}
    bad = {**state, "second.weight": np.ones(2), "second.calls": "text", "extra": 1}
    del bad["again.calls"]
    with pytest.raises(RuntimeError, match=r"(?s)Missing.*Unexpected.*size mismatch.*not str"):
        model.load_state_dict(bad)
    assert model.gain.item() == 1
    assert repr(model.load_state_dict(state)) == "<All keys matched successfully>"
    assert array.item() == 5
    assert model.load_state_dict({"other": 1}, strict=False) == (list(state), ["other"])


def test_load_state_dict_can_exchange_the_models_own_weights():
    model = build(grilly_nn)
    first, second = model.first.weight, model.second.weight
    before = first.tolist(), second.tolist()
    model.load_state_dict({"first.weight": second, "second.weight": first}, strict=False)
    assert (second.tolist(), first.tolist()) == before


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_are_independent_and_keep_shared_weights_shared(duplicate):
    model = build(grilly_nn)
    model.second.weight = model.first.weight
    model.gain.requires_grad_(False).note = "kept"
    twin = duplicate(model)
    assert twin.second.weight is twin.first.weight
    assert (type(twin.gain), twin.gain.requires_grad, twin.gain.note) == (
        grilly_nn.Parameter,
        False,
        "kept",
    )
    grilly_nn.init.zeros_(model.first.weight)
    assert twin.first.weight.requires_grad and twin.first.weight.any()


def test_registration_refuses_what_would_be_lost():
    model = build(grilly_nn)
    with pytest.raises(TypeError, match="expected a Parameter"):
        model.gain = grilly_nn.ones(())
    with pytest.raises(TypeError, match="expected a Module"):
        model.first = 3
    with pytest.raises(KeyError, match="already exists"):
        model.register_buffer("gain", None)
    with pytest.raises(AttributeError, match="__init__"):
        OurAffine.__new__(OurAffine).weight = model.gain
    del model.gain
    assert "gain" not in model.state_dict()


def test_a_jitted_call_follows_the_mode_and_replaced_data():
    class Scale(grilly_nn.Module):
        def forward(self, x):
            return x * self.weight.detach() * (2 if self.training else 1)

    model = Scale()
    model.weight = grilly_nn.Parameter(grilly_nn.ones(1))
    run, x = grilly.jit(lambda x: model(x)), grilly_nn.ones(1)
    assert [run(x).item() for _ in range(3)] == [2, 2, 2]
    model.eval()
    assert run(x).item() == 1
    model.weight.data = grilly_nn.full((1,), 5.0)
    assert run(x).item() == 5

"""The methods and hooks by which a module changes how it is saved, loaded and moved."""

import pytest

import grilly
import grilly_nn as nn
from nn_support import TORCH


def extra_state(nn):
    class Counted(nn.Linear):
        count = 0

        def get_extra_state(self):
            return {"count": self.count}

        def set_extra_state(self, state):
            self.count = state["count"]

    saved, loaded = (nn.Sequential(Counted(1, 1)) for _ in range(2))
    saved[0].count = 7
    loaded.load_state_dict(saved.state_dict())
    return loaded[0].count, list(saved.state_dict()), list(loaded.load_state_dict({}, False))


def overridden_state_dict(nn):
    class WithoutBias(nn.Linear):
        def state_dict(self, *args, **options):
            state = super().state_dict(*args, **options)
            del state[options["prefix"] + "bias"]
            return state

    return list(nn.Sequential(WithoutBias(1, 1), nn.Linear(1, 1)).state_dict(prefix="a."))


def overridden_loading(nn):
    class Renamed(nn.Linear):
        _version = 2

        def _load_from_state_dict(self, state, prefix, metadata, *rest):
            if metadata.get("version", 1) < 2:
                state[prefix + "weight"] = state.pop(prefix + "kernel")
            super()._load_from_state_dict(state, prefix, metadata, *rest)
            self.doubled = self.weight.item() * 2

    model, old = nn.Sequential(Renamed(1, 1, False)), {"0.kernel": nn.ones(1, 1)}
    model.load_state_dict(old)
    model.load_state_dict(model.state_dict())
    return model[0].doubled, list(old), dict(model.state_dict()._metadata)


def overridden_apply(nn):
    class Tabled(nn.Module):
        table = nn.ones(2)

        def _apply(self, fn):
            self.table = fn(self.table)
            return super()._apply(fn)

    return nn.Sequential(Tabled()).half()[0].table.dtype == nn.float16


def hooks(nn):
    model, calls = nn.Sequential(nn.Linear(1, 1)), []

    def rename(module, state, prefix, metadata):
        state[prefix + "kernel"] = state.pop(prefix + "weight")

    def restore(module, state, prefix, *rest):
        state[prefix + "weight"] = state.pop(prefix + "kernel") * 0 + 3

    model[0].register_state_dict_pre_hook(lambda module, *given: calls.append(given))
    handle = model[0].register_state_dict_post_hook(rename)
    model[0].register_load_state_dict_pre_hook(restore)
    model.register_load_state_dict_post_hook(lambda module, keys: keys.unexpected_keys.clear())
    state = model.state_dict()
    model.load_state_dict({**state, "spare": nn.ones(1)})
    handle.remove()
    return calls, list(state), list(model.state_dict()), model[0].weight.item()


@pytest.mark.parametrize(
    "program", [extra_state, overridden_state_dict, overridden_loading, overridden_apply, hooks]
)
def test_a_customised_module_behaves_as_in_pytorch(program):
    assert program(nn) == program(TORCH)


def adapted(value):
    model = nn.Sequential(nn.Linear(1, 1, bias=False))
    adapters = nn.apply_lora(model, nn.LoRAConfig(rank=1, alpha=1, target_modules=["0"]))
    for parameter in model.parameters():
        nn.init.constant_(parameter, value)
    return model, adapters


@pytest.mark.parametrize("target", ["unmerge_weights", "merge_weights", "disable_lora"])
@pytest.mark.parametrize("source", ["unmerge_weights", "merge_weights"])
def test_a_lora_state_dict_is_right_merged_or_not(mode, source, target):
    (saved, its_adapters), (loaded, adapters) = adapted(2), adapted(5)
    getattr(its_adapters, source)()
    getattr(adapters, target)()
    loaded.load_state_dict(saved.state_dict())
    assert loaded(nn.ones(1)).item() == (2 if target == "disable_lora" else 6)
    adapters.disable_lora()
    assert loaded(nn.ones(1)).item() == 2


def test_an_adapter_alone_replaces_a_merged_one(mode):
    (_, saved), (loaded, adapters) = adapted(2), adapted(5)
    adapters.merge_weights()
    loaded.load_state_dict(saved.adapter_state_dict(), strict=False)
    assert loaded(nn.ones(1)).item() == 9


def test_a_jitted_function_follows_the_switches(fused):
    model, adapters = adapted(2)
    call = grilly.jit(lambda x: model(x))
    found = []
    for switch in ("enable_lora", "merge_weights", "disable_lora", "enable_lora"):
        getattr(adapters, switch)()
        found += [call(nn.ones(1)).item() for _ in range(2)]
    assert found == [6, 6, 6, 6, 2, 2, 6, 6]


def test_an_adapted_layer_keeps_its_hooks():
    model = nn.Sequential(nn.Linear(1, 1))
    model[0].register_forward_hook(lambda module, args, output: output * 0 + 7)
    nn.apply_lora(model, nn.LoRAConfig(target_modules=["0"]))
    assert model(nn.ones(1)).item() == 7

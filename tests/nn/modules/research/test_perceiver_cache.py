import copy

import pytest

import grilly
import grilly_nn as nn
from nn_support import assert_close
from support import Runs, counting, running_in, sample

FEATURES, QUERIES = sample((2, 7, 4)), sample((2, 5, 8), seed=1)


def perceiver():
    return nn.PerceiverIO(4, 8, 3, 2, 1).eval()


def train_once(model):
    optimizer = nn.optim.SGD(model.parameters(), 0.1)
    model(FEATURES, QUERIES)[..., 0].sum().backward()
    optimizer.step()


CHANGES = {
    "an optimizer's step": train_once,
    "a loaded state": lambda model: model.load_state_dict(perceiver().state_dict()),
    "a write through data": lambda model: model.decoder.k_proj.weight.data[0].zero_(),
    "other data": lambda model: setattr(model.latents, "data", nn.ones(3, 8)),
    "another parameter": lambda model: setattr(model, "latents", nn.Parameter(nn.ones(3, 8))),
    "another child": lambda model: setattr(model, "input_proj", nn.Linear(4, 8)),
    "another dtype": lambda model: model.double(),
    "another mode": lambda model: model.layers.train(),
    "a setting": lambda model: setattr(model.encoder.norm, "eps", 1.0),
    "a hook": lambda model: model.input_proj.register_forward_hook(lambda *_: None),
}


@pytest.mark.parametrize("change", CHANGES)
def test_stale_cache_is_refused(change):
    with running_in("cpu"):
        model = perceiver()
        cache = model.cache(FEATURES)
        assert_close(model(cache, QUERIES), model(FEATURES, QUERIES))
        CHANGES[change](model)
        with pytest.raises(RuntimeError, match="the cache is stale"):
            model(cache, QUERIES)


def test_cache_serves_only_its_model_and_its_precision():
    with running_in("cpu"):
        model = perceiver()
        with nn.autocast():
            cache = model.cache(FEATURES)
        with pytest.raises(ValueError, match="another model"):
            copy.deepcopy(model)(cache, QUERIES)
        with pytest.raises(RuntimeError, match="made under autocast"):
            model(cache, QUERIES)
        with pytest.raises(TypeError, match="queries must be a tensor"):
            model(model.cache(FEATURES))


@nn.no_grad()
def test_cache_spares_the_encoder_and_holds_its_input_by_value(fused):
    model, features = perceiver(), nn.tensor(FEATURES)
    cache = model.cache(features)
    features.zero_()
    grilly.synchronize()
    with counting() as cached:
        found = model(cache, QUERIES).numpy()
    with counting() as whole:
        assert_close(found, model(FEATURES, QUERIES))
    assert 2 * cached["dispatches"] < whole["dispatches"]


def test_replay_does_not_use_a_stale_cache(fused):
    model = perceiver()
    cache = model.cache(FEATURES)
    decode, train = grilly.jit(lambda queries: model(cache, queries)), grilly.jit(train_once)
    assert_close(decode(QUERIES), decode(QUERIES))
    train(model)
    with pytest.raises(RuntimeError, match="the cache is stale"):
        decode(QUERIES)
    cache = model.cache(FEATURES)
    assert_close(decode(QUERIES), model(FEATURES, QUERIES))


def test_caches_pass_in_and_out_of_jit(fused):
    model, recorded = perceiver(), Runs()
    queries = nn.tensor(QUERIES)
    encode = grilly.jit(lambda x: recorded.note() or model.cache(x))
    decode = grilly.jit(lambda cache: recorded.note() or model(cache, queries))
    for _ in range(2):
        first, second = encode(FEATURES), encode(-FEATURES)
        assert_close(decode(first), model(FEATURES, QUERIES))
        assert_close(decode(second), model(-FEATURES, QUERIES))
        model.load_state_dict(perceiver().state_dict())
        with pytest.raises(RuntimeError, match="the cache is stale"):
            decode(first)
    assert len(recorded) == 4  # one for each function, and one for each refusal


def test_training_step_that_makes_its_own_cache_is_recorded_once(fused):
    model, recorded = perceiver(), Runs()
    optimizer, kept = nn.optim.SGD(model.parameters(), 0.1), []

    @grilly.jit
    def step(features, queries):
        recorded.note()
        optimizer.zero_grad()
        kept.append(own := model.cache(features))
        loss = model(own, queries)[..., 0].sum()
        loss.backward()
        optimizer.step()
        return loss

    for _ in range(3):
        before = model(FEATURES, QUERIES)[..., 0].sum()
        cache = model.cache(FEATURES)
        assert_close(step(FEATURES, QUERIES), before)
        with pytest.raises(RuntimeError, match="the cache is stale"):
            model(cache, QUERIES)
    assert len(recorded) == 1

"""Routing by similarity, against NumPy."""

import numpy as np
import pytest

import grilly_nn as nn
from experimental_support import DIM, assert_near, signs
from grilly_nn.experimental.moe import RelationalEncoder, RelationalMoE, ResonatorMoE
from nn_support import to_numpy
from support import running_in, sample

pytestmark = pytest.mark.usefixtures("fused")

EXPERTS = {f"expert {n}": (lambda x, n=n: x * float(n) + 1) for n in range(16)}
KEYS = np.stack([signs("concept", [name, None]) for name in EXPERTS])


def test_concepts_modalities_polarity_and_relations():
    encoder = RelationalEncoder(DIM)
    cat, seen = signs("concept", ["cat", None]), signs("concept", ["cat", "image"])
    assert_near(encoder.encode("cat"), cat, atol=0)
    assert_near(encoder.encode(["cat"], "image", polarity=-0.5), -seen[None], atol=0)
    relation = encoder.extract_relation(encoder.encode("cat"), encoder.encode("cat", "image"))
    assert_near(relation, cat * seen, atol=0)
    assert_near(encoder.apply_relation(encoder.encode("cat"), relation), seen, atol=0)
    assert RelationalEncoder().dim == 1024


def test_keys_with_three_tenths_flipped_route_correctly():
    flips = np.tile(np.where(np.arange(DIM) < 0.3 * DIM, -1, 1), (16, 1))
    queries = KEYS * np.random.default_rng(0).permuted(flips, axis=1)
    moe = ResonatorMoE(DIM, EXPERTS)
    assert_near(moe.similarities(queries), queries @ KEYS.T / DIM)
    assert moe.route(queries) == [[name] for name in EXPERTS]
    order = np.argsort(-KEYS @ queries[3], kind="stable")
    assert moe.route(queries[3], top_k=3) == [f"expert {n}" for n in order[:3]]
    assert moe.route(queries[3], top_k=3, threshold=0.3) == ["expert 3"]
    assert moe.route(queries[3], threshold=0.5) == []


def test_outputs_are_mixed_by_a_softmax_and_experts_run_once():
    queries, x, calls = sample((5, 16)) @ KEYS / 4, sample((5, 3), seed=1), []
    counted = {name: lambda x, it=it: calls.append(it) or it(x) for name, it in EXPERTS.items()}
    moe, found = ResonatorMoE(DIM, counted), queries @ KEYS.T / DIM
    chosen = np.argsort(-found, axis=1)[:, :3]
    weights = np.exp(np.take_along_axis(found, chosen, axis=1))
    gains = (weights * chosen).sum(axis=1) / weights.sum(axis=1)
    inputs = nn.tensor(x, requires_grad=True)
    mixed = moe(inputs, queries, top_k=3)
    assert_near(mixed, x * gains[:, None] + 1)
    assert len(calls) == len(set(chosen.ravel())) < 15
    mixed.sum().backward()
    assert_near(inputs.grad, np.tile(gains[:, None], 3))
    assert_near(moe(x, queries[2], top_k=3), x * gains[2] + 1)


def test_given_keys_and_experts_that_are_modules():
    layer = nn.Linear(3, 3)
    moe = ResonatorMoE(DIM, {"a.b": layer, "c": abs}, {"c": KEYS[0], "a.b": KEYS[1]})
    assert moe.route(KEYS[:2]) == [["c"], ["a.b"]]
    assert [id(x) for x in moe.parameters()] == [id(x) for x in layer.parameters()]
    assert_near(moe.state_dict()["keys"], KEYS[[1, 0]], atol=0)


def test_experts_that_share_a_target_stay_distinguishable():
    pairs = {name: (f"source {name}", "text") for name in EXPERTS}
    moe = RelationalMoE(DIM, EXPERTS, pairs)
    keys = [signs("concept", [a, None]) * signs("concept", [b, None]) for a, b in pairs.values()]
    assert_near(moe.keys, keys, atol=0)
    queries = moe.relation([source for source, _ in pairs.values()], "text")
    assert moe.route(queries) == [[name] for name in EXPERTS]
    assert np.abs(to_numpy(moe.similarities(queries)) - np.eye(16)).max() < 0.2
    with pytest.warns(UserWarning, match="same key"):
        RelationalMoE(DIM, {"to": abs, "fro": abs}, {"to": ("a", "b"), "fro": ("b", "a")})


@running_in("cpu")
def test_bad_input():
    moe = ResonatorMoE(DIM, {"first": lambda x: x[:1], "all": lambda x: x[:, :1]})
    both = moe.encoder.encode(["first", "first"])
    for error, message, call in [
        (ValueError, "dim", lambda: RelationalEncoder(0)),
        (TypeError, "string", lambda: RelationalEncoder().encode(3)),
        (ValueError, "at least one", lambda: ResonatorMoE(DIM, {})),
        (TypeError, "Mapping", lambda: ResonatorMoE(DIM, [abs])),
        (TypeError, "callable", lambda: ResonatorMoE(DIM, {"a": 1})),
        (ValueError, "one key for each", lambda: ResonatorMoE(DIM, {"a": abs}, {"b": KEYS[0]})),
        (ValueError, "other than", lambda: ResonatorMoE(DIM, {"a": abs}, {"a": KEYS[0] / 2})),
        (ValueError, "pairs", lambda: RelationalMoE(DIM, {"a": abs}, {"a": "xy"})),
        (ValueError, "shape", lambda: moe.route(KEYS[0, :8])),
        (TypeError, "encode it", lambda: moe.route("first")),
        (ValueError, "top_k", lambda: moe.route(KEYS[0], top_k=3)),
        (ValueError, "as many rows", lambda: moe(nn.ones(3, 3), both)),
        (ValueError, "a row for each", lambda: moe(nn.ones(2, 3), both)),
        (ValueError, "outputs differ", lambda: moe(nn.ones(2, 3), KEYS[0], top_k=2)),
    ]:
        with pytest.raises(error, match=message):
            call()

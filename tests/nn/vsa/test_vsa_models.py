"""Encoders, the item memory, the resonator, and the published capacities."""

import re
from pathlib import Path

import numpy as np
import pytest

import grilly
import grilly.array as xp
import grilly_nn as nn
from examples import vsa as example, vsa_capacity
from grilly_nn import vsa
from grilly_nn.vsa import BinaryOps, BlockCodeOps, FourierOps, HolographicOps, PackedOps
from nn_support import assert_close
from support import counting, running_in

# Statistics need more trials than a software driver can afford.
on_cpu = pytest.mark.parametrize("device", ["cpu"], indirect=True)


@pytest.fixture(params=["cpu", "fused"], autouse=True)
def device(request):
    with running_in(request.param):
        nn.manual_seed(0)
        yield request.param


def test_level_encoder_takes_the_nearest_level():
    encoder = vsa.LevelEncoder(5, 64, -1, 1, ops=PackedOps)
    assert_close(encoder([-np.inf, -0.8, -0.7, 0.1, 1, 7]), encoder.weight[[0, 0, 1, 2, 4, 4]])
    with pytest.raises(IndexError):
        encoder([np.nan]).tolist()


@pytest.mark.parametrize("ops", [FourierOps, HolographicOps])
@pytest.mark.parametrize("distribution", ["sinc", "gaussian"])
def test_fractional_powers_add_and_follow_their_kernel(ops, distribution):
    encoder = vsa.FractionalPowerEncoder(1, 4096, distribution, bandwidth=0.5, ops=ops)
    x = np.linspace(0, 6, 9)
    codes = encoder(x[:, None])
    kernel = np.sinc(x / 2) if distribution == "sinc" else np.exp(-((x / 2) ** 2) / 2)
    np.testing.assert_allclose(ops.similarity(codes, codes[0]).numpy(), kernel, atol=0.06)
    assert_close(ops.bind(codes[1], codes[4]), codes[5])


@pytest.mark.parametrize("ops, dim", [(PackedOps, 512), (BlockCodeOps, (16, 8))])
def test_item_memory(ops, dim):
    memory = vsa.ItemMemory(dim, ops=ops)
    own = ops.random(2, *np.atleast_1d(dim))
    memory.add(["a", "b"], own)
    for name in "cde":
        memory.add(name)
    assert (list(memory), len(memory), "c" in memory, "z" in memory) == (
        list("abcde"),
        5,
        True,
        False,
    )
    assert_close(memory[["b", "a"]], own[[1, 0]])
    assert_close(memory["d"], ops.from_string("d", dim))

    noisy = ops.bundle([memory[["e", "a"]], memory[["e", "a"]], ops.random(dim)])
    assert memory.lookup(noisy) == ["e", "a"]
    assert_close(memory.cleanup(noisy), memory[["e", "a"]])
    assert type(memory.cleanup(noisy.array)) is xp.ndarray
    assert memory.lookup(ops.random(dim), threshold=0.7) is None
    own.zero_()
    assert memory.lookup(memory.vectors, threshold=0.99) == list("abcde")


def test_a_refused_item_leaves_the_memory_as_it_was():
    memory = vsa.ItemMemory(8)
    with pytest.raises(ValueError, match="no items"):
        memory.lookup(BinaryOps.random(8))
    memory.add("a")
    for message, arguments in [
        ("'a' is taken", [["b", "a"]]),
        ("'b' is taken", [["b", "b"]]),
        ("differ in size", ["b", BinaryOps.random(9)]),
        ("needs the shape", [["b", "c"], BinaryOps.random(8)]),
    ]:
        with pytest.raises(ValueError, match=message):
            memory.add(*arguments)
    assert list(memory) == ["a"]
    with pytest.raises(KeyError):
        memory["b"]


def factorize_by_definition(codebooks, composite, most_sweeps):
    estimates = np.array([np.where(x.sum(0) < 0, -1, 1) for x in codebooks], "float32")
    sweeps, before = 0, None
    while sweeps < most_sweeps and not np.array_equal(estimates, before):
        sweeps, before = sweeps + 1, estimates.copy()
        for factor, x in enumerate(codebooks):
            others = np.delete(estimates, factor, 0).prod(0)
            estimates[factor] = np.where(x.T @ (x @ (composite * others)) < 0, -1, 1)
    indices = [
        np.abs(x @ estimate).argmax() for x, estimate in zip(codebooks, estimates, strict=True)
    ]
    return estimates, indices, sweeps


def hard_problems():
    codebooks = [BinaryOps.random(rows, 256).numpy() for rows in (14, 17, 20)]
    return codebooks, np.prod([x[:12] for x in codebooks], axis=0).reshape(3, 4, 256)


def test_a_batch_follows_the_definition_with_few_reads(device):
    codebooks, composites = hard_problems()
    resonator = vsa.ResonatorNetwork(codebooks, max_iterations=40)
    with counting() as counts:
        found = resonator.factorize(composites)
    assert counts["downloads"] <= 2
    solved = [factorize_by_definition(codebooks, x, 40) for x in composites.reshape(12, 256)]
    expected = [np.array(part) for part in zip(*solved, strict=True)]
    assert expected[2].min() < 16 < expected[2].max()
    assert_close(found, [x.reshape(3, 4, *x.shape[1:]) for x in expected])
    assert [x.shape for x in resonator(composites[:0])] == [(0, 4, 3, 256), (0, 4, 3), (0, 4)]


@pytest.mark.parametrize("device", ["fused"], indirect=True)
def test_resonator_replays_under_jit():
    codebooks, composites = hard_problems()
    resonator = vsa.ResonatorNetwork(codebooks, max_iterations=18)
    jitted = grilly.jit(lambda x: tuple(resonator(x)))
    for batch in map(xp.asarray, composites):
        assert_close(jitted(batch), resonator(batch))


def test_resonator_arguments():
    assert vsa.ResonatorNetwork(BinaryOps.random(3, 79, 8)).max_iterations == 493
    resonator = vsa.ResonatorNetwork(BinaryOps.random(2, 5, 8))
    assert resonator.max_iterations == 100
    assert list(resonator.state_dict()) == ["codebook_0", "codebook_1"]
    for message, call in [
        ("at least one", lambda: vsa.ResonatorNetwork([])),
        ("other than", lambda: vsa.ResonatorNetwork(HolographicOps.random(2, 5, 8))),
        (r"shape \(M, D\)", lambda: vsa.ResonatorNetwork(BinaryOps.random(5, 8))),
        ("max_iterations", lambda: vsa.ResonatorNetwork(resonator.codebooks, 0)),
        ("differ in size", lambda: resonator.factorize(BinaryOps.random(9))),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@on_cpu
def test_three_codebooks_of_79_factor_at_dimension_1500():
    # At a true 0.99, the standard error of 600 trials is 0.004.
    assert np.mean([vsa_capacity.resonator_accuracy(79, 200) for _ in range(3)]) >= 0.98


@on_cpu
@pytest.mark.parametrize("ops, dim", vsa_capacity.PUBLISHED_DIMS.items())
def test_bundles_reach_the_published_capacity(ops, dim):
    assert vsa_capacity.bundle_accuracy(ops, dim, 1000) >= 0.99
    assert vsa_capacity.bundle_accuracy(ops, dim // 2, 200) < 0.99


@on_cpu
def test_capacity_script_draws(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(vsa_capacity, "CODEBOOK_ROWS", (10, 20))
    monkeypatch.setattr(vsa_capacity, "DIMS", (324, 576, 784))
    vsa_capacity.main(["--trials", "8", "--output", str(tmp_path / "curves.png")])
    assert "codebooks of 10: 1.0000" in capsys.readouterr().out
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


@on_cpu
def test_example(capsys):
    example.main()
    printed = capsys.readouterr().out
    assert printed.count("is Lima, and its yen is the sol") == 4
    assert "blue star left" in printed


@on_cpu
def test_code_in_the_manual():
    page = (Path(__file__).parents[3] / "docs" / "vsa.md").read_text()
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["answer"] == "Lima"
    assert names["found"].indices.tolist() == [[3, 14, 15]]

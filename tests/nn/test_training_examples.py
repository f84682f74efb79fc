"""The training examples, run small, and GPT-2 against transformers."""

import gzip
import hashlib
import json
import re

import numpy as np
import pytest
import torch
import transformers

import grilly_nn as nn
from benchmarks import accuracy, training as training_benchmark
from examples import classify, decoder, fashion_mnist, gpt2, gpt2_model

NAME = "distilbert/distilgpt2"


def idx(array):
    sizes = b"".join(extent.to_bytes(4) for extent in array.shape)
    return bytes([0, 0, 8, array.ndim]) + sizes + array.astype(np.uint8).tobytes()


@pytest.fixture
def pictures(tmp_path):
    """A folder of pictures whose class is the row that is bright."""
    (folder := tmp_path / "pictures").mkdir()
    labels = np.arange(20) % 10
    images = np.random.default_rng(0).integers(30, size=(20, 28, 28))
    images[np.arange(20), 2 * labels] = 255
    for prefix in ("train", "t10k"):
        (folder / f"{prefix}-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(images)))
        (folder / f"{prefix}-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx(labels)))
    return folder


def test_the_mlp_learns_and_is_saved(fused, pictures, tmp_path, capsys):
    classify.main(["mlp", "--epochs=20", f"--data={pictures}", f"--output={tmp_path}"])
    assert "Test accuracy 100.00%" in capsys.readouterr().out
    assert (tmp_path / "mlp.png").stat().st_size > 1000
    assert list(nn.load(tmp_path / "mlp.safetensors")) == [
        "1.weight",
        "1.bias",
        "3.weight",
        "3.bias",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("network", sorted({case.network for case in training_benchmark.CASES}))
def test_training_steps_follow_pytorchs(fused, network, capsys):
    assert training_benchmark.main(["--only", network]) == 0
    cases = [case for case in training_benchmark.CASES if case.network == network]
    assert capsys.readouterr().out.count("| agree |") == len(cases)


@pytest.mark.parametrize(
    ("damage", "words"),
    [(lambda data: data[:-9], "damaged"), (lambda data: gzip.compress(b"text"), "not a whole IDX")],
)
def test_damaged_pictures_are_refused(pictures, damage, words):
    path = pictures / "t10k-images-idx3-ubyte.gz"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(fashion_mnist.DataError, match=words):
        fashion_mnist.load(pictures)


def test_a_download_is_kept_only_with_the_known_checksum(pictures, tmp_path, monkeypatch):
    kept = tmp_path / "kept"
    with pytest.raises(fashion_mnist.DataError, match="checksum"):
        fashion_mnist.download(kept, pictures.as_uri())
    assert list(kept.iterdir()) == []
    for path in pictures.iterdir():
        checksum = hashlib.sha256(gzip.decompress(path.read_bytes())).hexdigest()
        monkeypatch.setitem(fashion_mnist._SHA256, path.stem, checksum)
    fashion_mnist.download(kept, pictures.as_uri())
    assert fashion_mnist.load(kept)[1][1].tolist() == list(range(10)) * 2


def first_and_last_loss(printed):
    return map(float, re.search(r"Loss (\S+) at first, (\S+) at last", printed).groups())


def test_the_decoder_learns_a_text(fused, tmp_path, capsys):
    (text := tmp_path / "text.txt").write_text("grün und blau, " * 20, "utf-8")
    sizes = ["--steps=60", "--batch=4", "--context=16", "--width=32", "--layers=1", "--write=2"]
    decoder.main([str(text), *sizes, f"--output={tmp_path}"])
    first, last = first_and_last_loss(capsys.readouterr().out)
    assert first > 5 and last < first / 2


@pytest.mark.slow
def test_distilgpt2_gives_the_logits_and_text_of_transformers(fused):
    prompt = transformers.AutoTokenizer.from_pretrained(NAME)("The capital of France is").input_ids
    theirs = transformers.AutoModelForCausalLM.from_pretrained(NAME).eval()
    ours = gpt2_model.load(NAME)
    with torch.no_grad(), nn.no_grad():
        expected = theirs(torch.tensor([prompt])).logits.numpy()
        np.testing.assert_allclose(ours(nn.tensor([prompt])).numpy(), expected, rtol=0, atol=1e-3)
    text = theirs.generate(
        torch.tensor([prompt]), do_sample=False, max_new_tokens=12, pad_token_id=0
    )
    assert ours.generate(prompt, 12) == text[0].tolist()


def small_gpt2(folder, **settings):
    torch.manual_seed(0)
    sizes = {"n_embd": 8, "n_layer": 2, "n_head": 2, "n_positions": 8, "vocab_size": 11}
    config = transformers.GPT2Config(initializer_range=0.5, **sizes, **settings)
    (model := transformers.GPT2LMHeadModel(config).eval()).save_pretrained(folder)
    return model


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    "settings",
    [
        {"tie_word_embeddings": False},
        {"scale_attn_weights": False},
        {"scale_attn_by_inverse_layer_idx": True, "reorder_and_upcast_attn": True},
        {"n_inner": 5, "layer_norm_epsilon": 0.1, "add_cross_attention": True},
        *({"activation_function": name} for name in gpt2_model.ACTIVATIONS),
    ],
    ids=str,
)
def test_gpt2_follows_its_config_with_and_without_a_cache(relaxed, tmp_path, settings):
    tokens = [[1, 2, 3, 4, 5, 6]]
    expected = small_gpt2(tmp_path, **settings)(torch.tensor(tokens)).logits.detach().numpy()
    ours, caches = gpt2_model.load(str(tmp_path)), [gpt2_model.Cache(6), gpt2_model.Cache(6)]
    with nn.no_grad():
        parts = [ours(part, caches) for part in nn.tensor(tokens).split([2, 3, 1], 1)]
        for found in (ours(nn.tensor(tokens)), nn.cat(parts, 1)):
            np.testing.assert_allclose(found.numpy(), expected, rtol=0, atol=2e-5)
        with pytest.raises(ValueError, match="holds only 6"):
            ours(nn.tensor([[1]]), caches)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"activation_function": "xielu"}, "activation_function is 'xielu'"),
        ({"pruned_heads": {"0": [1]}}, "pruned_heads"),
        ({"tie_word_embeddings": False}, "lack lm_head.weight"),
    ],
)
def test_gpt2_refuses_what_it_does_not_compute(tmp_path, changes, message):
    small_gpt2(tmp_path)
    edit_config(tmp_path, **changes)
    with pytest.raises(ValueError, match=message):
        gpt2_model.load(str(tmp_path))


@pytest.mark.slow
def test_lora_tunes_a_gpt2_from_a_folder(fused, tmp_path, capsys):
    tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
    torch.manual_seed(0)
    config = transformers.GPT2Config(n_embd=16, n_layer=1, n_head=2, initializer_range=0.3)
    for part in (tokenizer, transformers.GPT2LMHeadModel(config)):
        part.save_pretrained(tmp_path / "model")
    (text := tmp_path / "text.txt").write_text(" one two three four five")  # one window
    options = [f"--model={tmp_path / 'model'}", f"--tune={text}", f"--output={tmp_path}"]
    gpt2.main([" one", *options, "--steps=100", "--batch=1", "--context=4", "--tokens=2"])
    first, last = first_and_last_loss(capsys.readouterr().out)
    assert last < first - 0.5
    assert (tmp_path / "gpt2-lora.safetensors").exists()


def test_the_example_runs_on_pytorch_with_its_imports_changed(fused, pictures, capsys):
    accuracy.main([f"--data={pictures}", "--seeds=1", "--epochs=20"])
    assert capsys.readouterr().out.count("mean 100.00%") == 2

"""What Grilly asks of its dependencies. It needs no reference library, for `./dev lower-bounds`."""

import io
import json

import numpy as np
import onnx
import pytest
import tokenizers

import grilly_nn as nn
from examples import gpt2, gpt2_model, training
from support import ALL


@pytest.mark.parametrize("dtypes", [(), ALL], ids=["no data", "every dtype"])
def test_what_safetensors_writes_can_be_read(dtypes):
    arrays = [np.ones(shape, dtype) for dtype in dtypes for shape in [(), (0, 2), (2, 3)]]
    nn.save(arrays, file := io.BytesIO())
    for found, expected in zip(nn.load(io.BytesIO(file.getvalue())), arrays, strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


def test_what_onnx_parses_and_defines_can_be_run(relaxed):
    text = """<ir_version: 10, opset_import: ["": 21]>
    graph (float[3] x) => (float[3] y) <int64[1] shape = {3}, float scale = {0.5}> {
        gate = HardSigmoid <alpha = 0.5> (x)
        cropped = CenterCropPad (gate, shape)
        weight = DequantizeLinear (narrow, scale)
        wide = Cast <to = 1> (half)
        y = Sum (cropped, weight, wide)
    }"""
    model, kinds = onnx.parser.parse_model(text), onnx.TensorProto
    for name, kind in {"narrow": kinds.INT4, "half": kinds.BFLOAT16}.items():
        model.graph.initializer.append(onnx.helper.make_tensor(name, kind, [3], [-8, 0, 6]))
    assert nn.onnx.load(model)([-9, 0, 9]).tolist() == [-12, 0.5, 10]


def test_a_title_is_not_markup(relaxed, tmp_path):
    model = nn.Linear(1, 1)
    losses = training.train(model, lambda x: model(x).square().sum(), [[nn.ones(1)]] * 4, 4, 0.01)
    training.plot_losses(losses, "a$_$b \\frac \udcff.txt", tmp_path / "losses.png")
    assert (tmp_path / "losses.png").read_bytes().startswith(b"\x89PNG")


def test_gpt2_reads_the_prompt_whatever_the_tokenizer_saved(relaxed, tmp_path, capsys):
    sizes = {"n_embd": 4, "n_layer": 0, "n_positions": 8, "vocab_size": 5}
    config = {"model_type": "gpt2", "eos_token_id": list(range(5)), **sizes}
    (tmp_path / "config.json").write_text(json.dumps(config))
    nn.save(gpt2_model.GPT2(config).state_dict(), tmp_path / "model.safetensors")
    words = tokenizers.models.WordLevel({word: at for at, word in enumerate("abcde")}, "a")
    tokenizer = tokenizers.Tokenizer(words)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.enable_truncation(2)
    tokenizer.enable_padding(length=6, direction="left")
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    gpt2.main(["b c d", f"--model={tmp_path}", "--tokens=2"])
    assert capsys.readouterr().out.split()[:-1] == ["b", "c", "d"]


def test_the_hub_client_refuses_a_name_that_is_no_model():
    with pytest.raises(ValueError, match="Repo id must"):
        gpt2_model.locate("no/such/folder", "config.json")

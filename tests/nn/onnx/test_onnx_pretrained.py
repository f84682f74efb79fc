"""A published model, beside onnxruntime."""

import numpy as np
import onnx
import pytest
import tokenizers
from huggingface_hub import hf_hub_download

import grilly
import grilly_nn as nn
from onnx_support import assert_close, reference

NAME = "Xenova/all-MiniLM-L6-v2"


@pytest.mark.slow
def test_minilm_gives_the_states_of_onnxruntime(fused):
    tokenizer = tokenizers.Tokenizer.from_file(hf_hub_download(NAME, "tokenizer.json"))
    tokenizer.enable_padding()
    texts = tokenizer.encode_batch(["The cat sits on the mat.", "Hello"])
    fields = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
    feed = {name: np.array([getattr(it, key) for it in texts]) for name, key in fields.items()}
    path = hf_hub_download(NAME, "onnx/model.onnx")
    run, expected = grilly.jit(nn.onnx.load(path)), reference(onnx.load(path), feed)
    with nn.no_grad():
        assert_close(run(**feed), expected)
        assert_close(run(**{name: x[::-1] for name, x in feed.items()}), [expected[0][::-1]])

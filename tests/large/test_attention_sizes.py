"""Wide heads take a software driver minutes to compile, so they wait for a real GPU."""

import pytest

from attention_support import compare
from support import sample


@pytest.mark.parametrize("width", [40, 64, 128, 160])
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_heads_of_real_models(large, dtype, width):
    shape = (2, 4, 2, large(33, 777), large(40, 1030), large(16, width), large(24, width))
    compare(shape, dtype, causal=True, spread=4)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_padding_and_dropout(large, dtype):
    keys, width = large(40, 300), large(8, 64)
    compare(
        (2, 2, 2, keys, keys, width, width), dtype, sample((2, 1, 1, keys), "bool"), dropout=0.1
    )

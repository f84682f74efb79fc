"""Random programs see the same arrays in NumPy and in Grilly, wherever they are cut."""

import zlib
from collections import Counter

import numpy as np
import pytest

import grilly
from random_programs.comparing import depends_on_cuts, differs_from_numpy, shortened
from random_programs.statements import Writer

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*xp.asnumpy")]

STEPS = 8
# From the second on, a dying array's memory is reused and a transpose is tiled.
TINY, SQUARE, OBLONG, LINE = (8, 8), (36, 36), (40, 33), (1100,)
# Their short axes are unrolled.
INTERLEAVED, PLANES = (20, 16, 3), (3, 20, 16)
# The sums of the first take two passes. A concatenation of the second is written part by part.
SPLIT, LARGE = (300, 130), (370, 360)
# A reduction of the first shares a kernel with what reads it. The second's go by components.
SHORT_ROWS, BY_COMPONENTS = (70, 16), (64, 70, 3)
ON_SMALL_DEVICE = (100, 130)

# The way to run, the dtype, the shape, and what the program mostly does.
CASES = [
    ("fused", "int32", OBLONG, "define sliced reshaped transposed"),
    ("fused", "int32", PLANES, "define reshaped spread tiled"),
    ("fused", "int64", SQUARE, "define rolled"),
    ("fused", "int8", OBLONG, "define padded"),
    ("fused", "int32", INTERLEAVED, "define joined"),
    ("fused", "int32", OBLONG, "define gathered"),
    ("fused", "int32", TINY, "define conversion repeated"),
    ("fused", "int32", SQUARE, "share"),
    ("fused", "int32", SQUARE, "renew"),
    ("fused", "int32", SQUARE, "siblings"),
    ("fused", "int32", BY_COMPONENTS, "siblings folded"),
    ("fused", "int32", SHORT_ROWS, "mismatched"),
    ("fused", "int32", SHORT_ROWS, "softmax"),
    ("fused", "int32", BY_COMPONENTS, "define centred"),
    ("fused", "int32", SQUARE, "softmax"),
    ("fused", "int32", OBLONG, "define centred spread"),
    ("fused", "int32", SQUARE, "layer"),
    ("fused", "uint16", OBLONG, "write write_converted view"),
    ("fused", "int32", SQUARE, "shift"),
    ("fused", "int32", LINE, "shift write_and_keep"),
    ("fused", "int32", SQUARE, "edges"),
    ("fused", "int64", OBLONG, "edges element"),
    ("fused", "int32", INTERLEAVED, "components"),
    ("fused", "int32", PLANES, "components"),
    ("fused", "int32", INTERLEAVED, "component"),
    ("fused", "int32", OBLONG, "write_masked write_indexed"),
    ("fused", "int32", SQUARE, "select"),
    ("fused", "int32", TINY, "misfit"),
    ("fused", "int32", TINY, "long_formula"),
    ("fused", "int32", SQUARE, "export use_export write"),
    ("fused", "int32", SQUARE, "jitted"),
    ("novel", "int32", SQUARE, "define write"),
    ("evicting", "int32", ON_SMALL_DEVICE, "evict define write"),
    ("evicting", "int32", ON_SMALL_DEVICE, "many_operands evict"),
    ("relaxed", "int32", (70, 70), "loop"),
    ("relaxed", "float64", SPLIT, "export use_export element"),
    ("relaxed", "int32", LARGE, "define joined"),
    ("relaxed", "int32", TINY, "write"),
    ("cpu", "int32", OBLONG, ""),
    ("unfused", "float32", SQUARE, "siblings"),
    ("unfused", "float16", TINY, "define arithmetic"),
    ("cut", "float32", SPLIT, "siblings softmax"),
    ("cut", "complex64", OBLONG, "define write"),
]


def seeds(request):
    first = zlib.crc32(request.node.name.encode())
    return range(first, first + (50 if request.config.getoption("--full-size") else 2))


@pytest.mark.parametrize(("way", "dtype", "shape", "focus"), CASES, ids=str)
def test_random_program(way, dtype, shape, focus, request):
    rounds = np.dtype(dtype).kind in "fc" and way != "relaxed"
    counts = Counter()
    for seed in seeds(request):
        steps = Writer(seed, shape, dtype, focus.split()).program(STEPS)
        for compare in (differs_from_numpy, *([depends_on_cuts] if rounds else [])):
            if compare(steps, way):
                steps = shortened(steps, lambda fewer, compare=compare: compare(fewer, way))
                pytest.fail("\n".join([f"{compare.__name__}: {compare(steps, way)}", *steps]))
        counts.update(grilly.stats())
    is_on_host = way == "cpu" or (way == "relaxed" and shape == TINY)
    assert counts["host_ops" if is_on_host else "dispatches" if way != "evicting" else "evictions"]

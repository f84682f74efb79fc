"""What release 0.1.0 pickled opens whole, and goes on as it did there."""

import lzma
import pickle
import pickletools
import subprocess
import sys
from pathlib import Path

import pytest
from stored_objects import CASES, made_and_used, plain

import grilly_nn as nn

FIXTURE = Path(__file__).parents[2] / "fixtures" / "nn-objects-0.1.0.pickle.xz"
STORED = pickle.loads(lzma.decompress(FIXTURE.read_bytes()))


def parts_of(value):
    if isinstance(value, tuple):
        return [part for item in value for part in parts_of(item)]
    return list(value.modules()) if isinstance(value, nn.Module) else [value]


@pytest.mark.parametrize("name", STORED)
def test_a_stored_object_gives_what_it_gave(relaxed, name):
    pickled, expected = STORED[name]
    found = plain(CASES[name][1](pickle.loads(pickled)))
    assert found == [
        pytest.approx(x, rel=1e-4, abs=1e-5) if isinstance(x, float | complex) else x
        for x in expected
    ]


@pytest.mark.parametrize("name", STORED)
def test_a_stored_object_has_all_that_a_new_one_has(relaxed, name):
    opened, fresh = pickle.loads(STORED[name][0]), made_and_used(name)
    for old, new in zip(parts_of(opened), parts_of(fresh), strict=True):
        # A stored dtype is NumPy's own, which a new one stands for.
        new = new.dtype if type(new) is nn.dtype else new
        assert type(old) is type(new)
        assert [it for it in getattr(new, "__dict__", ()) if not hasattr(old, it)] == []
        if isinstance(old, nn.Module):
            new.load_state_dict(old.state_dict())
            assert plain(new.state_dict()) == plain(old.state_dict())
            assert repr(old) == repr(new)


@pytest.mark.parametrize("old_path", ["modules._lora", "autograd._devices"])
def test_a_stored_object_opens_in_a_process_that_has_imported_nothing(old_path):
    """The first that `pickle` asks of Grilly is a file that has moved; then all the rest opens."""
    program = f"""
import lzma, pickle, sys
stored = pickle.load(lzma.open(sys.argv[1]))
assert "grilly_nn" not in sys.modules
__import__("grilly_nn.{old_path}")
print(len([pickle.loads(pickled) for pickled, _ in stored.values()]))
"""
    output = subprocess.check_output([sys.executable, "-c", program, FIXTURE], text=True)
    assert int(output) == len(STORED)


@pytest.mark.parametrize(
    ("module", "name"),
    [("_torch.pointwise", "tanh"), ("_torch.shapes", "flatten"), ("_tensor", "Size")],
)
def test_a_function_that_a_stored_module_held_opens(module, name):
    assert pickle.loads(f"cgrilly_nn.autograd.{module}\n{name}\n.".encode()) is getattr(nn, name)


@pytest.mark.parametrize(
    "name", ["Linear", "TransformerEncoderLayer", "LoRALinear", "AdamW", "StepLR", "tensors"]
)
def test_a_new_pickle_names_only_public_modules(relaxed, name):
    words = [str(word) for _, word, _ in pickletools.genops(pickle.dumps(made_and_used(name)))]
    ours = [word for word in words if word.startswith("grilly_nn")]
    assert ours and [word for word in ours if "._" in word] == []

"""What release 0.1.0 pickled opens whole, and goes on as it did there."""

import lzma
import pickle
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
        assert type(old) is type(new)
        assert [it for it in getattr(new, "__dict__", ()) if not hasattr(old, it)] == []
        if isinstance(old, nn.Module):
            new.load_state_dict(old.state_dict())
            assert plain(new.state_dict()) == plain(old.state_dict())
            assert repr(old) == repr(new)

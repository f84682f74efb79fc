"""save and load: what comes back, and what a bad file does."""

import argparse
import io
import json
import os
import struct
import tracemalloc
from collections import Counter, OrderedDict, defaultdict, deque
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch
from hypothesis import given, settings, strategies as st

import grilly.array as xp
import grilly_nn as nn
from grilly_nn.serialization import _format
from nn_support import assert_close
from support import ALL, sample

FIXTURE = Path(__file__).parents[2] / "fixtures" / "checkpoint-version-1.safetensors"


def everything():
    """The contents of the fixture, which no release may stop reading."""
    numbers = np.arange(6).reshape(2, 3)
    weight = nn.Parameter(nn.tensor([1.5, -2.0]))
    return {
        "model": OrderedDict(
            weight=weight, tied=weight.detach(), frozen=nn.Parameter(nn.ones(1), False)
        ),
        "again": weight,
        "dtypes": {name: nn.tensor(numbers.astype(name)) for name in ALL},
        "layouts": [nn.tensor(numbers).T, nn.tensor(2j), nn.zeros(0, 3, dtype=nn.complex64)],
        "arrays": (xp.asarray(numbers), xp.asarray(1.0), xp.arange(3)[1], numbers[::-1, ::2]),
        "scalars": [
            None,
            True,
            -(7**6000),
            -0.0,
            np.nan,
            -np.inf,
            complex(np.inf, -0.0),
            b"",
            b"\xff",
        ],
        "numpy": [np.float64(1), np.bool_(True), np.complex64(1j), np.array(3, "uint16")],
        "text": ["", "é😀", "\ud83d\ude00", "list"],
        (1, ("a", None)): {1: [], "1": (), 2.5: {}, b"k": nn.ones(2).size()},
        "model.weight": np.ones(1),
        "__metadata__": np.ones(1),
    }


def assert_identical(actual, expected):
    assert type(actual) is type(expected)
    if isinstance(expected, dict):
        assert_identical(list(actual.items()), list(expected.items()))
    elif isinstance(expected, list | tuple):
        for pair in zip(actual, expected, strict=True):
            assert_identical(*pair)
    elif isinstance(expected, nn.Tensor):
        assert actual.requires_grad == expected.requires_grad
        assert_identical(actual.array, expected.array)
    elif type(expected) is xp.ndarray:
        assert actual.device == expected.device
        assert isinstance(actual, xp.generic) == isinstance(expected, xp.generic)
        assert_identical(xp.asnumpy(actual), xp.asnumpy(expected))
    elif isinstance(expected, np.ndarray | np.generic | float | complex):
        left, right = np.asarray(actual), np.asarray(expected)
        assert (left.shape, left.dtype, left.tobytes()) == (
            right.shape,
            right.dtype,
            right.tobytes(),
        )
    else:
        assert actual == expected


def saved(value):
    file = io.BytesIO()
    nn.save(value, file)
    return file.getvalue()


def loaded(contents, **options):
    return nn.load(io.BytesIO(contents), **options)


def with_header(header, data=b""):
    text = (header if isinstance(header, str) else json.dumps(header)).encode()
    return struct.pack("<Q", len(text)) + text + data


def described(description, version="1"):
    entries = {"x": np.ones(2, "float32")}
    metadata = {
        _format.VERSION_KEY: version,
        _format.DESCRIPTION_KEY: description,
        _format.CHECKSUM_KEY: _format.checksum(version, description, entries),
    }
    return safetensors.numpy.save(entries, metadata)


def legacy(tensors, version=1, **changes):
    codes = {"float32": "f32", "float16": "f16", "int64": "i64", "int32": "i32", "uint8": "u8"}
    index, payload = [], b""
    for name, x in tensors.items():
        entry = {"name": name, "dtype": codes[x.dtype.name], "shape": x.shape}
        index.append(entry | {"offset": len(payload), "length": x.nbytes} | changes)
        payload += x.tobytes()
    metadata = {"schema": "grilly.checkpoint.v1", "epoch": 3}
    parts, spans = [json.dumps(metadata).encode(), json.dumps(index).encode(), payload], [64]
    for part in parts:
        spans += [len(part), spans[-1] + len(part)]
    return b"GRLY" + struct.pack("<HHI6Q4x", version, 0, 0, *spans[:6]) + b"".join(parts)


def test_everything_comes_back(mode, tmp_path):
    nn.save(everything(), tmp_path / "all.pt")
    for path in (tmp_path / "all.pt", str(FIXTURE)):
        result = nn.load(path)
        assert_identical(result, everything())
        assert result["again"] is result["model"]["weight"]
        result["model"]["tied"].zero_()
        assert result["again"].tolist() == [0, 0]
    assert os.listdir(tmp_path) == ["all.pt"]


def test_other_libraries_read_a_state_dict_and_write_one(fused):
    state = nn.Linear(3, 2).bfloat16().state_dict()
    theirs = safetensors.torch.load(saved(state))
    assert_close([theirs[name] for name in state], list(state.values()), rtol=0)
    theirs |= {"mask": torch.tensor(True), "none": torch.zeros(0, 2)}
    ours = loaded(safetensors.torch.save(theirs, {"format": "pt"}))
    assert_close([ours[name] for name in theirs], list(theirs.values()), rtol=0)


def test_the_older_layout(fused):
    tensors = {"a": sample(3, "uint8"), "model.fc.weight": sample((2, 3)), "step": np.array(7)}
    result = loaded(legacy(tensors))
    assert_close([result[name] for name in tensors], list(tensors.values()), rtol=0)
    assert (result["epoch"], list(result["model"])) == (3, ["fc.weight"])
    with pytest.raises(KeyError):
        result["mode"]


def test_map_location(fused):
    contents, gpu = saved([nn.ones(1), nn.ones(1, device="cpu")]), nn.device("cuda")
    choices = [
        (None, [gpu, "cpu"]),
        ("cpu", ["cpu", "cpu"]),
        (gpu, [gpu, gpu]),
        ({f"cuda:{gpu.index}": "cpu", "cpu": "cuda"}, ["cpu", gpu]),
        (lambda storage, location: storage, ["cpu", "cpu"]),
    ]
    for location, expected in choices:
        assert [x.device for x in loaded(contents, map_location=location)] == expected


def test_a_failure_leaves_the_old_file_whole(fused, tmp_path, monkeypatch):
    path, loop = tmp_path / "old.pt", []
    loop.append(loop)
    nn.save("old", path)
    for unsavable in (
        nn.optim.SGD([nn.ones(1)]),
        lambda: 0,
        defaultdict(print),
        np.array(["a"]),
        np.array([None]),
    ):
        with pytest.raises(TypeError, match=r"at 'a\.0'"):
            nn.save({"a": [unsavable]}, path)
    with pytest.raises(ValueError, match="holds itself"):
        nn.save(loop, path)

    def full_disk(descriptor):
        raise OSError("no space left")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="no space"):
        nn.save("new", path)
    assert (nn.load(path), os.listdir(tmp_path)) == ("old", ["old.pt"])


def claiming(shape, end, dtype="F32"):
    return with_header(
        {"x": {"dtype": dtype, "shape": shape, "data_offsets": [0, end]}}, b"\2" * min(end, 4)
    )


BAD_FILES = [
    ("empty", lambda: b""),
    ("not a checkpoint", lambda: b"<!DOCTYPE html><html>"),
    ("newer Grilly", lambda: described("{}", version="4")),
    ("truncated", lambda: struct.pack("<Q", 2**39) + b"{}"),
    ("truncated", lambda: claiming([2**38], 2**40)),
    ("4 bytes for", lambda: claiming([2**40], 4)),
    ("0 bytes for", lambda: claiming([0, 2**62, 2**62], 0)),
    ("no valid shape", lambda: claiming([-1, -1], 4)),
    ("dtype 'F8_E5M2'", lambda: claiming([4], 4, "F8_E5M2")),
    ("booleans", lambda: claiming([4], 4, "BOOL")),
    ("goes on", lambda: saved(1) + b"\0"),
    ("too deeply", lambda: with_header('{"a":' + "[" * 200_000)),
    (
        "100 deep",
        lambda: described('{"objects":[],"value":' + '["list",' * 200 + "1" + "]" * 200 + "}"),
    ),
    ("version 2", lambda: legacy({}, version=2)),
    ("outside the payload", lambda: legacy({"x": sample(2)}, shape=[2**38], length=2**40)),
]


@pytest.mark.parametrize(("message", "make"), BAD_FILES)
def test_a_bad_file_gets_a_clear_error_in_little_memory(fused, message, make):
    contents = make()
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            loaded(contents)
        assert tracemalloc.get_traced_memory()[1] < 2**21
    finally:
        tracemalloc.stop()


def test_no_flipped_bit_or_truncation_changes_what_is_loaded(fused):
    value = {"w": nn.tensor([1.0, 2.0]), "step": 3}
    contents = saved(value)
    for position in range(len(contents)):
        with pytest.raises(ValueError, match="truncated"):
            loaded(contents[:position])
        for bit in range(8):
            flipped = bytearray(contents)
            flipped[position] ^= 1 << bit
            with pytest.raises(ValueError, match="load: the file"):
                loaded(flipped)


WORDS = (
    "x list dict size object tensor array numpy bytes numpy_scalar int float complex str cpu F32"
    " counter default_dict deque range tuple"
    " set path function instance same_instance dtype device int8 argparse.Namespace grilly_nn.ReLU"
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.floats() | st.sampled_from(WORDS.split()),
    lambda inner: st.lists(inner, max_size=5),
    max_leaves=8,
)


@settings(max_examples=150)
@given(JSON, JSON, st.sampled_from(["name", "dtype", "shape", "offset", "length"]))
def test_readers_raise_only_their_own_error(first, second, field):
    entry = {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}
    for contents in (
        described(json.dumps({"objects": [], "value": first})),
        described(json.dumps({"objects": [["numpy", "x", False], second], "value": first})),
        with_header({"x": entry | {field if field in entry else "data_offsets": first}}, bytes(4)),
        with_header({"x": second, "__metadata__": first}),
        legacy({"x": sample(1)}, **{field: first}),
    ):
        try:
            loaded(contents, map_location="cpu")
        except ValueError as error:
            assert str(error).startswith("load: the file")


SCALARS = st.none() | st.integers() | st.floats() | st.complex_numbers() | st.text() | st.binary()


@settings(max_examples=60)
@given(
    st.recursive(
        SCALARS,
        lambda it: st.lists(it) | st.tuples(it) | st.dictionaries(SCALARS, it),
        max_leaves=8,
    )
)
def test_any_plain_value_comes_back(value):
    assert_identical(loaded(saved(value)), value)


def through_a_file(value):
    nn.save(value, file := io.BytesIO())
    return nn.load(io.BytesIO(file.getvalue()))


def test_attributes_and_shared_containers_come_back(mode):
    weight, history = nn.Parameter(nn.ones(2)), [1, {"best": 2}]
    weight.no_decay, weight.itself = True, weight
    state = OrderedDict(weight=weight, _extra_state={"history": history})
    state._metadata = OrderedDict({"": {"version": 2}, "norm": {"version": 1}})
    found, again, same_history, best = through_a_file((state, state, history, history[1]))
    assert found._metadata == state._metadata and again is found
    assert found["weight"].no_decay and found["weight"].itself is found["weight"]
    assert found["_extra_state"]["history"] is same_history and same_history[1] is best
    assert same_history == history


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "int64"])
def test_other_orders_and_scalars_come_back(mode, dtype):
    data = np.arange(6).reshape(2, 3).astype(dtype)
    x = xp.asarray(data)
    tensor, numpys, scalar = through_a_file([nn.Tensor(x.T + x.T), data.T, x[1, 1]])
    assert tensor.tolist() == (2 * data.T).tolist() and numpys.tolist() == data.T.tolist()
    assert type(scalar) is type(x) and isinstance(scalar, xp.generic) and scalar == 4


def test_tied_weights_stay_tied_through_two_files():
    weight = nn.Parameter(nn.ones(2))
    tied = [weight, weight.detach(), nn.Parameter(weight, requires_grad=False)]
    found = through_a_file(through_a_file(tied))
    found[1].zero_()
    assert [x.tolist() for x in found] == [[0, 0]] * 3


def of_version_3():
    """The contents of that version's fixture."""
    model = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2), nn.ReLU()).eval()
    model.activation = nn.functional.gelu
    model.append(model[0])
    for parameter in model.parameters():
        nn.init.constant_(parameter, 0.5)
    settings = argparse.Namespace(dtype=nn.bfloat16, numpys=np.dtype("int8"), out=Path("runs/a"))
    history = defaultdict(list, loss=[1.0])
    containers = {1, (2, "a")}, frozenset("a"), Counter("aab"), deque([1], 3), range(1, 2**60, 2)
    return model, settings, history, history, history["loss"], *containers, nn.device("cpu")


def test_modules_and_settings_come_back(relaxed):
    model, *rest = of_version_3()
    fixture = FIXTURE.with_name("checkpoint-version-3.safetensors")
    for found, *others in (through_a_file(of_version_3()), nn.load(fixture)):
        assert others == rest and others[0].dtype is nn.bfloat16
        assert list(map(type, others)) == list(map(type, rest)) and others[1] is others[2]
        assert others[1]["loss"] is others[3] and others[1]["new"] == []
        assert repr(found) == repr(model) and found[3] is found[0] and not found[1].training
        assert found.activation is nn.functional.gelu
        assert_close(found(nn.ones(1, 2)), model(nn.ones(1, 2)))


class Net(nn.Module):
    pass


def test_a_module_of_the_programs_needs_leave():
    with pytest.raises(ValueError, match=r"Net.*safe_globals"):
        loaded(saved(Net()))
    assert type(loaded(saved(Net()), weights_only=False)) is Net
    for name in ("subprocess.Popen", "os.system", "grilly_nn.save", "this.s"):
        description = json.dumps({"objects": [], "value": ["instance", name, {}]})
        with pytest.raises(ValueError, match="allowed classes"):
            loaded(described(description, "3"), weights_only=False)

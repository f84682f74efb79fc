"""load on what torch.save and other libraries write."""

import argparse
import collections
import dataclasses
import io
import json
import os
import pickle
import random
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

import grilly_nn as nn
from nn_support import assert_close
from support import ALL, running_in

LAYOUTS = pytest.mark.parametrize("is_zip", [True, False], ids=["zip", "row"])


@pytest.fixture(autouse=True)
def on_cpu():
    with running_in("cpu"):
        yield


def written(value, is_zip=True, **options):
    torch.save(value, file := io.BytesIO(), _use_new_zipfile_serialization=is_zip, **options)
    return file.getvalue()


def loaded(contents, **options):
    return nn.load(io.BytesIO(contents), **options)


def entries_of(contents):
    with zipfile.ZipFile(io.BytesIO(contents)) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def zipped(entries, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        for name, contents in entries.items():
            archive.writestr(f"archive/{name}", contents)
    return file.getvalue()


def with_pickle(contents):
    return zipped({"data.pkl": contents})


def tensors():
    base = torch.arange(24.0).reshape(2, 3, 4)
    views = [base, base[1, :, ::2], base.mT, base[0, 1].expand(2, 4), base[1, 2, 3], base[:0]]
    return [*views, torch.tensor([1 + 2j]).conj(), torch.tensor([1 + 2j]).conj().imag]


def settings():
    return {
        "args": argparse.Namespace(lr=0.1, sizes=(1, 2), out=Path("runs/a"), tags={"a"}),
        "scalars": [np.float64(0.5), np.int32(3), np.bool_(True), 2**70, 1j, b"\xff", None, "é"],
        "counts": collections.Counter([3, 3]),
        (1, "key"): collections.defaultdict(list, a=[1]),
    }


@LAYOUTS
def test_tensors_keep_their_values_strides_and_shared_memory(fused, is_zip):
    found = loaded(written(tensors(), is_zip))
    assert_close(found, tensors(), rtol=0)
    assert [x.stride() for x in found[:4]] == [x.stride() for x in tensors()[:4]]
    assert all(x.is_cuda for x in found)
    found[0].zero_()
    assert not any(x.numpy(force=True).any() for x in found[1:5])


def test_every_dtype():
    given = [torch.arange(3).to(getattr(torch, name)) for name in ALL]
    found, dtypes = loaded(written([given, [x.dtype for x in given]]))
    assert_close(found, given, rtol=0)
    assert dtypes == [getattr(nn, name) for name in ALL]


@LAYOUTS
@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_settings_and_numpys_data(is_zip, protocol):
    arrays = [np.arange(6.0).reshape(2, 3).T, np.arange(24).reshape(2, 3, 4), np.array(["ab", "c"])]
    others = [torch.Size([2]), torch.device("cpu"), torch.__version__]
    value = settings(), arrays, others
    found = loaded(written(value, is_zip, pickle_protocol=protocol))
    assert found[0] == settings() and found[2] == [(2,), "cpu", str(torch.__version__)]
    assert list(map(type, found[0]["scalars"])) == list(map(type, settings()["scalars"]))
    for ours, theirs in zip(found[1], arrays, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


@LAYOUTS
def test_training_resumes_from_pytorchs_checkpoint(is_zip):
    def parts(library):
        model = library.nn.Sequential(library.nn.Linear(3, 2), library.nn.BatchNorm1d(2))
        optimizer = library.optim.AdamW(model.parameters(), 0.1, eps=0.01)
        return model, optimizer, library.optim.lr_scheduler.MultiStepLR(optimizer, [1, 2])

    def step(library, model, optimizer, scheduler):
        optimizer.zero_grad()
        model(library.arange(12.0).reshape(4, 3).sin())[0].sum().backward()
        optimizer.step()
        scheduler.step()

    ours, theirs = parts(nn), parts(torch)
    step(torch, *theirs)
    theirs[0][0].weight.no_decay = True
    *states, weight = loaded(
        written([*(it.state_dict() for it in theirs), theirs[0][0].weight], is_zip)
    )
    assert type(weight) is nn.Parameter and weight.requires_grad and weight.no_decay
    assert states[0]._metadata["1"] == {"version": 2}
    for part, state in zip(ours, states, strict=True):
        part.load_state_dict(state)
    for _ in range(2):
        step(torch, *theirs), step(nn, *ours)
    assert_close(*(list(it[0].state_dict().values()) for it in (ours, theirs)))


def test_map_location_sees_pytorchs_names(fused):
    entries = entries_of(written(torch.ones(1)))
    entries["data.pkl"] = entries["data.pkl"].replace(b"\3\0\0\0cpu", b"\6\0\0\0cuda:7")
    choices = [None, "cpu", {"cuda:7": "cpu"}, lambda storage, _: storage]
    found = [loaded(zipped(entries), map_location=it).is_cuda for it in choices]
    assert found == [True, False, False, False]


@dataclasses.dataclass
class Config:
    width: int


def test_a_class_of_the_programs_needs_leave():
    contents = written(Config(3))
    with pytest.raises(ValueError, match=r"Config.*safe_globals"):
        loaded(contents)
    with nn.serialization.safe_globals([Config]):
        assert loaded(contents) == Config(3)
    assert loaded(contents, weights_only=False) == Config(3)


@LAYOUTS
@pytest.mark.parametrize("weights_only", [None, False])
def test_no_file_runs_code(tmp_path, is_zip, weights_only):
    class Makes:
        def __init__(self, *call):
            self.call = call

        def __reduce__(self):
            return self.call

    for call in [(os.mkdir, (str(tmp_path / "made"),)), (Config, (1,))]:
        with pytest.raises(ValueError, match=r"allowed classes|no file may run code"):
            loaded(written(Makes(*call), is_zip), weights_only=weights_only)
    assert os.listdir(tmp_path) == []


def edited(old, new):
    entries = entries_of(written(torch.ones(5)))
    assert old in entries["data.pkl"]
    return zipped(entries | {"data.pkl": entries["data.pkl"].replace(old, new)})


BAD_FILES = [
    ("state_dict", lambda: written(torch.nn.Linear(1, 1))),
    ("state_dict", lambda: written(torch.nn.Linear(1, 1), False)),
    ("TorchScript", lambda: zipped({"data.pkl": b"", "constants.pkl": b""})),
    ("not one that torch.save", lambda: zipped({"x.npy": b""})),
    ("did not write", lambda: pickle.dumps({"x": [1] * 9})),
    ("float8", lambda: written(torch.zeros(1, dtype=torch.float8_e5m2))),
    ("sparse|layout", lambda: written(torch.eye(2).to_sparse())),
    ("neither numbers nor text", lambda: written(np.array([None]))),
    ("big-endian", lambda: written(np.ones(1, ">f4"))),
    ("big-endian", lambda: zipped({"data.pkl": b"N.", "byteorder": b"big"})),
    ("CRC", lambda: written(torch.full((9,), 65, dtype=torch.uint8)).replace(b"AAAA", b"AAAB")),
    ("outside its storage", lambda: edited(b"K\5\x85", b"K\6\x85")),
    ("no entry", lambda: edited(b"K\5t", b"J\0\0\0\x70t")),
    ("more memory", lambda: zipped({"data.pkl": bytes(2**24)}, zipfile.ZIP_DEFLATED)),
    # One long text, encoded again and again.
    (
        "more memory",
        lambda: with_pickle(
            b"c_codecs\nencode\nq\0(V" + b"a" * 9000 + b"\nVlatin1\ntq\1" + b"h\0h\1R" * 900 + b"."
        ),
    ),
    # A key of 2**60 parts.
    ("over 1000 parts", lambda: with_pickle(b"})q\0" + b"h\0\x86q\0" * 60 + b"Ns.")),
    ("100 deep", lambda: with_pickle(b")" + b"\x85" * 200 + b".")),
    ("holds itself", lambda: with_pickle(b"]q\0h\0a.")),
    ("truncated", lambda: with_pickle(b"\x8e" + (2**40).to_bytes(8, "little"))),
]


@pytest.mark.parametrize(("message", "make"), BAD_FILES)
def test_a_bad_file_gets_a_clear_error_in_little_memory(message, make):
    contents = make()
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            loaded(contents)
        assert tracemalloc.get_traced_memory()[1] < 2**21
    finally:
        tracemalloc.stop()


@LAYOUTS
def test_a_truncated_file_is_refused(is_zip):
    contents = written({"x": torch.ones(2)}, is_zip)
    for length in range(0, len(contents), 3):
        with pytest.raises(ValueError, match="load: the file"):
            loaded(contents[:length])


def mutated(contents, generator):
    changed = bytearray(contents)
    for _ in range(generator.choice((1, 1, 2, 4))):
        at, source = (generator.randrange(len(changed)) for _ in range(2))
        length = generator.choice((1, 1, 2, 5, 30))
        choices = generator.randbytes(1), changed[source : source + length], b""
        changed[at : at + generator.choice((0, 1, length))] = generator.choice(choices)
    return bytes(changed)


def test_mutated_files_raise_only_the_readers_error(request):
    value = tensors(), settings(), np.ones((2, 2)), torch.nn.Parameter(torch.ones(1))
    archive, row, generator = written(value), written(value, False), random.Random(0)
    entries, outcomes = entries_of(archive), collections.Counter()
    for _ in range(10_000 if request.config.getoption("--full-size") else 150):
        inner = zipped(entries | {"data.pkl": mutated(entries["data.pkl"], generator)})
        for contents in (inner, mutated(archive, generator), mutated(row, generator)):
            try:
                loaded(contents)
                outcomes["loaded"] += 1
            except ValueError as error:
                outcomes[str(error)[:14]] += 1
    assert outcomes.keys() == {"loaded", "load: the file"}


def test_shards_load_by_their_index_or_their_folder(tmp_path):
    state, index = {"b": torch.ones(2), "a": torch.zeros(1)}, tmp_path / "m.safetensors.index.json"
    for name, x in state.items():
        safetensors.torch.save_file({name: x}, tmp_path / f"{name}.safetensors")
    index.write_text(json.dumps({"weight_map": {name: f"{name}.safetensors" for name in state}}))
    for found in map(nn.load, (index, tmp_path)):
        assert list(found) == list(state)
        assert_close(list(found.values()), list(state.values()))
    for shard, message in [
        ("../a.safetensors", "not in its folder"),
        ("c.safetensors", "missing"),
        ("b.safetensors", "lacks the tensor 'a'"),
        (index.name, "not a checkpoint"),
    ]:
        index.write_text(json.dumps({"weight_map": {"a": shard}}))
        with pytest.raises(ValueError, match=message):
            nn.load(index)


def test_weights_come_from_an_address_once(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "home"))
    (source := tmp_path / "weights-0123abcd.pth").write_bytes(written({"x": torch.ones(1)}))
    with pytest.raises(RuntimeError, match="hash"):
        nn.hub.load_state_dict_from_url(source.as_uri(), check_hash=True)
    assert nn.hub.load_state_dict_from_url(source.as_uri())["x"].item() == 1
    source.unlink()
    assert nn.utils.model_zoo.load_url(source.as_uri())["x"].item() == 1

"""Files that are damaged, or that need what is missing, are refused at load."""

import io
import pickle
import re
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import grilly_nn as nn
from grilly_nn.onnx._loading.standard import has_body
from grilly_nn.onnx._operators.table import OPERATORS
from onnx_support import check_model, floats, parsed, single

pytestmark = pytest.mark.usefixtures("on_cpu")

LAYER = "graph (float[N, 30] x) => (float[N, 20] y) { y = MatMul (x, weight) }"


def layer():
    return parsed(LAYER, weight=floats(30, 20))


def problems_of(model):
    with pytest.raises(nn.onnx.UnsupportedModelError) as caught:
        nn.onnx.load(model)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert all(problem in str(caught.value) for problem in caught.value.problems)
    return set(caught.value.problems)


def test_all_that_is_missing_is_named_at_once():
    text = """graph (float[1, 1, 2, 2] x, bool c, string s, map(int64, float) m) => (float y) {
        a = com.microsoft.Rfft (x)
        again = com.microsoft.Rfft (a)
        b = Resize <mode = "lanczos", colour = 1> (x, , x)
        narrow = Cast <to = 17> (b)
        packed = com.microsoft.MatMulNBits <K = 1, N = 1, block_size = 16> (x, x, x, , x)
        y = If (c) <
            then_branch = yes () => (float t) { t = local.Inner (x) },
            else_branch = no () => (float e) { e = MaxRoiPool <pooled_shape = [1, 1]> (x, x) }
        >
    }
    <domain: "local", opset_import: ["": 18]>
    Inner (x) => (y) { y = Nonesuch (x) }"""
    assert problems_of(parsed(text)) == {
        "the element type string, in 's'",
        "a map as a value, in 'm'",
        "the operator com.microsoft.Rfft, in Rfft 'a' and 1 more",
        "Resize with mode='lanczos', in Resize 'b'",
        "Resize with the attribute colour, in Resize 'b'",
        "the element type float8e4m3fn, in Cast 'narrow'",
        "com.microsoft.MatMulNBits with the input g_idx, in MatMulNBits 'packed'",
        "the operator Nonesuch, in Nonesuch 'y'",
        "the operator MaxRoiPool, in MaxRoiPool 'e'",
    }


@pytest.mark.parametrize(
    ("name", "opset", "problem"),
    [("Add", 6, "Add of opset 6"), ("Add", 999, "opset 999"), ("Mod", 9, "Mod of opset 9")],
)
def test_an_opset_is_named(name, opset, problem):
    (found,) = problems_of(single(name, floats(1), floats(1), opset=opset)[0])
    assert problem in found


def test_the_manual_names_every_operator_that_is_missing_or_added():
    page = (Path(__file__).parents[3] / "docs" / "onnx.md").read_text(encoding="utf-8")
    schemas = {it.name: it for it in onnx.defs.get_all_schemas() if not it.domain}
    missing = {name for name, it in schemas.items() if not (name in OPERATORS or has_body(it))}
    row = re.search(r"\| Operators \|.*\| (.*) \|", page)[1]
    assert missing - {"Constant", "Identity"} == set(re.findall(r"`([A-Z]\w+)`", row))
    added = {name.rpartition(".")[2] for name in OPERATORS if not name.startswith("grilly.")}
    assert [name for name in added - schemas.keys() if f"`{name}`" not in page] == []


def test_the_missing_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ModuleNotFoundError, match=r"grilly\[onnx\]"):
        nn.onnx.load("model.onnx")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no ONNX model"),
        (b"some text\n" * 9, "no ONNX model"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
        (b"PK\x03\x04", "zip archive"),
        (b"<!DOCTYPE html>", "web page"),
    ],
)
def test_other_files(tmp_path, data, message):
    (tmp_path / "model.onnx").write_bytes(data)
    with pytest.raises(ValueError, match=f"model.onnx' is .*{message}"):
        nn.onnx.load(tmp_path / "model.onnx")


def test_other_sources(tmp_path):
    with pytest.raises(FileNotFoundError):
        nn.onnx.load(tmp_path / "absent.onnx")
    with pytest.raises(TypeError, match="not int"):
        nn.onnx.load(3)
    with pytest.raises(TypeError, match="binary mode"):
        nn.onnx.load(io.StringIO("text"))


def test_every_truncation_is_refused():
    model = layer()
    del model.opset_import[1:]
    data = model.SerializeToString()
    for length in [*range(100), *range(len(data) - 100, len(data))]:
        with pytest.raises(ValueError, match="truncated"):
            nn.onnx.load(io.BytesIO(data[:length]))


def test_changed_bytes_load_or_are_refused_clearly():
    text = """graph (float[N, 2] x, bool c) => (float[N, 2] y) {
        shape = Shape (x)
        filled = ConstantOfShape <value = float[1] {2}> (shape)
        z = local.Scaled <by = 3.0> (filled)
        noise = RandomNormalLike <seed = 1.0> (z)
        cropped = CenterCropPad (noise, shape)
        y = If (c) <
            then_branch = yes () => (float t) { t = Gemm <transB = 1> (cropped, weight) },
            else_branch = no () => (float e) { e = HardSigmoid <alpha = 0.3> (z) }
        >
    }
    <domain: "local", opset_import: ["": 18]>
    Scaled <by> (x) => (y) { k = Constant <value_float: float = @by> ()  y = Mul (x, k) }"""
    data, rng = parsed(text, weight=floats(2, 2)).SerializeToString(), np.random.default_rng(0)
    refused = 0
    for _ in range(600):
        changed = bytearray(data)
        changed[rng.integers(len(data))] ^= 1 << int(rng.integers(8))
        try:
            nn.onnx.load(io.BytesIO(changed))
        except (ValueError, nn.onnx.UnsupportedModelError) as error:
            assert str(error).startswith("onnx.load: ")
            refused += 1
    assert 300 < refused < 600


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("a = Relu (y)  y = Add (x, a)", "nodes form a cycle: .*Relu 'a'"),
        ("y = Relu (y)", "cycle"),
        ("y = Relu (z)", "reads 'z', which nothing gives"),
        ("z = Relu (x)", "an output reads 'y'"),
        ("y = Relu (x)  y = Neg (x)", "two nodes give the value 'y'"),
        ("y = Add (x)", "cannot have 1 inputs"),
        ("y = Concat (x, x)", "lacks its attribute axis"),
        ("y = Concat <axis = 1.5> (x, x)", "must be of the type INT"),
        ("y = other.Relu (x)", "domain 'other', which has no opset"),
        ("y = Loop (x, x, x) <body = turn (i) => (c) { c = Not (i) }>", "numbers of values"),
    ],
)
def test_malformed_graphs(nodes, message):
    with pytest.raises(ValueError, match=message):
        nn.onnx.load(parsed(f"graph (float x) => (float y) {{ {nodes} }}"))


def test_nodes_may_come_in_any_order():
    model = parsed(
        "graph (float[3] x) => (float[3] y) { y = Add (a, b)  b = Neg (a)  a = Exp (x) }"
    )
    check_model(model, {"x": floats(3)})


@pytest.mark.parametrize(
    ("depth", "last", "message"),
    [(2, "local.F0", "functions form a cycle"), (30, "Neg", "expands to"), (40, "Neg", "32 deep")],
)
def test_functions_without_end(depth, last, message):
    callees = [*(f"local.F{at}" for at in range(1, depth)), last]
    functions = "".join(
        f'<domain: "local"> F{at} (x) => (y) {{ z = {callee} (x)  y = {callee} (z) }}'
        for at, callee in enumerate(callees)
    )
    with pytest.raises(ValueError, match=message):
        nn.onnx.load(parsed("graph (float x) => (float y) { y = local.F0 (x) }" + functions))


@pytest.mark.parametrize("shape", [(2**40, 2**40), (30, 21), (-30, -20), (1,) * 65, (0, 2**62, 8)])
@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("kind", [TensorProto.FLOAT, TensorProto.INT4])
def test_a_shape_that_the_data_does_not_have(shape, raw, kind):
    model = parsed("graph () => (float y) { y = Cast <to = 1> (weight) }")
    data = {"raw_data": bytes(2400)} if raw else {"float_data": [0] * 600, "int32_data": [0] * 300}
    model.graph.initializer.append(TensorProto(name="weight", dims=shape, data_type=kind, **data))
    with pytest.raises(ValueError, match="the tensor 'weight'"):
        nn.onnx.load(model)


def test_an_absurd_constant_is_not_computed_at_load():
    text = "graph () => (float y) { y = ConstantOfShape (shape) }"
    module = nn.onnx.load(parsed(text, shape=[2**25, 2**25]))
    with pytest.raises(MemoryError):
        module()


def with_external_data(folder, **entries):
    """The path of a model whose weight is said to be in this file. It is in `weights.bin`."""
    folder.mkdir(exist_ok=True)
    model = layer()
    (weight,) = model.graph.initializer
    (folder / "weights.bin").write_bytes(bytes(8) + weight.raw_data)
    weight.ClearField("raw_data")
    weight.data_location = weight.EXTERNAL
    for key, value in ({"location": "weights.bin", "offset": 8} | entries).items():
        weight.external_data.add(key=key, value=str(value))
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    return folder / "model.onnx"


def assert_has_the_weight(path):
    np.testing.assert_array_equal(nn.onnx.load(path).weight.numpy(force=True), floats(30, 20))


def test_external_data(tmp_path):
    assert_has_the_weight(with_external_data(tmp_path))
    onnx.save(layer(), tmp_path / "saved.onnx", save_as_external_data=True, location="saved.data")
    assert_has_the_weight(str(tmp_path / "saved.onnx"))


def test_external_data_in_hugging_faces_cache(tmp_path):
    with_external_data(tmp_path / "blobs")
    (tmp_path / "snapshot").mkdir()
    for name in ("model.onnx", "weights.bin"):
        (tmp_path / "snapshot" / name).symlink_to(f"../blobs/{name}")
    assert_has_the_weight(tmp_path / "snapshot" / "model.onnx")


def test_external_data_stays_in_the_models_folder(tmp_path):
    other = with_external_data(tmp_path / "other").with_name("weights.bin")
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "link").symlink_to(other)
    for location in (other, "../other/weights.bin", "..\\other\\weights.bin", "link"):
        with pytest.raises(ValueError, match="outside the model's folder"):
            nn.onnx.load(with_external_data(tmp_path / "own", location=location))


@pytest.mark.parametrize(
    ("entries", "error", "message"),
    [
        ({"location": "absent.bin"}, FileNotFoundError, "'absent.bin', which is missing"),
        ({"location": ""}, ValueError, "names none"),
        ({"offset": 9}, ValueError, "truncated"),
        ({"offset": -1}, ValueError, "at offset -1"),
        ({"offset": "x"}, ValueError, "no number"),
        ({"length": 2**60}, ValueError, "needs 2400 bytes"),
    ],
)
def test_faulty_external_data(tmp_path, entries, error, message):
    with pytest.raises(error, match=message):
        nn.onnx.load(with_external_data(tmp_path, **entries))


def test_external_data_needs_a_path(tmp_path):
    with with_external_data(tmp_path).open("rb") as file, pytest.raises(ValueError, match="path"):
        nn.onnx.load(file)


def test_metadata():
    model = layer()
    helper.set_model_props(model, {"names": "cat, dog"})
    assert nn.onnx.load(model).metadata == {"names": "cat, dog"}

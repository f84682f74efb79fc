"""A damaged or lying file gives the documented error, or the value that it really holds."""

import copy
import io
import json
import math
import struct
import tracemalloc

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings, strategies as st

import grilly.array as xp
import grilly_nn as nn
from grilly_nn.serialization import _format
from support import running_in

ARRAYS = {
    "a": np.arange(6, dtype="float32").reshape(3, 2),
    "b.c": np.array([7, -8]),
    "none": np.zeros((0, 2), "uint8"),
    "step": np.array(3, "int32"),
}
LEGACY_DTYPES = {"f32": "float32", "f16": "float16", "i64": "int64", "i32": "int32", "u8": "uint8"}
LEGACY_HEADER = struct.Struct("<4sHHI6Q4x")
EXTREMES = [0, 1, 2, 4, 8, 24, 64, 2**31, 2**32, 2**40, 2**62, 2**63 - 1, 2**63, 2**64 - 1]
WORDS = (
    "a b.c none step list tuple size dict ordered_dict object tensor parameter array scalar numpy"
    " same attributes bytes numpy_scalar int float complex str cpu vulkan:9 F32 F64 BF16 BOOL C64"
    " U8 f16 u8 \ud800"
)
LIES = st.recursive(
    st.sampled_from([*EXTREMES, -1, -(2**63), 10**400, 1.5, math.nan, None, True, False, {}])
    | st.sampled_from([*WORDS.split(), "", [1] * 65, [2**32] * 2, [0, 2**62]]),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)


@pytest.fixture(autouse=True)
def on_the_host():
    with running_in("cpu"):
        yield


def loaded(contents):
    """What the file holds, or None if it is refused."""
    tracemalloc.start()
    try:
        return nn.load(io.BytesIO(contents))
    except ValueError as error:
        assert type(error) is ValueError and str(error).startswith("load: the file ")
        return None
    finally:
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak_bytes < 2**23


def saved(value):
    nn.save(value, file := io.BytesIO())
    return file.getvalue()


def ours():
    weight = nn.Parameter(nn.tensor(ARRAYS["a"]))
    arrays = [xp.asarray([1j]), xp.arange(2)[1], np.ones(2, bool), np.float32(1), b"xy"]
    weight.tag = arrays
    scalars = (2**70, math.inf, 1j, "\ud800", None)
    return saved(
        {"a": weight, "tied": weight.detach(), (1, 2): weight.shape, "": [arrays, scalars]}
    )


def split(contents):
    """The header is sorted, since the library writes the metadata in any order."""
    end = 8 + int.from_bytes(contents[:8], "little")
    return json.loads(json.dumps(json.loads(contents[8:end]), sort_keys=True)), contents[end:]


def joined(header, data):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def legacy_parts():
    codes, index, payload = {name: code for code, name in LEGACY_DTYPES.items()}, [], b""
    for name, x in ARRAYS.items():
        entry = {"name": name, "dtype": codes[x.dtype.name], "shape": list(x.shape)}
        index.append(entry | {"offset": len(payload), "length": x.nbytes})
        payload += x.tobytes()
    return [{"schema": "grilly.checkpoint.v1", "epoch": 3}, index], payload


def legacy(tables, payload):
    parts, spans = [*(json.dumps(table).encode() for table in tables), payload], [64]
    for part in parts:
        spans += [len(part), spans[-1] + len(part)]
    return LEGACY_HEADER.pack(b"GRLY", 1, 0, 0, *spans[:6]) + b"".join(parts)


def places(tree):
    for key in tree if isinstance(tree, dict) else range(len(tree)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places(tree[key])


def with_a_lie(data, tree):
    """A copy with one part replaced, by a lie or by another part, or dropped."""
    tree = copy.deepcopy(tree)
    found = list(places(tree))
    some_place = st.integers(0, len(found) - 1).map(found.__getitem__)
    parent, key = data.draw(some_place)
    other = some_place.map(lambda place: place[0][place[1]])
    if (lie := data.draw(LIES | other | st.just(...))) is ...:
        del parent[key]
    else:
        parent[key] = copy.deepcopy(lie)
    return tree


def damaged(data, contents):
    contents = bytearray(contents)
    extremes = st.sampled_from(EXTREMES).map(lambda number: number.to_bytes(8, "little"))
    texts = st.text('0123456789-[]{},:"e. ', max_size=3).map(str.encode)
    for _ in range(data.draw(st.integers(1, 2))):
        start = data.draw(st.integers(0, len(contents)) | st.sampled_from([0, *range(12, 60, 8)]))
        patch = data.draw(st.binary(max_size=3) | extremes | texts)
        length = data.draw(st.just(len(patch)) | st.integers(0, 9))
        contents[start : start + length] = patch
    return bytes(contents)


def contents_of(tensors):
    arrays = {name: xp.asnumpy(x.array) for name, x in tensors.items() if isinstance(x, nn.Tensor)}
    return {name: (x.dtype.name, list(x.shape), x.tobytes()) for name, x in arrays.items()}


def check_safetensors(contents):
    """The safetensors library must find in the file whatever we find."""
    if (result := loaded(contents)) is not None:
        header, data = split(contents)
        header.pop("__metadata__", None)
        assert contents_of(result) == {
            name: (_format.DTYPES[it["dtype"]], it["shape"], it["data"])
            for name, it in safetensors.deserialize(joined(header, data))
        }


def check_legacy(contents):
    """Each tensor must be the bytes that the index points to."""
    if (result := loaded(contents)) is not None:
        index_start, index_bytes, payload_start = LEGACY_HEADER.unpack_from(contents)[6:9]
        assert contents_of(result) == {
            it["name"]: (
                LEGACY_DTYPES[it["dtype"]],
                it["shape"],
                contents[payload_start + it["offset"] :][: it["length"]],
            )
            for it in json.loads(contents[index_start:][:index_bytes])
        }


def check_ours(contents, original):
    """Only a file that has lost every mark of our format may come back as plain tensors."""
    if _format.PREFIX.encode() not in contents or b"__metadata__" not in contents:
        check_safetensors(contents)
    elif (result := loaded(contents)) is not None:
        assert split(saved(result)) == split(original)


def test_the_files_are_good_before_they_are_damaged():
    expected = {name: (x.dtype.name, list(x.shape), x.tobytes()) for name, x in ARRAYS.items()}
    assert contents_of(loaded(safetensors.numpy.save(ARRAYS))) == expected
    assert contents_of(loaded(legacy(*legacy_parts()))) == expected
    assert split(saved(loaded(joined(*split(ours()))))) == split(ours())


@pytest.fixture
def fuzz(request):
    """Runs a property of `data`, forty times as often with `--full-size`."""
    examples = 2000 if request.config.getoption("--full-size") else 50
    return lambda check: settings(max_examples=examples)(given(data=st.data())(check))()


def test_damaged_bytes_in_our_format(fuzz):
    original = joined(*split(ours()))
    fuzz(lambda data: check_ours(damaged(data, original), original))


def test_damaged_bytes_in_plain_safetensors(fuzz):
    fuzz(lambda data: check_safetensors(damaged(data, safetensors.numpy.save(ARRAYS))))


def test_damaged_bytes_in_the_older_layout(fuzz):
    fuzz(lambda data: check_legacy(damaged(data, legacy(*legacy_parts()))))


def test_a_lie_in_our_header(fuzz):
    header, payload = split(original := ours())

    def check(data):
        changed = with_a_lie(data, header)
        if changed.get("__metadata__"):
            check_ours(joined(changed, payload), original)

    fuzz(check)


def test_a_lie_in_a_safetensors_header(fuzz):
    header, payload = split(safetensors.numpy.save(ARRAYS, {"format": "pt"}))
    fuzz(lambda data: check_safetensors(joined(with_a_lie(data, header), payload)))


def test_a_lie_in_the_older_index(fuzz):
    tables, payload = legacy_parts()
    fuzz(lambda data: check_legacy(legacy([*with_a_lie(data, tables), None][:2], payload)))


def test_a_lie_in_a_description_that_has_the_right_checksum(fuzz):
    header, payload = split(original := ours())
    entries, metadata = safetensors.numpy.load(original), header["__metadata__"]
    description = json.loads(metadata[_format.DESCRIPTION_KEY])

    def check(data):
        text = metadata[_format.DESCRIPTION_KEY] = json.dumps(with_a_lie(data, description))
        metadata[_format.CHECKSUM_KEY] = _format.checksum(
            metadata[_format.VERSION_KEY], text, entries
        )
        # Whatever is accepted must be a value that could have been saved.
        again = saved(loaded(joined(header, payload)))
        assert split(saved(loaded(again))) == split(again)

    fuzz(check)

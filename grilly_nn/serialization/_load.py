"""Finds out what a file is, and puts its tensors on their devices."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import grilly.array as xp
import grilly_nn.serialization._format as _format
from grilly_nn._runtime import _devices
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.serialization._classes import Names
from grilly_nn.serialization._legacy import MAGIC, DottedDict, read_legacy
from grilly_nn.serialization._pytorch_files import ROW_MAGIC, ZIP_MAGIC, read_archive, read_row
from grilly_nn.serialization._reader import Damaged, Reader, Unreadable, parse_json
from grilly_nn.serialization._rebuild import Placer, Rebuilder
from grilly_nn.serialization._safetensors import LENGTH_BYTES, SafetensorsFile
from grilly_nn.serialization._shards import read_shards, weights_in

_PICKLES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")


def _place(map_location: Any, data: _format.Data, saved: str, was_default: bool) -> xp.ndarray:
    target = map_location
    if isinstance(map_location, Mapping):
        # Scripts call a GPU "cuda:0".
        names = (saved, saved.replace("vulkan", "cuda"))
        target = next((map_location[name] for name in names if name in map_location), None)
    elif callable(map_location):
        moved = map_location(Tensor(xp.asarray(data, device="cpu")), saved)
        target = None if moved is None else moved.device
    if target is None and not was_default:
        if saved not in ["cpu", *map(str, _devices.gpus())]:
            raise Unreadable(f"has data on {saved!r:.40}, which is not here; pass map_location")
        target = saved
    device = _devices.resolve(target)
    try:
        return xp.asarray(data, device=device)
    except ValueError as error:
        raise Unreadable(f"has a tensor that no array can hold: {error}") from None


def _as_tensors(entries: dict[str, _format.Data], place: Placer) -> dict[str, Any]:
    return {name: Tensor(place(entries.pop(name), "cpu", True)) for name in tuple(entries)}


def _read_checkpoint(file: SafetensorsFile, place: Placer, names: Names) -> Any:
    keys = _format.VERSION_KEY, _format.DESCRIPTION_KEY, _format.CHECKSUM_KEY
    version, description, checksum = (file.metadata.get(key, "") for key in keys)
    if version not in _format.VERSIONS:
        if not version.isdecimal() or version == "0":
            raise Damaged("it has no valid format version")
        raise Unreadable(
            f"has format version {version:.20}, and this release reads up to"
            f" {_format.VERSIONS[-1]}; install a newer Grilly"
        )
    entries = file.entries()
    if _format.checksum(version, description, entries) != checksum:
        raise Damaged("its contents do not match its checksum")
    return Rebuilder(entries, place, names).rebuild(parse_json(description, "description"))


def _read(reader: Reader, place: Placer, names: Names) -> Any:
    start = reader.read(0, min(reader.size_bytes, 64), "start")
    if start.startswith(MAGIC):
        entries, progress = read_legacy(reader)
        return DottedDict(progress | _as_tensors(entries, place))
    # A header's length may start as a pickle does, but its high bytes are zero.
    if start[LENGTH_BYTES - 3 : LENGTH_BYTES + 1] == b"\0\0\0{":
        file = SafetensorsFile(reader)
        if any(key.startswith(_format.PREFIX) for key in file.metadata):
            return _read_checkpoint(file, place, names)
        return _as_tensors(file.entries(), place)
    if start.startswith(ZIP_MAGIC):
        return read_archive(reader, place, names)
    if start.startswith(_PICKLES):
        if ROW_MAGIC not in start:
            raise Unreadable("is a pickle that torch.save did not write, or is truncated")
        return read_row(reader, place, names)
    if start.startswith(b"version https://git-lfs"):
        raise Unreadable("is a Git LFS pointer; fetch the real file with `git lfs pull`")
    if len(start) <= LENGTH_BYTES:
        raise Unreadable(f"is empty or truncated: it has {len(start)} bytes")
    raise Unreadable("is not a checkpoint, a safetensors file or a .grl file")


def _read_any(reader: Reader, folder: Path | None, place: Placer, names: Names) -> Any:
    def read_shard(path: Path) -> Any:
        with open(path, "rb") as file:
            return _read(Reader(file), place, names)

    # A header's length may start with a brace too, but then zeros follow.
    start = reader.read(0, min(reader.size_bytes, 64), "start")
    if start.lstrip().startswith(b"{") and b"\0" not in start and len(start) > LENGTH_BYTES:
        return read_shards(reader, folder, read_shard)
    return _read(reader, place, names)


def load(
    f: str | os.PathLike[str] | IO[bytes],
    map_location: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    encoding: str | None = None,
) -> Any:
    """What `save` or `torch.save` wrote to a path or a binary file.

    Of a safetensors file, an index of shards, a model's folder or a `.grl` file, its tensors.

    Tensors go to the default device, unless `save` took them from another than the default of that
    time. `map_location` overrides this: a device, a dict from names of devices to devices, or a
    function of a tensor on `cpu` and such a name. A file that cannot be read is a ValueError.

    No file can import or call anything. `weights_only=False` lets it give attributes to objects of
    classes that the program has imported. `mmap` and `encoding` change nothing.
    """
    if not isinstance(map_location, Mapping | None) and not callable(map_location):
        map_location = _devices.resolve(map_location)
    place, names = functools.partial(_place, map_location), Names(weights_only is False)
    is_path = isinstance(f, str | os.PathLike)
    try:
        if isinstance(f, str | os.PathLike):
            path = weights_in(Path(f)) if os.path.isdir(f) else Path(f)
            with open(path, "rb") as file:
                return _read_any(Reader(file), path.parent, place, names)
        if not hasattr(f, "read") or not isinstance(f.read(0), bytes):
            raise TypeError(f"load: needs a path or a binary file, not {type(f).__name__}")
        return _read_any(Reader(f), None, place, names)
    except Unreadable as error:
        raise ValueError(f"load: {f if is_path else 'the file'} {error}") from None

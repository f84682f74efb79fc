"""The two layouts of `torch.save`: a zip archive, and before PyTorch 1.6 a row of pickles."""

import io
import zipfile
import zlib
from typing import Any

import numpy as np

from grilly_nn.serialization._classes import Names
from grilly_nn.serialization._format import Data
from grilly_nn.serialization._pickle import Budget, unpickle
from grilly_nn.serialization._pytorch_values import Name, Values, described_storage
from grilly_nn.serialization._reader import Damaged, Reader, Unreadable, filled
from grilly_nn.serialization._rebuild import Placer

ZIP_MAGIC = b"PK\x03\x04"
ROW_MAGIC = b"\x8a\x0a" + (0x1950A86A20F9469CFC6C).to_bytes(10, "little")

# How many times its own length a file may take, unpacked or copied.
_EXPANSION = 8
_COUNT_BYTES = 8


def _budget(reader: Reader) -> Budget:
    return Budget(_EXPANSION * reader.size_bytes)


def _count(name: str, dtype: Any, length_bytes: int) -> int:
    if length_bytes % dtype.itemsize:
        raise Damaged(f"its storage {name!r:.200} has {length_bytes} bytes for {dtype}")
    return int(length_bytes // dtype.itemsize)


class _Archive:
    def __init__(self, archive: zipfile.ZipFile, budget: Budget) -> None:
        self._archive, self._budget = archive, budget
        self.entries = {it.filename.partition("/")[2]: it for it in archive.infolist()}

    def data(self, name: str, dtype: Any, length_bytes: int | None = None) -> Data:
        entry = self.entries.get(name)
        if entry is None or length_bytes not in (None, entry.file_size):
            raise Damaged(f"it has no entry {name!r:.200} of the length that it needs")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Unreadable("is compressed by another method than deflate")
        self._budget.spend(entry.file_size)
        data = np.empty(_count(name, dtype, entry.file_size), dtype)
        if getattr(entry, "CRC", None) == 0:
            del entry.CRC  # PyTorch can be told to compute none
        with self._archive.open(entry) as file:
            return filled(data, file, f"entry {name!r:.200}")

    def text(self, name: str) -> bytes:
        return self.data(name, np.dtype(np.uint8)).tobytes()


def read_archive(reader: Reader, place: Placer, names: Names) -> Any:
    budget = _budget(reader)
    try:
        with zipfile.ZipFile(reader.at(0)) as opened:
            archive = _Archive(opened, budget)
            if "constants.pkl" in archive.entries:
                raise Unreadable("is a TorchScript program; save the model's state_dict() instead")
            if "data.pkl" not in archive.entries:
                raise Unreadable("is a zip archive, but not one that torch.save wrote")
            if "byteorder" in archive.entries and archive.text("byteorder") != b"little":
                raise Unreadable("comes from a big-endian machine")
            values = Values(lambda key, *it: archive.data(f"data/{key}", *it), place, names, budget)
            return unpickle(io.BytesIO(archive.text("data.pkl")), values, budget)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, OverflowError, ValueError) as error:
        raise Unreadable(f"is a truncated or damaged zip archive ({error!s:.200})") from None
    except (NotImplementedError, RuntimeError) as error:
        raise Unreadable(f"is a zip archive that cannot be read ({error!s:.200})") from None


class _Skimming:
    """Makes nothing of a pickle's names, and notes the size of each storage's elements."""

    def __init__(self) -> None:
        self.item_bytes: dict[str, int] = {}

    def named(self, module: str, name: str) -> Name:
        return Name(f"{module.removesuffix('.cuda')[:200]}.{name[:200]}")

    def stored(self, key: Any) -> None:
        if isinstance(key, tuple) and key[:1] == ("module",):
            raise Unreadable("is a pickle of a whole module; save the model's state_dict() instead")
        name, dtype, _, _ = described_storage(key)
        self.item_bytes[name] = dtype.itemsize

    def called(self, function: Any, arguments: tuple[Any, ...] = ()) -> Any:
        is_dict = type(function) is Name and function.dotted.startswith("collections.")
        return {} if is_dict else None

    new = called

    def fill(self, target: Any, state: Any) -> None:
        pass


def read_row(reader: Reader, place: Placer, names: Names) -> Any:
    # In memory, since a file would reserve whatever length a pickle claims.
    stream = io.BytesIO(reader.read(0, reader.size_bytes, "contents"))
    budget, skimming = _budget(reader), _Skimming()
    _, _, machine = (unpickle(stream, skimming, budget) for _ in range(3))
    if not isinstance(machine, dict) or machine.get("little_endian") is not True:
        raise Unreadable("comes from a big-endian machine, or is damaged")
    start = stream.tell()
    _, order = (unpickle(stream, skimming, budget) for _ in range(2))
    if not isinstance(order, list) or not all(type(it) is str for it in order):
        raise Damaged("it has no list of its storages")
    spans, offset = {}, stream.tell()
    for key in order:
        count = int.from_bytes(reader.read(offset, _COUNT_BYTES, "data"), "little")
        spans[key] = offset + _COUNT_BYTES, count * skimming.item_bytes.get(key, 0)
        reader.require(*spans[key], f"storage {key!r:.200}")
        offset = sum(spans[key])

    def read(key: str, dtype: Any, length_bytes: int) -> Data:
        if key not in spans or spans[key][1] != length_bytes:
            raise Damaged(f"it has no storage {key!r:.200} of the length that it needs")
        data = np.empty(_count(key, dtype, length_bytes), dtype)
        return filled(data, reader.at(spans[key][0]), "data")

    stream.seek(start)
    return unpickle(stream, Values(read, place, names, budget), budget)

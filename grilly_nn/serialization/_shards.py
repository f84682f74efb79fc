"""A state dict in several files, whose index says which file has each tensor."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from grilly_nn.serialization._reader import Damaged, Reader, Unreadable

# What Hugging Face's libraries call the weights in a model's folder, the preferred first.
_USUAL = (
    "*.safetensors.index.json",
    "*model.safetensors",
    "*.bin.index.json",
    "*pytorch_model.bin",
)


def weights_in(folder: Path) -> Path:
    for pattern in _USUAL:
        if len(found := sorted(folder.glob(pattern))) == 1:
            return found[0]
        if found:
            raise Unreadable(f"is a folder with several {pattern}; name one")
    raise Unreadable(f"is a folder with none of {', '.join(_USUAL)}")


def read_shards(reader: Reader, folder: Path | None, read: Callable[[Path], Any]) -> dict[str, Any]:
    index = reader.json(0, reader.size_bytes, "text")
    files = index.get("weight_map") if isinstance(index, dict) else None
    if not isinstance(files, dict) or not all(isinstance(it, str) for it in files.values()):
        raise Unreadable("is JSON, but no index of shards: it has no valid weight_map")
    if folder is None:
        raise Unreadable("is an index of shards; pass its path, so that they can be found")
    shards = {}
    for name in dict.fromkeys(files.values()):
        if Path(name).name != name or "\0" in name or len(name) > 200:
            raise Damaged(f"it names the shard {name!r:.200}, which is not in its folder")
        if not (folder / name).is_file():
            raise Unreadable(f"names the shard {name!r}, which is missing")
        try:
            shards[name] = read(folder / name)
        except Unreadable as error:
            raise Unreadable(f"names the shard {name!r}, which {error}") from None
    for key, name in files.items():
        if not isinstance(shards[name], dict) or key not in shards[name]:
            raise Damaged(f"its shard {name!r} lacks the tensor {key!r:.200}")
    return {key: shards[name][key] for key, name in files.items()}

"""Pretrained weights by their address, kept in the folder where PyTorch keeps them."""

import hashlib
import os
import re
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any

from grilly_nn.serialization import load
from grilly_nn.serialization._replace import replace

__all__ = ["get_dir", "load_state_dict_from_url"]


def get_dir() -> str:
    """`hub` in `TORCH_HOME`, which by default is `torch` in the user's cache."""
    cache = os.environ.get("XDG_CACHE_HOME", "~/.cache")
    return str(Path(os.environ.get("TORCH_HOME", f"{cache}/torch"), "hub").expanduser())


def load_state_dict_from_url(
    url: str,
    model_dir: str | os.PathLike[str] | None = None,
    map_location: Any = None,
    progress: bool = True,
    check_hash: bool = False,
    file_name: str | None = None,
    weights_only: bool = False,
) -> Any:
    """`load` of the file, which is downloaded unless it is in `model_dir` already.

    With `check_hash`, a name such as `model-1a2b3c4d.pth` gives the start of its SHA-256.
    """
    folder = Path(get_dir(), "checkpoints") if model_dir is None else Path(model_dir)
    path = folder / (file_name or Path(urllib.parse.urlparse(url).path).name)
    if not path.exists():
        with urllib.request.urlopen(url, timeout=60) as response:
            contents = response.read()
        promised = re.search(r"-([0-9a-f]+)\.", path.name) if check_hash else None
        if promised and not hashlib.sha256(contents).hexdigest().startswith(promised[1]):
            raise RuntimeError(f"{url} does not have the hash {promised[1]}")
        folder.mkdir(parents=True, exist_ok=True)
        replace(os.path.realpath(path), contents)
    return load(path, map_location)

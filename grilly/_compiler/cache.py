"""Compiled kernels on disk. The cache only saves time, so its failures are never errors.

The folder may hold other files, so only names of the forms below are ever removed.
"""

import contextlib
import functools
import hashlib
import os
import re
import sys
import time

from grilly._runtime._settings import settings

_CHECKSUM_BYTES = hashlib.sha256().digest_size

# What `grilly tune` measured is not among these, since it does not come back by itself.
_EVICTABLE = re.compile(r"[0-9a-f]{64}\.(spv|pipeline)")
_PARTIAL = re.compile(r"[0-9a-f]{64}\.\w+\.\w+\.partial")
# Every process appends a byte to this file for each block that it writes. The folder is listed
# only when an eighth of the limit has been written, and is then trimmed to the other seven.
_LEDGER = "grilly-cache.ledger"
_BLOCK_BYTES = 4096
# A partial file this old has lost its writer, and an entry's last use is known no better.
_LONG_AGO_SECONDS = 3600


def key_of(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def _checksum(name: str, data: bytes) -> bytes:
    return hashlib.sha256(name.encode() + data).digest()


def _is_private(status: os.stat_result) -> bool:
    # Windows keeps rights in access lists, which `stat` does not show.
    if sys.platform == "win32":
        return True
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


def _is_old(status: os.stat_result) -> bool:
    return time.time() - status.st_mtime > _LONG_AGO_SECONDS


def _private_folder(path: str) -> bool:
    """Whether the folder is there, or could be made, and nobody else can write to it."""
    if not os.path.isdir(path):
        os.makedirs(path, mode=0o700, exist_ok=True)
    return _is_private(os.stat(path))


def folder() -> str | None:
    """The folder in use, if any. Drivers run what it holds, so nobody else may write there."""
    with contextlib.suppress(OSError):
        if _private_folder(settings.cache_folder):
            return settings.cache_folder
        if sys.platform != "win32":
            own = os.path.join(settings.cache_folder, f"grilly-{os.geteuid()}")
            if not os.path.islink(own) and _private_folder(own):
                return own
    return None


def read(name: str) -> bytes | None:
    """The entry, unless it is missing, damaged or somebody else's."""
    if (home := folder()) is None:
        return None
    path = os.path.join(home, name)
    try:
        with open(path, "rb") as file:
            # The folder may have been open to others once, or have been swapped just now.
            if not _is_private(status := os.fstat(file.fileno())):
                return None
            checksum, data = file.read(_CHECKSUM_BYTES), file.read()
    except OSError:
        return None
    if checksum != _checksum(name, data):
        return None
    if _is_old(status):
        with contextlib.suppress(OSError):
            os.utime(path)
    return data


def write(name: str, data: bytes) -> None:
    """Other processes see the whole entry or none of it."""
    blocks = _blocks(_CHECKSUM_BYTES + len(data))
    limit_blocks = settings.cache_limit_bytes // _BLOCK_BYTES
    if (home := folder()) is None or (_EVICTABLE.fullmatch(name) and blocks > limit_blocks // 2):
        return
    with contextlib.suppress(OSError):
        _make_room(home, blocks, limit_blocks)
    partial = os.path.join(home, f"{name}.{os.urandom(8).hex()}.partial")
    with contextlib.suppress(OSError):
        try:
            with open(partial, "xb", opener=functools.partial(os.open, mode=0o600)) as file:
                file.write(_checksum(name, data) + data)
            os.replace(partial, os.path.join(home, name))
        except BaseException:
            with contextlib.suppress(OSError):
                os.unlink(partial)
            raise


def _blocks(size_bytes: int) -> int:
    return -(-size_bytes // _BLOCK_BYTES)


def _make_room(home: str, blocks: int, limit_blocks: int) -> None:
    slack_blocks = limit_blocks // 8
    with open(os.path.join(home, _LEDGER), "ab", buffering=0) as ledger:
        ledger.write(bytes(blocks))
        if ledger.tell() <= slack_blocks:
            return
        ledger.truncate(0)
    _trim(home, limit_blocks - slack_blocks - blocks)


def _trim(home: str, room_blocks: int) -> None:
    """Keeps the most recently used entries that fit. Other processes may be doing the same."""
    entries = []
    for name in os.listdir(home):
        path = os.path.join(home, name)
        with contextlib.suppress(OSError):
            if _EVICTABLE.fullmatch(name):
                status = os.lstat(path)
                entries.append((status.st_mtime_ns, _blocks(status.st_size), path))
            elif _PARTIAL.fullmatch(name) and _is_old(os.lstat(path)):
                os.unlink(path)
    for _, blocks, path in sorted(entries, reverse=True):
        room_blocks -= blocks
        if room_blocks < 0:
            with contextlib.suppress(OSError):
                os.unlink(path)

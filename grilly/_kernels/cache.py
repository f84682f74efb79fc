"""Compiled kernels on disk. The cache only saves time, so its failures are never errors."""

import contextlib
import hashlib
import os
import tempfile

from grilly._settings import settings

_CHECKSUM_BYTES = hashlib.sha256().digest_size


def key_of(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def _checksum(name: str, data: bytes) -> bytes:
    return hashlib.sha256(name.encode() + data).digest()


def read(name: str) -> bytes | None:
    """The entry, unless it is missing or damaged."""
    try:
        with open(os.path.join(settings.cache_folder, name), "rb") as file:
            checksum, data = file.read(_CHECKSUM_BYTES), file.read()
    except OSError:
        return None
    return data if checksum == _checksum(name, data) else None


def write(name: str, data: bytes) -> None:
    """Other processes see the whole entry or none of it."""
    with contextlib.suppress(OSError):
        os.makedirs(settings.cache_folder, mode=0o700, exist_ok=True)
        descriptor, partial = tempfile.mkstemp(dir=settings.cache_folder, suffix=".partial")
        try:
            with open(descriptor, "wb") as file:
                file.write(_checksum(name, data) + data)
            os.replace(partial, os.path.join(settings.cache_folder, name))
        except BaseException:
            os.unlink(partial)
            raise

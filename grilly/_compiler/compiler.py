"""From finished GLSL to a pipeline, through the disk cache."""

import contextlib
import sys
from collections.abc import Mapping

from grilly import _native
from grilly._compiler import cache
from grilly._compiler.emulation import with_emulation
from grilly._compiler.preamble import float_controls
from grilly._runtime._device import Device
from grilly._runtime._statistics import counted

_NOTICEABLE_SECONDS = 1.0
_NOTICE = "grilly: compiling kernels for this GPU; later runs will load them from the cache"


class Progress:
    """Hears from the native layer how the compilation of one pipeline goes."""

    waited_seconds = 0.0  # for all of them

    def __init__(self, missing_spirv: str | None, missing_pipeline: str | None) -> None:
        self._entries = missing_spirv, missing_pipeline

    def finished(self, spirv: bytes, driver_cache: bytes) -> None:
        for entry, data in zip(self._entries, (spirv, driver_cache), strict=True):
            if entry and data:
                cache.write(entry, data)

    def waited(self, seconds: float) -> None:
        before = Progress.waited_seconds
        Progress.waited_seconds += seconds
        if before < _NOTICEABLE_SECONDS <= Progress.waited_seconds:
            # There may be no stream, or a closed one.
            with contextlib.suppress(AttributeError, OSError, ValueError):
                if sys.stderr.isatty():
                    print(_NOTICE, file=sys.stderr)


def _completed(device: Device, source: str) -> str:
    return source if device._has_float64 else with_emulation(source)


def _spirv_key(source: str, controls: list[tuple[int, int, int]]) -> str:
    return cache.key_of(_native.compiler_identity(), source, repr(controls))


def compile_spirv(device: Device, name: str, source: str) -> bytes:
    """Waits for the compiler, and raises RuntimeError with its messages."""
    source, controls = _completed(device, source), float_controls(device)
    entry = f"{_spirv_key(source, controls)}.spv"
    spirv = cache.read(entry)
    if spirv is None:
        spirv = _native.compile_glsl(name, source, controls)
        counted["compilations"] += 1
        cache.write(entry, spirv)
    return spirv


def compile_pipeline(
    device: Device, name: str, source: str, constants: Mapping[int, int], workgroup_size: int
) -> _native.Pipeline:
    """Unless the cache has the pipeline, a worker compiles it, and its launches wait their turn."""
    assert device._adapter is not None
    source, controls = _completed(device, source), float_controls(device)
    key = _spirv_key(source, controls)
    spirv_entry = f"{key}.spv"
    entry = f"{cache.key_of(key, device._adapter.cache_identity, repr(constants))}.pipeline"
    spirv, driver_cache = cache.read(spirv_entry), cache.read(entry)
    progress = Progress(None if spirv else spirv_entry, None if driver_cache else entry)
    pipeline = _native.start_pipeline(
        device._context,
        name,
        source,
        controls,
        dict(constants),
        workgroup_size,
        spirv or b"",
        driver_cache or b"",
        progress,
    )
    counted.update(compilations=int(not spirv), pipelines=1)
    return pipeline

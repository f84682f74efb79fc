"""From finished GLSL to a pipeline, through the disk cache."""

from collections.abc import Mapping

from grilly import _native
from grilly._compiler import cache
from grilly._compiler.preamble import float_controls
from grilly._runtime._device import Device
from grilly._runtime._statistics import counted


def compile_spirv(device: Device, name: str, source: str) -> tuple[bytes, str]:
    """The SPIR-V and its key in the cache. Raises RuntimeError with the compiler's messages."""
    controls = float_controls(device)
    key = cache.key_of(_native.compiler_identity(), source, repr(controls))
    spirv = cache.read(f"{key}.spv")
    if spirv is None:
        try:
            spirv = _native.compile_glsl(source, controls)
        except RuntimeError as error:
            raise RuntimeError(f"{name} does not compile:\n{error}") from None
        counted["compilations"] += 1
        cache.write(f"{key}.spv", spirv)
    return spirv, key


def compile_pipeline(
    device: Device, name: str, source: str, constants: Mapping[int, int], workgroup_size: int
) -> _native.Pipeline:
    assert device._adapter is not None
    spirv, key = compile_spirv(device, name, source)
    entry = f"{cache.key_of(key, device._adapter.cache_identity, repr(constants))}.pipeline"
    known = cache.read(entry) or b""
    pipeline, learned = _native.create_pipeline(
        device._context, spirv, dict(constants), workgroup_size, known
    )
    counted["pipelines"] += 1
    if learned != known:
        cache.write(entry, learned)
    return pipeline

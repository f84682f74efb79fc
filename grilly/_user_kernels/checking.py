"""Compiles a user's GLSL ahead of its first launch, and reports errors in their terms."""

import re
from collections.abc import Sequence

import numpy as np

from grilly._compiler.compiler import compile_spirv
from grilly._runtime._device import Device
from grilly._user_kernels.text import Text

# Starts each name that a user defines, and any of ours that stands beside theirs.
PREFIX = "user_"
_PREFIXED = re.compile(rf"\b{PREFIX}(?:[0-9a-f]{{16}}_)?")
_MESSAGE = re.compile(r"^ERROR: (?:([^:\n]*):(\d+): )?(?:'' : +)?(.*)", re.MULTILINE)
_HEADER_WORDS = 5
_OP_CAPABILITY, _FLOAT64 = 0x20011, 10


def _uses_float64(spirv: bytes) -> bool:
    words = np.frombuffer(spirv, np.uint32)[_HEADER_WORDS:]
    for opcode, capability in zip(words[::2], words[1::2], strict=False):
        if opcode != _OP_CAPABILITY or capability == _FLOAT64:
            return bool(opcode == _OP_CAPABILITY)
    return False


def check_compiles(device: Device, source: str, texts: Sequence[Text], variant: str) -> None:
    """Raises SyntaxError unless `source`, which holds `texts`, suits the device."""
    main = texts[0]
    try:
        spirv = compile_spirv(device, main.kernel_name, source)
    except RuntimeError as error:
        first = _MESSAGE.search(str(error))
        if first is None:
            raise
        message = _PREFIXED.sub("", " ".join(first[3].split())) + (variant and f" (with {variant})")
        culprit = next((text for text in texts if first[1] == f"your {text.label}"), None)
        raise (
            culprit.error(int(first[2]), message) if culprit else main.error(1, message)
        ) from None
    if not device._has_float64 and _uses_float64(spirv):
        raise TypeError(f"{main.kernel_name}: the GLSL uses double, but {device} has no float64")

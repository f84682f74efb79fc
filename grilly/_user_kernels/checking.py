"""Compiles a user's GLSL ahead of its first launch, and reports errors in their terms."""

import re
from collections.abc import Sequence

from grilly._compiler.compiler import compile_spirv
from grilly._runtime._device import Device
from grilly._user_kernels.text import Text

# Starts each name that a user defines, and any of ours that stands beside theirs.
PREFIX = "user_"
_PREFIXED = re.compile(rf"\b{PREFIX}(?:[0-9a-f]{{16}}_)?")
_MESSAGE = re.compile(r"^ERROR: (?:([^:\n]*):(\d+): )?(?:'' : +)?(.*)", re.MULTILINE)


def check_compiles(device: Device, source: str, texts: Sequence[Text], variant: str) -> None:
    """Raises SyntaxError unless `source`, which holds `texts`, suits the device."""
    main = texts[0]
    try:
        compile_spirv(device, main.kernel_name, source)
    except RuntimeError as error:
        first = _MESSAGE.search(str(error))
        if first is None:
            raise
        message = _PREFIXED.sub("", " ".join(first[3].split())) + (variant and f" (with {variant})")
        culprit = next((text for text in texts if first[1] == f"your {text.label}"), None)
        raise (
            culprit.error(int(first[2]), message) if culprit else main.error(1, message)
        ) from None

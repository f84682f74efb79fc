"""Asks the driver's compiler whether a tile fits its registers.

One kernel answers for each tile, so that the question is put once and not for every layout of the
operands. It has the layouts that take the most registers.
"""

from typing import Any

from grilly._compiler.statistics import spills
from grilly._runtime import _dtypes
from grilly._runtime._device import Device

_PRODUCT = {
    "BATCH_AXES": 1,
    "C_VECTOR": False,
    "HAS_BIAS": 1,
    "ACTIVATION": "x",
    "REPAIRS": 0,
    "A_ALONG_DEPTH": True,
    "B_ALONG_DEPTH": False,
}
_PLAIN_PRODUCT = _PRODUCT | {"A_VECTOR": True, "B_VECTOR": True, "WHOLE_SLABS": False}
_COOPERATIVE_PRODUCT = _PRODUCT | {"A_GATHERED": False, "B_GATHERED": False}
_CONVOLUTION = {"TRANSPOSED": True, "WHOLE_RUNS": False, "X_READING": 0, "C_VECTOR": False}


def tile_spills(device: Device, kind: str, invocations: int, choices: dict[str, Any]) -> int:
    """For the `choices` of a split; see tiling.py."""
    result = _dtypes.float32 if kind == "halves" else choices["T"]
    choices = choices | {"C": result, "PACKS_RESULTS": 0}
    if kind == "convolution":
        return spills(device, "convolution/tiled.comp", invocations, **_CONVOLUTION, **choices)
    choices |= {"BIAS": result, "HALVES": int(kind == "halves")}
    if choices["COOPERATIVE"]:
        path, layouts = "matmul/cooperative.comp", _COOPERATIVE_PRODUCT
    else:
        path, layouts = "matmul/tiled.comp", _PLAIN_PRODUCT
    return spills(device, path, invocations, **layouts, **choices)

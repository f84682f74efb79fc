"""Cuts a long launch into several, since a desktop's watchdog ends one that takes two seconds."""

import functools
from typing import Any, NamedTuple

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE, Specialised, ceiling_divide, shader

# In float32 multiply-adds. An H200 takes 27 ms for these, so a GPU 30 times slower takes 0.8 s.
_MOST_WORK = 1 << 39
# A cautious guess at the work of a term whose operands are loaded for it alone.
UNTILED_WORK = 32
# Every device runs this many on one axis, so a piece has no surplus workgroups.
_MOST_WORKGROUPS = 65535
_MAIN = "#undef main\nvoid main() { first_workgroup = p.first_workgroup; run_workgroup(); }\n"


class Pieces(NamedTuple):
    kernel: _native.Kernel
    least_count: int

    def preset(self, /, **arguments: Any) -> "Pieces":
        return Pieces(self.kernel.preset(**arguments), self.least_count)

    def launch(self, workgroups: int, /, **arguments: Any) -> None:
        count = max(self.least_count, ceiling_divide(workgroups, _MOST_WORKGROUPS))
        each = ceiling_divide(workgroups, count)
        for first in range(0, workgroups, each):
            self.kernel.launch(min(each, workgroups - first), first_workgroup=first, **arguments)


LongKernel = _native.Kernel | Pieces


@functools.lru_cache(maxsize=None, typed=True)
def _piece_kernel(path: str, workgroup_size: int, **choices: Any) -> _native.Kernel:
    text = f'#include "common/piece.glsl"\n#include "{path}"\n{_MAIN}'
    specialised = Specialised(path, text, workgroup_size, choices, "Index first_workgroup;")
    # A piece writes only a part of each output, so the rest must be kept.
    fields = [
        (name, "InOut" if type_ == "Output" else type_, count)
        for name, type_, count in specialised.fields
    ]
    return _native.Kernel(f"{path} (in pieces)", fields, specialised.build)


def long_shader(
    path: str, work: float, workgroup_size: int = WORKGROUP_SIZE, **choices: Any
) -> LongKernel:
    """`shader`, for a launch that takes as long as `work` multiply-adds of a float32 product."""
    if work <= _MOST_WORK:
        return shader(path, workgroup_size, **choices)
    return Pieces(_piece_kernel(path, workgroup_size, **choices), int(-(-work // _MOST_WORK)))

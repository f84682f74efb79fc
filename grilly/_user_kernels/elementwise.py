"""A user's elementwise GLSL, as a loop like those of the table, so that it fuses with them."""

import functools
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from grilly import _native
from grilly._compiler import cache, sources
from grilly._compiler.glsl_types import glsl_type
from grilly._compiler.loops import OPERAND_NAMES, Loop
from grilly._compiler.program import describe_alone
from grilly._compiler.shader import WORKGROUP_SIZE, Specialised
from grilly._native import Array
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType, OperandType, kind_of
from grilly._user_kernels.binding import DTYPES, UserKernel, never_on_device
from grilly._user_kernels.checking import PREFIX, check_compiles
from grilly._user_kernels.text import Text, global_names, library_for, macro_names, renamed
from grilly.array._common._arguments import broadcast_shape
from grilly.array._common._conversion import as_arrays, asarray
from grilly.array._ufuncs._calling import as_operands, type_of

_KERNEL = "elementwise/elementwise.comp"
# The work of one call of the math library or of one loop, in additions, and the most that a
# kernel claims, which leaves room to fuse.
_CALL_COST, _MOST_COST = 16, 96
# Python scalars fit a dtype of their own kind or a higher one.
_KIND_RANKS = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}


def _read_operands(name: str, operands: str) -> list[tuple[str, DType | None]]:
    if not isinstance(operands, str):
        raise TypeError(f"{name}: operands must be a string such as 'x, int32 n'")
    found = []
    for entry in operands.split(","):
        parts = re.fullmatch(r"\s*(?:(\w+)\s+)?([A-Za-z_][A-Za-z0-9_]*)\s*", entry)
        if parts is None or parts[1] not in (None, "T", *DTYPES) or parts[2] == "T":
            raise ValueError(
                f"{name}: the operand {entry.strip()!r} is not a name, or a dtype and a name as in"
                " 'float32 x'; commas separate operands"
            )
        found.append((parts[2], DTYPES.get(parts[1])))
    if len(found) > len(OPERAND_NAMES):
        raise ValueError(f"{name}: at most {len(OPERAND_NAMES)} operands, not {len(found)}")
    return found


@functools.cache
def _operation(
    name: str,
    inputs: tuple[DType, ...],
    output: DType,
    glsl: str,
    cost: int,
    definitions: str,
    may_cost_more: bool,
) -> tuple[Loop, _native.Operation]:
    """Shared by equal kernels, since the native layer keeps every loop for good."""
    loop = Loop(inputs, output, glsl, None, cost, None, definitions, may_cost_more)
    return loop, _native.Operation(name, len(inputs), lambda types: loop, None)


class ElementwiseKernel(UserKernel):
    """Broadcasts its operands and returns a new array, pending on a Vulkan device."""

    def __init__(
        self,
        name: str,
        source: str,
        helpers: str,
        call_site: tuple[str, int],
        numpy: Callable[..., Any] | None,
        operands: str,
        dtype: Any,
        floating: bool,
    ) -> None:
        self._operands = _read_operands(name, operands)
        super().__init__(name, [operand for operand, _ in self._operands], numpy)
        self._texts = (
            Text(name, "source", source, call_site),
            Text(name, "helpers", helpers, call_site),
        )
        for text in self._texts:
            text.check_structure()
        self._dtype = None if dtype is None else _dtypes.as_dtype(dtype)
        self._floating = floating
        self._checked: dict[tuple[Any, ...], _native.Operation] = {}

    def _choose_dtypes(self, types: Sequence[OperandType]) -> tuple[DType, ...]:
        """Those of the operands, then the result's, and then `T`."""
        stated = [dtype for _, dtype in self._operands]
        free = [type_ for type_, dtype in zip(types, stated, strict=True) if dtype is None]
        given = free or [dtype for dtype in stated if dtype is not None]
        common = _dtypes.promote(given)
        if self._floating and kind_of(common) in "biu":
            common = _dtypes.float64
        common = _dtypes.defaulted(common, given)
        for (operand, dtype), type_ in zip(self._operands, types, strict=True):
            own = _dtypes.promote([type_])
            if dtype is not None and _KIND_RANKS[kind_of(own)] > _KIND_RANKS[kind_of(dtype)]:
                raise TypeError(f"{self.__name__}: {operand} is declared {dtype}, but got {own}")
        return tuple([common if it is None else it for it in (*stated, self._dtype)] + [common])

    def _compile(self, dtypes: tuple[DType, ...], device: Device) -> _native.Operation:
        *inputs, output, common = dtypes
        source, helpers = self._texts
        body = source.code
        if not re.search(r"\breturn\b", body):
            body = f"return {body.rstrip().removesuffix(';')};"
        operands = zip(self._operands, inputs, strict=True)
        listed = ", ".join(f"{glsl_type(dtype)} {name}" for (name, _), dtype in operands)
        header = f"{glsl_type(output)} {PREFIX}entry({listed}) {{"
        code = f"{helpers.marker()}{helpers.code}{source.marker()}{header} {body} }}\n"
        # The names depend on all of the code and its types, so two kernels can share a shader.
        prefix = f"{PREFIX}{cache.key_of(code, repr(dtypes))[:16]}_"
        own = global_names(helpers.code) | macro_names(body) | {f"{PREFIX}entry"}
        names = {name: prefix + name for name in own} | {"T": glsl_type(common)}
        definitions = library_for(code) + renamed(code, names)
        call = f"{prefix}{PREFIX}entry({', '.join(OPERAND_NAMES[: len(inputs)])})"
        calls = len(re.findall(r"\b(?:math_\w+|for|while)\s*\(", code))
        cost = min(1 + len(re.findall(r"[-+*/?]", code)) + _CALL_COST * calls, _MOST_COST)
        may_cost_more = cost == _MOST_COST or bool(re.search(r"\b(?:for|while)\b", code))
        loop, operation = _operation(
            self.__name__, tuple(inputs), output, call, cost, definitions, may_cost_more
        )
        alone = Specialised(_KERNEL, sources.read(_KERNEL), WORKGROUP_SIZE, {})
        whole = alone.source(device, False, False, describe_alone(loop))
        check_compiles(device, whole, self._texts, f"T = {common} and a result of {output}")
        return operation

    def _with_counterpart(
        self,
        function: Callable[..., Any],
        operands: list[Any],
        dtypes: tuple[DType, ...],
        device: Device,
    ) -> Array:
        arrays = [
            asarray(x, dtype, device=device) for x, dtype in zip(operands, dtypes, strict=False)
        ]
        shape = broadcast_shape(self.__name__, *[x.shape for x in arrays])

        def on_host(*values: Any) -> Any:
            return np.array(np.broadcast_to(function(*values), shape), dtypes[-2])

        outline = Outline(Result(shape, dtypes[-2]))
        compute = primitive(self.__name__, lambda *_: outline, host=on_host, device=never_on_device)
        return _native.as_scalar(compute(*arrays))

    def __call__(self, /, *positional: Any, **named: Any) -> Array:
        operands = as_operands(self.__name__, self._bind(positional, named))
        first = next((at for at, x in enumerate(operands) if type(x) is Array), None)
        device = (as_arrays(self.__name__, False)[0] if first is None else operands[first]).device
        # By number, because a dtype equals the Python type that it stands for.
        types = [x.dtype.num if type(x) is Array else type(x) for x in operands]
        key = (device, _native.options.double_by_default, *types)
        if (operation := self._checked.get(key)) is None or first is None:
            dtypes = self._choose_dtypes([type_of(x) for x in operands])
            if device.kind == "host":
                return self._with_counterpart(self._counterpart(), operands, dtypes, device)
            operation = self._checked[key] = operation or self._compile(dtypes, device)
            if first is None:
                operands[0] = asarray(operands[0], dtypes[0], device=device)
        return operation(*operands)

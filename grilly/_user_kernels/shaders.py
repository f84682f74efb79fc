"""A user's whole compute shader, launched with checked arguments."""

import functools
import numbers
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from grilly import _native
from grilly._compiler.glsl_types import glsl_type
from grilly._compiler.shader import WORKGROUP_SIZE, Specialised
from grilly._native import Array
from grilly._ops.primitive import Outline, primitive
from grilly._runtime import _views
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType
from grilly._user_kernels.binding import DTYPES, UserKernel, never_on_device
from grilly._user_kernels.checking import PREFIX, check_compiles
from grilly._user_kernels.parameters import ACCESSORS, SCALARS, Field, read_parameters
from grilly._user_kernels.text import Text, global_names, library_for, renamed
from grilly.array._common._conversion import as_arrays

# What a launch can have on every device.
_MOST_WORKGROUPS = 65535**2
_MAIN = f"\nvoid main() {{ {PREFIX}main(); }}\n"
# These count along the whole launch, although that may be cut into several dispatches.
_COUNTERS = {
    "gl_GlobalInvocationID": "uvec3(invocation_index(), 0, 0)",
    "gl_WorkGroupID": "uvec3(workgroup_index(), 0, 0)",
    "gl_NumWorkGroups": "uvec3(launched_workgroups(), 1, 1)",
}
_LAUNCHED = f"Index launched_workgroups() {{ return p.{PREFIX}workgroups; }}\n"


@functools.cache
def _kernel(
    name: str, text: str, workgroup_size: int, dtypes: tuple[DType, ...]
) -> tuple[Specialised, _native.Kernel]:
    """Kept for good, since queued and recorded launches may outlive the user's kernel."""
    choices = {f"{PREFIX}type{at}": dtype for at, dtype in enumerate(dtypes)}
    specialised = Specialised("launch", text, workgroup_size, choices)
    kernel = _native.Kernel(name, specialised.fields, specialised.build)
    return specialised, _native.with_unknown_cost(kernel)


class ShaderKernel(UserKernel):
    """Takes the fields of the `parameters` block, and `invocations` or `workgroups`."""

    def __init__(
        self,
        name: str,
        source: str,
        helpers: str,
        call_site: tuple[str, int],
        numpy: Callable[..., Any] | None,
        workgroup_size: int | None,
    ) -> None:
        self._texts = (
            Text(name, "source", source, call_site),
            Text(name, "helpers", helpers, call_site),
        )
        for text in self._texts:
            text.check_structure()
        self._fields, self._code = read_parameters(self._texts[0])
        if "main" not in global_names(self._code):
            raise self._texts[0].error(source.count("\n") + 1, "there is no void main()")
        super().__init__(name, [field.name for field in self._fields], numpy)
        self._workgroup_size = (
            WORKGROUP_SIZE if workgroup_size is None else operator.index(workgroup_size)
        )
        if self._workgroup_size < 1:
            raise ValueError(f"{name}: workgroup_size must be positive, not {workgroup_size}")
        self._checked: dict[tuple[Any, ...], _native.Kernel] = {}

    def _bind_types(self, arrays: dict[Field, Array]) -> dict[str, DType]:
        """What each type that the fields name stands for."""
        types = DTYPES | SCALARS
        for field, x in arrays.items():
            if (wanted := types.setdefault(field.type, x.dtype)) != x.dtype:
                raise TypeError(f"{self.__name__}: {field.name} must be {wanted}, not {x.dtype}")
        return types

    def _read_arrays(self, given: dict[Field, Any]) -> dict[Field, Array]:
        for field, x in given.items():
            if field.use != "Input" and type(x) is not Array:
                raise TypeError(
                    f"{self.__name__}: {field.name} is written, so it must be a Grilly array, not"
                    f" {type(x).__name__}"
                )
            if field.use != "Input" and not x._writable:
                raise ValueError(f"{self.__name__}: {field.name} is read-only")
        return dict(zip(given, as_arrays(self.__name__, *given.values()), strict=True))

    def _read_scalar(self, field: Field, value: Any, dtype: DType) -> Any:
        named = f"{self.__name__}: {field.name}"
        if field.type not in SCALARS and glsl_type(dtype) not in SCALARS:
            raise TypeError(f"{named} cannot be a scalar of {dtype}")
        if dtype.kind not in "iu":
            if not isinstance(value, numbers.Real):
                raise TypeError(f"{named} must be a real number, not {type(value).__name__}")
            with np.errstate(over="ignore"):
                return float(dtype.type(value))
        if not isinstance(value, numbers.Integral):
            raise TypeError(f"{named} must be an integer, not {type(value).__name__}")
        if not np.iinfo(dtype).min <= int(value) <= np.iinfo(dtype).max:
            raise OverflowError(f"{named} is {value}, which does not fit {dtype}")
        return int(value)

    def _count_workgroups(self, invocations: Any, workgroups: Any, written: Array) -> int:
        if workgroups is None:
            count = written.size if invocations is None else operator.index(invocations)
            workgroups = count if count < 0 else ceiling_divide(count, self._workgroup_size)
        elif invocations is not None:
            raise TypeError(f"{self.__name__}: give invocations or workgroups, not both")
        if not 0 <= operator.index(workgroups) <= _MOST_WORKGROUPS:
            raise ValueError(f"{self.__name__}: a launch has 0 to {_MOST_WORKGROUPS:,} workgroups")
        return operator.index(workgroups)

    def _compile(self, device: Device, types: dict[str, DType]) -> _native.Kernel:
        if self._workgroup_size > (most := device.limits["workgroup_invocations"]):
            raise ValueError(f"{self.__name__}: workgroup_size is at most {most} on {device}")
        source, helpers = self._texts
        variables = {name: it for name, it in types.items() if name not in DTYPES | SCALARS}
        code = f"{helpers.marker()}{helpers.code}{source.marker()}{self._code}"
        names = {name: PREFIX + name for name in global_names(f"{helpers.code}\n{self._code}")}
        names |= {name: glsl_type(dtype) for name, dtype in variables.items()}
        dtypes = {field: types[field.type] for field in self._fields}
        parts = [library_for(code), "parameters {"]
        parts += [source.marker(it.line) + it.declaration(dtype) for it, dtype in dtypes.items()]
        parts += [
            f"Fault {PREFIX}fault;\nIndex {PREFIX}workgroups;\nIndex {PREFIX}invocations;\n}};\n"
        ]
        parts += [
            _LAUNCHED,
            ACCESSORS,
            *(field.accessors(dtype) for field, dtype in dtypes.items()),
        ]
        text = "".join([*parts, renamed(code, names | _COUNTERS), _MAIN])
        used = tuple([dtype for field, dtype in dtypes.items() if field.use])
        specialised, kernel = _kernel(self.__name__, text, self._workgroup_size, used)
        variant = ", ".join(f"{name} = {dtype}" for name, dtype in variables.items())
        # Index has either width, depending on the sizes of a later launch.
        check_compiles(device, specialised.source(device, False, False, None), self._texts, variant)
        wide = specialised.source(device, True, False, None)
        check_compiles(
            device, wide, self._texts, ", ".join(filter(None, [variant, "a 64-bit Index"]))
        )
        self._checked[(device, *types.values())] = kernel
        return kernel

    def _run_counterpart(
        self,
        function: Callable[..., Any],
        arrays: dict[Field, Array],
        scalars: dict[str, Any],
    ) -> None:
        written = [x for field, x in arrays.items() if field.use != "Input"]

        def on_host(*values: Any) -> None:
            given = dict(zip(arrays, values, strict=True))
            function(*[given[it] if it.use else scalars[it.name] for it in self._fields])

        outline = Outline(None, writes=written)
        primitive(self.__name__, lambda *_: outline, host=on_host, device=never_on_device)(
            *arrays.values()
        )

    def __call__(
        self, /, *positional: Any, invocations: Any = None, workgroups: Any = None, **named: Any
    ) -> None:
        given = dict(zip(self._fields, self._bind(positional, named), strict=True))
        arrays = self._read_arrays({field: x for field, x in given.items() if field.use})
        types = self._bind_types(arrays)
        scalars = {
            field.name: self._read_scalar(field, value, types[field.type])
            for field, value in given.items()
            if field.use is None
        }
        written = [x for field, x in arrays.items() if field.use != "Input"]
        workgroups = self._count_workgroups(invocations, workgroups, written[0])
        device = written[0].device
        function = self._counterpart() if device.kind == "host" else None
        dense = {field: _dense(field, x, written) for field, x in arrays.items()}
        if function is not None:
            self._run_counterpart(function, dense, scalars)
        else:
            kernel = self._checked.get((device, *types.values())) or self._compile(device, types)
            # The count of invocations makes Index wide enough to number them.
            counts = {"workgroups": workgroups, "invocations": workgroups * self._workgroup_size}
            ours = counts | {f"size_of_{field.name}": x.size for field, x in dense.items()}
            every = ours | {f"array_{field.name}": x for field, x in dense.items()}
            kernel.launch(workgroups, **scalars, **{PREFIX + key: it for key, it in every.items()})
        for field, x in arrays.items():
            if field.use != "Input" and dense[field] is not x:
                x[...] = dense[field]


def _dense(field: Field, x: Array, written: Sequence[Array]) -> Array:
    """`x` in C order. An input that the launch would write to is copied."""
    if field.use == "Input" and any(_native.shares_storage(x, other) for other in written):
        return _native.convert(x, x.dtype)
    return _views.contiguous(x)

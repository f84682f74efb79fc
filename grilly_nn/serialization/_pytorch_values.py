"""What the names in PyTorch's pickles stand for: the allow-list, with this package's own code."""

import pathlib
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import grilly.array as xp
from grilly_nn._runtime import _devices
from grilly_nn._runtime._dtypes import DESCRIBED, INEXACT, as_dtype, dtype
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.autograd._tensor import Size
from grilly_nn.serialization._classes import Names, is_its_attributes
from grilly_nn.serialization._format import FACTORIES, Data
from grilly_nn.serialization._pickle import Budget
from grilly_nn.serialization._reader import MOST_AXES, Damaged, Unreadable, is_size
from grilly_nn.serialization._rebuild import Placer

STORAGES = {
    "torch.BoolStorage": "bool", "torch.ByteStorage": "uint8", "torch.CharStorage": "int8",
    "torch.ShortStorage": "int16", "torch.IntStorage": "int32", "torch.LongStorage": "int64",
    "torch.HalfStorage": "float16", "torch.BFloat16Storage": "bfloat16",
    "torch.FloatStorage": "float32", "torch.DoubleStorage": "float64",
    "torch.ComplexFloatStorage": "complex64", "torch.ComplexDoubleStorage": "complex128",
    "torch.storage.UntypedStorage": "uint8",
}  # fmt: skip
_DTYPES = {f"torch.{numpys.name}": ours for numpys, ours in DESCRIBED.items()}
# What Python 2, NumPy 1 and later releases call the same things.
_RENAMED = {
    "__builtin__": "builtins",
    "numpy.core.multiarray": "numpy._core.multiarray",
    "numpy.core.numeric": "numpy._core.numeric",
    "pathlib._local": "pathlib",
    "torch.cuda": "torch",
}
_FACTORIES = {f"builtins.{name}": kind for name, kind in FACTORIES.items()}
_FACTORIES["builtins.long"] = int


class Name(NamedTuple):
    """An allowed name, until it is used."""

    dotted: str


def _dotted(value: Any) -> str:
    return value.dotted if type(value) is Name else ""


class _Storage:
    def __init__(self, read: Callable[[Any], Data], place: Callable[[Data], Any], own: Any) -> None:
        self._read, self._place, self.dtype = read, place, own
        self._whole: Tensor | None = None

    def whole(self, wanted: Any) -> Tensor:
        if self._whole is None:
            self._whole = Tensor(self._place(self._read(wanted)))
        if self._whole.array.dtype != wanted:
            raise Damaged("it has tensors of different dtypes in one storage")
        return self._whole


def _sizes(values: Any) -> bool:
    return isinstance(values, tuple) and len(values) <= MOST_AXES and all(map(is_size, values))


def _view(storage: Any, kind: Any, layout: tuple[Any, ...], wants_grad: Any, flags: Any) -> Tensor:
    offset, shape, strides = layout
    is_valid = is_size(offset) and _sizes(shape) and _sizes(strides) and len(shape) == len(strides)
    if not isinstance(storage, _Storage) or not is_valid or not isinstance(flags, dict | None):
        raise Damaged("it has a tensor without a valid storage, shape or strides")
    whole = storage.whole(storage.dtype if kind is None else kind)
    memory = whole.array
    last = offset + sum((extent - 1) * step for extent, step in zip(shape, strides, strict=True))
    if 0 in shape:
        array = xp.empty(shape, memory.dtype, device=memory.device)
    elif last < len(memory):
        steps = [step * memory.itemsize * (n > 1) for n, step in zip(shape, strides, strict=True)]
        is_spread = any(n > 1 and not step for n, step in zip(shape, strides, strict=True))
        array = xp.lib.stride_tricks.as_strided(memory[offset:], shape, steps, False, not is_spread)
    else:
        raise Damaged(f"it has a tensor of shape {shape} that reaches outside its storage")
    made = Tensor(array)
    made._version = whole._version
    return made.requires_grad_(wants_grad is True and array.dtype.kind in INEXACT)


def _parameter(data: Any, wants_grad: Any) -> Parameter:
    if not isinstance(data, Tensor):
        raise Damaged("it has a parameter without a tensor")
    return Parameter(data, wants_grad is True and data.array.dtype.kind in INEXACT)


def _numpys(kind: Any, contents: Any, shape: Any) -> Data:
    if not isinstance(kind, np.dtype) or type(kind) is dtype or not _sizes(shape):
        raise Damaged("it has a NumPy array without a valid dtype or shape")
    contents = contents.encode("latin-1") if isinstance(contents, str) else contents
    data: Data = np.frombuffer(contents, kind).reshape(shape).copy()
    return data


class Values:
    """`read(key, dtype, length_bytes)` gives a storage's data."""

    def __init__(
        self, read: Callable[[str, Any, int], Data], place: Placer, names: Names, budget: Budget
    ) -> None:
        self._read, self._place, self._names, self._budget = read, place, names, budget
        self._storages: dict[str, _Storage] = {}
        self._unfilled: dict[int, Any] = {}
        self._functions: dict[str, Callable[..., Any]] = {
            "_codecs.encode": lambda text, _: str.encode(text, "latin-1"),
            "builtins.bytearray": lambda data=b"": bytearray(memoryview(data)),
            "builtins.bytes": lambda: b"",
            "builtins.complex": lambda real, imag: complex(float(real), float(imag)),
            "builtins.frozenset": lambda items=(): frozenset(self._keys(items)),
            "builtins.set": lambda items=(): set(self._keys(items)),
            "collections.Counter": lambda counts: Counter(dict(self._pairs(counts))),
            "collections.OrderedDict": lambda pairs=(): OrderedDict(self._pairs(pairs)),
            "collections.defaultdict": lambda name=None: defaultdict(_FACTORIES.get(_dotted(name))),
            "numpy._core.multiarray._reconstruct": lambda *_: self._to_fill(np.empty(0)),
            "numpy._core.multiarray.scalar": lambda kind, data: _numpys(kind, data, ())[()],
            "numpy._core.numeric._frombuffer": self._from_buffer,
            "numpy.dtype": self._numpys_dtype,
            "torch.Size": self._size,
            "torch._tensor._rebuild_from_type_v2": self._with_attributes,
            "torch._utils._rebuild_parameter": lambda data, wants, _: _parameter(data, wants),
            "torch._utils._rebuild_parameter_with_state": self._parameter_with_attributes,
            "torch._utils._rebuild_tensor": self._tensor,
            "torch._utils._rebuild_tensor_v2": self._tensor,
            "torch._utils._rebuild_tensor_v3": self._tensor_of_dtype,
            "torch.device": lambda kind, index=None: _devices.device(
                "cpu" if kind == "cpu" else None
            ),
            "torch.torch_version.TorchVersion": lambda text: str.__str__(text),
            **dict.fromkeys(("pathlib.PosixPath", "pathlib.WindowsPath"), pathlib.Path),
        }

    def _keys(self, items: Any) -> list[Any]:
        if not isinstance(items, list | tuple):
            raise Damaged(f"it has a {type(items).__name__} for a list")
        return list(map(self._budget.key, items))

    def _pairs(self, given: Any) -> list[tuple[Any, Any]]:
        pairs = dict.items(given) if isinstance(given, dict) else given
        if not isinstance(given, dict | list | tuple) or any(
            type(it) not in (list, tuple) for it in pairs
        ):
            raise Damaged("it has a dict that is not made of pairs")
        return [(self._budget.key(key), value) for key, value in pairs]

    def _size(self, extents: Any) -> Size:
        if not _sizes(extents):
            raise Damaged("it has a size that is not valid")
        return Size(extents)

    def _to_fill(self, made: Any) -> Any:
        self._unfilled[id(made)] = made
        return made

    def _numpys_dtype(self, code: Any, *flags: Any) -> Any:
        if not isinstance(code, str) or code[:1] not in "biufcSU" or not code[1:].isdecimal():
            raise Unreadable("has NumPy data that is neither numbers nor text")
        return np.dtype(code)

    def _from_buffer(self, contents: Any, kind: Any, shape: Any, order: Any) -> Data:
        return (
            _numpys(kind, contents, shape[::-1]).T
            if order == "F"
            else _numpys(kind, contents, shape)
        )

    def _tensor_of_dtype(self, storage: Any, *rest: Any) -> Tensor:
        *layout, wants_grad, hooks, kind = rest[:6]
        if type(kind) is not dtype:
            raise Damaged("it has a tensor without a valid dtype")
        return self._tensor(storage, *layout, wants_grad, hooks, *rest[6:], kind=as_dtype(kind))

    def _tensor(self, storage: Any, *rest: Any, kind: Any = None) -> Tensor:
        wants_grad, _, flags = (*rest[3:], None, None, None)[:3]
        made = _view(storage, kind, rest[:3], wants_grad, flags)
        # PyTorch conjugates and negates lazily.
        for flag, apply in (("conj", xp.conj), ("neg", xp.negative)):
            if flags and dict.get(flags, flag) is True:
                self._budget.spend(made.array.nbytes)
                made = Tensor(apply(made.array), requires_grad=made.requires_grad)
        return made

    def _with_attributes(self, function: Any, cls: Any, arguments: Any, state: Any) -> Any:
        if not _dotted(function).startswith("torch._utils."):
            raise Damaged("it has a tensor that is not made as one")
        return self._given(self.called(function, tuple.__getitem__(arguments, slice(None))), state)

    def _parameter_with_attributes(self, data: Any, wants_grad: Any, _: Any, state: Any) -> Any:
        return self._given(_parameter(data, wants_grad), state)

    def _given(self, target: Any, attributes: Any) -> Any:
        if not isinstance(attributes, dict) or not all(type(it) is str for it in attributes):
            raise Damaged(f"it gives a {type(target).__name__} a state that is not attributes")
        self._budget.spend(len(attributes))
        vars(target).update(dict.items(attributes))
        return target

    def named(self, module: str, name: str) -> Any:
        self._budget.spend(len(module) + len(name))
        dotted = f"{_RENAMED.get(module, module)}.{name}"
        inert = (*_FACTORIES, "numpy.ndarray", "torch.Tensor")
        if dotted in self._functions or dotted in STORAGES or dotted in inert:
            return Name(dotted)
        if dotted in _DTYPES:
            return _DTYPES[dotted]
        if dotted.startswith("torch.nn.modules."):
            raise Unreadable(
                f"is a pickle of a whole {name:.80} of PyTorch's, and pickled classes are never"
                " run; save the model's state_dict() instead"
            )
        if dotted.startswith("torch."):
            raise Unreadable(f"holds a {dotted!r:.200}, which Grilly does not have")
        return self._names.find(dotted)

    def stored(self, key: Any) -> _Storage:
        name, kind, location, length_bytes = described_storage(key)
        if name not in self._storages:
            self._storages[name] = _Storage(
                lambda wanted: self._read(name, wanted, length_bytes),
                lambda data: self._place(data, location, True),
                kind,
            )
        return self._storages[name]

    def called(self, function: Any, arguments: tuple[Any, ...]) -> Any:
        if _dotted(function) not in self._functions:
            shown = _dotted(function) or getattr(function, "__name__", "")
            raise Unreadable(f"has a pickle that calls {shown!r:.200}, and no file may run code")
        if any(isinstance(it, Tensor | np.ndarray) for it in arguments[1:]) or (
            arguments and isinstance(arguments[0], Tensor) and "parameter" not in function.dotted
        ):
            raise Damaged(f"it gives a tensor to {function.dotted}")
        sized = (
            it for it in arguments if isinstance(it, str | bytes | bytearray | list | dict | tuple)
        )
        self._budget.spend(len(arguments) + sum(map(len, sized)))
        return self._functions[function.dotted](*arguments)

    def new(self, cls: Any) -> Any:
        return self._to_fill(self._names.new(cls))

    def fill(self, target: Any, state: Any) -> None:
        is_new = self._unfilled.pop(id(target), None) is target
        if isinstance(target, np.dtype):
            if tuple.__getitem__(state, 1) not in ("<", "|", "="):
                raise Unreadable("has big-endian NumPy data")
        elif is_new and isinstance(target, np.ndarray):
            _, shape, kind, is_fortran, contents = tuple.__iter__(state)
            self._budget.spend(len(contents))
            flat = _numpys(kind, contents, shape).tobytes()
            checked: Any = 1, shape, kind, is_fortran is True, flat
            target.__setstate__(checked)
        elif type(target) is OrderedDict or (is_new and is_its_attributes(type(target))):
            self._given(target, state)
        else:
            raise Damaged(f"its pickle sets the state of a {type(target).__name__}")


def described_storage(key: Any) -> tuple[str, Any, str, int]:
    """The name, the dtype, the device and the bytes of a storage that a pickle refers to."""
    match key:
        case ("storage", Name(kind), str(name), str(device), int(count), *view) if kind in STORAGES:
            if is_size(count) and all(it is None for it in view):
                numpys = as_dtype(STORAGES[kind])
                return name, numpys, device, count * numpys.itemsize
    raise Damaged("its pickle refers to something that is no storage")

"""Turns a value into JSON and named data.

None, booleans, small integers, finite floats and strings stand for themselves. Anything else is a
list that starts with a tag.
"""

import inspect
import math
import pathlib
import re
import struct
from collections import Counter, OrderedDict, defaultdict, deque
from typing import Any

import numpy as np

import grilly.array as xp
from grilly_nn._runtime import _devices
from grilly_nn._runtime._dtypes import dtype
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.autograd._tensor import Size
from grilly_nn.serialization._classes import Names, is_its_attributes, is_module, is_record
from grilly_nn.serialization._format import DEEPEST_NESTING, DTYPES, FACTORIES, Data
from grilly_nn.serialization._legacy import DottedDict

_SEQUENCES: dict[type, str] = {list: "list", tuple: "tuple", Size: "size"}
_MAPPINGS: dict[type, str] = {dict: "dict", DottedDict: "dict", OrderedDict: "ordered_dict"}
_TENSORS = {Tensor: "tensor", Parameter: "parameter"}
_STORABLE = {*DTYPES.values(), "complex128"}
_SURROGATE = re.compile("[\ud800-\udfff]")

Path = tuple[Any, ...]


def _dotted(path: Path) -> str:
    return _SURROGATE.sub("?", ".".join(str(key) for key in path))


def _refusal(path: Path, what: str) -> TypeError:
    return TypeError(
        f"save: cannot store {what}{f' at {_dotted(path)!r}' if path else ''}. A checkpoint holds"
        " containers, scalars, strings, dtypes, tensors, numeric arrays, namespaces, dataclasses"
        " and modules; of an optimizer, save its state_dict()"
    )


class Describer:
    def __init__(self) -> None:
        self.entries: dict[str, Data] = {}
        # Each tensor and array is described once, here, and referred to by its position.
        self.objects: list[Any] = []
        self._positions: dict[int, int] = {}
        # Lists and dicts are numbered as their descriptions end.
        self._containers: dict[int, int] = {}
        self._with_attributes: set[int] = set()
        # Objects that are stored as their attributes are numbered as their descriptions start.
        self._instances: dict[int, int] = {}
        self._names, self._is_in_module = Names(), False
        self.version = "1"

    def describe(self, value: Any, path: Path = ()) -> Any:
        if id(value) in self._containers:
            self.version = max(self.version, "2")
            return ["same", self._containers[id(value)]]
        described = self._contents(value, path)
        if isinstance(value, list | dict):
            self._containers[id(value)] = len(self._containers)
        if (attributes := _attributes_of(value)) and id(value) not in self._with_attributes:
            self._with_attributes.add(id(value))
            self.version = max(self.version, "2")
            named = {name: self.describe(it, (*path, name)) for name, it in attributes.items()}
            return ["attributes", described, named]
        return described

    def _contents(self, value: Any, path: Path) -> Any:
        kind = type(value)
        if len(path) > DEEPEST_NESTING:
            raise ValueError(f"save: the value holds itself, or is over {DEEPEST_NESTING} deep")
        if value is None or kind is bool:
            return value
        if kind is int:
            return value if abs(value) < 2**53 else ["int", hex(value)]
        if kind is float:
            return value if math.isfinite(value) else ["float", struct.pack(">d", value).hex()]
        if kind is complex:
            return ["complex", self.describe(value.real), self.describe(value.imag)]
        if kind is str:
            plain = not _SURROGATE.search(value)
            return value if plain else ["str", value.encode(errors="surrogatepass").hex()]
        if kind is bytes:
            return ["bytes", *self._store(np.frombuffer(value, np.uint8), path)]
        if kind in _SEQUENCES:
            items = [self.describe(item, (*path, at)) for at, item in enumerate(value)]
            return [_SEQUENCES[kind], *items]
        if kind in _MAPPINGS:
            pairs = [
                [self.describe(key, (*path, "key")), self.describe(item, (*path, _label(key)))]
                for key, item in value.items()
            ]
            return [_MAPPINGS[kind], *pairs]
        if issubclass(kind, np.generic):
            return ["numpy_scalar", *self._store(np.asarray(value), path)]
        if isinstance(value, Tensor | np.ndarray) or kind is xp.ndarray:
            return ["object", self._position(value, path)]
        self.version = "3"
        return self._other(value, path)

    def _other(self, value: Any, path: Path) -> Any:
        kind = type(value)
        if kind is dtype:
            return ["dtype", value.name]
        if isinstance(value, np.dtype) and value.name in _STORABLE and value.isnative:
            return ["numpy_dtype", value.name]
        if kind is _devices.device:
            return ["device", value.type]
        if isinstance(value, pathlib.Path):
            return ["path", self.describe(value.as_posix())]
        if kind.__module__ == "grilly_nn.version":
            return str(value)
        if kind in (set, frozenset):
            return [kind.__name__, *(self.describe(item, (*path, "item")) for item in value)]
        if kind is range:
            return ["range", *map(self.describe, (value.start, value.stop, value.step))]
        if kind is deque:
            return ["deque", value.maxlen, self._contents(tuple(value), path)]
        if kind is Counter:
            return ["counter", *self._contents(dict(value), path)[1:]]
        if kind is defaultdict and value.default_factory in FACTORIES.values():
            return [
                "default_dict",
                value.default_factory.__name__,
                *self._contents(dict(value), path)[1:],
            ]
        if inspect.isfunction(value) and (name := self._names.of(value)):
            return ["function", name]
        if is_its_attributes(kind) and (self._is_in_module or is_module(value) or is_record(kind)):
            return self._instance(value, path)
        raise _refusal(path, f"an object of type {kind.__name__}")

    def _instance(self, value: Any, path: Path) -> Any:
        if id(value) in self._instances:
            return ["same_instance", self._instances[id(value)]]
        self._instances[id(value)] = len(self._instances)
        outer, self._is_in_module = self._is_in_module, self._is_in_module or is_module(value)
        named = {name: self.describe(it, (*path, name)) for name, it in vars(value).items()}
        self._is_in_module = outer
        return ["instance", self._names.of(type(value)), named]

    def _position(self, value: Any, path: Path) -> int:
        if id(value) not in self._positions:
            self.objects.append(self._object(value, path))
            self._positions[id(value)] = len(self.objects) - 1
        return self._positions[id(value)]

    def _object(self, value: Any, path: Path) -> Any:
        if type(value) in _TENSORS:
            return [_TENSORS[type(value)], self._position(value.array, path), value.requires_grad]
        if type(value) is xp.ndarray:
            tag = "scalar" if isinstance(value, xp.generic) else "array"
            device = [str(value.device), value.device == _devices.resolve(None)]
            return [tag, *self._store(xp.asnumpy(value), path), *device]
        if type(value) is np.ndarray:
            return ["numpy", *self._store(value, path)]
        raise _refusal(path, f"an object of type {type(value).__name__}")

    def _store(self, data: Data, path: Path) -> tuple[str, bool]:
        """The entry's name, and whether its last axis holds the parts of complex numbers."""
        if data.dtype.name not in _STORABLE or not data.dtype.isnative:
            raise _refusal(path, f"NumPy data of dtype {data.dtype}")
        name = _dotted(path) or "value"
        while name in self.entries or name == "__metadata__":
            name += f"#{len(self.entries)}"
        data, is_complex = np.asarray(data, order="C"), data.dtype.kind == "c"
        if is_complex:
            data = data.reshape(-1).view(data.real.dtype).reshape((*data.shape, 2))
        self.entries[name] = data
        return name, is_complex


def _attributes_of(value: Any) -> dict[str, Any]:
    """Such as the `_metadata` of a state dict."""
    if isinstance(value, Tensor):
        return value._attributes()
    return vars(value) if type(value) is OrderedDict else {}


def _label(key: Any) -> str:
    return str(key) if isinstance(key, str) or (type(key) is int and abs(key) < 2**53) else "item"

"""Turns what `_describe.py` wrote back into a value."""

import pathlib
import struct
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from typing import Any

import numpy as np

import grilly.array as xp
from grilly_nn._runtime import _devices
from grilly_nn._runtime._dtypes import DESCRIBED, INEXACT
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.autograd._tensor import Size
from grilly_nn.serialization._classes import Names
from grilly_nn.serialization._format import DEEPEST_NESTING, FACTORIES, Data
from grilly_nn.serialization._reader import Damaged, is_size

# From data, the name of the device that it was saved from, and whether that was the default.
Placer = Callable[[Data, str, bool], xp.ndarray]

_SEQUENCES = {"list": list, "tuple": tuple, "size": Size}
_SETS = {"set": set, "frozenset": frozenset}
_DTYPES = {numpys.name: numpys for numpys in DESCRIBED}
_MAPPINGS = {"dict": dict, "ordered_dict": OrderedDict}


class Rebuilder:
    def __init__(self, entries: dict[str, Data], place: Placer, names: Names) -> None:
        self._entries, self._place, self._names = entries, place, names
        self._instances: list[Any] = []
        self._objects: list[Any] = []
        self._containers: list[Any] = []
        self._first_tensors: dict[int, Tensor] = {}

    def rebuild(self, description: Any) -> Any:
        match description:
            case {"objects": list(objects), "value": value}:
                for described in objects:
                    self._objects.append(self._object(described))
                return self._value(value, 0)
        raise Damaged("its description lacks the objects or the value")

    def _data(self, name: str, is_complex: bool) -> Data:
        # An entry serves once, so that a short description cannot ask for much memory.
        data = self._entries.pop(name, None)
        if data is None:
            raise Damaged(f"it has no data for {name!r}")
        if not is_complex:
            return data
        if data.shape[-1:] != (2,) or data.dtype not in (np.float32, np.float64):
            raise Damaged(f"{name!r} does not hold complex numbers")
        return data.reshape(-1).view(f"c{2 * data.itemsize}").reshape(data.shape[:-1])

    def _earlier(self, position: int) -> Any:
        if not 0 <= position < len(self._objects):
            raise Damaged(f"it has no object {position}")
        return self._objects[position]

    def _object(self, described: Any) -> Any:
        match described:
            case ["numpy", str(name), bool(is_complex)]:
                return self._data(name, is_complex)
            case ["array" | "scalar" as tag, str(name), bool(is_complex), str(device), bool(usual)]:
                array = self._place(self._data(name, is_complex), device, usual)
                return array[()] if tag == "scalar" else array
            case ["tensor" | "parameter" as tag, int(position), bool(requires_grad)]:
                array = self._earlier(position)
                if type(array) is xp.ndarray and (array.dtype.kind in INEXACT or not requires_grad):
                    # Tensors that share memory also share the count of its writes.
                    shared = self._first_tensors.setdefault(position, Tensor(array))
                    if tag == "parameter":
                        return Parameter(shared, requires_grad)
                    return shared.detach().requires_grad_(requires_grad)
        raise Damaged("its description has an unknown kind of tensor")

    def _value(self, described: Any, depth: int) -> Any:
        if depth > DEEPEST_NESTING:
            raise Damaged(f"its description is over {DEEPEST_NESTING} deep")
        match described:
            case None | int() | float() | str():
                return described
            case ["object", int(position)]:
                return self._earlier(position)
            case ["bytes", str(name), False]:
                return self._data(name, False).tobytes()
            case ["numpy_scalar", str(name), bool(is_complex)]:
                return self._data(name, is_complex)[()]
            case ["same", int(position)] if 0 <= position < len(self._containers):
                return self._containers[position]
            case ["attributes", ["object" | "ordered_dict", *_] as owner, dict(named)]:
                return self._with_attributes(self._value(owner, depth), named, depth + 1)
            case [str(tag), *items] if tag in _SEQUENCES:
                return self._noted(_SEQUENCES[tag]([self._value(it, depth + 1) for it in items]))
            case [str(tag), *pairs] if tag in _MAPPINGS:
                return self._noted(_MAPPINGS[tag]([self._pair(it, depth + 1) for it in pairs]))
            case [str(tag), *items] if tag in _SETS:
                return _SETS[tag](self._key(it, depth + 1) for it in items)
            case ["deque", None | int() as most, ["tuple", *_] as items] if is_size(most or 0):
                return deque(self._value(items, depth), most)
            case ["counter", *pairs]:
                return self._noted(Counter(dict(self._pair(it, depth + 1) for it in pairs)))
            case ["default_dict", str(name), *pairs] if name in FACTORIES:
                items = [self._pair(it, depth + 1) for it in pairs]
                return self._noted(defaultdict(FACTORIES[name], items))
            case ["path", str() | ["str", _] as text]:
                return pathlib.Path(self._value(text, depth))
            case ["function", str(name)]:
                return self._names.find(name)
            case ["same_instance", int(position)] if 0 <= position < len(self._instances):
                return self._instances[position]
            case ["instance", str(name), dict(named)]:
                self._instances.append(made := self._names.new(self._names.find(name)))
                vars(made).update({key: self._value(it, depth + 1) for key, it in named.items()})
                return made
        return _scalar(described)

    def _noted(self, container: Any) -> Any:
        if isinstance(container, list | dict):
            self._containers.append(container)
        return container

    def _with_attributes(self, owner: Any, named: dict[str, Any], depth: int) -> Any:
        if not isinstance(owner, Tensor | OrderedDict):
            raise Damaged(f"its description gives attributes to a {type(owner).__name__}")
        vars(owner).update({name: self._value(it, depth) for name, it in named.items()})
        return owner

    def _pair(self, pair: Any, depth: int) -> tuple[Any, Any]:
        if not isinstance(pair, list) or len(pair) != 2:
            raise Damaged("a dict in its description is not made of pairs")
        return self._key(pair[0], depth), self._value(pair[1], depth)

    def _key(self, described: Any, depth: int) -> Any:
        key = self._value(described, depth)
        try:
            hash(key)
        except (TypeError, AttributeError, RecursionError):
            raise Damaged(f"a dict in its description has a {type(key).__name__} key") from None
        return key


def _scalar(described: Any) -> Any:
    try:
        match described:
            case ["int", str(digits)]:
                return int(digits, 16)
            case ["float", str(bits)]:
                return struct.unpack(">d", bytes.fromhex(bits))[0]
            case ["str", str(encoded)]:
                return bytes.fromhex(encoded).decode(errors="surrogatepass")
            case ["dtype" | "numpy_dtype" as tag, str(name)] if name in _DTYPES:
                return DESCRIBED[_DTYPES[name]] if tag == "dtype" else _DTYPES[name]
            case ["range", _, _, _]:
                return range(*(x if isinstance(x, int) else _scalar(x) for x in described[1:]))
            case ["device", "cpu" | "cuda" as kind]:
                return _devices.device("cpu" if kind == "cpu" else None)
            case ["complex", float() | ["float", _] as real, float() | ["float", _] as imag]:
                return complex(*(x if isinstance(x, float) else _scalar(x) for x in (real, imag)))
    except (TypeError, ValueError, struct.error):
        pass
    raise Damaged("its description has an unknown kind of value")

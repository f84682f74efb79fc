"""Lets a program on `grilly_nn` use libraries for data that were written for the real PyTorch.

`grilly run --torch` connects them by itself. No gradient crosses the bridge.
"""

import functools
import inspect
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any

import grilly.array as xp
from grilly_nn._runtime import _devices, _dtypes, _generators, _pytorch
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import is_grad_enabled
from grilly_nn.data._nested import changed
from grilly_nn.data._reading import adopted

__all__ = ["connect"]

# The modules whose functions, and whose transforms, take and give tensors.
_LIBRARIES = (
    "safetensors.torch",
    "torchaudio",
    "torchaudio.functional",
    "torchaudio.transforms",
    "torchvision.io",
    "torchvision.ops",
    "torchvision.transforms",
    "torchvision.transforms.functional",
    "torchvision.transforms.v2",
    "torchvision.transforms.v2.functional",
    "torchvision.utils",
)
# These transforms only call others, which may be the program's.
_CALLERS = ("Compose", "Lambda", "RandomApply", "RandomChoice", "RandomOrder", "Transform")
# These save what they are given, so they need no gradient.
_SINKS = ("save", "write", "add_", "make_grid", "to_pil_image", "ToPILImage", "draw_")


class _Depth(threading.local):
    is_inside = False


_depth = _Depth()
_connected: set[str] = set()


def _for_pytorch(name: str, value: Any) -> Any:
    if type(value) is _dtypes.dtype:
        return getattr(_pytorch.loaded(), value.name)
    if isinstance(value, _devices.device):
        return "cpu"
    if type(value) is xp.ndarray:
        return xp.asnumpy(value)[()]
    if not isinstance(value, Tensor):
        return value
    if value.requires_grad and is_grad_enabled() and not name.startswith(_SINKS):
        raise RuntimeError(
            f"{name} runs on the real PyTorch, through which no gradient flows; pass"
            f" tensor.detach(), or {_pytorch.ADVICE}"
        )
    return _pytorch.tensor_of(value.numpy(force=True))


def _from_pytorch(name: str, value: Any) -> Any:
    # A subclass, such as a box of torchvision's, means something to the next transform.
    if type(value) is not _pytorch.loaded().Tensor:
        return value
    if value.requires_grad and is_grad_enabled():
        raise RuntimeError(f"{name} has parameters of the real PyTorch; {_pytorch.ADVICE}")
    return adopted(value)


def _bridged(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = changed(functools.partial(_for_pytorch, name), (args, kwargs))
        if _depth.is_inside:
            return function(*args, **kwargs)
        _depth.is_inside = True
        try:
            result = function(*args, **kwargs)
        finally:
            _depth.is_inside = False
        return changed(functools.partial(_from_pytorch, name), result)

    return call


class _Function:
    """A library's function, bridged. It equals the original, which may be a key in a table."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self._call, self._original = _bridged(name, function), function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._call(*args, **kwargs)

    def __eq__(self, other: object) -> bool:
        return getattr(other, "_original", other) is self._original

    def __hash__(self) -> int:
        return hash(self._original)


def _has_calls(value: Any) -> bool:
    return inspect.isclass(value) and any("__call__" in vars(base) for base in value.__mro__)


def _connect_library(module: ModuleType) -> None:
    library = module.__name__.partition(".")[0]
    for name, value in list(vars(module).items()):
        if name.startswith("_") or not str(getattr(value, "__module__", "")).startswith(library):
            continue
        if inspect.isfunction(value):
            setattr(module, name, _Function(name, value))
        elif "transforms" in module.__name__ and name not in _CALLERS and _has_calls(value):
            _connect_methods(value, name, "__init__", "__call__")


def _connect_methods(cls: type, name: str, *methods: str) -> None:
    for method in methods:
        setattr(cls, method, _bridged(name, getattr(cls, method)))


def _torch_function(
    cls: type, function: Any, types: Any, args: Any = (), kwargs: Any = None
) -> Any:
    name = getattr(function, "__name__", "a function")
    return _bridged(name, function)(*args, **(kwargs or {}))


def _names_ours(*args: Any, **options: Any) -> bool:
    """Whether the arguments of `to` are a program's."""
    given = *args, *options.values()
    is_named = any(isinstance(it, str) and it.startswith(("cuda", "mps", "xpu")) for it in given)
    is_ours = any(
        isinstance(it, Tensor | _devices.device) or type(it) is _dtypes.dtype for it in given
    )
    return is_ours or (is_named and not _depth.is_inside)


def _staying(module: Any) -> Any:
    _pytorch.refuse_model(module)
    return module


def _connect_moves(cls: Any, moved: Callable[..., Any]) -> None:
    theirs = cls.to

    @functools.wraps(theirs)
    def to(self: Any, *args: Any, **options: Any) -> Any:
        return (moved if _names_ours(*args, **options) else theirs)(self, *args, **options)

    cls.to = to
    cls.cuda = lambda self, device=None, **_: moved(self, "cuda" if device is None else device)


def _connect_pytorch(torch: Any) -> None:
    _pytorch.is_bridged = True
    Tensor.__torch_function__ = classmethod(_torch_function)  # type: ignore[attr-defined]
    _connect_moves(torch.Tensor, lambda x, *args, **options: adopted(x).to(*args, **options))
    _connect_moves(torch.nn.Module, lambda module, *args, **options: _staying(module))
    # PyTorch would read a short index tensor as a tuple of indices.
    read, as_theirs = torch.Tensor.__getitem__, functools.partial(_for_pytorch, "indexing")
    torch.Tensor.__getitem__ = lambda x, key: read(x, changed(as_theirs, key))
    _generators.followers.append(torch.default_generator.manual_seed)
    torch.default_generator.manual_seed(_generators.initial_seed())


def _connect_pillow(module: Any) -> None:
    def fromarray(obj: Any, *args: Any, **options: Any) -> Any:
        return theirs(xp.asnumpy(obj) if type(obj) is xp.ndarray else obj, *args, **options)

    theirs = module.fromarray
    module.fromarray = functools.wraps(theirs)(fromarray)


def _connect_tensorboard(module: Any) -> None:
    for name in vars(module.SummaryWriter).copy():
        if name.startswith("add_"):
            _connect_methods(module.SummaryWriter, name, name)


def connect() -> None:
    """Changes the libraries that are imported so far, for the whole process.

    The functions and transforms of torchvision, torchaudio and `safetensors.torch` then take and
    give this package's tensors. PyTorch's own tensors become such by `to(device)` or `cuda()`, and
    `manual_seed` seeds PyTorch too. Pillow's `fromarray` takes Grilly's arrays.
    """
    special = {
        "PIL.Image": _connect_pillow,
        "torch": _connect_pytorch,
        "torch.utils.tensorboard": _connect_tensorboard,
    }
    for name in (*special, *_LIBRARIES):
        if name not in _connected and (module := _pytorch.loaded(name)):
            _connected.add(name)
            special.get(name, _connect_library)(module)

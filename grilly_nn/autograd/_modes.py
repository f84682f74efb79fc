"""The switches of a thread: whether operations are recorded, and autocast."""

import functools
import inspect
import threading
from collections.abc import Callable, Generator
from typing import Any, TypeVar, cast

from grilly.array import fused
from grilly_nn._runtime._dtypes import HALVES, DType, as_dtype, bfloat16, described, float16
from grilly_nn._runtime._naming import public

Decorated = TypeVar("Decorated", bound=Callable[..., Any])


class _State(threading.local):
    grad_enabled = True
    inference = False
    autocast_dtype: DType | None = None
    # Each hears of a tensor that is read as Python's numbers. Observers hear only of fractions.
    readers: tuple[Callable[[Any], None], ...] = ()
    # While set, it is given each array that backward will need, and returns what to keep instead.
    packer: Callable[[Any], Any] | None = None


state = _State()


def _modes() -> tuple[Any, ...]:
    dtype = state.autocast_dtype
    return state.grad_enabled, state.inference, None if dtype is None else dtype.num


fused.declare_setting("grad mode or autocast", _modes)


class Switch:
    """Changes fields of the state within a `with` block, or a decorated function or generator."""

    def __init__(self, **changes: Any) -> None:
        self._changes = changes
        self._before: tuple[dict[str, Any], ...] = ()

    def __enter__(self) -> None:
        self._before += ({name: getattr(state, name) for name in self._changes},)
        vars(state).update(self._changes)

    def __exit__(self, *error: object) -> None:
        vars(state).update(self._before[-1])
        self._before = self._before[:-1]

    def __call__(self, function: Decorated) -> Decorated:
        changes = self._changes

        def call(*args: Any, **kwargs: Any) -> Any:
            with Switch(**changes):
                return function(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            generator = function(*args, **kwargs)
            resume, sent = generator.send, None
            while True:
                try:
                    with Switch(**changes):
                        item = resume(sent)
                except StopIteration as stop:
                    return stop.value
                try:
                    resume, sent = generator.send, (yield item)
                except BaseException as error:
                    resume, sent = generator.throw, error

        wrapper = generate if inspect.isgeneratorfunction(function) else call
        return cast(Decorated, functools.wraps(function)(wrapper))


class _BareDecorator(Switch):
    """A switch that also decorates without being called, as in `@no_grad`."""

    def __new__(cls, first: Any = None, **options: Any) -> Any:
        return cls()(first) if callable(first) else super().__new__(cls)


@public("grilly_nn")
class no_grad(_BareDecorator):
    """Within this block or decorated function, operations are not recorded for backward.

    >>> x = nn.ones(2, requires_grad=True)
    >>> with no_grad():
    ...     (x * x).requires_grad
    False
    """

    def __init__(self) -> None:
        super().__init__(grad_enabled=False)


@public("grilly_nn")
class enable_grad(_BareDecorator):
    """Records operations again, within `no_grad`."""

    def __init__(self) -> None:
        super().__init__(grad_enabled=True)


@public("grilly_nn")
class inference_mode(_BareDecorator):
    """As `no_grad`. The tensors made in it are ordinary ones."""

    def __init__(self, mode: bool = True) -> None:
        super().__init__(grad_enabled=not mode, inference=bool(mode))


@public("grilly_nn")
class set_grad_enabled(Switch):
    """Turns recording on or off: at once when called, and back at the end of a `with` block."""

    def __init__(self, mode: bool) -> None:
        super().__init__(grad_enabled=bool(mode))
        super().__enter__()
        self._entered_early = True

    def __enter__(self) -> None:
        if not self._entered_early:
            super().__enter__()
        self._entered_early = False

    def __call__(self, function: Decorated) -> Decorated:
        if self._entered_early:
            self._entered_early = False
            self.__exit__()
        return super().__call__(function)


_DEVICE_TYPES = ("cpu", "cuda", "mps", "vulkan", "xpu")


@public("grilly_nn")
class autocast(Switch):
    """Within this block, products and convolutions run in `dtype`, on every device.

    By default that is float16, or bfloat16 if `device_type` is "cpu".

    >>> with autocast():
    ...     (nn.ones(2, 2) @ nn.ones(2, 2)).dtype
    dtype('float16')
    """

    def __init__(
        self,
        device_type: str | None = None,
        dtype: Any = None,
        enabled: bool = True,
        cache_enabled: bool | None = None,
    ) -> None:
        if str(device_type or "cuda").partition(":")[0] not in _DEVICE_TYPES:
            raise RuntimeError(f"autocast: unknown device type {device_type!r}")
        default = bfloat16 if device_type == "cpu" else float16
        dtype = default if dtype is None else as_dtype(dtype)
        if enabled and dtype not in HALVES and dtype != "float32":
            raise ValueError(f"autocast: dtype must be float16 or bfloat16, not {dtype}")
        super().__init__(autocast_dtype=dtype if enabled and dtype in HALVES else None)


def is_grad_enabled() -> bool:
    """Whether operations are being recorded for backward."""
    return state.grad_enabled


def is_inference_mode_enabled() -> bool:
    """Whether this is within `inference_mode`."""
    return state.inference


def is_autocast_enabled() -> bool:
    """Whether this is within `autocast`."""
    return state.autocast_dtype is not None


def get_autocast_dtype() -> DType:
    """The dtype of the enclosing `autocast`, or float16 outside one."""
    return described(float16 if state.autocast_dtype is None else state.autocast_dtype)

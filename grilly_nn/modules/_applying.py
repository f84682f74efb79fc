"""The base of the modules that only call a function."""

from collections.abc import Callable
from typing import Any, ClassVar

from grilly_nn._tensor.tensor import Tensor
from grilly_nn.modules._module import Module


class Applying(Module):
    """Calls the class's function with the settings, which are attributes that a user may change."""

    _function: ClassVar[Callable[..., Any]]

    def __init_subclass__(cls, function: Callable[..., Any] | None = None, **rest: Any) -> None:
        super().__init_subclass__(**rest)
        if function is not None:
            cls._function = staticmethod(function)

    def __init__(self, **settings: Any) -> None:
        super().__init__()
        vars(self).update(settings, _setting_names=tuple(settings))

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._setting_names}

    def _call(self, *inputs: Any, **options: Any) -> Tensor:
        result: Tensor = type(self)._function(*inputs, **self._settings(), **options)
        return result

    def forward(self, input: Any) -> Tensor:
        return self._call(input)

    def extra_repr(self) -> str:
        settings = self._settings().items()
        return ", ".join(f"{name}={value!r}" for name, value in settings if value is not False)

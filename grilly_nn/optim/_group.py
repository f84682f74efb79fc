"""A parameter group: a dict that tells a recording what is read from it and assigned to it."""

import functools
from typing import Any

from grilly_nn._runtime._journal import current_journal
from grilly_nn._runtime._naming import public


def _list_of_parameters(group: dict[str, Any]) -> int:
    # The recording holds that list, and watches what is in it.
    return id(dict.get(group, "params"))


@public("grilly_nn.optim")
class ParameterGroup(dict[str, Any]):
    """The built-in optimizers read it through `dict(group)`, and follow changes on the device."""

    __grilly_replayed__ = ()

    def __getitem__(self, name: str) -> Any:
        value = super().__getitem__(name)
        if journal := current_journal():
            if name == "params":
                journal.depend(self, _list_of_parameters)
            else:
                journal.require(functools.partial(super().get, name))
        return value

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, value)
        if journal := current_journal():
            journal.repeat(functools.partial(super().__setitem__, name, value), self)

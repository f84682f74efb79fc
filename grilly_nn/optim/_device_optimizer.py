"""What the built-in optimizers share: a step of fused kernels, with its numbers on the device."""

import math
import numbers
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import grilly
import grilly.array as xp
from grilly.array import fused
from grilly_nn._runtime._journal import Journal, current_journal
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import enable_grad, increment_version
from grilly_nn.optim._gradients import alike
from grilly_nn.optim._optimizer import Optimizer, Parameters

Settings = tuple[float, ...]

_LARGE_ELEMENTS = 8192


class Batch(NamedTuple):
    """Parameters of one group, dtype and device that have gradients, with what updates them."""

    number: int
    group: Mapping[str, Any]
    parameters: list[Tensor]
    settings: xp.ndarray
    skip: xp.ndarray | None
    # A parameter for each further time that the group lists it.
    repeats: Sequence[Tensor]


def computing_dtype(dtype: Any) -> Any:
    """The real dtype in which a step on parameters of `dtype` is computed."""
    return xp.float64 if xp.finfo(dtype).bits == 64 else xp.float32


def evaluated(closure: Callable[[], Any] | None) -> Any:
    """The loss that a step's closure gives, if there is one."""
    if closure is None:
        return None
    with enable_grad():
        return closure()


def zeros(like: Tensor, count: bool = False) -> Tensor:
    """New state: shaped as `like`, or a count of steps."""
    shape, dtype = ((), xp.float32) if count else (like.shape, like.dtype)
    with fused.unrecorded():
        return Tensor(xp.zeros(shape, dtype=dtype, device=like.array.device))


def keep_in_place(batches: list[Batch]) -> None:
    """For a step that does arithmetic on small state, which must not be downloaded.

    Outside strict mode, a small array that is used again and again with no large launch between
    moves to the host, and that waits. A small model may have no large launch, so this makes one.
    """
    for device in {batch.settings.device for batch in batches}:
        if device.kind != "host" and not fused.is_recording():
            grilly.evaluate(xp.zeros(_LARGE_ELEMENTS, dtype=xp.float32, device=device))


def assign(target: xp.ndarray, value: Any, skip: xp.ndarray | None) -> None:
    """Writes in place, unless a GradScaler's flag skips this step."""
    target[...] = value if skip is None else xp.where(skip != 0, target, value)


def averaged(average: Any, value: Any, decay: Any) -> Any:
    """An exponential moving average, after one more value."""
    return average * decay + value * (1 - decay)


def one_number(name: str, given: Any) -> Any:
    """An argument of a step: a float, or the 0-d array of a tensor, which is not read."""
    if isinstance(given, Tensor) or type(given) is xp.ndarray:
        array = given.array if isinstance(given, Tensor) else given
        if array.size != 1 or array.dtype.kind == "c":
            raise ValueError(f"{name} must be one real number, not {array.dtype} {array.shape}")
        return xp.reshape(array, ())
    if not isinstance(given, numbers.Real):
        raise TypeError(f"{name} must be a number or a tensor, not {type(given).__name__}")
    if not 0 <= float(given) < math.inf:
        raise ValueError(f"{name} must be finite and not negative, not {given}")
    return float(given)


def matched(value: Any, like: xp.ndarray) -> Any:
    """An array with the dtype and the device of `like`. A float stays as it is."""
    if type(value) is float:
        return value
    return xp.astype(value, like.dtype, copy=False).to_device(like.device)


def refuse_negative(group: Mapping[str, Any], *names: str) -> None:
    for name in names:
        if not group[name] >= 0:
            raise ValueError(f"invalid {name}: {group[name]} is not zero or more")


def refuse_above_one(group: Mapping[str, Any], *names: str) -> None:
    for name in names:
        if group[name] > 1:
            raise ValueError(f"invalid {name}: {group[name]} is above 1")


def refuse_differentiable(differentiable: bool) -> None:
    if differentiable:
        raise NotImplementedError("an optimizer's step cannot be differentiated")


class _SettingsArray:
    """Numbers on the device, which are sent again only when they change."""

    def __init__(self, settings: Settings, beside: xp.ndarray) -> None:
        self.settings = settings
        self.array = xp.asarray(settings, dtype=computing_dtype(beside.dtype), device=beside.device)

    def hold(self, settings: Settings) -> None:
        if settings != self.settings:
            self.array[...] = xp.asarray(settings, dtype=self.array.dtype, device=self.array.device)
            self.settings = settings


class DeviceOptimizer(Optimizer):
    """An optimizer whose step never waits for the device, and can be recorded."""

    __grilly_replayed__: tuple[str, ...] = ("_arrays", "_skip", "state")

    def __init__(self, params: Parameters, defaults: dict[str, Any]) -> None:
        self._arrays: dict[Hashable, _SettingsArray] = {}
        # While a GradScaler has set this flag, a step does nothing where it is not zero.
        self._skip: xp.ndarray | None = None
        super().__init__(params, defaults)

    def __getstate__(self) -> dict[str, Any]:
        # The next step sends the settings to the device again.
        return {**vars(self), "_arrays": {}}

    def _settings(self, group: Mapping[str, Any]) -> Settings:
        """The numbers that the kernel reads."""
        raise NotImplementedError

    def _method(self, group: Mapping[str, Any]) -> Hashable:
        """The settings that choose what is launched."""
        raise NotImplementedError

    def _update(
        self,
        group: Mapping[str, Any],
        parameters: list[Tensor],
        settings: xp.ndarray,
        skip: xp.ndarray | None,
    ) -> None:
        raise NotImplementedError

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """Updates the parameters that have a gradient, without waiting for the device.

        `closure` first computes the loss, which is returned.
        """
        loss = evaluated(closure)
        self._apply(self._batches())
        return loss

    def _apply(self, batches: list[Batch]) -> None:
        for batch in batches:
            self._update(batch.group, batch.parameters, batch.settings, batch.skip)
            for parameter in batch.repeats:
                self._repeat(batch, parameter)
            increment_version(batch.parameters)

    def _repeat(self, batch: Batch, parameter: Tensor) -> None:
        self._update(batch.group, [parameter], batch.settings, batch.skip)

    def _batches(self) -> list[Batch]:
        batches = []
        journal = current_journal()
        if journal is not None:
            journal.require(lambda: [self._method(dict(group)) for group in self.param_groups])
        for number, group in enumerate(map(dict, self.param_groups)):
            settings = self._settings(group)
            if journal is None:
                members = [x for x in group["params"] if x._grad is not None]
            else:
                # Read in the ways that tell the recording.
                members = [x for x in self.param_groups[number]["params"] if x.grad is not None]
            for listed in alike(members):
                parameters, repeats = _split_repeats(listed)
                first = parameters[0].array
                if journal is None:
                    held = self._held(number, settings, first)
                else:
                    held = self._followed(journal, number, settings, first)
                skip = None if self._skip is None else self._skip.to_device(first.device)
                batches.append(Batch(number, group, parameters, held.array, skip, repeats))
        return batches

    def _held(self, number: int, settings: Settings, beside: xp.ndarray) -> _SettingsArray:
        key = number, beside.dtype, beside.device
        held = self._arrays.get(key)
        if held is None or held.settings != settings:
            held = self._arrays[key] = _SettingsArray(settings, beside)
        return held

    def _followed(
        self, journal: Journal, number: int, settings: Settings, beside: xp.ndarray
    ) -> _SettingsArray:
        """Each recorded step has its own array, since a schedule may move between two of them."""
        with fused.unrecorded():
            held = _SettingsArray(settings, beside)
        foreseen = journal.foresight(lambda: self._settings(self.param_groups[number]))
        journal.preparations[held] = lambda: held.hold(foreseen())
        return held

    def _check_arrays(self, parameter: Tensor, state: Mapping[str, Any], *names: str) -> None:
        for name in names:
            self._check_array(state, name, () if name == "step" else parameter.shape)

    def _check_array(self, state: Mapping[str, Any], name: str, shape: Any) -> None:
        found = state[name].shape if isinstance(state.get(name), Tensor) else None
        if found != shape:
            raise ValueError(
                f"load_state_dict: {type(self).__name__} needs {name!r} of shape {shape}, and"
                f" the state has {'none' if found is None else found}"
            )


def _split_repeats(listed: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
    if len(set(map(id, listed))) == len(listed):
        return listed, []
    counts = Counter(listed)
    return list(counts), [x for x, count in counts.items() for _ in range(count - 1)]

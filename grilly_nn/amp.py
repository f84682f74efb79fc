"""Mixed precision, as in `torch.amp`."""

import functools
import math
from collections.abc import Iterable, Mapping
from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn._runtime import _devices
from grilly_nn._runtime._journal import current_journal
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import autocast, get_autocast_dtype, is_autocast_enabled
from grilly_nn.optim import NLMS, AffectAdam
from grilly_nn.optim._device_optimizer import DeviceOptimizer
from grilly_nn.optim._gradients import gradients_of, scale_in_place

__all__ = [
    "GradScaler", "autocast", "custom_bwd", "custom_fwd",
]  # fmt: skip

_POLICY = ("growth_factor", "backoff_factor", "growth_interval")
# These heed the flag of an overflow on the device.
_STEPS_THAT_SKIP = (DeviceOptimizer.step, AffectAdam.step, NLMS.step)


def custom_fwd(fwd: Any = None, *, device_type: str = "cuda", cast_inputs: Any = None) -> Any:
    """Decorates a `Function`'s `forward`. Within `autocast`, `cast_inputs` gives its floating
    arguments that dtype, and runs it outside `autocast`.
    """
    if fwd is None:
        return functools.partial(custom_fwd, cast_inputs=cast_inputs)

    def cast(x: Any) -> Any:
        return x.to(cast_inputs) if isinstance(x, Tensor) and x.is_floating_point() else x

    @functools.wraps(fwd)
    def forward(ctx: Any, *args: Any) -> Any:
        casts = cast_inputs is not None and is_autocast_enabled()
        ctx._autocast = get_autocast_dtype(), is_autocast_enabled() and not casts
        with autocast(None, *ctx._autocast):
            return fwd(ctx, *(map(cast, args) if casts else args))

    return forward


def custom_bwd(bwd: Any = None, *, device_type: str = "cuda") -> Any:
    """Decorates a `Function`'s `backward`, to run with the `autocast` that `custom_fwd` had."""
    if bwd is None:
        return custom_bwd

    @functools.wraps(bwd)
    def backward(ctx: Any, *grads: Any) -> Any:
        with autocast(None, *ctx._autocast):
            return bwd(ctx, *grads)

    return backward


def _checked_policy(growth: float, backoff: float, interval: int) -> tuple[float, float, int]:
    if not (growth > 1 and 0 < backoff < 1 and interval > 0):
        raise ValueError(
            "GradScaler: growth_factor must exceed 1, backoff_factor lie between 0 and 1, and"
            f" growth_interval be positive, not {growth}, {backoff} and {interval}"
        )
    return float(growth), float(backoff), int(interval)


class GradScaler:
    """Scales a loss so that float16 gradients do not underflow, and skips steps that overflow.

    The scale lives on the device of the first loss; `device` is only checked. With the built-in
    optimizers nothing waits but `get_scale` and `state_dict`.
    """

    __grilly_replayed__ = ("_flags", "_good_steps", "_progress", "_scale")

    def __init__(
        self,
        device: str = "cuda",
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        if not isinstance(device, str):
            raise TypeError(f"GradScaler: the first argument is a device's name, not {device!r}")
        if device != "cuda":
            _devices.resolve(device)
        if not 0 < init_scale < math.inf:
            raise ValueError(f"GradScaler: init_scale must be positive, not {init_scale}")
        self._enabled = bool(enabled)
        self._policy = _checked_policy(growth_factor, backoff_factor, growth_interval)
        # The scale, and the steps since it changed: numbers until the device is known.
        self._scale: Any = float(init_scale)
        self._good_steps: Any = 0
        # Whether a gradient overflowed, for each optimizer in the order of their use.
        self._flags: list[xp.ndarray] = []
        # The optimizers unscaled since the last update, by id, and whether each has stepped.
        self._progress: dict[int, bool] = {}

    def _started(self) -> bool:
        return type(self._scale) is xp.ndarray

    def _read_progress(self, action: str) -> dict[int, bool]:
        if not self._started():
            raise RuntimeError(f"GradScaler: {action} was called before any loss was scaled")
        if journal := current_journal():
            journal.depend(self, "_progress")
        return self._progress

    def _set_progress(self, progress: dict[int, bool]) -> None:
        self._progress = progress
        if journal := current_journal():
            journal.assign(self, "_progress", progress)

    def scale(self, outputs: Any) -> Any:
        """A tensor times the scale, or the same for each in a list or a tuple."""
        if not self._enabled:
            return outputs
        if not isinstance(outputs, Tensor):
            if not isinstance(outputs, Iterable) or isinstance(outputs, str | xp.ndarray):
                raise ValueError("GradScaler: outputs must be a Tensor or an iterable of Tensors")
            scaled = [self.scale(output) for output in outputs]
            return tuple(scaled) if isinstance(outputs, tuple) else scaled
        device = outputs.array.device
        if not self._started():
            with fused.unrecorded():
                self._scale = xp.full((), self._scale, dtype=xp.float32, device=device)
                self._good_steps = xp.full((), self._good_steps, dtype=xp.int32, device=device)
        return outputs * Tensor(self._scale.to_device(device))

    def unscale_(self, optimizer: Any) -> None:
        """Divides the optimizer's gradients by the scale, as before clipping. Once in a step."""
        if not self._enabled:
            return
        progress = self._read_progress("unscale_")
        if id(optimizer) in progress:
            earlier = "step" if progress[id(optimizer)] else "unscale_"
            raise RuntimeError(
                f"GradScaler: {earlier}() has already been called since the last update()"
            )
        grads = gradients_of(x for group in optimizer.param_groups for x in group["params"])
        if any(grad.dtype == xp.float16 for grad in grads):
            raise ValueError(
                "GradScaler: float16 gradients would underflow when unscaled; keep the parameters"
                " in float32 and use autocast"
            )
        if len(progress) == len(self._flags):
            with fused.unrecorded():
                self._flags.append(xp.zeros_like(self._scale))
        flag = self._flags[len(progress)]
        flag[...] = 0
        scale_in_place(grads, self._scale, divide=True, flag=flag)
        self._set_progress({**progress, id(optimizer): False})

    def step(self, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        """Unscales if that is still to do, and steps unless a gradient is infinite or NaN.

        For an optimizer whose `step` is not built in this waits for the device.
        """
        if not self._enabled:
            return optimizer.step(*args, **kwargs)
        if "closure" in kwargs or (args and callable(args[0])):
            raise RuntimeError("GradScaler: a closure's gradients would not be unscaled")
        if self._read_progress("step").get(id(optimizer), True):
            self.unscale_(optimizer)
        flag = self._flags[list(self._progress).index(id(optimizer))]
        result = None
        if type(optimizer).step in _STEPS_THAT_SKIP:
            optimizer._skip = flag
            try:
                result = optimizer.step(*args, **kwargs)
            finally:
                optimizer._skip = None
        elif not flag:
            result = optimizer.step(*args, **kwargs)
        self._set_progress({**self._progress, id(optimizer): True})
        return result

    def update(self, new_scale: float | Tensor | None = None) -> None:
        """Lowers the scale after a skipped step, or raises it after enough good ones."""
        if not self._enabled:
            return
        if isinstance(new_scale, Tensor) and self._started():
            self._scale[...] = new_scale.array.reshape(()).to_device(self._scale.device)
        elif new_scale is not None:
            self._assign("_scale", float(new_scale))
        else:
            self._adapt(self._flags[: len(self._read_progress("update"))])
        self._set_progress({})

    def _adapt(self, flags: list[xp.ndarray]) -> None:
        if not flags:
            raise RuntimeError("GradScaler: update() needs a step() or an unscale_() before it")
        growth, backoff, interval = self._policy
        overflowed = sum(flags[1:], flags[0]) != 0
        # Each use of the state involves the flag. Arithmetic on a small array alone, step after
        # step, would move it to the host, and wait.
        good_steps = xp.where(overflowed, -1, self._good_steps) + 1
        due = good_steps >= interval
        factor = xp.where(overflowed, backoff, xp.where(due, growth, xp.ones_like(self._scale)))
        changed = self._scale * factor
        self._scale[...] = xp.where(xp.isfinite(changed), changed, self._scale)
        self._good_steps[...] = xp.where(due, 0, good_steps)

    def _assign(self, name: str, value: float) -> None:
        if self._started():
            getattr(self, name)[...] = value
        else:
            setattr(self, name, value)

    def get_scale(self) -> float:
        """The present scale, or 1 if disabled. Waits for the device."""
        return float(self._scale) if self._enabled else 1.0

    def is_enabled(self) -> bool:
        return self._enabled

    def get_growth_factor(self) -> float:
        return self._policy[0]

    def get_backoff_factor(self) -> float:
        return self._policy[1]

    def get_growth_interval(self) -> int:
        return self._policy[2]

    def set_growth_factor(self, new_factor: float) -> None:
        self._policy = _checked_policy(new_factor, *self._policy[1:])

    def set_backoff_factor(self, new_factor: float) -> None:
        self._policy = _checked_policy(self._policy[0], new_factor, self._policy[2])

    def set_growth_interval(self, new_interval: int) -> None:
        self._policy = _checked_policy(*self._policy[:2], new_interval)

    def state_dict(self) -> dict[str, Any]:
        """A dict of numbers, empty if disabled. Waits for the device."""
        if not self._enabled:
            return {}
        policy = dict(zip(_POLICY, self._policy, strict=True))
        return {"scale": self.get_scale(), **policy, "_growth_tracker": int(self._good_steps)}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        if not self._enabled:
            return
        if not state_dict:
            raise RuntimeError("GradScaler: the state is empty, as that of a disabled scaler is")
        scale, good_steps = float(state_dict["scale"]), int(state_dict["_growth_tracker"])
        self._policy = _checked_policy(*(state_dict[name] for name in _POLICY))
        self._assign("_scale", scale)
        self._assign("_good_steps", good_steps)

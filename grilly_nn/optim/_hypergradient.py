"""AdamW that adapts its rate by how the gradient agrees with the previous step."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.optim._adam import AdamW
from grilly_nn.optim._device_optimizer import (
    Batch,
    Settings,
    assign,
    averaged,
    keep_in_place,
    matched,
    refuse_above_one,
    refuse_negative,
    zeros,
)
from grilly_nn.optim._optimizer import Parameters
from grilly_nn.optim._self_tuning import Numbers, SelfTuning, leading, schedule_factor, total

# What `adam_step` reads. A "rest" is one minus a beta, which keeps more digits than the beta.
_KERNEL_SETTINGS = ("lr", "weight_decay", "first_rest", "second_rest", "eps")
# The previous direction is computed again from the moments, so it needs that step's settings.
_REMEMBERED = ("first_rest", "second_rest", "eps")
_ENERGY_DECAY = 0.99
_LARGEST_CHANGE = 0.1


def _quotient(dividend: Any, divisor: Any) -> Any:
    """Zero where the divisor is."""
    return xp.where(divisor == 0, 0, dividend / xp.where(divisor == 0, 1, divisor))


def _limited(x: Any, low: Any, high: Any) -> Any:
    return xp.minimum(xp.maximum(x, low), high)


def _unbiased(moment: xp.ndarray, log_beta: xp.ndarray, count: xp.ndarray) -> Any:
    return matched(moment, log_beta) / -xp.expm1(xp.maximum(count, 1) * log_beta)


def _gradient(parameter: Tensor, batch: Batch) -> Any:
    grad = matched(parameter._grad.array, batch.settings)  # type: ignore[union-attr]
    return -grad if batch.group["maximize"] else grad


class _Hypergradient(SelfTuning, AdamW):
    _numbers: tuple[str, ...]
    _switches: tuple[str, ...]

    def __init__(self, params: Parameters, adam: tuple[Any, ...], **own: Any) -> None:
        self._own_defaults = own
        super().__init__(params, *adam)
        self.defaults |= own

    def _terms(self, batch: Batch, parameter: Tensor, direction: Any) -> Numbers:
        """A parameter's share of each sum that `_adapt` needs."""
        return {"agreement": xp.sum(_gradient(parameter, batch) * direction)}

    def _adapt(
        self, group: Mapping[str, Any], settings: Numbers, kept: Numbers, sums: Numbers
    ) -> Numbers:
        """The new values of the kept numbers, with an "lr" that is still to be clipped."""
        raise NotImplementedError

    def _complete_group(self, group: dict[str, Any]) -> None:
        super()._complete_group(group)
        group |= {name: it for name, it in self._own_defaults.items() if name not in group}

    def _check_group(self, group: Mapping[str, Any]) -> None:
        super()._check_group(group)
        self._check_start(group)
        refuse_negative(group, *self._numbers)
        if group["lr_min"] > group["lr_max"]:
            raise ValueError(f"invalid lr_min: {group['lr_min']} is above lr_max")
        if any(x.is_complex() for x in group["params"]):
            raise NotImplementedError(f"{type(self).__name__}: a parameter is complex")

    def _settings(self, group: Mapping[str, Any]) -> Settings:
        own = (float(group[name]) for name in self._numbers)
        return schedule_factor(group), *super()._settings(group)[1:], *own

    def _named(self, settings: xp.ndarray) -> Numbers:
        names = "factor", *_KERNEL_SETTINGS[1:], *self._numbers
        return dict(zip(names, xp.unstack(settings), strict=True))

    def _method(self, group: Mapping[str, Any]) -> Hashable:
        return super()._method(group), *(bool(group[name]) for name in self._switches)

    def _first_numbers(self, group: Mapping[str, Any]) -> dict[str, float]:
        remembered = 1 - group["betas"][0], 1 - group["betas"][1], group["eps"]
        return super()._first_numbers(group) | dict(zip(_REMEMBERED, remembered, strict=True))

    def _directions(self, batch: Batch) -> Iterator[tuple[Tensor, Any]]:
        """Each parameter, with the direction of its last step, which is zero before the first."""
        kept = self._kept(batch.group)
        first, second, eps = (matched(kept[name], batch.settings) for name in _REMEMBERED)
        first, second = xp.log1p(-first), xp.log1p(-second)
        squares = "max_exp_avg_sq" if batch.group["amsgrad"] else "exp_avg_sq"
        states = self._started(batch.group, batch.parameters)
        for parameter, state in zip(batch.parameters, states, strict=True):
            count = matched(state["step"].array, eps)
            spread = xp.sqrt(_unbiased(state[squares].array, second, count)) + eps
            yield parameter, _quotient(_unbiased(state["exp_avg"].array, first, count), spread)

    def _sums(self, batches: list[Batch]) -> Numbers:
        shares: dict[str, list[xp.ndarray]] = {}
        for batch in batches:
            for parameter, direction in self._directions(batch):
                for name, share in self._terms(batch, parameter, direction).items():
                    shares.setdefault(name, []).append(share)
        return {name: total(parts) for name, parts in shares.items()}

    def _apply(self, batches: list[Batch]) -> None:
        keep_in_place(batches)
        for batch in leading(batches):
            # Numbers that were just saved or loaded are on the host too, whose functions round
            # otherwise. A kernel's write leaves them on the device alone, so a resumed run agrees.
            fused.scale_all(list(self._kept(batch.group).values()), 1.0)
        sums = self._sums(batches)
        for batch in leading(batches):
            kept = self._kept(batch.group)
            settings = self._named(matched(batch.settings, kept["lr"]))
            nearby = {name: matched(it, kept["lr"]) for name, it in sums.items()}
            changed = {name: settings[name] for name in _REMEMBERED}
            changed |= self._adapt(batch.group, settings, kept, nearby)
            changed["lr"] = _limited(changed["lr"], settings["lr_min"], settings["lr_max"])
            self._keep(batch, changed)
        super()._apply([self._for_kernel(batch) for batch in batches])

    def _for_kernel(self, batch: Batch) -> Batch:
        settings, kept = self._named(batch.settings), self._kept(batch.group)
        settings["lr"] = matched(kept["lr"], batch.settings) * settings["factor"]
        settings["first_rest"] = matched(kept["first_rest"], batch.settings)
        return batch._replace(settings=xp.stack([settings[name] for name in _KERNEL_SETTINGS]))


@public("grilly_nn.optim")
class HypergradientAdamW(_Hypergradient):
    """AdamW that first adds `beta_hyper * <g, d>` to its rate, or to the rate's logarithm.

    `g` is the gradient and `d` the direction of the previous step, over all parameters. The rate
    stays between `lr_min` and `lr_max`, and `adapted` shows it.

    >>> w = nn.tensor([1.0], requires_grad=True)
    >>> optimizer = HypergradientAdamW([w], lr=0.01, beta_hyper=0.01)
    >>> for _ in range(2):
    ...     w.grad = nn.tensor([2.0])
    ...     optimizer.step()
    >>> round(optimizer.adapted()["lr"].item(), 4)
    0.03
    """

    _numbers = ("lr_min", "lr_max", "beta_hyper")
    _switches = ("log_scale",)

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.01,
        beta_hyper: float = 1e-7,
        log_scale: bool = False,
        lr_min: float = 1e-6,
        lr_max: float = 1.0,
    ) -> None:
        super().__init__(
            params, (lr, betas, eps, weight_decay), beta_hyper=beta_hyper, log_scale=log_scale,
            lr_min=lr_min, lr_max=lr_max,
        )  # fmt: skip

    def _adapt(
        self, group: Mapping[str, Any], settings: Numbers, kept: Numbers, sums: Numbers
    ) -> Numbers:
        change = settings["beta_hyper"] * sums["agreement"]
        return {"lr": kept["lr"] * xp.exp(change) if group["log_scale"] else kept["lr"] + change}


def _normalised(signal: Any, length: Any, energy: Any, warm: Any) -> tuple[Any, Any]:
    """The clipped hypergradient over the root of its mean square, and that mean square."""
    hypergradient = _limited(_quotient(signal, length), -1, 1)
    energy = xp.where(warm, averaged(energy, hypergradient * hypergradient, _ENERGY_DECAY), energy)
    return xp.where(warm, _quotient(hypergradient, xp.sqrt(energy)), 0), energy


@public("grilly_nn.optim")
class AutoHypergradientAdamW(_Hypergradient):
    """AdamW whose rate follows a normalised hypergradient, by at most a tenth in a step.

    After `warmup_steps`, with `h = clip(<g, d> / |d|**2, -1, 1)` and `G` a moving average of
    `h**2`, the rate moves by `hyper_lr * h / sqrt(G)`. `adapt_momentum` moves the first beta too,
    which starts again whenever the group is given another. `track_surprise` changes no step.
    `adapted` shows "lr" and "beta1", and if they are tracked "surprise", "mean_surprise" and
    "gain". It is a heuristic, with no guarantee of convergence.

    >>> w = nn.tensor([1.0], requires_grad=True)
    >>> optimizer = AutoHypergradientAdamW([w], lr=0.01, warmup_steps=2)
    >>> for _ in range(3):
    ...     w.grad = nn.tensor([2.0])
    ...     optimizer.step()
    >>> round(optimizer.adapted()["lr"].item(), 4)
    0.011
    """

    _numbers = (
        "lr_min", "lr_max", "hyper_lr", "warmup_steps", "hyper_lr_beta", "beta_min", "beta_max",
        "surprise_gamma", "surprise_alpha", "trauma_threshold",
    )  # fmt: skip
    _switches = ("adapt_momentum", "track_surprise")

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.01,
        hyper_lr: float = 0.01,
        warmup_steps: int = 10,
        adapt_momentum: bool = False,
        hyper_lr_beta: float = 1.0,
        beta_min: float = 0.5,
        beta_max: float = 0.9995,
        track_surprise: bool = False,
        surprise_gamma: float = 0.9,
        surprise_alpha: float = 0.1,
        trauma_threshold: float = 0.5,
        lr_min: float = 1e-6,
        lr_max: float = 1.0,
    ) -> None:
        super().__init__(
            params, (lr, betas, eps, weight_decay), hyper_lr=hyper_lr, warmup_steps=warmup_steps,
            adapt_momentum=adapt_momentum, hyper_lr_beta=hyper_lr_beta, beta_min=beta_min,
            beta_max=beta_max, track_surprise=track_surprise, surprise_gamma=surprise_gamma,
            surprise_alpha=surprise_alpha, trauma_threshold=trauma_threshold, lr_min=lr_min,
            lr_max=lr_max,
        )  # fmt: skip

    def _check_group(self, group: Mapping[str, Any]) -> None:
        super()._check_group(group)
        refuse_above_one(group, "surprise_gamma", "surprise_alpha")
        if not group["beta_min"] <= group["beta_max"] < 1:
            raise ValueError(f"invalid beta_max: {group['beta_max']} is not from beta_min up to 1")
        if group["trauma_threshold"] == 0:
            raise ValueError("invalid trauma_threshold: it must be positive")

    def _check_state(self, parameter: Tensor, state: Mapping[str, Any]) -> None:
        super()._check_state(parameter, state)
        if "grad_avg" in state:
            self._check_arrays(parameter, state, "grad_avg")

    def _first_numbers(self, group: Mapping[str, Any]) -> dict[str, float]:
        numbers = super()._first_numbers(group) | {"warmup": 0, "energy": 1}
        if group["adapt_momentum"]:
            numbers |= {"momentum_energy": 1, "given_rest": numbers["first_rest"]}
        if group["track_surprise"]:
            numbers |= {"grad_square_avg": 0, "surprise": 0, "mean_surprise": 0}
        return numbers

    def _report(self, group: Mapping[str, Any], kept: Numbers) -> Numbers:
        report = super()._report(group, kept) | {"beta1": 1 - kept["first_rest"]}
        if group["track_surprise"]:
            mean = kept["mean_surprise"]
            gain = mean * xp.exp(mean / -group["trauma_threshold"])
            report |= {"surprise": kept["surprise"], "mean_surprise": mean, "gain": gain}
        return report

    def _terms(self, batch: Batch, parameter: Tensor, direction: Any) -> Numbers:
        grad, state = _gradient(parameter, batch), self.state[parameter]
        terms = super()._terms(batch, parameter, direction)
        terms["length"] = xp.sum(direction * direction)
        if any(dict(group)["adapt_momentum"] for group in self.param_groups):
            terms["momentum_agreement"] = xp.sum(grad * matched(state["exp_avg"].array, grad))
        if batch.group["track_surprise"]:
            if "grad_avg" not in state:
                state["grad_avg"] = zeros(parameter)
            earlier = matched(state["grad_avg"].array, grad)
            terms["novelty"] = xp.sum(xp.square(grad - earlier))
            terms["grad_square"] = xp.sum(xp.square(grad))
            decay = self._named(batch.settings)["surprise_gamma"]
            assign(state["grad_avg"].array, averaged(earlier, grad, decay), batch.skip)
        return terms

    def _adapt(
        self, group: Mapping[str, Any], settings: Numbers, kept: Numbers, sums: Numbers
    ) -> Numbers:
        warm = kept["warmup"] >= settings["warmup_steps"]
        pull, energy = _normalised(sums["agreement"], sums["length"], kept["energy"], warm)
        limit = _LARGEST_CHANGE * kept["lr"]
        changed = {
            "lr": kept["lr"] + _limited(settings["hyper_lr"] * pull, -limit, limit),
            "energy": energy,
            "warmup": xp.where(warm, kept["warmup"], kept["warmup"] + 1),
        }
        if group["adapt_momentum"]:
            changed |= _momentum(settings, kept, sums, warm)
        if group["track_surprise"]:
            changed |= _surprise(settings, kept, sums, warm)
        return changed


def _momentum(settings: Numbers, kept: Numbers, sums: Numbers, warm: Any) -> Numbers:
    given = settings["first_rest"]
    rest = xp.where(given == kept["given_rest"], kept["first_rest"], given)
    signal = sums["momentum_agreement"]
    pull, energy = _normalised(signal, sums["length"], kept["momentum_energy"], warm)
    moved = rest + settings["hyper_lr_beta"] * pull
    moved = _limited(moved, 1 - settings["beta_max"], 1 - settings["beta_min"])
    return {
        "first_rest": xp.where(warm, moved, rest),
        "given_rest": given,
        "momentum_energy": energy,
    }


def _surprise(settings: Numbers, kept: Numbers, sums: Numbers, warm: Any) -> Numbers:
    usual = averaged(kept["grad_square_avg"], sums["grad_square"], settings["surprise_gamma"])
    surprise = xp.where(warm, xp.tanh(_quotient(sums["novelty"], usual)), 0)
    mean = averaged(surprise, kept["mean_surprise"], settings["surprise_alpha"])
    return {"grad_square_avg": usual, "surprise": surprise, "mean_surprise": mean}

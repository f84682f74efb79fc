"""Routing to named experts, and mixing what they return."""

import itertools
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import grilly.array as xp
import grilly_nn.experimental._checks as _checks
import grilly_nn.functional as functional
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, as_tensor, namespace as ops
from grilly_nn.experimental.moe._encoder import RelationalEncoder
from grilly_nn.modules import Module, ModuleList
from grilly_nn.vsa import BinaryOps
from grilly_nn.vsa._operands import positive

Experts = Mapping[str, Callable[[Any], Any]]


def _check_names(name: str, experts: Experts, given: Mapping[str, Any] | None) -> None:
    _checks.instance(name, experts, Mapping)
    if not _checks.strings(name, experts):
        raise ValueError(f"{name}: needs at least one expert")
    for label, expert in experts.items():
        if not callable(expert):
            raise TypeError(f"{name}: the expert {label!r} is not callable")
    if given is not None:
        _checks.instance(name, given, Mapping)
        if odd := set(experts) ^ set(given):
            raise ValueError(f"{name}: needs one key for each expert, which {odd} breaks")


@public("grilly_nn.experimental.moe")
class ResonatorMoE(Module):
    """Sends inputs to the experts whose keys are most like a query. No resonator is involved.

    `experts` maps names to callables; those that are modules become submodules. `expert_vectors`
    maps the names to keys of +1 and -1, by default `encoder.encode(name)`. The keys are the rows
    of the buffer `keys`.

    >>> moe = ResonatorMoE(1024, {"double": lambda x: 2 * x, "negate": lambda x: -x})
    >>> query = moe.encoder.encode("negate")
    >>> moe.route(query), moe(nn.tensor([3.0]), query).tolist()
    (['negate'], [-3.0])
    """

    keys: Tensor

    def __init__(
        self, dim: int, experts: Experts, expert_vectors: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__()
        name = type(self).__name__
        _check_names(name, experts, expert_vectors)
        self.dim = positive(name, "dim", dim)
        self.encoder, self.experts = RelationalEncoder(dim), dict(experts)
        self.expert_modules = ModuleList(x for x in experts.values() if isinstance(x, Module))
        keys = self.encoder.encode(list(experts))
        if expert_vectors is not None:
            rows = [_checks.vectors(name, expert_vectors[label], keys, 1) for label in experts]
            keys = ops.stack(rows).detach()
            if not xp.all(xp.abs(keys.array) == 1):
                raise ValueError(f"{name}: a key has entries other than +1 and -1")
        self.register_buffer("keys", keys)

    def similarities(self, query: Any) -> Tensor:
        """The similarity (..., E) of each query (..., dim) to each key. Does not wait."""
        query = _checks.vectors(f"{type(self).__name__}.similarities", query, self.keys)
        found: Tensor = BinaryOps.pairwise_similarity(query, self.keys)
        return found

    def _best(self, method: str, query: Any, top_k: int) -> tuple[Tensor, Tensor]:
        name = f"{type(self).__name__}.{method}"
        if positive(name, "top_k", top_k) > len(self.experts):
            raise ValueError(f"{name}: top_k is {top_k}, but there are {len(self.experts)} experts")
        found = self.similarities(_checks.vectors(name, query, self.keys, 2))
        order = Tensor(xp.argsort(-found.array, axis=-1, stable=True)[..., :top_k])
        return order, ops.take_along_axis(found, order, axis=-1)

    def route(self, query: Any, top_k: int = 1, threshold: float | None = None) -> list[Any]:
        """The names of the best experts for a query (dim,), or a list for each row of (B, dim).

        Those less similar than `threshold` are left out. Waits for the device.
        """
        order, found = self._best("route", query, top_k)
        names, least = list(self.experts), -xp.inf if threshold is None else threshold
        rows = zip(*(x.reshape(-1, top_k).tolist() for x in (order, found)), strict=True)
        routes = [[names[at] for at, it in zip(*row, strict=True) if it >= least] for row in rows]
        return routes[0] if order.ndim == 1 else routes

    def forward(self, x: Any, query: Any, top_k: int = 1) -> Tensor:
        """The best experts' outputs for `x`, weighted by the softmax of their similarities.

        One query (dim,) serves all of `x`. With queries (B, dim), each chosen expert is called
        once, on its rows of `x` (B, ...). Waits for the device, so it cannot be jitted.
        """
        order, found = self._best("forward", query, top_k)
        x = as_operand(x, self.keys)
        if order.ndim == 1:
            experts = list(self.experts.values())
            outputs = ops.stack(self._alike([experts[at](x) for at in order.tolist()], 0))
        else:
            outputs = self._by_rows(x, order)
        weights = functional.softmax(found, dim=-1)
        weights = weights.reshape(*order.shape, *[1] * (outputs.ndim - order.ndim))
        if outputs.is_floating_point():
            weights = as_tensor(weights, outputs.dtype)
        mixed: Tensor = ops.sum(outputs * weights, axis=order.ndim - 1)
        return mixed

    def _alike(self, results: list[Any], own_axes: int) -> list[Tensor]:
        outputs = [as_operand(result, self.keys) for result in results]
        if len({x.shape[own_axes:] for x in outputs}) > 1:
            shapes = [x.shape for x in outputs]
            raise ValueError(f"{type(self).__name__}: the experts' outputs differ, {shapes}")
        return outputs

    def _by_rows(self, x: Tensor, order: Tensor) -> Tensor:
        """The outputs (B, top_k, ...) of each row's experts."""
        name, (batch, top_k) = type(self).__name__, order.shape
        if x.shape[:1] != (batch,):
            raise ValueError(f"{name}: {batch} queries need as many rows, not the shape {x.shape}")
        if batch == 0:
            raise ValueError(f"{name}: an empty batch chooses no expert")
        places: dict[int, list[int]] = {}
        for place, expert in enumerate(order.reshape(-1).tolist()):
            places.setdefault(expert, []).append(place)
        experts = list(self.experts.values())
        results = [experts[at](x[[it // top_k for it in own]]) for at, own in places.items()]
        outputs = self._alike(results, 1)
        if [it.shape[:1] for it in outputs] != [(len(own),) for own in places.values()]:
            raise ValueError(f"{name}: an expert must return a row for each row that it is given")
        computed = list(itertools.chain(*places.values()))
        restored: Tensor = ops.concat(outputs)[
            sorted(range(len(computed)), key=computed.__getitem__)
        ]
        by_row: Tensor = restored.reshape(batch, top_k, *restored.shape[1:])
        return by_row


@public("grilly_nn.experimental.moe")
class RelationalMoE(ResonatorMoE):
    """A `ResonatorMoE` in which each key binds the expert's (source, target) pair of concepts.

    Binding commutes, so a pair and its reverse have one key. Experts that share a key get a
    warning, since the first of them always wins.

    >>> experts = {"transcribe": lambda x: x + 1, "caption": lambda x: x + 2}
    >>> pairs = {"transcribe": ("audio", "text"), "caption": ("image", "text")}
    >>> moe = RelationalMoE(1024, experts, pairs)
    >>> moe.route(moe.relation("image", "text"))
    ['caption']
    """

    def __init__(
        self, dim: int, experts: Experts, expert_relations: Mapping[str, tuple[str, str]]
    ) -> None:
        name = "RelationalMoE"
        _checks.instance(name, expert_relations, Mapping)
        _check_names(name, experts, expert_relations)
        super().__init__(dim, experts)
        pairs = {label: _checks.string_pair(name, expert_relations[label]) for label in experts}
        owners: dict[frozenset[str], str] = {}
        for label, (source, target) in pairs.items():
            # A concept that is bound with itself cancels.
            owner = owners.setdefault(frozenset({source} ^ {target}), label)
            if owner != label:
                warnings.warn(f"{name}: {owner!r} and {label!r} have the same key", stacklevel=2)
        self.expert_relations = pairs
        self.keys = self.relation(*zip(*pairs.values(), strict=True))

    def relation(self, source: Any, target: Any) -> Tensor:
        """The query for a pair of concepts, or a row for each pair of two lists."""
        bound: Tensor = BinaryOps.bind(self.encoder.encode(source), self.encoder.encode(target))
        return bound

"""Runs one sample in one library, forward and backward."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch

from conformance.pytorch.libraries import Library


class Operands:
    """Converts a sample's arguments for a library, and collects those that require grad."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.leaves: list[Any] = []

    def __call__(self, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return self._tensor(value)
        if isinstance(value, dict):
            devices = self.library.options({"device": "cpu"}) if "device" in value else {}
            return {key: self(item) for key, item in value.items() if key != "device"} | devices
        if isinstance(value, torch.nn.utils.rnn.PackedSequence):
            data, sizes, *orders = value
            packed = self.library.find("nn.utils.rnn.PackedSequence")
            return packed(self(data), self(sizes).cpu(), *map(self, orders))
        if isinstance(value, list | tuple):
            return (list if isinstance(value, list) else tuple)(map(self, value))
        return self.library.constant(value)

    def _tensor(self, given: Any) -> Any:
        """A copy that lies in its memory as the sample does."""
        data = given.detach().resolve_conj().resolve_neg()
        if (data.is_contiguous() and not data.storage_offset()) or not data.numel():
            made = self.library.tensor(data.contiguous())
        else:
            memory = data.as_strided((data.untyped_storage().size() // data.itemsize,), (1,), 0)
            layout = tuple(data.shape), data.stride(), data.storage_offset()
            made = self.library.tensor(memory).as_strided(*layout).detach()
        if given.requires_grad:
            self.leaves.append(made.requires_grad_())
        return made


class Sample(NamedTuple):
    description: str
    # Each gives the results in a library. `summary` makes of them what is differentiated.
    call: Callable[[Operands], Any]
    summary: Callable[[Operands, Any], Any] = lambda operands, results: results


class Outcome(NamedTuple):
    values: list[Any]  # tensors on the CPU, and Python's own values
    differentiated: list[int]  # which of the summary's values
    gradients: list[Any]  # for each leaf, or none at all
    is_drawn: bool = False  # the values are random


def flattened(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in flattened(item)]
    return [] if value is None else [value]


def _gradients(operands: Operands, outputs: Sequence[Any]) -> list[Any]:
    library, generator = operands.library, torch.Generator().manual_seed(0)
    pairs = []
    for x in outputs:
        dtype = getattr(torch, str(x.dtype).removeprefix("torch."))
        single = torch.complex64 if dtype.is_complex else torch.float32
        seed = torch.randn(tuple(x.shape), dtype=single, generator=generator).to(dtype)
        pairs += [(x, library.tensor(seed))] if x.requires_grad else []
    if pairs:
        library.names.autograd.backward(*zip(*pairs, strict=True))
    return [
        torch.zeros_like(library.on_cpu(x)) if x.grad is None else library.on_cpu(x.grad)
        for x in operands.leaves
    ]


def _forward(sample: Sample, operands: Operands) -> tuple[list[Any], list[Any]]:
    library, results = operands.library, sample.call(operands)
    values = [
        library.on_cpu(x) if isinstance(x, library.names.Tensor) else x for x in flattened(results)
    ]
    return values, flattened(sample.summary(operands, results))


def expected_of(sample: Sample, reference: Library) -> Outcome | None:
    """PyTorch's outcome on the CPU, or None if it has none."""
    operands, before = Operands(reference), torch.get_rng_state()
    try:
        values, outputs = _forward(sample, operands)
    except Exception:
        return None
    is_drawn = not torch.equal(before, torch.get_rng_state())
    wanted = [at for at, x in enumerate(outputs) if getattr(x, "requires_grad", False)]
    try:
        gradients = _gradients(operands, [outputs[at] for at in wanted]) if wanted else []
    except RuntimeError:  # it has no derivative
        wanted, gradients = [], []
    return Outcome(values, wanted, gradients, is_drawn)


def outcome_of(sample: Sample, library: Library, expected: Outcome) -> Outcome:
    """The library's outcome, with the gradient of those results that PyTorch differentiates."""
    operands, wanted = Operands(library), expected.differentiated
    values, outputs = _forward(sample, operands)
    gradients = _gradients(operands, [outputs[at] for at in wanted]) if wanted else []
    return Outcome(values, wanted, gradients)

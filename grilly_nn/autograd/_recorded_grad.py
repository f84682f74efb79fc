"""A tensor's `grad` under `grilly.jit`.

Launches hold addresses, so a recording that starts from an earlier gradient has memory for it,
into which the gradient of the moment moves before a replay. Afterwards `grad` is set again.
"""

import weakref
from collections.abc import Iterable
from typing import Any

from grilly.array import fused
from grilly_nn._runtime._journal import Journal, current_journal
from grilly_nn.autograd._tensor import Tensor


def _kind_of_grad(tensor: Tensor) -> Any:
    grad = tensor._grad
    return None if grad is None else (grad.array.shape, grad.array.dtype, grad.array.device)


class _RecordedGrad:
    """`first` and `last` are the gradient at the two ends of the call, in tensors of their own."""

    def __init__(self, journal: Journal, tensor: Tensor) -> None:
        self.key = id(tensor), _RecordedGrad
        self.reference = journal.reference(tensor, self.key)
        self.first: Tensor | None = None
        self.last: Tensor | None = None
        self.last_is_new = False  # backward made it, so no one else has a claim to its memory
        journal.completions[self.key] = self
        _alive.add(self)

    def owns(self, grad: Tensor) -> bool:
        own = (self.first, self.last if self.last_is_new else None)
        return any(x is not None and x.array is grad.array for x in own)

    def move_in(self) -> None:
        tensor, first = self.reference(), self.first
        if first is not None and tensor._grad.array is not first.array:
            first.array[...] = tensor._grad.array
            first._version[0] += 1
            tensor._grad = first.detach()

    def __call__(self) -> None:
        tensor, last = self.reference(), self.last
        if last is None:
            tensor._grad = None
            return
        if tensor._grad is None or tensor._grad.array is not last.array:
            tensor._grad = last.detach()
        if self.last_is_new:
            last._version[0] += 1


_alive: weakref.WeakSet[_RecordedGrad] = weakref.WeakSet()


def note_read(journal: Journal, tensor: Tensor) -> None:
    """Call it before using `tensor._grad`."""
    if (id(tensor), _RecordedGrad) in journal.completions:
        return
    recorded, grad = _RecordedGrad(journal, tensor), tensor._grad
    journal.depend(tensor, _kind_of_grad)
    if grad is None:
        return
    if not any(other.reference() is tensor and other.owns(grad) for other in _alive):
        # Later gradients will overwrite this memory, and the caller may still want it.
        with fused.unrecorded():
            grad = tensor._grad = grad.detach().clone()
    recorded.first = recorded.last = grad.detach()
    journal.preparations[recorded.key] = recorded.move_in


def note_assignment(journal: Journal, tensor: Tensor, is_new: bool = False) -> None:
    """Call it after setting `tensor._grad`."""
    recorded: Any = journal.completions.get((id(tensor), _RecordedGrad))
    recorded = recorded or _RecordedGrad(journal, tensor)
    recorded.last = None if tensor._grad is None else tensor._grad.detach()
    recorded.last_is_new = is_new


def note_new_memory(journal: Journal, changed: Tensor) -> None:
    """Call it after assigning `changed.data`, since `changed` may be a gradient."""
    for recorded in tuple(journal.completions.values()):
        if isinstance(recorded, _RecordedGrad) and recorded.reference()._grad is changed:
            note_assignment(journal, recorded.reference())


def clear_gradients(tensors: Iterable[Tensor], set_to_none: bool) -> None:
    """Drops each one's gradient, or fills it with zeros."""
    journal = current_journal()
    for tensor in tensors:
        if set_to_none:
            tensor._grad = None
            if journal:
                note_assignment(journal, tensor)
        elif tensor.grad is not None:
            tensor.grad.detach_().zero_()

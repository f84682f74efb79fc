"""Batches of sequences of different lengths, as in `torch.nn.utils.rnn`.

Lengths decide shapes, so they are read on the host: a tensor of them on a GPU waits for it.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from grilly_nn._tensor.creation import arange
from grilly_nn._tensor.shapes import cat, stack
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor, tensor
from grilly_nn.modules._packed_sequence import PackedSequence

__all__ = [
    "PackedSequence", "pack_padded_sequence", "pack_sequence", "pad_packed_sequence",
    "pad_sequence", "unpack_sequence", "unpad_sequence",
]  # fmt: skip


def pad_sequence(
    sequences: Iterable[Tensor],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Tensor:
    """The sequences, filled to one length and stacked as (time, batch, ...)."""
    rows = [as_tensor(row) for row in sequences]
    if not rows:
        raise RuntimeError("pad_sequence: the list of sequences is empty")
    if padding_side not in ("left", "right"):
        raise ValueError(f"padding_side must be 'left' or 'right', not {padding_side!r}")
    filler = rows[0].new_full((max(map(len, rows)), *rows[0].shape[1:]), padding_value)
    order = 1 if padding_side == "right" else -1
    padded = [cat([row, filler[len(row) :]][::order]) for row in rows]
    return stack(padded, 0 if batch_first else 1)


def _positions(batch_sizes: Sequence[int], device: Any) -> tuple[Tensor, Tensor]:
    """The time and the row of each packed step."""
    counts = tensor(batch_sizes, device=device)
    times = tensor([t for t, size in enumerate(batch_sizes) for _ in range(size)], device=device)
    return times, arange(len(times), device=device) - (counts.cumsum(0) - counts)[times]


def pack_padded_sequence(
    input: Tensor, lengths: Any, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    """The first `lengths` steps of each sequence, for `RNN`, `LSTM` and `GRU`."""
    x = input.transpose(0, 1) if batch_first else input
    counts = [int(n) for n in (lengths.tolist() if hasattr(lengths, "tolist") else lengths)]
    if len(counts) != x.shape[1] or not counts or not 0 < min(counts) <= max(counts) <= len(x):
        raise RuntimeError(
            f"pack_padded_sequence: needs {x.shape[1]} lengths from 1 to {len(x)}, not {counts}"
        )
    if enforce_sorted and counts != sorted(counts, reverse=True):
        raise RuntimeError(
            "pack_padded_sequence: the lengths must be in decreasing order, unless"
            " enforce_sorted=False"
        )
    sizes = [sum(count > time for count in counts) for time in range(max(counts))]
    times, rows = _positions(sizes, x.device)
    batch_sizes = tensor(sizes, device="cpu")
    if enforce_sorted:
        return PackedSequence(x[times, rows], batch_sizes)
    order = tensor(sorted(range(len(counts)), key=lambda row: -counts[row]), device=x.device)
    return PackedSequence(x[times, order[rows]], batch_sizes, order, order.argsort())


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    """`pack_padded_sequence` for a list of sequences."""
    lengths = [len(row) for row in sequences]
    return pack_padded_sequence(pad_sequence(sequences), lengths, enforce_sorted=enforce_sorted)


def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The padded batch in its first order, and the lengths on `cpu`, which may wait."""
    data, sizes = sequence.data, sequence.batch_sizes.tolist()
    if total_length is not None and total_length < len(sizes):
        raise ValueError(
            f"pad_packed_sequence: total_length is {total_length}, but a sequence has"
            f" {len(sizes)} steps"
        )
    padded = data.new_full((total_length or len(sizes), sizes[0], *data.shape[1:]), padding_value)
    padded = padded.index_put(_positions(sizes, data.device), data)
    lengths = [sum(size > row for size in sizes) for row in range(sizes[0])]
    if sequence.unsorted_indices is not None:
        padded = padded.index_select(1, sequence.unsorted_indices)
        lengths = [lengths[row] for row in sequence.unsorted_indices.tolist()]
    return padded.transpose(0, 1) if batch_first else padded, tensor(lengths, device="cpu")


def unpad_sequence(
    padded_sequences: Tensor, lengths: Any, batch_first: bool = False
) -> list[Tensor]:
    """A view of the first `lengths` steps of each sequence."""
    rows = padded_sequences.unbind(0 if batch_first else 1)
    return [row[:count] for row, count in zip(rows, as_tensor(lengths).tolist(), strict=True)]


def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    """The list of sequences that `pack_sequence` was given."""
    return unpad_sequence(*pad_packed_sequence(packed_sequences))

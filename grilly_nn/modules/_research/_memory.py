"""A bank of keys and values that is read by attention and written slot by slot."""

import math
import operator
from typing import Any, Self

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.creation import arange, zeros
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.autograd import as_operand, is_grad_enabled
from grilly_nn.functional._embedding import one_hot
from grilly_nn.functional._linear import linear
from grilly_nn.modules._checks import count, number, positive, shaped
from grilly_nn.modules._module import Module
from grilly_nn.modules._research._blocks import learned_rows


class _Bank(Module):
    def __init__(self, key_dim: int, value_dim: int, num_memories: int, **placement: Any) -> None:
        super().__init__()
        self.key_dim = count(self, "key_dim", key_dim)
        self.value_dim = count(self, "value_dim", value_dim)
        self.num_memories = count(self, "num_memories", num_memories)
        self.keys = learned_rows(num_memories, key_dim, 0.01, **placement)
        self.values = Parameter(zeros(num_memories, value_dim, **placement))

    def share_bank(self, other: "_Bank") -> Self:
        """Drops this module's `keys` and `values` for those of a reader or a writer.

        Returns this module. As with any tied weights, do it before making the optimizer.
        """
        name = type(self).__name__
        if not isinstance(other, _Bank):
            raise TypeError(
                f"{name}: share_bank needs a MemoryRead or a MemoryWrite, not"
                f" {type(other).__name__}"
            )
        ours, theirs = ((it.key_dim, it.value_dim, it.num_memories) for it in (self, other))
        if ours != theirs:
            raise ValueError(f"{name}: a bank of sizes {theirs} cannot replace one of {ours}")
        self.keys, self.values = other.keys, other.values
        return self

    def _checked(self, memory: Any) -> tuple[Tensor, Tensor]:
        if not isinstance(memory, tuple | list) or len(memory) != 2:
            raise TypeError(f"{type(self).__name__}: memory must be a pair of keys and values")
        return (
            shaped(self, "the keys", memory[0], self.keys, *self.keys.shape),
            shaped(self, "the values", memory[1], self.values, *self.values.shape),
        )

    def extra_repr(self) -> str:
        return f"{self.key_dim}, {self.value_dim}, {self.num_memories}"


@public("grilly_nn")
class MemoryRead(_Bank):
    """`softmax(query @ keys.T / temperature) @ values`, from (..., key_dim) to (..., value_dim).

    The temperature is by default the root of `key_dim`. The parameter `keys` starts normal with
    deviation 0.01, and `values` at zero. Slots that were never written take part like any other.

    >>> writer = nn.MemoryWrite(2, 1, num_memories=4)
    >>> reader = nn.MemoryRead(2, 1, num_memories=4, temperature=0.01).share_bank(writer)
    >>> memory = writer(nn.tensor([1.0, 0.0]), nn.tensor([7.0]))
    >>> reader(nn.tensor([[1.0, 0.0]])).tolist()
    [[7.0]]
    """

    def __init__(
        self,
        key_dim: int,
        value_dim: int,
        num_memories: int,
        temperature: float | None = None,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(key_dim, value_dim, num_memories, device=device, dtype=dtype)
        temperature = math.sqrt(key_dim) if temperature is None else temperature
        self.temperature = positive(self, "temperature", temperature)

    def forward(self, query: Any, memory: Any = None) -> Tensor:
        """Reads the bank, or else `memory`: the pair that a writer returned, with its history."""
        query = shaped(self, "query", query, self.keys, ..., self.key_dim)
        keys, values = (self.keys, self.values) if memory is None else self._checked(memory)
        if memory is None and is_grad_enabled():
            # Backward needs the bank as it is now, and a writer may change it before then.
            keys, values = keys.clone(), values.clone()
        result: Tensor = linear(query / self.temperature, keys).softmax(-1) @ values
        return result

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, temperature={self.temperature:g}"


@public("grilly_nn")
class MemoryWrite(_Bank):
    """Stores one key and one value in a bank, in training and in evaluation alike.

    Mode 0 replaces the slot. Mode 1 stores `blend_factor * new + (1 - blend_factor) * old`. The
    buffer `position` is the next slot of the ring, and is in the `state_dict` with the bank.

    >>> writer = nn.MemoryWrite(2, 1, num_memories=2)
    >>> for value in (1.0, 2.0, 3.0):
    ...     keys, values = writer(nn.ones(2), nn.tensor([value]))
    >>> values.tolist(), writer.position.item()
    ([[3.0], [2.0]], 1)
    """

    def __init__(
        self,
        key_dim: int,
        value_dim: int,
        num_memories: int,
        write_mode: int = 0,
        blend_factor: float = 0.5,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(key_dim, value_dim, num_memories, device=device, dtype=dtype)
        if write_mode not in (0, 1):
            raise ValueError(
                f"MemoryWrite: write_mode must be 0 to replace or 1 to blend, not {write_mode!r}"
            )
        self.write_mode = write_mode
        self.blend_factor = number(self, "blend_factor", blend_factor, 0, 1)
        self.register_buffer("position", zeros((), dtype=xp.int64, device=device))

    def forward(
        self, key: Any, value: Any, write_index: Any = None, memory: Any = None
    ) -> tuple[Tensor, Tensor]:
        """Copies of the bank's keys and values after the write, through which gradients flow.

        `write_index` is a number or a 0-d tensor, and leaves the ring where it is. The bank keeps
        no history: to differentiate through several writes, give each the last one's result as
        `memory`, which then takes the place of the bank's contents.
        """
        rows = self._row("key", key, self.keys), self._row("value", value, self.values)
        before = (self.keys, self.values) if memory is None else self._checked(memory)
        slot = self._slot(self.position if write_index is None else write_index)
        keys, values = (self._written(*pair, slot) for pair in zip(before, rows, strict=True))
        self.keys.detach().copy_(keys.detach())
        self.values.detach().copy_(values.detach())
        if write_index is None:
            self.position.copy_((self.position + 1) % self.num_memories)
        return keys, values

    def _row(self, name: str, data: Any, bank: Tensor) -> Any:
        row = shaped(self, name, data, bank, ..., bank.shape[1])
        if row.shape[:-1] not in ((), (1,)):
            raise ValueError(f"MemoryWrite: a call stores one {name}, not a batch of {row.shape}")
        return row.to(bank.dtype)

    def _slot(self, index: Any) -> Any:
        """A column that is true at the index. It is false throughout if that is out of range."""
        slots = arange(self.num_memories, device=self.keys.device)[:, None]
        if (
            not isinstance(index, Tensor)
            and type(index) is not xp.ndarray
            and getattr(index, "ndim", 0) == 0
        ):
            if not hasattr(index, "__index__"):
                raise TypeError(f"MemoryWrite: write_index must be an integer, not {index!r}")
            if not 0 <= operator.index(index) < self.num_memories:
                raise IndexError(
                    f"MemoryWrite: write_index {index} is not one of {self.num_memories} slots"
                )
            return slots == operator.index(index)
        index = as_operand(index, self.keys).to(self.keys.device)
        if index.ndim or index.dtype.kind not in "iu":
            raise TypeError(
                f"MemoryWrite: write_index must be one integer, not {index.dtype} {index.shape}"
            )
        # `one_hot` reports a bad index without waiting, but may then mark any slot.
        return one_hot(index, self.num_memories).bool()[:, None] & (slots == index)

    def _written(self, old: Tensor, row: Tensor, slot: Tensor) -> Any:
        if self.write_mode == 1:
            row = self.blend_factor * row + (1 - self.blend_factor) * old
        return row.where(slot, old)

    def extra_repr(self) -> str:
        blend = f", blend_factor={self.blend_factor}" if self.write_mode else ""
        return f"{super().extra_repr()}, write_mode={self.write_mode}{blend}"


@public("grilly_nn")
class MemoryContextAggregate(Module):
    """Reduces (batch, memories, dim) to (batch, dim). It has no parameters.

    >>> nn.MemoryContextAggregate(1)(nn.tensor([[[1.0], [3.0]]])).tolist()
    [[2.0]]
    """

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.dim = count(self, "dim", dim)

    def forward(self, memories: Any, scores: Any = None) -> Tensor:
        """The mean, or the sum weighted by the softmax of `scores`, (batch, memories)."""
        x = shaped(self, "memories", memories, None, "batch", "memories", self.dim)
        if x.shape[1] == 0:
            raise ValueError(f"MemoryContextAggregate: there are no memories in shape {x.shape}")
        if scores is None:
            mean: Tensor = x.mean(1)
            return mean
        weights = shaped(self, "scores", scores, x, *x.shape[:2]).softmax(-1)
        result: Tensor = (weights[..., None] * x).sum(1)
        return result

    def extra_repr(self) -> str:
        return str(self.dim)

"""What recurrent layers take for sequences of different lengths."""

from typing import Any, NamedTuple

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor


@public("grilly_nn.utils.rnn")
class PackedSequence(NamedTuple):
    """The steps that exist, by time and then from the longest sequence to the shortest."""

    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None = None
    unsorted_indices: Tensor | None = None

    def to(self, *args: Any, **options: Any) -> "PackedSequence":
        """With the data as `Tensor.to` gives it. `batch_sizes` stays on `cpu`."""
        data = self.data.to(*args, **options)
        orders = (None if order is None else order.to(data.device) for order in self[2:])
        return PackedSequence(data, self.batch_sizes, *orders)

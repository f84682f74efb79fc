"""Recording spikes, and drawing them."""

import functools
from typing import Any, Self

import grilly
import grilly.array as xp
from grilly.array import fused
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor
from grilly_nn.modules._module import Module
from grilly_nn.snn._neurons import Neuron


@public("grilly_nn.snn")
class SpikeMonitor:
    """Records the spikes of every neuron layer in `net`, on the device, until `remove()`.

    `monitor[name]` is a layer's spikes so far as booleans, (time, ...). A `with` block removes the
    monitor at its end and keeps the records.
    """

    __grilly_replayed__ = ("_records",)

    def __init__(self, net: Module) -> None:
        layers = {name: it for name, it in net.named_modules() if isinstance(it, Neuron)}
        if not layers:
            raise ValueError(f"SpikeMonitor: this {type(net).__name__} has no neurons")
        self._records: dict[str, list[xp.ndarray]] = {name: [] for name in layers}
        self._handles = [
            layer.register_forward_hook(functools.partial(self._observe, name))
            for name, layer in layers.items()
        ]

    def _observe(self, name: str, layer: Neuron, inputs: Any, output: Tensor) -> None:
        fired = (output.array[None] if layer.step_mode == "s" else output.array) != 0
        grilly.evaluate(fired)
        if not fused.is_recording():
            self._records[name].append(fired)
            return

        def keep_copy() -> None:
            if self._handles:
                self._records[name].append(fired.copy())
                grilly.evaluate(self._records[name][-1])

        # Every replay writes over the recording's arrays.
        with fused.unrecorded():
            keep_copy()
        fused.on_replay(keep_copy)

    @property
    def names(self) -> list[str]:
        """The layers' names, as in `named_modules`."""
        return list(self._records)

    def __getitem__(self, name: str) -> Tensor:
        if name not in self._records:
            raise KeyError(f"SpikeMonitor: no layer is named {name!r}; there are {self.names}")
        if not (records := self._records[name]):
            raise RuntimeError(f"SpikeMonitor: layer {name!r} has not run yet")
        if len({record.shape[1:] for record in records}) > 1:
            raise ValueError(
                f"SpikeMonitor: layer {name!r} ran on inputs of several shapes; call clear()"
                " between them"
            )
        return Tensor(xp.concat(records))

    def firing_rates(self) -> dict[str, float]:
        """Spikes per neuron and step, for each layer that has run. Waits for the device."""
        return {
            name: int(sum(map(xp.count_nonzero, records))) / size
            for name, records in self._records.items()
            if (size := sum(record.size for record in records))
        }

    def clear(self) -> None:
        """Drops the records."""
        for records in self._records.values():
            records.clear()

    def remove(self) -> None:
        """Stops recording."""
        while self._handles:
            self._handles.pop().remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.remove()


def raster_plot(spikes: Any, ax: Any = None, **style: Any) -> Any:
    """Draws a tick for each spike of (time, ...), with a row for each neuron. Returns the axes.

    `style` goes to matplotlib's `scatter`. Waits for the device.
    """
    data = as_tensor(spikes).array
    if data.ndim == 0 or data.size == 0:
        raise ValueError(f"raster_plot: needs spikes of (time, ...), not shape {data.shape}")
    if ax is None:
        try:
            from matplotlib import pyplot
        except ImportError as error:
            raise ImportError("raster_plot needs matplotlib: pip install matplotlib") from error
        _, ax = pyplot.subplots()
    rows = xp.reshape(data, (len(data), -1))
    steps, neurons = map(xp.asnumpy, xp.nonzero(rows))
    ax.scatter(steps, neurons, **({"marker": "|", "s": 16} | style))
    ax.set(xlabel="time step", xlim=(-0.5, rows.shape[0] - 0.5))
    ax.set(ylabel="neuron", ylim=(-0.5, rows.shape[1] - 0.5))
    ax.locator_params(integer=True)
    return ax

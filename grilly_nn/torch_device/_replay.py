"""Replays a program with `grilly.jit`, without copying the weights in at each call."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any

import grilly
from grilly_nn.torch_device._memory import DEVICE, memory_of, values_of
from grilly_nn.torch_device._program import Program


def _place(tensor: Any) -> tuple[Any, int]:
    return (memory_of(tensor) if tensor.device == DEVICE else None), tensor.storage_offset()


class Replayer:
    """Inputs that have been in the same place at every call are *resident*: the recording reads
    them where they are. The others are copied in. Their shapes and strides never change.
    """

    def __init__(self, program: Program, first_inputs: Sequence[Any], most_bytes: int) -> None:
        """Nothing is recorded if the inputs that are copied in take more than `most_bytes`."""
        self._program, self._most_bytes = program, most_bytes
        self._jitted: Callable[..., Any] | None = None
        self._resident = {
            at: (weakref.ref(memory, self._forget), offset)
            for at, (memory, offset) in enumerate(map(_place, first_inputs))
            if memory is not None
        }

    def _forget(self, _: object) -> None:
        """A recording must not keep the weights of a model that has gone."""
        self._jitted = None

    def _record(self, inputs: Sequence[Any]) -> Callable[..., Any]:
        program = self._program
        known = [values_of(x) if at in self._resident else None for at, x in enumerate(inputs)]

        def graph(*fed: Any) -> list[Any]:
            others = list(reversed(fed))
            return program.run([others.pop() if x is None else x for x in known])

        return grilly.jit(graph)

    def run(self, inputs: Sequence[Any]) -> list[Any] | None:
        """The program's outputs, or None if the call is not worth a recording."""
        for at, (reference, offset) in list(self._resident.items()):
            if _place(inputs[at]) != (reference(), offset):
                del self._resident[at]
                self._jitted = None
        fed = [x for at, x in enumerate(inputs) if at not in self._resident]
        jitted = self._jitted
        if jitted is None:
            if sum(x.nbytes for x in fed) > self._most_bytes:
                return None
            jitted = self._jitted = self._record(inputs)
        try:
            outputs: list[Any] = jitted(*map(values_of, fed))
        except RuntimeError:
            # Some operation reads its data. Any other fault comes again in the plain call.
            self._jitted, self._most_bytes = None, -1
            return None
        return outputs

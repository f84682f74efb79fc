"""Makes a differentiable function of tensors from any function of arrays, without a rule.

The function runs once under a tape, which becomes one node of the graph. It gets a copy of each
tensor, since a tape follows memory and could not tell apart two tensors that share some.
"""

import functools
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, TypeVar

import numpy as np

import grilly.array as xp
from grilly import locate
from grilly_nn._runtime._devices import resolve
from grilly_nn.autograd._graph import Gradients, Group, edge_of, is_recorded, record
from grilly_nn.autograd._modes import state
from grilly_nn.autograd._primitive import label_of, on_one_device
from grilly_nn.autograd._tape.tape import Tape
from grilly_nn.autograd._tensor import Array, Tensor, increment_version, unwrapped
from grilly_nn.autograd._trees import leaves, mapped, rebuilt
from grilly_nn.autograd._views import mark_view

Defined = TypeVar("Defined", bound=Callable[..., Any])
# A call, as a function of the arrays in it.
Call = Callable[[Sequence[Array]], Any]


def _arrays_in(tree: Any) -> list[Array]:
    return [x for x in leaves(tree) if type(x) is Array]


class _Run:
    """One call under a tape. Its outputs are the arrays that it returns, then those it wrote."""

    def __init__(self, call: Call, arrays: Sequence[Array], wanted: Sequence[bool]) -> None:
        self.tape = tape = Tape()
        copies = [xp.array(x) for x in arrays]
        self.inputs = [tape.watch(x) for x, wants in zip(copies, wanted, strict=True) if wants]
        self.wanted = wanted
        with tape.listening():
            result = call(copies)
        self.written = [at for at, x in enumerate(copies) if locate(x).memory in tape.written]
        outputs = [*_arrays_in(result), *(copies[at] for at in self.written)]
        self.outputs = [tape.place_of(x) for x in outputs]
        # The caller may write to its results.
        tape.keeper.rescue([locate(x).memory for x in outputs])
        tape.keeper.forget()
        self._made: Any = result, copies, outputs

    def hand_over(self) -> tuple[Any, list[Array], list[Array]]:
        """The result, the copies and the outputs, which the run then no longer keeps alive."""
        made, self._made = self._made, None
        return made  # type: ignore[no-any-return]

    def pull(self, seeds: Sequence[Array | None]) -> list[Array | None]:
        """The gradient for each array of the call, or None."""
        found = iter(self.tape.gradients(zip(self.outputs, seeds, strict=True), self.inputs))
        return [next(found) if wants else None for wants in self.wanted]


def _backward(grads: Gradients, needs: Sequence[bool], values: dict[str, Any]) -> Gradients:
    run, inputs = values["run"], values["inputs"]

    def pull(arrays: Sequence[Array], seeds: Sequence[Array | None]) -> list[Array | None]:
        # To be differentiated in turn, the kept values must be computed again under the outer tape.
        is_stale = run is None or (bool(arrays) and state.grad_enabled)
        return (_Run(values["call"], arrays, values["wanted"]) if is_stale else run).pull(seeds)

    if state.grad_enabled:
        found = composed(pull, values["name"] + "_backward")(list(inputs), list(grads))
    else:
        arrays = pull([x.array for x in inputs], [unwrapped(g) for g in grads])
        found = [None if g is None else Tensor(g) for g in arrays]
    return [
        Tensor(xp.zeros(shape, dtype, device=values["device"])) if need and g is None else g
        for g, need, (shape, dtype) in zip(found, needs, values["forms"], strict=True)
    ]


def _as_it_is(x: Tensor, array: Array) -> Tensor:
    """A tensor with the history that `x` has now, and with these values."""
    made = Tensor(array)
    made._edge = edge_of(x)
    return made


def _recorded(name: str, call: Call, tensors: Sequence[Tensor]) -> Any:
    wanted = [edge_of(x) is not None for x in tensors]
    run = _Run(call, [x.array for x in tensors], wanted)
    result, copies, arrays = run.hand_over()
    memories = {locate(x).memory for x in copies}
    if not run.written and any(locate(x).memory in memories for x in arrays):
        # A view must be one of the tensor itself.
        result = call([x.array for x in tensors])
        copies, arrays = [x.array for x in tensors], _arrays_in(result)
    # Checkpointing keeps what it can compute again, and no more.
    is_dropped = state.packer is not None and not run.tape.is_linear
    inputs = [
        _as_it_is(x, x.array.copy("K") if at in run.written or copy is x.array else copy)
        for at, (x, copy) in enumerate(zip(tensors, copies, strict=True))
        if not run.tape.is_linear
    ]
    outputs = [Tensor(x) for x in arrays]
    record(
        label_of(name),
        _backward,
        tensors,
        outputs,
        run=None if is_dropped else run,
        inputs=Group(inputs),
        call=call,
        name=name,
        wanted=wanted,
        forms=[(x.array.shape, x.array.dtype) for x in tensors],
        device=tensors[0].array.device,
    )
    for at, new in zip(run.written, outputs[len(outputs) - len(run.written) :], strict=True):
        tensors[at][...] = new
    return _delivered(name, call, tensors, copies, result, outputs)


def _delivered(
    name: str,
    call: Call,
    tensors: Sequence[Tensor],
    arrays: Sequence[Array],
    result: Any,
    outputs: list[Tensor],
) -> Any:
    """The result with tensors for its arrays, each of which may be an argument or a view of one."""
    same = {id(array): x for array, x in zip(arrays, tensors, strict=True)}
    bases = {locate(x.array).memory: at for at, x in enumerate(tensors)}
    for number, array in enumerate(_arrays_in(result)):
        if id(array) in same:
            outputs[number] = same[id(array)]
        elif (at := bases.get(locate(array).memory)) is not None:
            again = functools.partial(
                _view_again, name, call, [*map(unwrapped, tensors)], at, number
            )
            mark_view(outputs[number], tensors[at], again, {})
    remaining = iter(outputs)
    return mapped(lambda x: next(remaining) if type(x) is Array else x, result)


def _view_again(
    name: str, call: Call, arrays: Sequence[Array], at: int, number: int, base: Tensor
) -> Tensor:
    def view(x: Array) -> Array:
        return _arrays_in(call([*arrays[:at], x, *arrays[at + 1 :]]))[number]

    return composed(view, name)(base)  # type: ignore[no-any-return]


class _Slot(int):
    """Stands in a call's arguments for the array of this number."""


def composed(function: Callable[..., Any], name: str | None = None) -> Callable[..., Any]:
    """`function` for tensors, wherever in tuples, lists and dicts they are."""
    own_name = name or function.__name__

    def on_tensors(*arguments: Any, **options: Any) -> Any:
        if options.get("device") is not None:
            options["device"] = resolve(options["device"])
        given = leaves((arguments, options))
        tensors = [x if isinstance(x, Tensor) else Tensor(x) for x in given if _is_data(x)]
        tensors, is_wanted = list(on_one_device(*tensors)), is_recorded(*tensors)
        slots = map(_Slot, range(len(tensors)))
        # The call may be made again in backward, by when the caller's own arrays may have changed.
        pattern = rebuilt(
            (arguments, options),
            [
                next(slots) if _is_data(x) else x.copy() if is_wanted and _is_numpys(x) else x
                for x in given
            ],
        )

        def call(arrays: Sequence[Array]) -> Any:
            positional, named = mapped(lambda x: arrays[x] if type(x) is _Slot else x, pattern)
            return function(*positional, **named)

        if is_wanted:
            return _recorded(own_name, call, tensors)
        arrays = [x.array for x in tensors]
        result = call(arrays)
        # NumPy's functions that write their first argument return nothing.
        for x in leaves(arguments[:1] if result is None else options.get("out")):
            if isinstance(x, Tensor):
                increment_version(x)
        outputs = [Tensor(x) for x in _arrays_in(result)]
        return _delivered(own_name, call, tensors, arrays, result, outputs)

    if name is None:
        functools.update_wrapper(on_tensors, function, updated=())
    return on_tensors


def _is_data(x: Any) -> bool:
    return type(x) is Array or isinstance(x, Tensor)


def _is_numpys(x: Any) -> bool:
    return type(x) is np.ndarray


def twin_of(namespace: ModuleType) -> Any:
    """The module of `grilly.array` that a module of the tensors' namespace stands for."""
    part = namespace.__name__.rpartition(".")[2]
    return xp if part == "namespace" else getattr(xp, part)


def defines(namespace: ModuleType) -> Callable[[Defined], Defined]:
    """A decorator that puts a function with the standard's signature into the namespace.

    A call that needs NumPy's wider signature, as `sum(x, 0)` does, is served by composition.
    """

    def define(own: Defined) -> Defined:
        @functools.wraps(own)
        def either(*arguments: Any, **options: Any) -> Any:
            try:
                return own(*arguments, **options)
            except TypeError as error:
                if error.__traceback__ and error.__traceback__.tb_next:
                    raise
            return composed(getattr(twin_of(namespace), own.__name__))(*arguments, **options)

        setattr(namespace, own.__name__, either)
        return own

    return define

"""`vmap`: its arguments, and the loop for what cannot be batched."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn._runtime._generators import get_rng_state, redirected, set_rng_state
from grilly_nn.autograd import namespace
from grilly_nn.autograd._rules.helpers import checked_axis
from grilly_nn.autograd._tensor import Array, Tensor
from grilly_nn.autograd._trees import leaves, mapped, rebuilt
from grilly_nn.func._batching.run import DRAWS, run_batched
from grilly_nn.func._batching.twins import Unbatchable

Flat = Callable[[list[Any]], list[Any]]


def _for_each_leaf(label: str, dims: Any, tree: Any) -> list[int | None]:
    """A dimension stands for all that is below its place."""
    if dims is None or isinstance(dims, int):
        return [dims] * len(leaves(tree))
    if isinstance(dims, dict) and isinstance(tree, dict) and dims.keys() == tree.keys():
        return _for_each_leaf(label, [dims[key] for key in tree], list(tree.values()))
    if isinstance(dims, tuple | list) and isinstance(tree, tuple | list) and len(dims) == len(tree):
        return [
            dim for pair in zip(dims, tree, strict=True) for dim in _for_each_leaf(label, *pair)
        ]
    if isinstance(dims, tuple) and len(dims) == 1 and not isinstance(tree, tuple | list):
        return _for_each_leaf(label, dims[0], tree)
    raise ValueError(f"vmap: {label} {dims!r} is not nested as the values are")


def _space_of(x: Any) -> Any:
    return namespace if isinstance(x, Tensor) else xp


def _repeating(randomness: str, parts: Sequence[Any]) -> Iterator[Any]:
    """The parts, each of which starts from one random state if they are to draw the same."""
    if randomness != "same" or len(parts) == 1:
        yield from parts
        return
    if fused.is_recording():
        raise NotImplementedError("vmap: grilly.jit cannot replay a loop with randomness='same'")
    before = get_rng_state()
    for part in parts:
        set_rng_state(before)
        yield part


def _forbid_draws(generator: Any) -> None:
    raise RuntimeError(DRAWS)


def _looped(function: Flat, batches: Sequence[Any], randomness: str) -> list[Any]:
    with redirected(_forbid_draws) if randomness == "error" else contextlib.nullcontext():
        places = _repeating(randomness, range(len(batches[0])))
        rows = [function([x[at, ...] for x in batches]) for at in places]
    return [_space_of(column[0]).stack(column) for column in zip(*rows, strict=True)]


def _mapped_over(function: Flat, batches: Sequence[Any], randomness: str) -> list[Any]:
    # A branch on an array goes unheard, so arrays are never batched.
    if all(isinstance(x, Tensor) for x in batches):
        try:
            return run_batched(function, batches, randomness)
        except Unbatchable as step:
            note = f"vmap: {step} cannot be batched, so the function runs for each sample in turn"
            warnings.warn(note, UserWarning, stacklevel=3)
    return _looped(function, batches, randomness)


def _batches(given: Sequence[Any], dims: Sequence[int | None]) -> dict[int, Any]:
    """The mapped arguments by their place, with the batch first."""
    found = {}
    for at, (x, dim) in enumerate(zip(given, dims, strict=True)):
        if dim is not None:
            if not isinstance(x, Tensor) and type(x) is not Array:
                raise ValueError(f"vmap: cannot map over a {type(x).__name__}; its in_dim is None")
            found[at] = _space_of(x).moveaxis(x, checked_axis("vmap", dim, x.ndim), 0)
    sizes = {len(x) for x in found.values()}
    if len(sizes) != 1 or 0 in sizes:
        raise ValueError(f"vmap: the mapped dimensions need one positive size, not {sorted(sizes)}")
    return found


def _checked_output(x: Any, samples: Sequence[Any]) -> Any:
    if not isinstance(x, Tensor) and not (type(x) is Array and Array in map(type, samples)):
        raise ValueError(f"vmap: the function must return tensors, not {type(x).__name__}")
    return x


def _joined(chunks: Sequence[Any], dim: int | None) -> Any:
    if dim is None:
        raise NotImplementedError("vmap: every output needs an out_dim; compute the others outside")
    space = _space_of(chunks[0])
    whole = space.concat(chunks) if len(chunks) > 1 else chunks[0]
    return space.moveaxis(whole, 0, dim) if dim else whole


def vmap(
    func: Callable[..., Any],
    in_dims: Any = 0,
    out_dims: Any = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Callable[..., Any]:
    """A function that maps `func` over the dimensions `in_dims`, and stacks along `out_dims`.

    For tensors `func` runs once, and each of its steps on the whole batch, or on `chunk_size`
    samples. For arrays it runs for each sample. Random numbers are an "error", or are the "same"
    or "different" for the samples.

    >>> slopes = vmap(grad(lambda x: x[0] * x[1]))
    >>> slopes(nn.tensor([[1.0, 2.0], [3.0, 4.0]])).tolist()
    [[2.0, 1.0], [4.0, 3.0]]
    """
    if randomness not in ("error", "same", "different"):
        raise RuntimeError(
            f"vmap: randomness is 'error', 'same' or 'different', not {randomness!r}"
        )
    if chunk_size is not None and chunk_size < 1:
        raise ValueError(f"vmap: chunk_size must be positive, not {chunk_size}")

    @functools.wraps(func, updated=())
    def call(*arguments: Any, **options: Any) -> Any:
        given, nesting = leaves(arguments), None
        batches = _batches(given, _for_each_leaf("in_dims", in_dims, arguments))

        def flat(samples: list[Any]) -> list[Any]:
            nonlocal nesting
            chosen = dict(zip(batches, samples, strict=True))
            own = rebuilt(arguments, [chosen.get(at, x) for at, x in enumerate(given)])
            output = func(*own, **options)
            nesting = mapped(lambda _: None, output)
            return [_checked_output(x, samples) for x in leaves(output)]

        size, chunks = len(next(iter(batches.values()))), []
        step = chunk_size or size
        for start in _repeating(randomness, range(0, size, step)):
            parts = [x[start : start + step] if step < size else x for x in batches.values()]
            chunks.append(_mapped_over(flat, parts, randomness))
        dims = _for_each_leaf("out_dims", out_dims, nesting)
        return rebuilt(nesting, map(_joined, zip(*chunks, strict=True), dims))

    return call

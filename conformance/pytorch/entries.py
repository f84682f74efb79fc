"""The entries of PyTorch's two databases, each with its samples."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_modules import module_db

from conformance.pytorch.evaluation import Operands, Sample, flattened
from conformance.pytorch.libraries import Library

# PyTorch's internals, which no program calls.
_PRIVATE = re.compile(r"_[^_]|torch\.|jiterator|.*_backward$|slice$")
# Their vectors are defined up to a sign, so what PyTorch differentiates is also what is compared.
_UP_TO_A_SIGN = re.compile(r"(linalg\.)?(svd|eigh?)$")
# PyTorch expects its own gradient of this to fail against finite differences.
_WRONG_GRADIENT = "as_strided_scatter"
_FALLBACK_DTYPES = (torch.int64, torch.complex64)
# An entry's other spellings share its code, so they get only this many of its samples.
_OF_EACH_SPELLING = 2


class Entry(NamedTuple):
    database: str
    label: str  # with the variant
    name: str  # as `Library.find` takes it
    info: Any
    samples: Callable[[int | None], Iterator[Sample]]  # given the most that are wanted


def _spread(items: Sequence[Any], most: int | None) -> Sequence[Any]:
    """From the last, since the first are often empty or 0-d."""
    return items if most is None or not items else items[:: -len(items) // most]


def _described(value: Any) -> str:
    if isinstance(value, torch.Tensor):
        return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}"
    if isinstance(value, dict):
        return ", ".join(f"{key}={_described(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return f"({', '.join(filter(None, map(_described, value)))})"
    return repr(value)[:40]


def _function(info: Any, library: Library) -> Any:
    if getattr(info.op, "__name__", "") == "<lambda>":
        return library.rebound(info.op)
    return library.find(info.name)


def _with_out(info: Any, library: Library) -> Any:
    def call(*args: Any, **kwargs: Any) -> Any:
        function = _function(info, library)
        with library.names.no_grad():
            results = function(*args, **kwargs)
            out = [x.new_empty(0) for x in flattened(results)]
            kwargs.pop("requires_grad", None)
            found = function(
                *args, **kwargs, out=tuple(out) if isinstance(results, tuple) else out[0]
            )
        triples = zip(flattened(found), out, flattened(results), strict=True)
        if any(x is not given or x.shape != plain.shape for x, given, plain in triples):
            raise RuntimeError("the function did not fill and return its out=")
        return found

    return call


def _spellings(info: Any) -> Iterator[tuple[str, Callable[[Library], Any]]]:
    """The other ways to call an operation."""

    def method(name: str, library: Library) -> Any:
        if name.endswith("_"):
            return lambda x, *args, **kwargs: getattr(x.clone(), name)(*args, **kwargs)
        return getattr(library.names.Tensor, name)

    for name in (info.name, f"{info.name}_"):
        if callable(getattr(torch.Tensor, name, None)) and not info.name.endswith("_"):
            yield f"Tensor.{name}", functools.partial(method, name)
    for alias in info.aliases:
        yield alias.name, functools.partial(lambda name, library: library.find(name), alias.name)
    if info.supports_out and info.name != "equal":
        yield "with out=", functools.partial(_with_out, info)


def _operation_sample(info: Any, given: Any, spelling: str, find: Any) -> Sample:
    arguments = given.input, *given.args

    def summary(operands: Operands, results: Any) -> Any:
        return operands(given.output_process_fn_grad)(results)

    def call(operands: Operands) -> Any:
        first, *others = operands(arguments)
        # As in PyTorch's test of the gradient, which is defined only among such matrices.
        first = first + first.mH if info.variant_test_name == "hermitian" else first
        return find(operands.library)(first, *others, **operands(given.kwargs))

    description = f"{spelling}{_described((*arguments, given.kwargs))}"
    if _UP_TO_A_SIGN.match(info.name):
        return Sample(description, lambda operands: summary(operands, call(operands)))
    return Sample(description, call) if "out=" in spelling else Sample(description, call, summary)


def _operation_samples(info: Any, dtype: Any, most: int | None) -> Iterator[Sample]:
    has_gradient = info.supports_autograd and dtype in info.supported_backward_dtypes("cpu")
    has_gradient &= (dtype.is_floating_point or dtype.is_complex) and info.name != _WRONG_GRADIENT
    # `sample_inputs` would walk the stack for each sample, in search of a running test.
    given = _spread(list(info.sample_inputs_func(info, "cpu", dtype, has_gradient)), most)
    for one in given:
        yield _operation_sample(info, one, "", functools.partial(_function, info))
    for spelling, find in _spellings(info):
        fitting = [one for one in given if not (one.broadcasts_input and spelling.endswith("_"))]
        for one in _spread(fitting, _OF_EACH_SPELLING):
            yield _operation_sample(info, one, spelling, find)


def _module_sample(info: Any, given: Any, dtype: Any, training: bool) -> Sample:
    made, forward = given.constructor_input, given.forward_input
    original = info.module_cls(*made.args, **made.kwargs).to(dtype)
    if info.is_lazy:
        original(*forward.args, **forward.kwargs)

    def call(operands: Operands) -> Any:
        args, kwargs = Operands(operands.library)((made.args, made.kwargs))
        # What a new module draws for its weights is replaced.
        with torch.random.fork_rng([]):
            name, state = info.module_cls.__name__, original.state_dict()
            module = operands.library.module(name, args, kwargs, state).to(operands(dtype))
        operands.leaves += [x for _, x in sorted(module.named_parameters()) if x.requires_grad]
        results = module.train(training)(*operands(forward.args), **operands(forward.kwargs))
        return results, [x for _, x in sorted(module.named_buffers())]

    shown = _described((*made.args, made.kwargs)) + _described((*forward.args, forward.kwargs))
    return Sample(shown if training else f"{shown} in eval mode", call)


def _module_samples(info: Any, dtype: Any, most: int | None) -> Iterator[Sample]:
    for training in (True, False) if info.train_and_eval_differ else (True,):
        options = {"device": "cpu", "dtype": dtype, "requires_grad": True, "training": training}
        given = [one for one in info.module_inputs_func(info, **options) if one.forward_input]
        for one in _spread(given, most):
            yield _module_sample(info, one, dtype, training)


def entries(dtype_name: str | None) -> Iterator[Entry]:
    """In the dtype of this name; without one in float32, or else in the first that each takes."""
    wanted = (getattr(torch, dtype_name),) if dtype_name else (torch.float32, *_FALLBACK_DTYPES)
    for info in op_db:
        dtypes = [dtype for dtype in wanted if dtype in info.supported_dtypes("cpu")]
        if dtypes and not _PRIVATE.match(info.name):
            samples = functools.partial(_operation_samples, info, dtypes[0])
            yield Entry("op_db", info.full_name, info.name, info, samples)
    for info in module_db if wanted[0].is_floating_point else ():
        samples = functools.partial(_module_samples, info, wanted[0])
        yield Entry("module_db", info.name, f"nn.{info.module_cls.__name__}", info, samples)

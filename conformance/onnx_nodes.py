"""Runs ONNX's own tests of its operators through grilly_nn.onnx.

A case passes, or is refused at load for a reason that `onnx_refusals.toml` lists. Anything else
fails the run. The cases are those of the version of onnx that pyproject.toml pins.
"""

import argparse
import importlib
import multiprocessing
import os
import re
import tomllib
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

REFUSALS = Path(__file__).with_name("onnx_refusals.toml")
# Their expected outputs are one unseeded draw, so only the shapes and dtypes can be compared.
_UNSEEDED = re.compile("test_bernoulli")
# ONNX's runner allows bfloat16 two of its roundings.
_BFLOAT16_RTOL = 2**-6


def collect() -> list[Any]:
    """The cases, which the package onnx makes when it imports them, seeded."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = importlib.import_module("onnx.backend.test.case.node").collect_testcases(None)
    return sorted(cases, key=lambda case: case.name)


def _plain(value: Any) -> Any:
    onnx = importlib.import_module("onnx")
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return None if value is None else np.asarray(value)


def _compare(found: Any, expected: Any, case: Any) -> None:
    if expected is None or isinstance(expected, list):
        assert type(found) is type(expected), f"a {type(found).__name__}"
        for pair in zip(found or (), expected or (), strict=True):
            _compare(*pair, case)
        return
    found = found.numpy(force=True)
    forms = [f"{x.dtype}{list(x.shape)}" for x in (found, expected)]
    assert forms[0] == forms[1], " instead of ".join(forms)
    if expected.dtype.kind in "biu":
        assert _UNSEEDED.match(case.name) or np.array_equal(found, expected), "other integers"
    elif not _UNSEEDED.match(case.name):
        rtol = max(case.rtol, _BFLOAT16_RTOL) if expected.dtype.kind == "V" else case.rtol
        wide = complex if expected.dtype.kind == "c" else float
        np.testing.assert_allclose(found.astype(wide), expected.astype(wide), rtol, case.atol)


def _causal_attention(query: Any, key: Any, value: Any) -> Any:
    weights = np.tril(np.exp(query @ key.mT / np.sqrt(query.shape[-1])))
    return weights / weights.sum(-1, keepdims=True) @ value


def _inverse_transform(x: Any, *_: Any) -> Any:
    signal = np.fft.ifft(x[..., 0] + 1j * x[..., 1], axis=1)
    return np.stack([signal.real, signal.imag], axis=-1)


# The rounding errors in these cases' expected outputs use up the tolerance: a softmax was rounded
# to float16 at every step, and a transform has 2e-7 for zero. A result that misses them is held to
# the same tolerance of the one in float64, and counts as "exact" rather than as passed.
_IN_FLOAT64: dict[str, Callable[..., Any]] = {
    "test_attention_4d_causal_fp16_expanded": _causal_attention,
    "test_dft_inverse": _inverse_transform,
    "test_dft_inverse_opset19": _inverse_transform,
}


def _judge(results: Any, inputs: list[Any], outputs: list[Any], case: Any) -> str:
    results = results if isinstance(results, tuple) else (results,)
    try:
        for found, expected in zip(results, outputs, strict=True):
            _compare(found, _plain(expected), case)
    except AssertionError:
        if case.name not in _IN_FLOAT64:
            raise
        exact = _IN_FLOAT64[case.name](*(x.astype(np.float64) for x in inputs))
        _compare(results[0], exact.astype(outputs[0].dtype), case)
        return "exact"
    return "passed"


def run_case(case: Any) -> tuple[str, str, list[str]]:
    """Its name, its outcome, and the reasons for that."""
    grilly, nn, onnx = map(importlib.import_module, ("grilly", "grilly_nn", "grilly_nn.onnx"))
    try:
        model = onnx.load(case.model)
        ((inputs, outputs),) = case.data_sets
        with nn.no_grad(), warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            warnings.simplefilter("error", grilly.FallbackWarning)
            return case.name, _judge(model(*map(_plain, inputs)), inputs, outputs, case), []
    except onnx.UnsupportedModelError as error:
        return case.name, "refused", [it.partition(", in ")[0] for it in error.problems]
    except AssertionError as error:
        return case.name, "wrong", [" ".join(str(error).split())[:400]]
    except Exception as error:
        return case.name, "raised", [repr(error), *getattr(error, "__notes__", ())]


def _outcomes(cases: list[Any], processes: int) -> Iterator[tuple[str, str, list[str]]]:
    if processes == 1:
        yield from map(run_case, cases)
        return
    with multiprocessing.get_context("spawn").Pool(processes) as pool:
        yield from pool.imap_unordered(run_case, cases, chunksize=8)


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="./dev conformance onnx", description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases with such names")
    parser.add_argument("--strict", action="store_true", help="run even tiny work in shaders")
    parser.add_argument("--numprocesses", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="list each case that is refused")
    options = parser.parse_args(arguments)
    # Grilly reads the environment on import.
    os.environ["GRILLY_STRICT"] = str(int(options.strict))
    reasons = tomllib.loads(REFUSALS.read_text(encoding="utf-8"))
    cases = [case for case in collect() if re.search(options.only, case.name)]
    if not cases:
        parser.error(f"no case has a name like {options.only!r}")
    counts: Counter[str] = Counter()
    met: Counter[str] = Counter()
    for name, outcome, details in _outcomes(cases, options.numprocesses):
        if outcome == "refused":
            found = [next((it for it in reasons if re.fullmatch(it, one)), "") for one in details]
            met.update(set(found))
            outcome = outcome if all(found) else "refused without a reason"
        counts[outcome] += 1
        if outcome != "passed" and (outcome != "refused" or options.verbose):
            print(f"{outcome}: {name}", *details, sep="\n    ", flush=True)
    for pattern, reason in reasons.items():
        if met[pattern] or not options.only:
            print(f"{met[pattern]:4} refused for {pattern}: {reason}")
    grilly, onnx = map(importlib.import_module, ("grilly", "onnx"))
    device, totals = grilly.default_device(), (f"{n} {outcome}" for outcome, n in counts.items())
    print(f"onnx {onnx.__version__} on {device} ({device.name}): {', '.join(totals)}")
    return int(not counts.keys() <= {"passed", "refused", "exact"})

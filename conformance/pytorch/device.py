"""Compares PyTorch's device "grilly" with its CPU, on the samples of PyTorch's own tests.

An entry is `table` if the device computed it, and `cpu` if some sample fell back. Both must agree.
Set GRILLY_STRICT=1 to run them in shaders; otherwise most are small enough for the host.
"""

import argparse
import functools
import multiprocessing
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import Any

_KINDS = ("table", "cpu", "raises", "wrong")
# The device has no sparse tensors. `tensor_split` wants its places on the CPU, whatever the device.
_LEFT_OUT = re.compile(r"sparse\..*|to_sparse|tensor_split")


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev conformance torch-device", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", default=[".*"], metavar="REGEX", help="whole names, such as 'fft.*'")
    add("--samples", type=int, metavar="N", help="at most so many of each entry")
    add("--dtype", help="instead of float32")
    add("--processes", type=int, default=1, metavar="N")
    add("--verbose", action="store_true", help="also name each entry that agrees")
    return parser.parse_args(arguments)


@functools.cache
def _entries(dtype: str | None) -> list[Any]:
    from conformance.pytorch.entries import entries

    return [entry for entry in entries(dtype) if not _LEFT_OUT.fullmatch(entry.label)]


def _device() -> Any:
    from conformance.pytorch.libraries import Library

    class Device(Library):
        def tensor(self, data: Any) -> Any:
            return data.to("grilly")

        def constant(self, value: Any) -> Any:
            return "grilly" if value == "cpu" else super().constant(value)

        def module(self, *arguments: Any) -> Any:
            return super().module(*arguments).to("grilly")

        def options(self, kwargs: dict[str, Any]) -> dict[str, Any]:
            return super().options(kwargs) | ({"device": "grilly"} if "device" in kwargs else {})

    return Device()


def _judge(number: int, options: argparse.Namespace) -> tuple[str, str, int, list[str]]:
    """The entry's label and kind, how many samples were compared, and the failures."""
    import grilly
    from conformance.pytorch.verdicts import judge

    entry, before = _entries(options.dtype)[number], grilly.stats()["fallbacks"]
    verdict = judge(entry, _device(), options.samples)
    failures = [it for it in verdict.failures if "GRILLY_STRICT forbids" not in it]
    fell_back = grilly.stats()["fallbacks"] > before or failures != verdict.failures
    kind = verdict.kind if failures or not verdict.compared else "cpu" if fell_back else "table"
    return entry.label, kind, verdict.compared, failures


def _results(numbers: Sequence[int], options: argparse.Namespace) -> Iterator[Any]:
    if options.processes == 1:
        yield from (_judge(number, options) for number in numbers)
        return
    with ProcessPoolExecutor(options.processes, multiprocessing.get_context("fork")) as pool:
        for done in as_completed([pool.submit(_judge, number, options) for number in numbers]):
            yield done.result()


def main(arguments: Sequence[str]) -> int:
    options = _parse(arguments)
    import torch

    torch.set_num_threads(1)
    entries = _entries(options.dtype)
    # After the databases, which would take the device for one that they know how to test.
    import grilly_nn.torch_device  # noqa: F401

    wanted = re.compile("|".join(options.only))
    numbers = [number for number, entry in enumerate(entries) if wanted.fullmatch(entry.label)]
    if not numbers:
        raise SystemExit("no entry matches")
    totals: Counter[str] = Counter()
    on_cpu = []
    for label, kind, compared, failures in _results(numbers, options):
        totals.update({kind: 1, "samples": compared})
        on_cpu += [label] * (kind == "cpu")
        if failures or options.verbose:
            line = f"{kind.upper():8}{label} ({len(failures)} of {compared} fail)"
            print(line, *failures[:1], sep="\n    ", flush=True)
    print("on the CPU:", *sorted(on_cpu))
    print(
        ", ".join(f"{totals[kind]} {kind}" for kind in _KINDS), f"in {totals['samples']:,} samples"
    )
    return int(totals["raises"] + totals["wrong"] > 0)

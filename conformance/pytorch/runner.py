"""Compares Grilly with PyTorch's CPU build, on the samples of PyTorch's own tests.

Set GRILLY_STRICT=1 to run them in shaders; otherwise most are small enough for the host.
"""

import argparse
import functools
import multiprocessing
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import Any

_KINDS = ("pass", "missing", "raises", "wrong")


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev conformance pytorch", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", default=[".*"], metavar="REGEX", help="whole names, such as 'fft.*'")
    add("--database", choices=("op_db", "module_db"))
    add("--samples", type=int, metavar="N", help="at most so many of each entry")
    add("--dtype", help="instead of float32; the list of expected failures is not for it")
    add("--library", default="grilly_nn", help="what runs the samples")
    add("--processes", type=int, default=1, metavar="N")
    add("--failures", type=int, default=1, metavar="N", help="how many samples to show of each")
    add("--verbose", action="store_true", help="also list the entries that pass")
    options = parser.parse_args(arguments)
    if options.processes < 1 or (options.samples is not None and options.samples < 1):
        parser.error("--samples and --processes must be positive")
    return options


@functools.cache
def _entries(dtype: str | None) -> list[Any]:
    from conformance.pytorch.entries import entries

    return list(entries(dtype))


def _judge(number: int, options: argparse.Namespace) -> tuple[int, Any]:
    from conformance.pytorch.libraries import LIBRARIES
    from conformance.pytorch.verdicts import judge

    entry = _entries(options.dtype)[number]
    return number, judge(entry, LIBRARIES[options.library](), options.samples)


def _verdicts(numbers: Sequence[int], options: argparse.Namespace) -> Iterator[tuple[int, Any]]:
    if options.processes == 1:
        yield from (_judge(number, options) for number in numbers)
        return
    # Each worker inherits the databases, which take seconds to load, and opens its own device.
    with ProcessPoolExecutor(options.processes, multiprocessing.get_context("fork")) as pool:
        for done in as_completed([pool.submit(_judge, number, options) for number in numbers]):
            yield done.result()


def _expected_failures(library: Any) -> dict[str, tuple[str, str]]:
    """The kind and the reason for each label. No wrong result can be listed."""
    text = library.known_failures.read_text(encoding="utf-8") if library.known_failures else ""
    listed = tomllib.loads(text)
    return {
        label: (kind, group["reason"])
        for kind in ("missing", "raises")
        for group in listed.get(kind, ())
        for label in group["entries"]
    }


def main(arguments: Sequence[str]) -> int:
    options = _parse(arguments)
    import torch

    from conformance.pytorch.libraries import LIBRARIES

    if options.library not in LIBRARIES:
        raise SystemExit(f"--library must be one of {', '.join(LIBRARIES)}")
    torch.set_num_threads(1)
    library, entries = LIBRARIES[options.library](), _entries(options.dtype)
    numbers = [
        number
        for number, entry in enumerate(entries)
        if options.database in (None, entry.database) and library.covers(entry.name)
        if any(re.fullmatch(pattern, entry.label) for pattern in options.only)
    ]
    if not numbers:
        raise SystemExit("no entry matches")
    expected, unlisted = _expected_failures(library), 0
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for number, verdict in _verdicts(numbers, options):
        label, kind = entries[number].label, verdict.kind
        totals[entries[number].database].update(
            {kind: 1, "samples": verdict.compared, "in form": verdict.in_form_only}
        )
        listed_kind, reason = expected.get(label, ("pass", ""))
        # A part of the samples may pass by the one that raises.
        is_spared = (listed_kind, kind) == ("raises", "pass") and (options.samples or options.dtype)
        if kind not in (listed_kind, "skipped") and not is_spared:
            unlisted += 1
            note = f": listed under {listed_kind}" if reason else ""
            count = f" ({len(verdict.failures)} of {verdict.compared})" if verdict.failures else ""
            shown = [f"\n    {failure}" for failure in verdict.failures[: options.failures]]
            print(f"{kind.upper():8}{label}{count}{note}", *shown, sep="", flush=True)
        elif kind != "pass" or options.verbose:
            print(f"{kind:8}{label}{': ' * bool(reason)}{reason}", flush=True)
    for database, counts in totals.items():
        print(
            f"{database}: {', '.join(f'{counts[kind]} {kind}' for kind in _KINDS)};"
            f" {counts['samples']:,} samples, of which {counts['in form']:,} are random or"
            " uninitialised and count by shape and dtype"
        )
    print(f"{unlisted} not as expected")
    return int(unlisted > 0)

"""Writes docs/coverage.md: where each of NumPy's functions runs.

Given CuPy, it also prints the share of CuPy's NumPy functions that run on the device.
"""

import argparse
import ast
import importlib
import importlib.util
import inspect
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

PAGE = Path(__file__).parent.parent / "docs" / "coverage.md"
MODULES = ("", "linalg", "fft", "random")
MARKS = {
    "device": "in shaders, or as a view",
    "host": "by NumPy, with a `FallbackWarning`; an error in strict mode",
    "LAPACK": "on the host too, but with no warning, and also in strict mode",
    "seeded": "in shaders; for a seed, by NumPy, with no warning and also in strict mode",
    "I/O": "reads, writes or prints, so the data crosses to the host; no warning",
    "no data": "touches no elements: shapes, dtypes and settings",
    "unsupported": "needs dates, which only NumPy's own arrays hold",
}

_LAPACK = {"linalg.eig", "linalg.eigvals", "roots"}
_DATES = {"busday_count", "busday_offset", "datetime_as_string", "is_busday", "isnat"}
# Grilly has its own, but they would flatter the count of those on the device.
_QUERIES = """
    broadcast_shapes can_cast common_type einsum_path iscomplexobj isdtype isfortran isrealobj
    isscalar issubdtype iterable may_share_memory min_scalar_type ndim promote_types result_type
    shape shares_memory size random.default_rng random.get_state random.seed random.set_state
    random.get_bit_generator random.set_bit_generator
"""


def _module(package: str, path: str) -> str:
    return f"{package}.{path}".rstrip(".")


def _has_seeded_shader(name: str) -> bool:
    from grilly.array import random
    from grilly.array.random._seeded.distributions import FORMS

    # Of the forms for sequences, the others leave the drawing to NumPy.
    return getattr(random, name).__name__ in (*FORMS, "choice")


def _mark(path: str, name: str) -> str:
    # Grilly reads the environment on import, and other suites set that first.
    from grilly.array._common._on_host import INPUT_AND_OUTPUT, computes

    full = f"{path}.{name}".lstrip(".")
    if full in _DATES:
        return "unsupported"
    if full in INPUT_AND_OUTPUT.split():
        return "I/O"
    if full in _QUERIES.split() or not computes(full):
        return "no data"
    if name not in vars(importlib.import_module(_module("grilly.array", path))):
        return "host"
    if path == "random" and not _has_seeded_shader(name):
        return "seeded"
    return "LAPACK" if full in _LAPACK else "device"


def classify(path: str) -> dict[str, str]:
    """The mark of each function in one of NumPy's modules."""
    module = importlib.import_module(_module("numpy", path))
    members = {name: getattr(module, name) for name in sorted(module.__all__) if name[0] != "_"}
    return {
        name: _mark(path, name)
        for name, member in members.items()
        if callable(member) and not inspect.isclass(member)
    }


def page() -> str:
    lines = [
        "# NumPy's functions",
        "",
        f"Every function of NumPy {np.__version__}'s top level, `linalg`, `fft` and `random`.",
        "`./dev conformance coverage` writes this page. The functions of other submodules run on",
        "the host, except `lib.stride_tricks`; see [porting.md](porting.md).",
        "[random.md](random.md#where-a-seeded-draw-runs) has the details for a seed.",
        "",
        "| Mark | Meaning |",
        "|---|---|",
        *(f"| {mark} | {meaning} |" for mark, meaning in MARKS.items()),
    ]
    for path in MODULES:
        lines += ["", f"## {_module('numpy', path)}", "", "| Mark | Count | Functions |"]
        lines.append("|---|---|---|")
        marks = classify(path)
        for mark in MARKS:
            if names := [f"`{name}`" for name in marks if marks[name] == mark]:
                lines.append(f"| {mark} | {len(names)} | {' '.join(names)} |")
    return "\n".join(lines) + "\n"


def _bound_names(statements: Sequence[ast.AST]) -> Iterator[str]:
    for node in statements:
        if isinstance(node, ast.ImportFrom):
            yield from (alias.asname or alias.name for alias in node.names)
        elif isinstance(node, ast.FunctionDef):
            yield node.name
        elif isinstance(node, ast.Assign):
            yield from (target.id for target in node.targets if isinstance(target, ast.Name))
        elif isinstance(node, ast.If | ast.Try):
            yield from _bound_names([*node.body, *node.orelse])


def compare_with_cupy(package: Path) -> str:
    """CuPy's source is read and not imported, so this needs no CUDA."""
    marks: dict[str, str] = {}
    for path in ("", "linalg", "fft"):
        source = (package / path / "__init__.py").read_text(encoding="utf-8")
        theirs = set(_bound_names(ast.parse(source).body))
        shared = {name: mark for name, mark in classify(path).items() if name in theirs}
        marks |= {f"{path}.{name}".lstrip("."): mark for name, mark in shared.items()}
    counts = Counter(marks.values())
    device, total = counts["device"], len(marks)
    computing = total - counts["I/O"] - counts["no data"]
    lines = [
        f"CuPy has {total} of NumPy's top-level, linalg and fft functions.",
        f"On the device here: {device} of all {total} ({device / total:.1%}), or of the"
        f" {computing} that are not marked I/O or no data ({device / computing:.1%}).",
    ]
    for mark in list(MARKS)[1:]:
        if names := [name for name in marks if marks[name] == mark]:
            lines.append(f"{mark} ({len(names)}): {' '.join(names)}")
    return "\n".join(lines)


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="./dev conformance coverage", description=__doc__)
    parser.add_argument(
        "--cupy", type=Path, metavar="PATH", help="a checkout; by default, CuPy if it is installed"
    )
    checkout = parser.parse_args(arguments).cupy
    if checkout is not None and not (checkout / "cupy" / "__init__.py").is_file():
        parser.error(f"{checkout} has no file cupy/__init__.py")
    PAGE.write_text(page(), encoding="utf-8")
    print(f"Wrote {PAGE}")
    if checkout is not None:
        print(compare_with_cupy(checkout / "cupy"))
    elif (installed := importlib.util.find_spec("cupy")) and installed.origin:
        print(compare_with_cupy(Path(installed.origin).parent))
    return 0

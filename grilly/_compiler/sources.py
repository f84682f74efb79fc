"""Reads the shader files and resolves their includes."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the shaders in the package; a checkout has them beside it.
_FOLDER = _PACKAGE / "_shaders" if (_PACKAGE / "_shaders").is_dir() else _PACKAGE.parent / "shaders"

_INCLUDE = re.compile(r'^#include "([^"]+)"$', re.MULTILINE)
_MATH_DEFINITION = re.compile(r"^\w+ (math_\w+)\((\w+)", re.MULTILINE)
_MATH_CALL = re.compile(r"\bmath_\w+")
_BOTH_PRECISIONS = "#pragma both_precisions\n"
_FLOAT_LITERAL = re.compile(r"(?<![\w.])\d+(?:\.\d+(?:e[-+]?\d+)?|e[-+]?\d+)(?![\w.])")


def _in_both_precisions(text: str) -> str:
    """Repeats what follows `#pragma both_precisions`, for float and then for double.

    There `Real` and `Pair` stand for the scalar and its two-vector, and literals take the type.
    """
    head, pragma, generic = text.partition(_BOTH_PRECISIONS)
    if not pragma:
        return text

    def typed(code: str, real: str, pair: str) -> str:
        return re.sub(r"\bPair\b", pair, re.sub(r"\bReal\b", real, code))

    first_line = head.count("\n") + 2
    single = typed(generic, "float", "vec2")
    double = typed(_FLOAT_LITERAL.sub(r"\g<0>lf", generic), "double", "dvec2")
    return f"{head}\n{single}#line {first_line}\n{double}"


@functools.cache
def read(path: str) -> str:
    return _in_both_precisions((_FOLDER / path).read_text(encoding="utf-8"))


def expand(text: str, name: str, included: set[str]) -> str:
    """`text` with each file that it includes pasted in, unless `included` has it already."""

    def paste(match: re.Match[str]) -> str:
        if (path := match[1]) in included:
            return ""
        included.add(path)
        next_line = text.count("\n", 0, match.end()) + 2
        return f'{expand(read(path), path, included)}\n#line {next_line} "{name}"'

    return f'#line 1 "{name}"\n{_INCLUDE.sub(paste, text)}'


@functools.cache
def _math_files(folder: str) -> dict[tuple[str, str], str]:
    paths = [f"{folder}/{file.name}" for file in (_FOLDER / folder).glob("*.glsl")]
    return {found: path for path in paths for found in _MATH_DEFINITION.findall(read(path))}


def _math_file(name: str, glsl_type: str) -> str | None:
    # Most programs never need the special functions, so those are read only on a miss.
    for folder in ("math", "math/special"):
        if path := _math_files(folder).get((name, glsl_type)):
            return path
    return None


def math_includes(expression: str, glsl_types: Iterable[str]) -> str:
    """The includes for the math functions that `expression` calls on any of these types."""
    wanted = [(name, type_) for type_ in glsl_types for name in _MATH_CALL.findall(expression)]
    paths = sorted({path for key in wanted if (path := _math_file(*key))})
    return "".join(f'#include "{path}"\n' for path in paths)

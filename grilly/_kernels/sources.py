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


@functools.cache
def read(path: str) -> str:
    return (_FOLDER / path).read_text(encoding="utf-8")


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
def _math_files() -> dict[tuple[str, str], str]:
    paths = [f"math/{file.name}" for file in (_FOLDER / "math").glob("*.glsl")]
    return {found: path for path in paths for found in _MATH_DEFINITION.findall(read(path))}


def math_includes(expression: str, glsl_types: Iterable[str]) -> str:
    """The includes for the math functions that `expression` calls on any of these types."""
    wanted = [(name, type_) for type_ in glsl_types for name in _MATH_CALL.findall(expression)]
    paths = sorted({_math_files()[key] for key in wanted if key in _math_files()})
    return "".join(f'#include "{path}"\n' for path in paths)

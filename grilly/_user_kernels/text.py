"""A user's GLSL: where it stands in their Python, and how it is kept apart from all other GLSL."""

import ast
import contextlib
import linecache
import re
from collections.abc import Mapping
from typing import NamedTuple

from grilly._compiler import sources
from grilly._compiler.glsl_types import glsl_type
from grilly._runtime import _dtypes

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*")
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)[ \t]*(\w*)(?:\\\n|.)*", re.MULTILINE)
_ALLOWED_DIRECTIVES = ("define", "undef", "if", "ifdef", "ifndef", "elif", "else", "endif")
_CLOSING = {"(": ")", "[": "]", "{": "}"}
# Outside brackets and initialisers, a declared name comes last before one of these.
_DECLARED = re.compile(r"(?:struct\s+(\w+)|(\w+)\s*(?:\[\]\s*)*(?:\(\)\s*[{;]|[,;]))")


def blank(text: str) -> str:
    """As many lines, with nothing on them."""
    return " " + "\n" * text.count("\n")


class Text(NamedTuple):
    """One string of GLSL. `label` is the argument that gave it."""

    kernel_name: str
    label: str
    given: str
    call_site: tuple[str, int]

    @property
    def code(self) -> str:
        return _COMMENT.sub(lambda comment: blank(comment[0]), self.given)

    def line_of(self, offset: int) -> int:
        """The line of a place in `code`."""
        return self.code.count("\n", 0, offset) + 1

    def marker(self, line: int = 1) -> str:
        """Makes the compiler's messages count from this line of the string."""
        return f'\n#line {line} "your {self.label}"\n'

    def _line_in_python(self, line: int) -> int | None:
        filename, call_line = self.call_site
        with contextlib.suppress(SyntaxError, ValueError):
            tree = ast.parse("".join(linecache.getlines(filename)))
            literals = [
                node
                for node in ast.walk(tree)
                if isinstance(node, ast.Constant) and node.value == self.given
            ]
            literal = min(literals, key=lambda node: abs(node.lineno - call_line))
            # From the end, since a backslash often follows the opening quotes.
            lines_after = self.given.count("\n") + 1 - line
            return max((literal.end_lineno or 0) - lines_after, literal.lineno)
        return None

    def error(self, line: int, message: str) -> SyntaxError:
        """Points at the Python line that holds this line of GLSL, or else at the definition."""
        lines = self.given.rstrip().split("\n")
        line = min(max(line, 1), len(lines))
        filename, call_line = self.call_site
        shown = lines[line - 1].strip()
        return SyntaxError(
            f"{self.kernel_name}: {message}, in line {line} of its {self.label}: {shown}",
            (filename, self._line_in_python(line) or call_line, None, shown),
        )

    def check_structure(self) -> None:
        """Refuses what would reach into the code around it, where errors point nowhere useful."""
        if not isinstance(self.given, str):
            kind = type(self.given).__name__
            raise TypeError(f"{self.kernel_name}: {self.label} must be a string, not {kind}")
        code = self.code
        for directive in _DIRECTIVE.finditer(code):
            if directive[1] not in _ALLOWED_DIRECTIVES:
                raise self.error(self.line_of(directive.start()), f"#{directive[1]} is not allowed")
        opened: list[re.Match[str]] = []
        for mark in re.finditer(r"[][(){}]|/\*", code):
            if mark[0] in _CLOSING:
                opened.append(mark)
            elif not opened or _CLOSING[opened.pop()[0]] != mark[0]:
                raise self.error(self.line_of(mark.start()), f"unmatched '{mark[0]}'")
        if opened:
            raise self.error(self.line_of(opened[-1].start()), f"unmatched '{opened[-1][0]}'")


def macro_names(code: str) -> set[str]:
    return {name for kind, name in _DIRECTIVE.findall(code) if kind == "define"}


def global_names(code: str) -> set[str]:
    """The functions, variables, structures and macros that `code` defines."""
    outermost, depth = "", 0
    for character in _DIRECTIVE.sub("", code):
        depth -= character in ")]}"
        outermost += character if depth == 0 else ""
        depth += character in "([{"
    declarations = re.sub(r"=[^,;]*", "", outermost)
    return {struct or name for struct, name in _DECLARED.findall(declarations)} | macro_names(code)


def renamed(code: str, names: Mapping[str, str]) -> str:
    """`code` with these identifiers replaced. Members and swizzles stay."""
    return _NAME.sub(lambda name: names.get(name[0], name[0]), code)


def library_for(code: str) -> str:
    """Includes every overload, so that what else is fused in cannot change a call's choice."""
    return sources.math_includes(code, dict.fromkeys(map(glsl_type, _dtypes.NUMPYS)))

"""Loads one of a library's test modules, and says what a statement in it relies on."""

import ast
import builtins
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple


class Redirection(NamedTuple):
    """What a library's tests get for their imports."""

    importer: Callable[..., ModuleType]  # in place of `__import__`
    stand_in: type[ModuleType]  # the type of the modules that it makes
    is_private: Callable[[str, str], bool]  # of a module's member


def _failing_test(error: Exception) -> Callable[..., None]:
    def test(*_: object) -> None:
        raise error

    return test


def _guarded(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """A statement that fails on import becomes a failing test, and the rest of its module runs."""
    for node in body:
        if isinstance(node, ast.ClassDef):
            node.body = list(_guarded(node.body))
        name = getattr(node, "name", "")
        if not name.startswith("test"):
            name = f"test_import_of_line_{node.lineno}"
        template = f"try: pass\nexcept Exception as _error: {name} = _failing_test(_error)"
        attempt = ast.parse(template).body[0]
        assert isinstance(attempt, ast.Try)
        attempt.body = [node]
        yield attempt


class Source:
    def __init__(self, path: Path, root: Path, redirection: Redirection, unchanged: bool) -> None:
        self._redirection = redirection
        text = path.read_text("utf-8")
        self.lines = text.splitlines()
        self._statements = [it for it in ast.walk(ast.parse(text)) if isinstance(it, ast.stmt)]
        package = (root.name, *path.relative_to(root).parts[:-1])
        self.module = ModuleType("_".join([*package[:-1], path.stem]))
        # Pickles find the tests' classes by this.
        sys.modules[self.module.__name__] = self.module
        variables = vars(self.module)
        variables.update(__file__=str(path), __package__=".".join(package))
        variables["_failing_test"] = _failing_test
        if not unchanged:
            variables["__builtins__"] = vars(builtins) | {"__import__": redirection.importer}
        tree = ast.parse(text)
        tree.body = list(_guarded(tree.body))
        exec(compile(tree, str(path), "exec"), variables)

    def _statement_at(self, line: int) -> ast.stmt:
        """The innermost: the walk that found them goes from the outside in."""
        around = [it for it in self._statements if it.lineno <= line <= (it.end_lineno or 0)]
        return around[-1] if around else ast.Pass()

    def _value(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Attribute) and isinstance(
            module := self._value(node.value), self._redirection.stand_in
        ):
            return getattr(module, node.attr, None)
        return vars(self.module).get(node.id) if isinstance(node, ast.Name) else None

    def _private_imports(self) -> set[str]:
        return {
            alias.asname or alias.name
            for node in self._statements
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
            if self._redirection.is_private(node.module or "", alias.name)
        }

    def uses_private_name(self, line: int) -> bool:
        imported = self._private_imports()
        _, stand_in, is_private = self._redirection
        for node in ast.walk(self._statement_at(line)):
            if isinstance(node, ast.Name) and node.id in imported:
                return True
            if isinstance(node, ast.Attribute):
                module = self._value(node.value)
                if isinstance(module, stand_in) and is_private(module.__name__, node.attr):
                    return True
        return False

    def counts_references(self, line: int) -> bool:
        return "refcount(" in ast.unparse(self._statement_at(line))

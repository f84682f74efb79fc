"""Reading the table of programs, and giving a program's source its sizes."""

import ast
import json
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import NamedTuple

PUBLIC = Path(__file__).with_name("public.toml")
# The function to which a rewritten program hands its results.
KEEP = "__keep_results__"
LEAST_SIZE = 8
LEAST_STEPS = 3


class Case(NamedTuple):
    size: int
    steps: int


@dataclass(frozen=True)
class Program:
    """One entry of the table."""

    name: str

    file: Path
    """A script or a notebook, within the folder of checkouts."""

    set: Mapping[str, str]
    """For a name to which the program assigns a literal, an expression of `size` and `steps`."""

    results: Sequence[str]
    """The variables whose final values are checked. Grilly may skip work that they do not need."""

    large: Case

    own: Case
    """Its author's size."""

    function: str | None = None
    """The function whose variables the results are, if they are not global."""

    cells: Sequence[int] | None = None
    """The cells of a notebook to run, counting all from 0. The default is every cell of code."""

    plots_if: str | None = None
    """An `if` whose condition has this name only draws, and is left out."""

    dimensions: int = 2
    """A step's work grows as this power of the size."""

    tolerance: float = 1e-7
    """The error allowed in a result, over its largest magnitude."""

    def scaled(self, case: Case, scale: float) -> Case:
        """Return a case with `scale` times the work in a step. A smaller one has fewer steps."""
        size = round(case.size * scale ** (1 / self.dimensions))
        return Case(max(LEAST_SIZE, size), max(LEAST_STEPS, round(case.steps * min(1, scale))))

    def code(self, case: Case) -> CodeType:
        tree = ast.parse(self._text(), self.file)
        values = {name: eval(text, case._asdict()) for name, text in self.set.items()}
        rewriter = _Rewriter(values, self.plots_if)
        rewriter.visit(tree)
        if missing := values.keys() - rewriter.assigned:
            raise ValueError(f"{self.file} assigns no literal to {', '.join(sorted(missing))}")

        keep = ast.parse(f"{KEEP}({', '.join(self.results)})").body
        if self.function is None:
            tree.body += keep
        else:
            functions = {it.name: it for it in tree.body if isinstance(it, ast.FunctionDef)}
            if (function := functions.get(self.function)) is None:
                raise ValueError(f"{self.file} has no function {self.function}")
            function.body = [ast.Try(function.body, [], [], keep)]
        return compile(ast.fix_missing_locations(tree), self.file, "exec")

    def _text(self) -> str:
        text = self.file.read_text(encoding="utf-8")
        if self.file.suffix != ".ipynb":
            return text
        cells = json.loads(text)["cells"]
        chosen = cells if self.cells is None else [cells[at] for at in self.cells]
        code = "\n".join("".join(cell["source"]) for cell in chosen if cell["cell_type"] == "code")
        return "\n".join(line for line in code.splitlines() if not line.startswith(("%", "!")))


class _Rewriter(ast.NodeTransformer):
    def __init__(self, values: Mapping[str, float], plots_if: str | None) -> None:
        self._values = values
        self._plots_if = plots_if
        self.assigned: set[str] = set()

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        match node:
            case ast.Assign([ast.Name(name)], ast.Constant()) if name in self._values:
                node.value = ast.Constant(self._values[name])
                self.assigned.add(name)
        return node

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        names = {it.id for it in ast.walk(node.test) if isinstance(it, ast.Name)}
        return (node.orelse or [ast.Pass()]) if self._plots_if in names else node


def read_table(table: Path, checkouts: Path) -> list[Program]:
    """Return a table's programs. Raises ValueError for an entry that is not well formed."""
    programs = []
    for name, entry in tomllib.loads(table.read_text(encoding="utf-8")).items():
        try:
            cases = {key: Case(**entry[key]) for key in ("large", "own")}
            programs.append(Program(name, **entry | cases | {"file": checkouts / entry["file"]}))
        except KeyError as error:
            raise ValueError(f"{table}: {name} lacks the key {error}") from None
        except TypeError as error:
            raise ValueError(f"{table}: {name}: {error}") from None
    return programs

"""Sphinx's settings. The source folder is the checkout, so links work as they are written."""

import inspect
import re
import shutil
from typing import Any

from tools.public_names import ROOT, exports, is_ours, modules

project = html_title = "Grilly"
root_doc = "docs/index"
include_patterns = [
    "*.md",
    "docs/*.md",
    "docs/scipy/*.md",
    "tutorials/README.md",
    "build/api/*.rst",
]
extensions = ["myst_parser", "sphinx.ext.autodoc"]
html_theme = "furo"
toc_object_entries = False
html_show_copyright = False
myst_heading_anchors = 3

default_role = "code"
add_module_names = False
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
autodoc_docstring_signature = False


def _entry(name: str, value: Any, public: set[int]) -> str:
    if not inspect.isclass(value):
        return f".. auto{'function' if callable(value) else 'data'}:: {name}\n"
    # What it inherits from a private class is shown as its own.
    described = [base for base in value.__mro__[1:] if id(base) in public or not is_ours(base)]
    left_out = {ancestor.__name__ for base in described for ancestor in base.__mro__}
    options = ["members:", f"inherited-members: {', '.join(sorted(left_out))}"]
    options += ["show-inheritance:"] * (id(value.__mro__[1]) in public)
    return f".. autoclass:: {name}\n" + "".join(f"   :{option}\n" for option in options)


def _page(name: str, public: set[int], homes: dict[int, str]) -> str:
    """`homes` has the path under which each object was described, so that this happens once."""
    module, parts = modules()[name], [f"{name}\n{'=' * len(name)}\n"]
    if module.__name__ != name:
        return f"{parts[0]}\nAnother path to :mod:`{module.__name__}`.\n"
    links, entries = [], []
    for key, value in exports(module).items():
        if id(value) in homes:
            links.append(f":obj:`{key} <{homes[id(value)]}>`")
        elif is_ours(value) or is_ours(type(value)):
            homes[id(value)] = f"{name}.{key}"
            entries.append(_entry(key, value, public))
    parts.append(f".. automodule:: {name}\n")
    parts += [f"Described under other names: {', '.join(links)}.\n"] * bool(links)
    return "\n".join(parts + entries)


def _write_pages(app: Any) -> None:
    folder = ROOT / "build" / "api"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    public = {id(value) for module in modules().values() for value in exports(module).values()}
    homes: dict[int, str] = {}
    for name in modules():
        (folder / f"{name}.rst").write_text(_page(name, public, homes), encoding="utf-8")


def _keep_tables(
    app: Any, what: str, name: str, value: Any, options: Any, lines: list[str]
) -> None:
    """Docstrings are Markdown, of which only the tables are no reStructuredText."""
    text = re.sub(r"(?m)(?:^\|.*\n)+", lambda table: f"::\n\n{table[0]}", "\n".join(lines))
    lines[:] = re.sub(r"(?m)^\|", "    |", text).split("\n")


def setup(app: Any) -> None:
    app.connect("builder-inited", _write_pages)
    app.connect("autodoc-process-docstring", _keep_tables)

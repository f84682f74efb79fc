"""Hooks for MkDocs, which add the pages from outside docs/ and one for each public module."""

import json
import re
from typing import Any

import griffe
from mkdocs.structure.files import File, Files

from tools.public_names import ROOT, exports, is_ours, modules

_OUTSIDE = {
    "README.md": "index.md",
    "CHANGELOG.md": "CHANGELOG.md",
    "CONTRIBUTING.md": "CONTRIBUTING.md",
    "tutorials/README.md": "tutorials/README.md",
}


class FencedExamples(griffe.Extension):
    """Makes a block of code of each example in a docstring."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = re.sub(
                r"(?m)^>>> .*(?:\n.+)*", r"```pycon\n\g<0>\n```", obj.docstring.value
            )


def _reference(name: str) -> str:
    module = modules()[name]
    if module.__name__ != name:
        return f"# {name}\n\nAnother path to [{module.__name__}]({module.__name__}.md).\n"
    members = [key for key, value in exports(module).items() if is_ours(value)]
    return f"# {name}\n\n::: {name}\n    options:\n      members: {json.dumps(members)}\n"


def on_config(config: Any) -> None:
    config.nav.append({"API reference": [f"api/{name}.md" for name in modules()]})


def on_files(files: Files, config: Any) -> None:
    pages = {f"api/{name}.md": _reference(name) for name in modules()}
    for source, page in _OUTSIDE.items():
        text = (ROOT / source).read_text(encoding="utf-8")
        pages[page] = re.sub(r"\]\((\.\./)?docs/", r"](\1", text)
    for page, text in pages.items():
        files.append(File.generated(config, page, content=text))
    for path in [ROOT / "LICENSE", *ROOT.glob("tutorials/*.py")]:
        files.append(
            File.generated(config, path.relative_to(ROOT).as_posix(), abs_src_path=str(path))
        )

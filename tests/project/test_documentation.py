"""The manual's programs run as printed: each page in a new process, with users' settings."""

import pytest

from documented import PAGES, programs_in
from support import run_python, vulkan_device

# How the listings start that are lines of Grilly's own source, and no programs.
EXCERPTS = ('ufunc("square"', "def _rule(", "define(", '"multiply": (', "kernel = shader(")
# Its programs need a cluster or a launcher: test_dask.py and nn/test_distributed.py run them.
NEEDS_SEVERAL_PROCESSES = "docs/distributed.md"
# What a page tells its reader to set.
VARIABLES = {"docs/autograd.md": {"SCIPY_ARRAY_API": 1}}

PROGRAMS = {
    page: programs
    for page in PAGES
    if (programs := [it for it in programs_in(page) if not it.startswith(EXCERPTS)])
    and page != NEEDS_SEVERAL_PROCESSES
}


@pytest.mark.parametrize("page", PROGRAMS)
def test_the_programs_of_a_page_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.py").write_text("\n\n".join(PROGRAMS[page]), encoding="utf-8")
    run_python(
        """
        import runpy, warnings
        warnings.simplefilter("error")
        runpy.run_path("page.py", run_name="__main__")
        assert grilly.default_device().kind != "host"
        """,
        GRILLY_STRICT=None,
        GRILLY_DEVICE=vulkan_device(),
        **VARIABLES.get(page, {}),
    )

"""Compilers recurse, so their threads must not depend on the stack that the system gives."""

import sys

import pytest

from support import run_python

PROGRAM = """
import threading, grilly, grilly.array as xp

def main():
    print(grilly.kernel("x" + " + x" * 1500, "x")(xp.ones(3, xp.int32)).sum())

threading.stack_size(16 << 20)
(thread := threading.Thread(target=main)).start()
thread.join()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="there a thread's stack follows the limit")
def test_a_long_expression_compiles_where_threads_have_512_kib_as_on_macos(tmp_path):
    done = run_python(
        f"""
        import os, resource, sys
        resource.setrlimit(resource.RLIMIT_STACK, (512 << 10, 512 << 10))
        os.execv(sys.executable, [sys.executable, "-c", {PROGRAM!r}])
        """,
        GRILLY_CACHE_DIR=tmp_path,
    )
    assert done.stdout.split() == ["4503"]

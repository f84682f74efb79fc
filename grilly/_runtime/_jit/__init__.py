"""`grilly.jit`: records a function's launches once, and replays them without its Python."""

from grilly._runtime._jit._function import jit

__all__ = ["jit"]

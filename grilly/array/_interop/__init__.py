"""Protocols that other libraries use, and the names that NumPy serves on the host."""

import importlib.util

if importlib.util.find_spec("einops"):
    from grilly.array._interop import _einops  # noqa: F401

"""`grilly_nn` itself, under the path of `torch.nn`: `import grilly_nn.nn.functional as F`."""

import importlib
import sys

_PARTS = ("attention", "functional", "init", "modules", "parallel", "parameter", "utils")

for _part in _PARTS:
    importlib.import_module(f"grilly_nn.{_part}")
# Registered under both names, so that neither a module nor its classes exist twice.
for _name, _module in list(sys.modules.items()):
    _top, *_rest = _name.split(".")
    if _top == "grilly_nn" and _rest and _rest[0] in _PARTS and not _rest[-1].startswith("_"):
        sys.modules[".".join([__name__, *_rest])] = _module
sys.modules[__name__] = sys.modules["grilly_nn"]

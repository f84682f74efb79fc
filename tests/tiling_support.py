"""Makes matrix products and convolutions use a tiling that their shapes would not choose."""

import contextlib

import grilly
from grilly._ops.product.product_tuning import TUNING, tuning_of, use


def tilings_of(kind):
    """Each tiling for that kind of kernel, with a dtype that uses it."""
    tables = {"float32": kind, "float64": f"wide {kind}", "float16": f"cooperative {kind}"}
    tables["bfloat16"] = tables["float16"]
    return [(dtype, one) for dtype, name in tables.items() for one in TUNING.tilings.get(name, ())]


def _use(tuning):
    use(grilly.default_device(), tuning)


@contextlib.contextmanager
def forcing(chosen):
    before = tuning_of(grilly.default_device())
    tilings = {
        kind: (chosen, listed[-1]._replace(products_per_cycle=1e-6)) if chosen in listed else listed
        for kind, listed in TUNING.tilings.items()
    }
    _use(TUNING._replace(tilings=tilings))
    try:
        yield
    finally:
        _use(before)

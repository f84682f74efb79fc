"""`BY_NUMPY` leads from each of NumPy's ufuncs to its counterpart here."""

from typing import Any

import numpy as np

from grilly.array._products import _contracting_ufuncs
from grilly.array._ufuncs import _catalogue
from grilly.array._ufuncs._ufunc import ufunc

BY_NUMPY: dict[np.ufunc, ufunc[Any]] = {
    getattr(np, name): getattr(module, name)
    for module in (_catalogue, _contracting_ufuncs)
    for name in module.__all__
    if name in vars(np)
}

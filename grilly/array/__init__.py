"""NumPy and the Python Array API standard on Vulkan: `import grilly.array as np`.

Each chapter of the standard is a module, whose `__all__` lists what it adds here, and NumPy's
additions lie beside them. Any other name of NumPy's is served by `_fallback`.
"""

import typing as _typing

from grilly.array import _array_object, _construction, _fallback, _foreign, _hooks
from grilly.array import fft as fft
from grilly.array import linalg as linalg
from grilly.array._analysis import *  # noqa: F403
from grilly.array._constants import *  # noqa: F403
from grilly.array._conversion import *  # noqa: F403
from grilly.array._copying import *  # noqa: F403
from grilly.array._creation import *  # noqa: F403
from grilly.array._cumulative import *  # noqa: F403
from grilly.array._data_types import *  # noqa: F403
from grilly.array._dlpack import *  # noqa: F403
from grilly.array._elementwise import *  # noqa: F403
from grilly.array._flat import *  # noqa: F403
from grilly.array._indexing import *  # noqa: F403
from grilly.array._inspection import *  # noqa: F403
from grilly.array._linear_algebra import matrix_transpose as matrix_transpose
from grilly.array._linear_algebra import tensordot as tensordot
from grilly.array._manipulation import *  # noqa: F403
from grilly.array._products import *  # noqa: F403
from grilly.array._queries import *  # noqa: F403
from grilly.array._repeat import *  # noqa: F403
from grilly.array._scalar_types import *  # noqa: F403
from grilly.array._searching import *  # noqa: F403
from grilly.array._set import *  # noqa: F403
from grilly.array._shaping import *  # noqa: F403
from grilly.array._sorting import *  # noqa: F403
from grilly.array._statistical import *  # noqa: F403
from grilly.array._ufuncs._catalogue import *  # noqa: F403
from grilly.array._ufuncs._products import *  # noqa: F403
from grilly.array._ufuncs._ufunc import ufunc as ufunc
from grilly.array._utility import *  # noqa: F403
from grilly.array.lib.stride_tricks import sliding_window_view as sliding_window_view

if _typing.TYPE_CHECKING:
    from grilly.array import fused as fused
    from grilly.array import lib as lib
    from grilly.array import random as random
    from grilly.array import special as special

__getattr__ = _fallback.module_getattr("")
__dir__ = _fallback.module_dir("")
__array_api_version__ = _array_object.API_VERSIONS[-1]

_foreign.guard_functions(globals())
_hooks.install()
_array_object.add_methods()
_construction.install()
_fallback.install_twins()

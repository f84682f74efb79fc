"""The Python Array API standard on Vulkan: `import grilly.array as xp`.

Each chapter of the standard is a module, whose `__all__` lists what it adds here.
"""

from grilly.array import _array_object, _hooks
from grilly.array import fft as fft
from grilly.array import linalg as linalg
from grilly.array._constants import *  # noqa: F403
from grilly.array._conversion import *  # noqa: F403
from grilly.array._creation import *  # noqa: F403
from grilly.array._cumulative import *  # noqa: F403
from grilly.array._data_types import *  # noqa: F403
from grilly.array._dlpack import *  # noqa: F403
from grilly.array._elementwise import *  # noqa: F403
from grilly.array._indexing import *  # noqa: F403
from grilly.array._inspection import *  # noqa: F403
from grilly.array._linear_algebra import *  # noqa: F403
from grilly.array._manipulation import *  # noqa: F403
from grilly.array._repeat import *  # noqa: F403
from grilly.array._searching import *  # noqa: F403
from grilly.array._set import *  # noqa: F403
from grilly.array._sorting import *  # noqa: F403
from grilly.array._statistical import *  # noqa: F403
from grilly.array._utility import *  # noqa: F403

__array_api_version__ = _array_object.API_VERSIONS[-1]

_hooks.install()
_array_object.add_methods()

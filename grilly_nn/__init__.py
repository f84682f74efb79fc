"""PyTorch-style training on `grilly.array`: `import grilly_nn as nn`.

It has the names of both `torch` and `torch.nn`.
"""

import importlib as _importlib
import typing as _typing

from grilly_nn import amp as amp
from grilly_nn import autograd as autograd
from grilly_nn import backends as backends
from grilly_nn import cuda as cuda
from grilly_nn import data as data
from grilly_nn import fft as fft
from grilly_nn import functional as functional
from grilly_nn import init as init
from grilly_nn import linalg as linalg
from grilly_nn import optim as optim
from grilly_nn import parameter as parameter
from grilly_nn import utils as utils
from grilly_nn._tensor.composites import *  # noqa: F403
from grilly_nn._tensor.creation import *  # noqa: F403
from grilly_nn._tensor.general import *  # noqa: F403
from grilly_nn._tensor.methods import add_methods as _add_methods
from grilly_nn._tensor.pointwise import *  # noqa: F403
from grilly_nn._tensor.products import *  # noqa: F403
from grilly_nn._tensor.reductions import *  # noqa: F403
from grilly_nn._tensor.sampling import *  # noqa: F403
from grilly_nn._tensor.selection import *  # noqa: F403
from grilly_nn._tensor.shapes import *  # noqa: F403
from grilly_nn._tensor.types import *  # noqa: F403
from grilly_nn.amp import GradScaler as GradScaler
from grilly_nn.data import DataLoader as DataLoader
from grilly_nn.data import Dataset as Dataset
from grilly_nn.data import TensorDataset as TensorDataset
from grilly_nn.modules import *  # noqa: F403
from grilly_nn.serialization import load as load
from grilly_nn.serialization import save as save

_add_methods()

# So that `torch.nn.Linear` and `from torch import nn` port by their imports too.
nn = _importlib.import_module(__name__)
_LOADED_ON_USE = ("distributed", "distributions", "experimental", "parallel", "snn", "vsa")

if _typing.TYPE_CHECKING:
    from grilly_nn import distributed as distributed
    from grilly_nn import distributions as distributions
    from grilly_nn import experimental as experimental
    from grilly_nn import parallel as parallel
    from grilly_nn import snn as snn
    from grilly_nn import vsa as vsa

    __version__: str
else:

    def __getattr__(name):
        if name in _LOADED_ON_USE:
            return _importlib.import_module(f"{__name__}.{name}")
        if name == "__version__":
            return _importlib.import_module("importlib.metadata").version("grilly")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__():
        return sorted({*globals(), *_LOADED_ON_USE})

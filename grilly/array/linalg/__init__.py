"""The standard's linear algebra extension."""

from grilly.array._linear_algebra import *  # noqa: F403
from grilly.array.linalg._factors import *  # noqa: F403
from grilly.array.linalg._norms import *  # noqa: F403
from grilly.array.linalg._operands import *  # noqa: F403
from grilly.array.linalg._products import *  # noqa: F403
from grilly.array.linalg._spectral import *  # noqa: F403
from grilly.array.linalg._systems import *  # noqa: F403

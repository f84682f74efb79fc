"""Kernels that do several steps of a neural network at once, forward and backward."""

from grilly.array._checked import checked as checked
from grilly.array.fused._attention import *  # noqa: F403
from grilly.array.fused._channel_norms import *  # noqa: F403
from grilly.array.fused._convolution import *  # noqa: F403
from grilly.array.fused._cross_entropy import *  # noqa: F403
from grilly.array.fused._hamming import *  # noqa: F403
from grilly.array.fused._linear import *  # noqa: F403
from grilly.array.fused._neurons import *  # noqa: F403
from grilly.array.fused._norms import *  # noqa: F403
from grilly.array.fused._optimizers import *  # noqa: F403
from grilly.array.fused._pooling import *  # noqa: F403
from grilly.array.fused._replay import *  # noqa: F403
from grilly.array.fused._runtime import *  # noqa: F403
from grilly.array.fused._scan import *  # noqa: F403

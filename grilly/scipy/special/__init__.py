"""Special functions. Those of `grilly.array.special` run on the device.

The ufuncs are SciPy's own objects, which hand Grilly arrays to ours, and are quick for numbers.
"""

from grilly.array.special import (
    log_softmax as log_softmax,
    logsumexp as logsumexp,
    multigammaln as multigammaln,
    polygamma as polygamma,
    softmax as softmax,
    softplus as softplus,
    zeta as zeta,
)
from grilly.scipy import _fallback

__getattr__ = _fallback.twins.module_getattr("special")
__dir__ = _fallback.twins.module_dir("special")

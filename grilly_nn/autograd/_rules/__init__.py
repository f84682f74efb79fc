"""The gradient rules. Importing them fills the tapes' table and the tensors' namespace.

Each primitive has one rule. A function of tensors has one of its own only if training calls it
often, or if it must give PyTorch's view or subgradient; it then shares the primitive's formula.
"""

from grilly_nn.autograd._rules import (  # noqa: F401
    completion,
    creation,
    elementwise,
    factorizations,
    indexing,
    layers,
    linalg,
    manipulation,
    products,
    reductions,
    scans,
    scattering,
    signals,
    special,
    systems,
)

completion.complete()

"""Learning-rate schedules, as in `torch.optim.lr_scheduler`. They work on the host."""

from grilly_nn.optim.lr_scheduler._base import LRScheduler
from grilly_nn.optim.lr_scheduler._combined import ChainedScheduler, SequentialLR
from grilly_nn.optim.lr_scheduler._cyclic import CyclicLR
from grilly_nn.optim.lr_scheduler._one_cycle import OneCycleLR
from grilly_nn.optim.lr_scheduler._plateau import ReduceLROnPlateau
from grilly_nn.optim.lr_scheduler._schedules import (
    ConstantLR,
    CosineAnnealingLR,
    CosineAnnealingWarmRestarts,
    ExponentialLR,
    LambdaLR,
    LinearLR,
    MultiplicativeLR,
    MultiStepLR,
    PolynomialLR,
    StepLR,
)

# The older name, which many scripts subclass.
_LRScheduler = LRScheduler

__all__ = [
    "ChainedScheduler", "ConstantLR", "CosineAnnealingLR", "CosineAnnealingWarmRestarts",
    "CyclicLR", "ExponentialLR", "LRScheduler", "LambdaLR", "LinearLR", "MultiStepLR",
    "MultiplicativeLR", "OneCycleLR", "PolynomialLR", "ReduceLROnPlateau", "SequentialLR", "StepLR",
]  # fmt: skip

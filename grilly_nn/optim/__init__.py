"""Optimizers and learning-rate schedules, as in `torch.optim`."""

from grilly_nn._runtime._paths import register_paths as _register_paths
from grilly_nn.optim import lr_scheduler, swa_utils
from grilly_nn.optim._adam import Adam, AdamW
from grilly_nn.optim._adam_variants import Adamax, NAdam, RAdam
from grilly_nn.optim._adaptive import Adadelta, Adagrad, NaturalGradient, RMSprop
from grilly_nn.optim._affect import AffectAdam
from grilly_nn.optim._classical import ASGD, Rprop
from grilly_nn.optim._group import ParameterGroup as ParameterGroup  # for pickles
from grilly_nn.optim._hypergradient import AutoHypergradientAdamW, HypergradientAdamW
from grilly_nn.optim._lbfgs import LBFGS
from grilly_nn.optim._matrices import Adafactor, Muon
from grilly_nn.optim._nlms import NLMS
from grilly_nn.optim._optimizer import (
    Optimizer,
    Parameters as ParamsT,  # noqa: F401
    required as required,
)
from grilly_nn.optim._sgd import SGD
from grilly_nn.optim.lr_scheduler import (
    CosineAnnealingLR,
    ExponentialLR,
    LambdaLR,
    LinearLR,
    MultiStepLR,
    OneCycleLR,
    ReduceLROnPlateau,
    StepLR,
)

__all__ = [
    "ASGD", "LBFGS", "NLMS", "SGD", "Adadelta", "Adafactor", "Adagrad", "Adam", "AdamW", "Adamax",
    "AffectAdam", "AutoHypergradientAdamW", "CosineAnnealingLR", "ExponentialLR",
    "HypergradientAdamW", "LambdaLR", "LinearLR", "MultiStepLR", "Muon", "NAdam", "NaturalGradient",
    "OneCycleLR", "Optimizer", "RAdam", "RMSprop", "ReduceLROnPlateau", "Rprop", "StepLR",
    "lr_scheduler", "swa_utils",
]  # fmt: skip

_register_paths(
    __name__, "adadelta adagrad adam adamax adamw lbfgs nadam optimizer radam rmsprop sgd"
)

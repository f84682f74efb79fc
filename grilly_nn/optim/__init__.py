"""Optimizers and learning-rate schedules, as in `torch.optim`."""

from grilly_nn._runtime._paths import register_paths as _register_paths
from grilly_nn.optim import lr_scheduler
from grilly_nn.optim._adam import Adam, AdamW
from grilly_nn.optim._adaptive import Adadelta, Adagrad, NaturalGradient, RMSprop
from grilly_nn.optim._affect import AffectAdam
from grilly_nn.optim._group import ParameterGroup as ParameterGroup  # for pickles
from grilly_nn.optim._hypergradient import AutoHypergradientAdamW, HypergradientAdamW
from grilly_nn.optim._nlms import NLMS
from grilly_nn.optim._optimizer import Optimizer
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
    "NLMS",
    "SGD",
    "Adadelta",
    "Adagrad",
    "Adam",
    "AdamW",
    "AffectAdam",
    "AutoHypergradientAdamW",
    "CosineAnnealingLR",
    "ExponentialLR",
    "HypergradientAdamW",
    "LambdaLR",
    "LinearLR",
    "MultiStepLR",
    "NaturalGradient",
    "OneCycleLR",
    "Optimizer",
    "RMSprop",
    "ReduceLROnPlateau",
    "StepLR",
    "lr_scheduler",
]

_register_paths(__name__, "adadelta adagrad adam adamax adamw lbfgs optimizer rmsprop sgd")

"""Checks Grilly against outside references."""

import argparse
import sys

from conformance import (
    accuracy,
    array_api,
    coverage,
    installed_suites,
    onnx_nodes,
    spikingjelly_neurons,
    torchhd_algebras,
    training_scripts,
)
from conformance.drivers import runner as drivers_runner
from conformance.numpy_tests import runner as numpy_runner
from conformance.pytorch import device, models, runner as pytorch_runner
from conformance.scipy_tests import runner as scipy_runner

_SUITES = {
    "numpy": numpy_runner.main,
    "pytorch": pytorch_runner.main,
    "torch-device": device.main,
    "torch-models": models.main,
    "onnx": onnx_nodes.main,
    "scipy": scipy_runner.main,
    "scipy-array-api": installed_suites.scipy,
    "sklearn": installed_suites.sklearn,
    "array-api": array_api.main,
    "accuracy": accuracy.main,
    "coverage": coverage.main,
    "drivers": drivers_runner.main,
    "scripts": training_scripts.main,
    "spikingjelly": spikingjelly_neurons.main,
    "torchhd": torchhd_algebras.main,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev conformance", description=__doc__)
    parser.add_argument("suite", choices=_SUITES)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="see SUITE --help")
    options = parser.parse_args()
    sys.exit(_SUITES[options.suite](options.arguments))

"""The wrapper of functions and methods: conversion, `out`, scalars, signatures and plans."""

import inspect
import pickle
import sys

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly.array._common._function import Operand, Out, Reduced, UnsafeOut, planned
from support import assert_same, on_device, sample


@planned
def weighted(x: Operand, /, weights: Operand | None = None, out: Out = None) -> Reduced:
    assert type(x) is xp.ndarray and (weights is None or weights.device is x.device)
    return (x if weights is None else x * weights)[0, ...].copy()


@planned
def halved(*, x: Operand, out: UnsafeOut = None) -> xp.ndarray:
    return x / 2


def python_frames(call):
    """The names of the Python functions that a call runs."""
    names = []
    sys.setprofile(lambda frame, event, _: event == "call" and names.append(frame.f_code.co_name))
    try:
        call()
    finally:
        sys.setprofile(None)
    return names[1:]


def test_operands_are_converted_by_position_and_by_keyword(mode):
    assert_same(weighted([[1, 2]], [3, 4]), np.array([3, 8]))
    assert_same(weighted([[1, 2]], weights=np.array(2)), np.array([2, 4]))
    assert_same(weighted([[1, 2]], None), np.array([1, 2]))
    assert_same(halved(x=[1, 3]), np.array([0.5, 1.5]))


def test_host_data_joins_the_device_of_the_arrays(fused):
    on_cpu = xp.ones(2, device="cpu")
    assert weighted([[1, 2]], on_cpu).device is on_cpu.device
    with pytest.raises(ValueError, match="weighted: the arrays are on different devices"):
        weighted(xp.ones(2), on_cpu)


def test_a_result_without_axes_is_a_scalar_with_and_without_a_plan(mode):
    assert all(isinstance(weighted(xp.ones(2)), float) for _ in range(4))


def test_out_is_written_by_its_rule_of_casting(mode):
    for turn in range(4):
        x, out, integers = xp.full((1, 2), 2.5 + turn), xp.zeros(2, "f4"), xp.zeros((1, 2), int)
        assert weighted(x, None, out) is out and out.tolist() == [2.5 + turn] * 2
        assert halved(x=x, out=integers) is integers and integers[0, 0] == (2.5 + turn) // 2
    with pytest.raises(TypeError, match="same_kind"):
        weighted(x, out=integers[0])
    with pytest.raises(ValueError, match="out has shape"):
        weighted(x, out=xp.zeros(3))


def test_a_missing_operand_is_named(mode):
    with pytest.raises(TypeError, match="'x'"):
        weighted()


@pytest.mark.parametrize(
    "expression",
    [
        "x.T",
        "x.mT",
        "x.real",
        "x.reshape(2, -1)",
        "x.transpose(1, 0)",
        "x.astype('i4')",
        "x.copy()",
        "x.flatten()",
        "x.view('i4')",
        "x.sum(0)",
        "x.std()",
        "x @ x",
        "x.dot(x)",
        "x.cumsum(1)",
    ],
)
def test_a_warm_method_runs_no_python(fused, expression):
    x = on_device(sample((64, 64)))
    call = eval(f"lambda: {expression}", {"x": x})
    for _ in range(4):
        grilly.evaluate(call())
    assert python_frames(call) == []


def test_signatures_are_for_callers():
    assert str(inspect.signature(weighted)) == "(x, /, weights=None, out=None)"
    assert str(inspect.signature(xp.ndarray.swapaxes)) == "(self, axis1, axis2, /)"
    assert list(inspect.signature(xp.ones(1).sum).parameters)[:3] == ["axis", "dtype", "out"]
    for name, member in vars(xp.ndarray).items():
        if callable(member) and not name.startswith("_"):
            assert str(inspect.signature(member)).startswith("(self"), name


@pytest.mark.parametrize(
    "function", [xp.sum, xp.zeros, xp.linalg.solve, xp.ndarray.sum, xp.ndarray.tolist]
)
def test_functions_and_methods_are_pickled_by_their_public_names(function):
    stored = pickle.dumps(function)
    assert pickle.loads(stored) is function and b"._" not in stored

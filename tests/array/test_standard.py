"""Every function of the standard, on drawn inputs, beside NumPy and array-api-strict.

Each case draws the arguments of one call. Sizes are small here; the tests of each family span many
workgroups.
"""

import inspect
import itertools
import warnings

import array_api_strict
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import grilly.array as xp
from standard_cases import CASES, Draw, look_up, standard_functions
from support import STANDARD, assert_same, counting, in_shaders_only


def translated(value, namespace):
    if isinstance(value, np.ndarray):
        return namespace.asarray(value.copy())
    if isinstance(value, np.dtype):
        return np.dtype(value) if namespace is np else getattr(namespace, value.name)
    if isinstance(value, list | tuple):
        return type(value)(translated(item, namespace) for item in value)
    return value


def run(namespace, name, call):
    options = {key: translated(value, namespace) for key, value in call.options.items()}
    result = look_up(namespace, name)(*translated(call.arguments, namespace), **options)
    result = call.observe(namespace, result)
    return list(result) if isinstance(result, tuple | list) else [result]


def test_every_function_has_a_case():
    # array-api-strict has these two but does not list them.
    names = {*standard_functions(), "linalg.eig", "linalg.eigvals"}
    assert set(CASES) == names
    counts = [sum(name.startswith(prefix) for name in names) for prefix in ("linalg.", "fft.", "")]
    assert counts == [25, 14, 25 + 14 + 135]


@pytest.mark.parametrize("name", CASES)
def test_signature_is_real(name):
    ours = inspect.signature(look_up(xp, name)).parameters
    for parameter in inspect.signature(look_up(array_api_strict, name)).parameters.values():
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD):
            assert ours[parameter.name].kind != parameter.POSITIONAL_ONLY


@pytest.mark.parametrize("name", CASES)
@pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")
def test_values_and_dtypes(mode, name, request):
    @settings(max_examples=40 if request.config.getoption("--full-size") else 6)
    @given(st.data())
    def compare(data):
        call = CASES[name](Draw(data))
        with warnings.catch_warnings(action="ignore"):
            from_strict = [np.from_dlpack(result) for result in run(array_api_strict, name, call)]
            from_numpy = run(np, name, call) if call.in_numpy else from_strict
        with counting() as counts:
            actual = run(xp, name, call)
            for expected in (from_strict, from_numpy):
                for ours, theirs in zip(actual, map(np.asarray, expected), strict=True):
                    scale = 0.0
                    if call.ulps_of_largest and theirs.dtype.kind in "fc":
                        largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=1)
                        scale = call.ulps_of_largest * np.finfo(theirs.dtype).eps * float(largest)
                    assert_same(ours, theirs, ulps=call.ulps, atol=scale)
        assert not in_shaders_only() or counts["host_ops"] == 0

    compare()


def test_can_cast_is_numpys_safe_casting():
    for source, target in itertools.product(map(np.dtype, STANDARD), repeat=2):
        assert xp.can_cast(source, target) == np.can_cast(source, target), (source, target)

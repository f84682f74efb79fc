"""The special functions as rows of elementwise operations; see `loops.Row`."""

from collections.abc import Sequence

from grilly import _native
from grilly._compiler.loops import Row, Rule, promoted
from grilly._ops.special_functions import on_host
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType, OperandType, computing_dtype, kind_of, promote

_LIGHT = 16
_MODERATE = 48
_ITERATIVE = 200


def _floating(row: Row, types: Sequence[OperandType]) -> Sequence[DType]:
    """Integers give float64. Inputs are widened, so a scalar is not rounded to 16 bits."""
    common = promote(types)
    result = common if kind_of(common) in "fc" else _dtypes.float64
    return [*[computing_dtype(result)] * len(types), result]


def _to_complex(row: Row, types: Sequence[OperandType]) -> Sequence[DType]:
    return [promote(types), promote(types), _dtypes.complex_dtype(promote(types))]


def _to_real(row: Row, types: Sequence[OperandType]) -> Sequence[DType]:
    return [promote(types), _dtypes.real_dtype(promote(types))]


def _own(name: str, cost: int, glsl: str = "", kinds: str = "f", rule: Rule = _floating) -> Row:
    """A function of x that needs no SciPy."""
    return Row(name, on_host.counterpart(name), {kinds: glsl or f"math_{name}(x)"}, cost, rule, 1)


def _scipys(names: str, arity: int, cost: int, kinds: str = "f") -> list[Row]:
    """Functions that need SciPy on the host."""

    def row(name: str) -> Row:
        glsl = f"math_{name}({', '.join('xyz'[:arity])})"
        return Row(name, on_host.counterpart(name), {kinds: glsl}, cost, _floating, arity)

    return [row(name) for name in names.split()]


_SELF_CONTAINED = [
    Row("relu", on_host.relu, {"if": "x < 0 ? 0 : x", "bu": "x"}, 1, promoted, 1),
    Row("leaky_relu", on_host.leaky_relu, {"f": "x < 0 ? x * y : x"}, 2, _floating, 2),
    *(_own(name, _LIGHT) for name in ("expit", "silu", "mish", "gelu_tanh", "softsign", "rsqrt")),
    *(_own(name, 2 * _LIGHT) for name in ("erf", "erfc", "ndtr", "gelu", "softplus")),
    *(_own(name, _MODERATE) for name in ("gammaln", "i0")),
    _own("log_expit", 2 * _LIGHT, "-math_softplus(-x)"),
    Row("split_exp", on_host.split_exp, {"f": "math_split_exp(x, y)"}, _LIGHT, _to_complex, 2),
    _own("log_of_split", _MODERATE, kinds="c", rule=_to_real),
]
_WITH_SCIPY = [
    *_scipys("erfcx log_ndtr logit erfinv erfcinv ndtri entr exprel cosm1", 1, _MODERATE),
    *_scipys("gamma rgamma gammasgn loggamma psi", 1, _MODERATE),
    *_scipys("i0e i1 i1e k0 k0e k1 k1e j0 j1 y0 y1", 1, _MODERATE),
    *_scipys("exp1 expi riemann_zeta", 1, _ITERATIVE),
    *_scipys("xlogy xlog1py", 2, _LIGHT, kinds="fc"),
    *_scipys("huber", 2, 4),
    *_scipys("rel_entr kl_div pseudo_huber", 2, _MODERATE),
    *_scipys("boxcox boxcox1p inv_boxcox inv_boxcox1p", 2, _MODERATE),
    *_scipys("beta betaln binom poch zeta polygamma", 2, _ITERATIVE),
    *_scipys("gammainc gammaincc gammaincinv gammainccinv", 2, _ITERATIVE),
    *_scipys("chdtr chdtrc chdtri pdtr pdtrc stdtr stdtrit", 2, _ITERATIVE),
    *_scipys("betainc betaincc betaincinv fdtr fdtrc fdtri gdtr gdtrc", 3, _ITERATIVE),
    # bdtr and nbdtr are left to SciPy. Its own wrap their counts to 32 bits, and its tests ask the
    # same of any library that has them.
]

ROWS = {row.name: row for row in (*_SELF_CONTAINED, *_WITH_SCIPY)}
NEEDS_SCIPY = frozenset(row.name for row in _WITH_SCIPY)
# SciPy takes complex numbers for these, and the shaders do not.
COMPLEX_ON_HOST = frozenset({"erf", "erfc", "erfcx", "ndtr", "log_ndtr", "exp1", "expi"}) | {
    "gamma",
    "rgamma",
    "loggamma",
    "psi",
    "riemann_zeta",
}
UNFUSED = frozenset(name for name, row in ROWS.items() if row.cost == _ITERATIVE)
OPERATIONS = {
    name: _native.Operation(name, row.arity, row.resolve, None)
    for name, row in ROWS.items()
    if name not in UNFUSED
}

"""NumPy and the Python Array API standard on Vulkan: `import grilly.array as np`.

Each chapter of NumPy's reference is a folder here. Any other name of NumPy's is served on the host.
"""

from grilly.array import fft, linalg
from grilly.array._common._conversion import asnumpy
from grilly.array._creation._copying import (
    array,
    asanyarray,
    asarray,
    asarray_chkfinite,
    ascontiguousarray,
    asfortranarray,
    copy,
    copyto,
    require,
)
from grilly.array._creation._filled import (
    empty,
    empty_like,
    full,
    full_like,
    ones,
    ones_like,
    zeros,
    zeros_like,
)
from grilly.array._creation._log_ranges import geomspace, logspace
from grilly.array._creation._matrices import diag, diagflat, eye, identity, tri, tril, triu, vander
from grilly.array._creation._ranges import arange, linspace, meshgrid
from grilly.array._functional import apply_along_axis, apply_over_axes
from grilly.array._indexing._choosing import choose, piecewise, select
from grilly.array._indexing._flat_indices import ravel_multi_index, unravel_index
from grilly.array._indexing._index_arrays import (
    diag_indices,
    diag_indices_from,
    fromfunction,
    indices,
    ix_,
    mask_indices,
    tril_indices,
    tril_indices_from,
    triu_indices,
    triu_indices_from,
)
from grilly.array._indexing._index_tricks import c_, index_exp, mgrid, ogrid, r_, s_
from grilly.array._indexing._putting import fill_diagonal, place, put, put_along_axis, putmask
from grilly.array._indexing._taking import take, take_along_axis
from grilly.array._interop import _fallback
from grilly.array._interop._dlpack import from_dlpack
from grilly.array._logic._closeness import allclose, array_equal, array_equiv, isclose
from grilly.array._logic._queries import (
    iscomplexobj,
    isfortran,
    isrealobj,
    isscalar,
    iterable,
    may_share_memory,
    ndim,
    shape,
    shares_memory,
    size,
)
from grilly.array._logic._truth import all, any
from grilly.array._manipulation._joining import concat, concatenate, stack
from grilly.array._manipulation._padding import pad
from grilly.array._manipulation._repeat import repeat, tile
from grilly.array._manipulation._resizing import delete, insert, resize, trim_zeros
from grilly.array._manipulation._shapes import (
    broadcast_arrays,
    broadcast_shapes,
    broadcast_to,
    expand_dims,
    moveaxis,
    permute_dims,
    ravel,
    reshape,
    squeeze,
    swapaxes,
    transpose,
    unstack,
)
from grilly.array._manipulation._splitting import array_split, dsplit, hsplit, split, vsplit
from grilly.array._manipulation._stacking import (
    append,
    atleast_1d,
    atleast_2d,
    atleast_3d,
    block,
    column_stack,
    dstack,
    hstack,
    row_stack,
    vstack,
)
from grilly.array._manipulation._stride_tricks import sliding_window_view
from grilly.array._manipulation._turning import flip, fliplr, flipud, roll, rollaxis, rot90
from grilly.array._math._bits import packbits, unpackbits
from grilly.array._math._calculus import diff, ediff1d, gradient, trapezoid, unwrap
from grilly.array._math._cumulative import cumprod, cumsum, cumulative_prod, cumulative_sum
from grilly.array._math._elementwise import around, clip, imag, real, round
from grilly.array._math._extrema import amax, amin, max, min
from grilly.array._math._pointwise import (
    angle,
    fix,
    i0,
    iscomplex,
    isneginf,
    isposinf,
    isreal,
    nan_to_num,
    real_if_close,
    sinc,
)
from grilly.array._math._polynomials import (
    poly,
    polyadd,
    polyder,
    polydiv,
    polyfit,
    polyint,
    polymul,
    polysub,
    polyval,
    roots,
)
from grilly.array._math._signals import convolve, correlate, interp
from grilly.array._math._sums import prod, sum
from grilly.array._math._windows import bartlett, blackman, hamming, hanning, kaiser
from grilly.array._ndarray import _array_object, _hooks
from grilly.array._ndarray._flat import flatiter
from grilly.array._products._contracting_ufuncs import matmul, matvec, vecdot, vecmat
from grilly.array._products._dot import cross, dot, inner, kron, outer, vdot
from grilly.array._products._einsum import einsum, einsum_path
from grilly.array._products._matmul import matrix_transpose, tensordot
from grilly.array._products._trace import diagonal, trace
from grilly.array._sets._algebra import intersect1d, setdiff1d, setxor1d, union1d, unique
from grilly.array._sets._unique import (
    isin,
    unique_all,
    unique_counts,
    unique_inverse,
    unique_values,
)
from grilly.array._sorting._extracting import argwhere, compress, extract, flatnonzero
from grilly.array._sorting._ordering import argpartition, lexsort, partition, sort_complex
from grilly.array._sorting._searching import (
    argmax,
    argmin,
    count_nonzero,
    nonzero,
    searchsorted,
    where,
)
from grilly.array._sorting._sorts import argsort, sort
from grilly.array._statistics._binning import (
    bincount,
    digitize,
    histogram,
    histogram2d,
    histogram_bin_edges,
    histogramdd,
)
from grilly.array._statistics._missing import (
    nanargmax,
    nanargmin,
    nancumprod,
    nancumsum,
    nanmax,
    nanmean,
    nanmin,
    nanprod,
    nanstd,
    nansum,
    nanvar,
)
from grilly.array._statistics._moments import mean, std, var
from grilly.array._statistics._quantiles import (
    median,
    nanmedian,
    nanpercentile,
    nanquantile,
    percentile,
    quantile,
)
from grilly.array._statistics._weighted import average, corrcoef, cov, ptp
from grilly.array._types._constants import (
    False_,
    True_,
    dtype,
    e,
    euler_gamma,
    inf,
    nan,
    ndarray,
    newaxis,
    pi,
)
from grilly.array._types._data_types import (
    astype,
    can_cast,
    common_type,
    isdtype,
    issubdtype,
    min_scalar_type,
    promote_types,
    result_type,
)
from grilly.array._types._inspection import __array_namespace_info__
from grilly.array._types._limits import finfo, iinfo
from grilly.array._types._scalar_types import (
    bool,
    bool_,
    byte,
    cdouble,
    complex64,
    complex128,
    complexfloating,
    csingle,
    double,
    float16,
    float32,
    float64,
    floating,
    generic,
    half,
    inexact,
    int8,
    int16,
    int32,
    int64,
    int_,
    intc,
    integer,
    intp,
    long,
    longlong,
    number,
    short,
    signedinteger,
    single,
    ubyte,
    uint,
    uint8,
    uint16,
    uint32,
    uint64,
    uintc,
    uintp,
    ulong,
    ulonglong,
    unsignedinteger,
    ushort,
)
from grilly.array._ufuncs._catalogue import (
    abs,
    absolute,
    acos,
    acosh,
    add,
    arccos,
    arccosh,
    arcsin,
    arcsinh,
    arctan,
    arctan2,
    arctanh,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    bitwise_and,
    bitwise_count,
    bitwise_invert,
    bitwise_left_shift,
    bitwise_not,
    bitwise_or,
    bitwise_right_shift,
    bitwise_xor,
    cbrt,
    ceil,
    conj,
    conjugate,
    copysign,
    cos,
    cosh,
    deg2rad,
    degrees,
    divide,
    divmod,
    equal,
    exp,
    exp2,
    expm1,
    fabs,
    float_power,
    floor,
    floor_divide,
    fmax,
    fmin,
    fmod,
    frexp,
    gcd,
    greater,
    greater_equal,
    heaviside,
    hypot,
    invert,
    isfinite,
    isinf,
    isnan,
    lcm,
    ldexp,
    left_shift,
    less,
    less_equal,
    log,
    log1p,
    log2,
    log10,
    logaddexp,
    logaddexp2,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    maximum,
    minimum,
    mod,
    modf,
    multiply,
    negative,
    nextafter,
    not_equal,
    positive,
    pow,
    power,
    rad2deg,
    radians,
    reciprocal,
    remainder,
    right_shift,
    rint,
    sign,
    signbit,
    sin,
    sinh,
    spacing,
    sqrt,
    square,
    subtract,
    tan,
    tanh,
    true_divide,
    trunc,
)
from grilly.array._ufuncs._ufunc import ufunc

__getattr__ = _fallback.twins.module_getattr("")
__dir__ = _fallback.twins.module_dir("")
__array_api_version__ = _array_object.API_VERSIONS[-1]

_hooks.install()
_array_object.install()
_fallback.twins.install()

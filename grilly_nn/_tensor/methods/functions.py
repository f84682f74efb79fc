"""The functions that are also methods: `x.sum(0)` is `sum(x, 0)`."""

from __future__ import annotations

import grilly_nn._tensor.arithmetic as arithmetic
import grilly_nn._tensor.blocks as blocks
import grilly_nn._tensor.composites as composites
import grilly_nn._tensor.copies as copies
import grilly_nn._tensor.histograms as histograms
import grilly_nn._tensor.linalg.factorizations as factorizations
import grilly_nn._tensor.linalg.matrix_functions as matrix_functions
import grilly_nn._tensor.linalg.older as older
import grilly_nn._tensor.linalg.triangular as triangular
import grilly_nn._tensor.pointwise as pointwise
import grilly_nn._tensor.products as products
import grilly_nn._tensor.reductions as reductions
import grilly_nn._tensor.sampling as sampling
import grilly_nn._tensor.scans as scans
import grilly_nn._tensor.scattering as scattering
import grilly_nn._tensor.searching as searching
import grilly_nn._tensor.selection as selection
import grilly_nn._tensor.shapes as shapes
import grilly_nn._tensor.special_functions as special_functions
import grilly_nn._tensor.spectrograms as spectrograms
import grilly_nn._tensor.statistics as statistics


class Functions:
    __slots__ = ()

    abs = pointwise.abs
    absolute = pointwise.absolute
    acos = pointwise.acos
    acosh = pointwise.acosh
    add = pointwise.add
    addcdiv = pointwise.addcdiv
    addcmul = pointwise.addcmul
    allclose = pointwise.allclose
    angle = pointwise.angle
    arccos = pointwise.arccos
    arccosh = pointwise.arccosh
    arcsin = pointwise.arcsin
    arcsinh = pointwise.arcsinh
    arctan = pointwise.arctan
    arctan2 = pointwise.arctan2
    arctanh = pointwise.arctanh
    asin = pointwise.asin
    asinh = pointwise.asinh
    atan = pointwise.atan
    atan2 = pointwise.atan2
    atanh = pointwise.atanh
    bitwise_and = pointwise.bitwise_and
    bitwise_left_shift = pointwise.bitwise_left_shift
    bitwise_not = pointwise.bitwise_not
    bitwise_or = pointwise.bitwise_or
    bitwise_right_shift = pointwise.bitwise_right_shift
    bitwise_xor = pointwise.bitwise_xor
    ceil = pointwise.ceil
    clamp = pointwise.clamp
    clamp_max = pointwise.clamp_max
    clamp_min = pointwise.clamp_min
    clip = pointwise.clip
    conj = pointwise.conj
    copysign = pointwise.copysign
    cos = pointwise.cos
    cosh = pointwise.cosh
    digamma = pointwise.digamma
    div = pointwise.div
    divide = pointwise.divide
    eq = pointwise.eq
    equal = pointwise.equal
    erf = pointwise.erf
    erfc = pointwise.erfc
    erfinv = pointwise.erfinv
    exp = pointwise.exp
    exp2 = pointwise.exp2
    expm1 = pointwise.expm1
    fix = pointwise.fix
    floor = pointwise.floor
    floor_divide = pointwise.floor_divide
    fmod = pointwise.fmod
    frac = pointwise.frac
    ge = pointwise.ge
    greater = pointwise.greater
    greater_equal = pointwise.greater_equal
    gt = pointwise.gt
    hypot = pointwise.hypot
    isclose = pointwise.isclose
    isfinite = pointwise.isfinite
    isinf = pointwise.isinf
    isnan = pointwise.isnan
    le = pointwise.le
    lerp = pointwise.lerp
    less = pointwise.less
    less_equal = pointwise.less_equal
    lgamma = pointwise.lgamma
    log = pointwise.log
    log10 = pointwise.log10
    log1p = pointwise.log1p
    log2 = pointwise.log2
    logaddexp = pointwise.logaddexp
    logical_and = pointwise.logical_and
    logical_not = pointwise.logical_not
    logical_or = pointwise.logical_or
    logical_xor = pointwise.logical_xor
    logit = pointwise.logit
    lt = pointwise.lt
    masked_fill = pointwise.masked_fill
    maximum = pointwise.maximum
    minimum = pointwise.minimum
    mul = pointwise.mul
    multiply = pointwise.multiply
    nan_to_num = pointwise.nan_to_num
    ne = pointwise.ne
    neg = pointwise.neg
    negative = pointwise.negative
    nextafter = pointwise.nextafter
    not_equal = pointwise.not_equal
    pow = pointwise.pow
    reciprocal = pointwise.reciprocal
    relu = pointwise.relu
    remainder = pointwise.remainder
    round = pointwise.round
    rsqrt = pointwise.rsqrt
    sgn = pointwise.sgn
    sigmoid = pointwise.sigmoid
    sign = pointwise.sign
    signbit = pointwise.signbit
    sin = pointwise.sin
    sinh = pointwise.sinh
    sqrt = pointwise.sqrt
    square = pointwise.square
    sub = pointwise.sub
    subtract = pointwise.subtract
    tan = pointwise.tan
    tanh = pointwise.tanh
    true_divide = pointwise.true_divide
    trunc = pointwise.trunc
    xlogy = pointwise.xlogy

    all = reductions.all
    amax = reductions.amax
    amin = reductions.amin
    any = reductions.any
    argmax = reductions.argmax
    argmin = reductions.argmin
    count_nonzero = reductions.count_nonzero
    cumprod = reductions.cumprod
    cumsum = reductions.cumsum
    diff = reductions.diff
    hash_tensor = reductions.hash_tensor
    log_softmax = reductions.log_softmax
    logsumexp = reductions.logsumexp
    max = reductions.max
    mean = reductions.mean
    min = reductions.min
    nanmean = reductions.nanmean
    nansum = reductions.nansum
    norm = reductions.norm
    prod = reductions.prod
    softmax = reductions.softmax
    std = reductions.std
    std_mean = reductions.std_mean
    sum = reductions.sum
    var = reductions.var
    var_mean = reductions.var_mean

    addbmm = products.addbmm
    addmm = products.addmm
    addmv = products.addmv
    addr = products.addr
    baddbmm = products.baddbmm
    bmm = products.bmm
    cross = products.cross
    dot = products.dot
    ger = products.ger
    inner = products.inner
    kron = products.kron
    matmul = products.matmul
    mm = products.mm
    mv = products.mv
    outer = products.outer
    trace = products.trace
    vdot = products.vdot

    argsort = selection.argsort
    bincount = selection.bincount
    gather = selection.gather
    index_add = selection.index_add
    index_copy = selection.index_copy
    index_fill = selection.index_fill
    index_put = selection.index_put
    index_select = selection.index_select
    isin = selection.isin
    kthvalue = selection.kthvalue
    masked_select = selection.masked_select
    median = selection.median
    msort = selection.msort
    nonzero = selection.nonzero
    scatter = selection.scatter
    scatter_add = selection.scatter_add
    sort = selection.sort
    take = selection.take
    take_along_dim = selection.take_along_dim
    topk = selection.topk
    unique = selection.unique

    adjoint = shapes.adjoint
    broadcast_to = shapes.broadcast_to
    chunk = shapes.chunk
    clone = shapes.clone
    diag = shapes.diag
    diag_embed = shapes.diag_embed
    diagonal = shapes.diagonal
    expand = shapes.expand
    flatten = shapes.flatten
    flip = shapes.flip
    moveaxis = shapes.moveaxis
    movedim = shapes.movedim
    narrow = shapes.narrow
    permute = shapes.permute
    ravel = shapes.ravel
    repeat = shapes.repeat
    repeat_interleave = shapes.repeat_interleave
    reshape = shapes.reshape
    roll = shapes.roll
    select = shapes.select
    squeeze = shapes.squeeze
    swapaxes = shapes.swapaxes
    t = shapes.t
    tensor_split = shapes.tensor_split
    tile = shapes.tile
    transpose = shapes.transpose
    tril = shapes.tril
    triu = shapes.triu
    unbind = shapes.unbind
    unflatten = shapes.unflatten
    unfold = shapes.unfold
    unsqueeze = shapes.unsqueeze
    view = shapes.view

    argwhere = composites.argwhere
    deg2rad = composites.deg2rad
    det = composites.det
    dist = composites.dist
    fliplr = composites.fliplr
    flipud = composites.flipud
    inverse = composites.inverse
    quantile = composites.quantile
    rad2deg = composites.rad2deg
    rot90 = composites.rot90

    bernoulli = sampling.bernoulli
    multinomial = sampling.multinomial

    conj_physical = arithmetic.conj_physical
    float_power = arithmetic.float_power
    fmax = arithmetic.fmax
    fmin = arithmetic.fmin
    frexp = arithmetic.frexp
    gcd = arithmetic.gcd
    heaviside = arithmetic.heaviside
    isneginf = arithmetic.isneginf
    isposinf = arithmetic.isposinf
    isreal = arithmetic.isreal
    lcm = arithmetic.lcm
    ldexp = arithmetic.ldexp
    logaddexp2 = arithmetic.logaddexp2
    positive = arithmetic.positive
    resolve_conj = arithmetic.resolve_conj
    resolve_neg = arithmetic.resolve_neg

    i0 = special_functions.i0
    igamma = special_functions.igamma
    igammac = special_functions.igammac
    mvlgamma = special_functions.mvlgamma
    sinc = special_functions.sinc

    aminmax = statistics.aminmax
    corrcoef = statistics.corrcoef
    cov = statistics.cov
    mode = statistics.mode
    nanmedian = statistics.nanmedian
    nanquantile = statistics.nanquantile
    renorm = statistics.renorm

    cummax = scans.cummax
    cummin = scans.cummin
    logcumsumexp = scans.logcumsumexp

    histc = histograms.histc
    histogram = histograms.histogram

    diagflat = blocks.diagflat
    dsplit = blocks.dsplit
    hsplit = blocks.hsplit
    split_with_sizes = blocks.split_with_sizes
    sum_to_size = blocks.sum_to_size
    swapdims = blocks.swapdims
    unsafe_chunk = blocks.unsafe_chunk
    unsafe_split = blocks.unsafe_split
    unsafe_split_with_sizes = blocks.unsafe_split_with_sizes
    vsplit = blocks.vsplit

    diagonal_scatter = copies.diagonal_scatter
    narrow_copy = copies.narrow_copy
    select_scatter = copies.select_scatter
    slice_scatter = copies.slice_scatter

    index_reduce = scattering.index_reduce
    masked_scatter = scattering.masked_scatter
    put = scattering.put
    scatter_reduce = scattering.scatter_reduce

    nonzero_static = searching.nonzero_static
    unique_consecutive = searching.unique_consecutive

    istft = spectrograms.istft
    stft = spectrograms.stft

    cholesky_inverse = triangular.cholesky_inverse
    cholesky_solve = triangular.cholesky_solve
    triangular_solve = triangular.triangular_solve

    cholesky = factorizations.cholesky
    geqrf = factorizations.geqrf
    ormqr = factorizations.ormqr

    logdet = matrix_functions.logdet
    matrix_exp = matrix_functions.matrix_exp
    matrix_power = matrix_functions.matrix_power
    slogdet = matrix_functions.slogdet

    lu = older.lu
    lu_solve = older.lu_solve
    orgqr = older.orgqr
    pinverse = older.pinverse
    qr = older.qr
    svd = older.svd

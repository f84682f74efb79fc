"""What PyTorch's own samples leave out: sizes beyond one block, failures, waits and shaders.

`./dev conformance pytorch` has the breadth.
"""

import math

import numpy as np
import pytest
import scipy.stats

import grilly_nn
from nn_support import TORCH, assert_close, check, constant, to_numpy
from support import counting, running_in, sample

X, MASK = sample((4, 6)), sample((4, 6), seed=1) > 0
INDEX = np.array([[2, 0, 2, 1, 1, 2], [0, 0, 3, 1, 2, 2]])
LABELS = np.array([[1, 1, 2], [3, 2, 0]])


def dominant(*shape, dtype="float64"):
    return sample(shape, dtype) / shape[-1] + np.eye(*shape[-2:], dtype=dtype)


def ctc(nn, x):
    scores = x.reshape(6, 1, 4).expand(6, 2, 4).log_softmax(-1)
    return nn.functional.ctc_loss(scores, nn.tensor(LABELS), (6, 4), (3, 2))


WITHOUT_WAITS = {
    "masked_scatter": lambda nn, x: x.masked_scatter(nn.tensor(MASK), x.T * 2),
    "histc": lambda nn, x: x.detach().histc(5),
    "scatter_reduce": lambda nn, x: x.scatter_reduce(0, nn.tensor(INDEX), x[:2] * 2, "amax"),
    "cummax": lambda nn, x: x.cummax(1),
    "solve_triangular": lambda nn, x: nn.linalg.solve_triangular(x[:3, :3], x[1:], upper=True),
    "ctc_loss": ctc,
}


@pytest.fixture
def on_cpu():
    with running_in("cpu"):
        yield


@pytest.mark.parametrize("name", WITHOUT_WAITS)
def test_in_shaders_without_a_read(fused, name):
    check(WITHOUT_WAITS[name], X)
    with counting() as counts:
        found = WITHOUT_WAITS[name](grilly_nn, grilly_nn.tensor(X))
    assert found is not None and counts["downloads"] == 0


@pytest.mark.parametrize("side", [31, 32, 33, 100])
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_triangular_systems_of_several_blocks(on_cpu, side, dtype):
    def compute(nn, A, B):
        solve = nn.linalg.solve_triangular
        return (
            solve(A, B, upper=True),
            solve(A, B.mT, upper=False, left=False, unitriangular=True),
            nn.cholesky_solve(B, A.tril()),
        )

    check(compute, dominant(2, side, side, dtype=dtype), sample((side, 3), dtype))


@pytest.mark.parametrize("shape", [(2, 40, 40), (9, 37), (37, 9)])
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_lu_with_many_exchanges(on_cpu, shape, dtype):
    check(lambda nn, A: (nn.linalg.lu(A), nn.linalg.lu_factor(A)), sample(shape, dtype))


def test_a_failed_matrix_leaves_the_others_alone(on_cpu):
    def compute(nn, A):
        found = nn.linalg.cholesky_ex(A), nn.linalg.inv_ex(A), nn.linalg.solve_ex(A, A[..., 0])
        return [(result[0].detach(), info) for result, info in found]

    check(compute, constant(np.array([[[2.0, 1], [1, 3]], [[1, 2], [2, 4]], [[-1, 0], [0, 1]]])))


def test_matrix_exp_scales_each_matrix(on_cpu):
    scales = np.array([1e-3, 1, 30])[:, None, None]
    check(lambda nn, A: nn.matrix_exp(A - A.mT), sample((3, 4, 4), "float64") * scales, rtol=1e-9)


def test_a_signal_comes_back_from_its_spectra(on_cpu):
    def compute(nn, x):
        options = {"n_fft": 16, "hop_length": 3, "win_length": 12, "window": nn.hann_window(12)}
        spectra = nn.stft(x, **options, return_complex=True)
        return spectra, nn.istft(spectra, **options, length=50)

    check(compute, sample((2, 50)))


def test_nan_and_infinity(on_cpu):
    def compute(nn, x):
        return (
            x.cummax(1),
            x.nanmedian(1).values,
            x[:, :3].nanquantile(0.3, 1),
            x.histc(3, 0, 3),
            nn.complex(x, x.flip(1)).imag,
            nn.searchsorted(x.sort().values, x[:, :1].expand(2, 2).contiguous()),
        )

    check(compute, constant(np.array([[1, math.nan, 3, 3], [2, 0, 2, math.inf]], "float32")))


def test_rarer_spellings(on_cpu):
    def compute(nn, x):
        counts = nn.tensor([2, 0, 1, 3])
        return (
            nn.einsum(x, [0, ...], x, [30, ...], [30, 0]),
            x.repeat_interleave(counts, 0, output_size=6),
            nn.repeat_interleave(counts),
            nn.combinations(x[0], 4, with_replacement=True),
            (x > 0).unique(dim=1, return_inverse=True, return_counts=True),
            nn.kaiser_window(7),
            nn.hamming_window(6, False, 0.6, 0.3),
        )

    check(compute, X)


@pytest.mark.parametrize(
    "draw",
    [
        lambda nn, x: x.cauchy_(1, 2),
        lambda nn, x: x.geometric_(0.3),
        lambda nn, x: x.log_normal_(0.5, 0.2),
        lambda nn, x: x.char().random_(),
        lambda nn, x: nn.poisson(x * 4),
        lambda nn, x: nn.functional.rrelu(-x, training=True),
        lambda nn, x: nn.functional.alpha_dropout(x, 0.3, True).round(decimals=3),
    ],
)
def test_samples_follow_pytorchs(on_cpu, draw):
    found = []
    for nn in (grilly_nn, TORCH):
        nn.manual_seed(0)
        found.append(to_numpy(draw(nn, nn.ones(5000))))
    assert scipy.stats.ks_2samp(*found, method="asymp").pvalue > 1e-3


def test_low_rank_factors_restore_a_low_rank_matrix(on_cpu):
    A = grilly_nn.tensor(sample((30, 3)) @ sample((3, 20), seed=1))
    U, S, V = grilly_nn.svd_lowrank(A, 4)
    assert_close(U * S @ V.T, A, rtol=1e-4)
    assert_close(grilly_nn.pca_lowrank(A, 3).S, grilly_nn.svd(A - A.mean(0)).S[:3], rtol=1e-4)


@pytest.mark.parametrize(
    ("compute", "message"),
    [
        (lambda nn, x: x.masked_scatter(x == x, x[0]), "more ones than"),
        (lambda nn, x: (x / 0).histc(), "not finite"),
        (lambda nn, x: x.index_add(0, nn.tensor([0, 1]), x[0]), "source has shape"),
        (lambda nn, x: x.scatter_reduce(0, nn.tensor(INDEX), x, "max"), "reduce must be"),
        (lambda nn, x: nn.linalg.lu_factor(x * 0).LU, "singular"),
        (lambda nn, x: nn.lu_unpack(x, nn.tensor([1, 2, 9, 4])).P, "from 1 to 4"),
        (lambda nn, x: x.repeat_interleave(nn.tensor([2]), output_size=5), "add up to 5"),
        (lambda nn, x: nn.functional.ctc_loss(x, nn.tensor([1]), [5], [1]), "from 0 to 4"),
        (lambda nn, x: nn.functional.embedding_bag(nn.tensor([1]), x, nn.tensor([1])), "rise"),
        (lambda nn, x: x[0].tril(), "expected matrices"),
    ],
)
def test_a_bad_argument_is_named(on_cpu, compute, message):
    with pytest.raises((RuntimeError, ValueError), match=message):
        compute(grilly_nn, grilly_nn.tensor(X)).tolist()

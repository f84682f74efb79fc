"""Rows for the cosine transform."""

from benchmarks import checks
from benchmarks.workloads.scipy.common import row, scipys

WORKLOADS = [
    row(
        "dctn",
        lambda xp, image: scipys(xp, "fft").dctn(image, norm="ortho"),
        lambda inputs: [inputs.uniform(inputs.side(4096), inputs.side(4096))],
        check=checks.close(1e-5),
    ),
]

"""SciPy's .npz files."""

from typing import Any

import scipy.sparse

from grilly.scipy._on_host import lifted, lowered


def save_npz(file: Any, matrix: Any, compressed: bool = True) -> None:
    """Writes a file that SciPy opens too. Waits for the device."""
    scipy.sparse.save_npz(file, lowered(matrix), compressed)


def load_npz(file: Any) -> Any:
    """What `save_npz` wrote, ours or SciPy's. An index that is out of bounds raises ValueError."""
    matrix = lifted(scipy.sparse.load_npz(file))
    if hasattr(matrix, "_check_indices"):
        matrix._check_indices()
    return matrix

"""What the host executors share."""

import contextlib
from typing import Any

from numpy.typing import NDArray


def unguarded(data: NDArray[Any]) -> NDArray[Any]:
    """A writable view for a NumPy function that only reads, yet copies what is read-only."""
    view = data.view()
    with contextlib.suppress(ValueError):
        view.flags.writeable = True
    return view

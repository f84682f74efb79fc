"""How windows slide over an image, for the shaders and for the host alike."""

from typing import NamedTuple


class Geometry(NamedTuple):
    kernel_size: tuple[int, ...]
    stride: tuple[int, ...]
    padding: tuple[int, ...]
    dilation: tuple[int, ...]
    groups: int


class Windows(NamedTuple):
    """See shaders/pooling/windows.glsl. Adaptive windows have no kernel size."""

    input_size: tuple[int, ...]
    pooled_size: tuple[int, ...]
    kernel_size: tuple[int, ...] = (0, 0)
    stride: tuple[int, ...] = (1, 1)
    padding: tuple[int, ...] = (0, 0)
    dilation: tuple[int, ...] = (1, 1)
    divisor: int = 0
    counts_padding: bool = False

    @property
    def adaptive(self) -> bool:
        return not self.kernel_size[0]

"""Filters and interpolation for images and volumes."""

from grilly.scipy import _fallback
from grilly.scipy.ndimage._binary import (
    binary_closing,
    binary_dilation,
    binary_erosion,
    binary_fill_holes,
    binary_hit_or_miss,
    binary_opening,
    binary_propagation,
)
from grilly.scipy.ndimage._correlation import convolve, convolve1d, correlate, correlate1d
from grilly.scipy.ndimage._derivatives import (
    gaussian_gradient_magnitude,
    gaussian_laplace,
    generic_gradient_magnitude,
    generic_laplace,
    laplace,
    prewitt,
    sobel,
)
from grilly.scipy.ndimage._extremes import (
    maximum_filter,
    maximum_filter1d,
    minimum_filter,
    minimum_filter1d,
)
from grilly.scipy.ndimage._grey import (
    black_tophat,
    grey_closing,
    grey_dilation,
    grey_erosion,
    grey_opening,
    morphological_gradient,
    morphological_laplace,
    white_tophat,
)
from grilly.scipy.ndimage._interpolation import (
    affine_transform,
    map_coordinates,
    rotate,
    shift,
    zoom,
)
from grilly.scipy.ndimage._measurements import (
    center_of_mass,
    maximum,
    mean,
    minimum,
    standard_deviation,
    sum,
    sum_labels,
    variance,
)
from grilly.scipy.ndimage._objects import find_objects, label
from grilly.scipy.ndimage._ranks import median_filter, percentile_filter, rank_filter
from grilly.scipy.ndimage._smoothing import (
    gaussian_filter,
    gaussian_filter1d,
    uniform_filter,
    uniform_filter1d,
)
from grilly.scipy.ndimage._splines import spline_filter, spline_filter1d
from grilly.scipy.ndimage._structures import generate_binary_structure, iterate_structure

__getattr__ = _fallback.twins.module_getattr("ndimage")
__dir__ = _fallback.twins.module_dir("ndimage")

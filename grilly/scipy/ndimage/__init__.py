"""Filters and interpolation for images and volumes."""

from grilly.scipy import _fallback
from grilly.scipy.ndimage._binary import (
    binary_closing as binary_closing,
    binary_dilation as binary_dilation,
    binary_erosion as binary_erosion,
    binary_fill_holes as binary_fill_holes,
    binary_hit_or_miss as binary_hit_or_miss,
    binary_opening as binary_opening,
    binary_propagation as binary_propagation,
)
from grilly.scipy.ndimage._correlation import (
    convolve as convolve,
    convolve1d as convolve1d,
    correlate as correlate,
    correlate1d as correlate1d,
)
from grilly.scipy.ndimage._derivatives import (
    gaussian_gradient_magnitude as gaussian_gradient_magnitude,
    gaussian_laplace as gaussian_laplace,
    generic_gradient_magnitude as generic_gradient_magnitude,
    generic_laplace as generic_laplace,
    laplace as laplace,
    prewitt as prewitt,
    sobel as sobel,
)
from grilly.scipy.ndimage._extremes import (
    maximum_filter as maximum_filter,
    maximum_filter1d as maximum_filter1d,
    minimum_filter as minimum_filter,
    minimum_filter1d as minimum_filter1d,
)
from grilly.scipy.ndimage._grey import (
    black_tophat as black_tophat,
    grey_closing as grey_closing,
    grey_dilation as grey_dilation,
    grey_erosion as grey_erosion,
    grey_opening as grey_opening,
    morphological_gradient as morphological_gradient,
    morphological_laplace as morphological_laplace,
    white_tophat as white_tophat,
)
from grilly.scipy.ndimage._interpolation import (
    affine_transform as affine_transform,
    map_coordinates as map_coordinates,
    rotate as rotate,
    shift as shift,
    zoom as zoom,
)
from grilly.scipy.ndimage._measurements import (
    center_of_mass as center_of_mass,
    maximum as maximum,
    mean as mean,
    minimum as minimum,
    standard_deviation as standard_deviation,
    sum as sum,
    sum_labels as sum_labels,
    variance as variance,
)
from grilly.scipy.ndimage._objects import find_objects as find_objects, label as label
from grilly.scipy.ndimage._ranks import (
    median_filter as median_filter,
    percentile_filter as percentile_filter,
    rank_filter as rank_filter,
)
from grilly.scipy.ndimage._smoothing import (
    gaussian_filter as gaussian_filter,
    gaussian_filter1d as gaussian_filter1d,
    uniform_filter as uniform_filter,
    uniform_filter1d as uniform_filter1d,
)
from grilly.scipy.ndimage._splines import (
    spline_filter as spline_filter,
    spline_filter1d as spline_filter1d,
)
from grilly.scipy.ndimage._structures import (
    generate_binary_structure as generate_binary_structure,
    iterate_structure as iterate_structure,
)

__getattr__ = _fallback.twins.module_getattr("ndimage")
__dir__ = _fallback.twins.module_dir("ndimage")

"""What a kernel's text needs on a device without float64. native/vulkan/float64.h does the rest."""

import functools
import re

from grilly._compiler import sources

_LIBRARY = "float64/library.glsl"
_COEFFICIENT = r"-?[\d.e+-]+lf"
# Three or more steps of Horner's rule in double precision, as shaders/math/ writes them.
_STEPS = re.compile(
    rf"(?<=;\n)(    sum = multiply_add\(sum, (?!sum)(\w+), ){_COEFFICIENT}\);\n"
    rf"(?:\1{_COEFFICIENT}\);\n){{2,}}"
)


@functools.cache
def _routines() -> str:
    """See native/vulkan/compiler.h. The extension is for `#line`."""
    head = "#version 460\n#extension GL_GOOGLE_cpp_style_line_directive : require\n"
    library = sources.expand(sources.read(_LIBRARY), _LIBRARY, set())
    return f"\n#pragma float64_routines\n{head}{library}"


def _as_loop(steps: re.Match[str]) -> str:
    """On as many lines, so that errors point to the right place."""
    coefficients = re.findall(rf"({_COEFFICIENT})\);", steps[0])
    listed = ",\n".join(coefficients)
    return (
        f"{{ double horner_terms[] = {{{listed}}};"
        f" [[dont_unroll]] for (int horner_at = 0; horner_at < {len(coefficients)}; ++horner_at)"
        f" sum = multiply_add(sum, {steps[2]}, horner_terms[horner_at]); }}\n"
    )


def with_emulation(source: str) -> str:
    """Polynomials become loops, since their inlined steps would be most of a math function."""
    return _STEPS.sub(_as_loop, source) + _routines()

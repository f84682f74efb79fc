"""Random numbers: `draw` is the primitive, and each formula is written once for NumPy and GLSL."""

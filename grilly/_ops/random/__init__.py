"""Formulas that turn random bits into samples, each written once for NumPy and for shaders."""

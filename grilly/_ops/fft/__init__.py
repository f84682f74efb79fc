"""Fourier transforms: `fourier` is the primitive, and `transform` chooses its algorithm."""

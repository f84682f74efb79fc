"""Fourier transforms: `fourier` is the primitive, `transform` its algorithm, `passes` its kernel."""

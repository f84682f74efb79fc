"""Fourier transforms: `transform` chooses an algorithm, and `passes` runs the one main kernel."""

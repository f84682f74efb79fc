"""NumPy's ufunc objects."""

"""NumPy's own streams of samples, in shaders."""

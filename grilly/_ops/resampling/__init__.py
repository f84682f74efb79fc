"""B-splines through the samples of an array. They need SciPy, which is their host form."""

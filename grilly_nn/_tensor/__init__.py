"""`Tensor`, and the functions of `torch` on it."""

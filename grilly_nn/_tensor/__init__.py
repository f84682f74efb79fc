"""The functions of `torch`, on the differentiable namespace."""

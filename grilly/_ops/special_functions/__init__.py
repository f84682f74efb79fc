"""The table of special functions and activations, and what computes them on the host."""

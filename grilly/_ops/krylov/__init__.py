"""The steps of iterative solvers between their products, which keep every scalar on the device."""

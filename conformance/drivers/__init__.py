"""Compiles kernels with the compilers of GPUs that are not at hand. See docs/gpus.md."""

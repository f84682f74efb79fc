"""The kernels of neural networks' layers and optimizers."""

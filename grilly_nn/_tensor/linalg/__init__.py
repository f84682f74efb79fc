"""Linear algebra on tensors. `grilly_nn.linalg` has the public names."""

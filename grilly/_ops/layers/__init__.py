"""The primitives of `grilly.array.fused`: the layers of neural networks, and their training."""

"""The methods of `Tensor`, by subject. Each class here is one of its bases."""

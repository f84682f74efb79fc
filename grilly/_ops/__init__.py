"""The primitives, by family. Each has its rule, host executor and device plan in one place."""

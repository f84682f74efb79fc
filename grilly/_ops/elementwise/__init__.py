"""The map primitive, which the native layer defers and fuses: its table, and its host executor."""

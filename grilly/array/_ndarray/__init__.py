"""The array type's methods and attributes."""

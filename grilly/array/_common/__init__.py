"""What the chapters of the namespace share: arguments, conversion, and the wrapper of functions."""

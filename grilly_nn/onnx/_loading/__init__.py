"""Turns a file into a program. Only this folder imports the package `onnx`."""

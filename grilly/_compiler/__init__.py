"""From a shader file or a fused program to a pipeline: GLSL assembly, and the disk cache."""

"""The linalg dialect, on tensors and on buffers."""

"""From files and mlir-opt to modules."""

"""MLIR as data: types, attributes and ops, with a reader and a printer."""

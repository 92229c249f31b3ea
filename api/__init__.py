"""foldproof: a translation validator for MLIR."""

"""Finding the pass, and the pattern in it, that makes a pipeline go wrong."""

"""From two modules to the pairs of functions that need a check."""

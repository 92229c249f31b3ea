"""Each module here is a suite, and is found by its name."""

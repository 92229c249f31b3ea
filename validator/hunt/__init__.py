"""Looking for miscompiles, with generated and mutated programs."""

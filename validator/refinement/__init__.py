"""Whether a target refines a source: the question, its search, and the replay of an answer."""

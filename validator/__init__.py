"""Whether one program refines another."""

"""Reports for terminals, CI systems and browsers."""

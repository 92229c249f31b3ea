"""The test dialect."""

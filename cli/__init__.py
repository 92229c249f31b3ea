"""Arguments and reports: the only code that prints or exits."""

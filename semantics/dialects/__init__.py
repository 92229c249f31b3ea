"""One module or package for each dialect, imported when one of its ops is first met."""

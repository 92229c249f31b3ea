"""Running jobs in processes of their own, with a deadline and a memory limit that hold."""

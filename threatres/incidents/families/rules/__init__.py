"""The logic, which does no I/O."""
